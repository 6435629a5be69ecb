//! Looks at a target, without changing it.

pub mod cluster;

pub use cluster::ClusterFacts;
