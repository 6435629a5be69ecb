//! One project, set up for any of the three places that a JVM can run in.

use super::{project, uber_keys};
use crate::jars::{PASSWORD, add_probe};
use crate::support::{Cluster, Folder, Sandbox};

/// Where a driver's JVM runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Launcher,
    Client,
    Local,
}

/// A project whose data lies in HDFS or, on the local target, in its own folder `files`.
pub struct Bench {
    pub sandbox: Sandbox,
    pub folder: Option<Folder>,
}

impl Bench {
    /// In `jobs`, `ROOT` stands for the folder of data, and `PLACE` for the keys that put a driver
    /// in `place` and make its jobs quick.
    pub fn new(place: Place, jobs: &str) -> Self {
        let cluster = Cluster::shared();
        let on_cluster = |run_on: &str| {
            let (folder, uber) = (cluster.folder(), uber_keys());
            let keys = format!("driver.run-on = {run_on:?}\nmemory.master = 1024\n{uber}");
            (project(&folder, &jobs.replace("PLACE", &keys)), Some(folder))
        };
        let (sandbox, folder) = match place {
            Place::Launcher => on_cluster("cluster"),
            Place::Client => on_cluster("client"),
            Place::Local => {
                let jobs = jobs.replace("PLACE", "").replace("ROOT", "files");
                (Sandbox::with_manifest(&format!("project = 'here'\n{jobs}")), None)
            }
        };
        let sandbox = match place {
            Place::Launcher => sandbox,
            _ => sandbox.with_java(cluster).with_env("HADOOP_OPTS", "-XX:TieredStopAtLevel=1"),
        };
        add_probe(&sandbox);
        sandbox.copy(cluster.examples_jar(), "examples.jar");
        Self { sandbox: sandbox.with_env("PASSWORD", PASSWORD), folder }
    }

    pub fn put(&self, relative: &str, content: impl AsRef<[u8]>) {
        match &self.folder {
            Some(folder) => _ = folder.put(relative, content),
            None => _ = self.sandbox.write(&format!("files/{relative}"), content),
        }
    }

    pub fn text(&self, relative: &str) -> String {
        match &self.folder {
            Some(folder) => folder.text(relative),
            None => self.sandbox.read(&format!("files/{relative}")),
        }
    }

    pub fn exists(&self, relative: &str) -> bool {
        match &self.folder {
            Some(folder) => folder.exists(relative),
            None => self.sandbox.path(&format!("files/{relative}")).exists(),
        }
    }
}
