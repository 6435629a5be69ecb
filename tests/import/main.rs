//! The property catalogue, the option table, `rjob render` and `rjob import`.

#[path = "../support/mod.rs"]
mod support;

mod catalogue;
mod cluster;
mod options;
mod render;
