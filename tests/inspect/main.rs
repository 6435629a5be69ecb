//! Watching applications, their logs and failures, and the checks that need a cluster.

#[path = "../support/mod.rs"]
mod support;

mod aggregated;
mod causes;
mod cluster;
