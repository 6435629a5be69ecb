//! Globs, listings, splits and the built-in runner, each compared with Hadoop's own code.

#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod failures;
mod glob;
mod listing;
mod runner;
mod sample;
mod splits;
mod streaming;
mod writable;
