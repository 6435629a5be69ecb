//! Reads a project's manifests into jobs and the graph between them.
//!
//! `sources` parses the files into trees and checks them against the `schema`. For each job, `layers`
//! merges its trees, `fleet` multiplies its axes, `template` fills in each instance, and `resolve`
//! decodes the result into a [`Job`]. Every value keeps its place through all of these.

mod decode;
mod explain;
mod files;
mod fleet;
mod graph;
mod layers;
mod load;
mod model;
mod placeholder;
mod properties;
mod resolve;
mod schema;
mod sources;
mod syntax;
mod target;
mod template;
mod time;
mod tree;

use std::path::PathBuf;

pub use explain::explain;
pub use files::{MANIFEST_NAMES, find};
pub use graph::Graph;
pub use load::load;
pub use schema::schema;
pub use sources::UNKNOWN_VARIABLE;

use crate::diagnostic::Diagnostics;
use crate::hadoop::environment::Environment;
use crate::job::{Job, Target};

/// All that a project's jobs depend on besides its files.
#[derive(Clone)]
pub struct LoadOptions<'a> {
    /// The target's name, if the user chose one.
    pub target: Option<&'a str>,
    /// Files of variables, later wins.
    pub var_files: &'a [PathBuf],
    /// Variables from the command line, later wins.
    pub vars: &'a [(String, String)],
    /// What `env()` reads.
    pub environment: &'a Environment,
    /// The time that `today` and `now` stand for.
    pub now: jiff::Timestamp,
}

/// A project, resolved for one target.
#[derive(Clone, Debug)]
pub struct Project {
    /// The name that owns its outputs.
    pub name: String,
    /// The absolute folder of its manifest.
    pub dir: PathBuf,
    /// The chosen target.
    pub target: Target,
    /// Its jobs, in written order and then axis order. Elsewhere a job is its index here.
    pub jobs: Vec<Job>,
    /// Doubts met while reading it.
    pub warnings: Diagnostics,
}
