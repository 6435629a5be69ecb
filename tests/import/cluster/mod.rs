//! What `render` and `import` print, run on the real cluster.

mod import;
mod render;

use crate::support::{Cluster, Outcome, Sandbox};

/// Runs a script in the project's folder, with Hadoop's client at hand.
fn run_in_bash(cluster: &Cluster, sandbox: &Sandbox, script: &str) {
    let path = format!("{}/bin:/usr/bin:/bin", cluster.hadoop_home().display());
    let mut bash = sandbox.program("/bin/bash");
    Outcome::of(bash.envs(&cluster.variables).env("PATH", path).args(["-ec", script])).success();
}
