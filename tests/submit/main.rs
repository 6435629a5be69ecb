//! Engines: what is submitted, and that every kind of job runs on every kind of target.

mod cluster;
mod jars;
mod processes;
mod submission;
#[path = "../support/mod.rs"]
mod support;
