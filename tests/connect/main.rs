//! Site files, connections and WebHDFS.

#[path = "../support/mod.rs"]
mod support;

mod cluster;
mod setup;
mod site;
mod targets;
mod unreachable;
mod xml;
