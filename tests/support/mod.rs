//! What every test binary shares: a sandboxed project, real clusters, jars and a faulty network.

// Each binary uses a part of this.
#![allow(dead_code, unused_imports)]

mod cluster;
mod hdfs;
mod http;
mod jar;
mod outcome;
mod project;
mod proxy;
mod sandbox;

use std::time::{Duration, Instant};

pub use cluster::{Cluster, OwnCluster};
pub use hdfs::Folder;
pub use http::{Reply, encode, request};
pub use jar::Jar;
pub use outcome::{Outcome, Running};
pub use project::{load, load_options};
pub use proxy::{Action, Daemon, Proxy, Seen};
pub use sandbox::Sandbox;

/// How long a test waits for anything. Only a hang reaches it.
pub const PATIENCE: Duration = Duration::from_secs(600);

/// Calls `probe` until it gives a value.
#[track_caller]
pub fn wait_for<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep((start.elapsed() / 10).clamp(millis(10), millis(250)));
    }
}

/// Calls `condition` until it holds.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// A name that no other test, in this run or an earlier one, has used. Valid as a project's name.
pub fn unique(prefix: &str) -> String {
    format!("{prefix}-{:012x}", getrandom::u64().unwrap() >> 16)
}

pub fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}
