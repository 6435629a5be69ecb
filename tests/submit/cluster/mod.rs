//! Tests that need Java or the cluster.

mod bench;
mod drivers;
mod jobs;
mod lifetimes;
mod uploads;

use crate::support::{Cluster, Folder, Sandbox};

/// Runs every task inside its master, which saves a JVM for each.
const UBER: [(&str, &str); 2] =
    [("mapreduce.job.ubertask.enable", "true"), ("mapreduce.job.ubertask.maxmaps", "50")];

/// [`UBER`], as the keys of a job.
fn uber_keys() -> String {
    UBER.map(|(name, value)| format!("properties.{name:?} = {value}\n")).concat()
}

/// [`UBER`], as options for Hadoop's own client.
fn uber_options() -> Vec<String> {
    UBER.map(|(name, value)| format!("-D{name}={value}")).to_vec()
}

/// A project on the shared cluster. `ROOT` in `jobs` stands for `folder`.
fn project(folder: &Folder, jobs: &str) -> Sandbox {
    project_on(&Cluster::shared().target(), folder, jobs)
}

fn project_on(target: &str, folder: &Folder, jobs: &str) -> Sandbox {
    let jobs = jobs.replace("ROOT", &folder.to_string());
    Sandbox::with_manifest(&format!("project = {:?}\n{target}\n{jobs}", folder.name))
}
