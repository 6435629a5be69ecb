//! Looks at a target, without changing it.

pub mod cluster;

pub use cluster::ClusterFacts;

/// What was seen of each job.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {}
