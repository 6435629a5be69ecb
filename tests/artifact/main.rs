//! Artifacts, translation into Hadoop's properties, and the checks that need no cluster.

#[path = "../support/mod.rs"]
mod support;

mod checks;
mod cluster;
mod docs;
mod escaping;
mod fixture;
mod jars;
mod library;
mod queues;
mod signatures;
mod translation;
