//! Reads a project's manifests into jobs and the graph between them.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::environment::Environment;
use crate::hadoop::path::Namespace;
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

/// Finds the manifest in `start` or the nearest folder above it.
pub fn find(_start: &Path) -> Result<PathBuf, Diagnostic> {
    todo!()
}

/// Reads the manifest at the absolute path `file`, with all that it includes.
pub fn load(_file: &Path, _options: &LoadOptions<'_>) -> Result<Project, Diagnostics> {
    todo!()
}

/// The JSON schema of manifests, as `schemas/rjob.schema.json` holds it.
pub fn schema() -> String {
    todo!()
}

/// Which jobs run after which.
#[derive(Clone, Debug)]
pub struct Graph {}

impl Graph {
    /// Infers the graph from paths and `after`. Reports paths that do not resolve, cycles, and outputs
    /// that are equal, nested or read by their own job.
    pub fn build(_jobs: &[Job], _namespace: &Namespace) -> Result<Self, Diagnostics> {
        todo!()
    }

    /// The jobs that must finish before `job`.
    pub fn needs(&self, _job: usize) -> &[usize] {
        todo!()
    }

    /// Those of [`needs`](Self::needs) whose output `job` reads, as input or cache entry.
    pub fn reads(&self, _job: usize) -> &[usize] {
        todo!()
    }

    /// The jobs that need `job`.
    pub fn needed_by(&self, _job: usize) -> &[usize] {
        todo!()
    }

    /// Every job, each after all that it needs.
    pub fn order(&self) -> &[usize] {
        todo!()
    }

    /// The jobs that selectors name, in [`order`](Self::order); all for no selector.
    pub fn select(&self, _jobs: &[Job], _selectors: &[String]) -> Result<Vec<usize>, Diagnostic> {
        todo!()
    }
}
