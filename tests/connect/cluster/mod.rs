//! Tests against real Hadoop.

mod contract;
mod failover;
mod faults;
mod secure;
mod shared;
mod tls;
mod versions;
mod workload;

use std::process::Command;

use crate::support::{Cluster, Outcome, OwnCluster};

/// The first port of the clusters that these tests start.
const PORT: u16 = 22000;

/// Starts a cluster with stock JVM options, and runs `test` on it. One runs at a time.
fn on_own_cluster(flags: &[&str], test: impl FnOnce(&Cluster)) {
    static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
    let _turn = TURN.lock();
    test(&OwnCluster::start(PORT, &[flags, &["--stock"]].concat()));
}

/// Does `action` to the NameNode and the ResourceManager with this number.
fn to_masters(cluster: &Cluster, action: &str, number: u8) {
    let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hadoop-cluster"));
    script.arg(action).arg(&cluster.dir).args([format!("nn{number}"), format!("rm{number}")]);
    Outcome::of(&mut script).success();
}
