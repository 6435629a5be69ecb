//! Reads a project's manifests into jobs and the graph between them.

mod decode;
mod files;
mod graph;
mod model;
mod placeholder;
mod properties;
mod resolve;
mod schema;
mod syntax;
mod target;
mod tree;

use std::path::{Path, PathBuf};

pub use files::find;
pub use graph::Graph;
pub use schema::schema;

use crate::diagnostic::{Diagnostic, Diagnostics};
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

/// Reads the manifest at the absolute path `file`, with all that it includes.
pub fn load(file: &Path, options: &LoadOptions<'_>) -> Result<Project, Diagnostics> {
    let dir = file.parent().unwrap_or(file);
    let mut files = files::Files::new(dir);
    let manifest = files.parse(file, None)?;
    let mut errors: Diagnostics = schema::check(&manifest).into_iter().collect();
    let name = manifest.get("project").and_then(tree::Node::text);
    if manifest.get("project").is_none() {
        errors.push(
            Diagnostic::error("missing-key", "the manifest has no `project`")
                .at(&manifest.span)
                .with_help("add a name, such as `project = \"clicks\"`: it owns the outputs"),
        );
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let (target_name, table) = target::choose(&manifest, options.target)?;
    let target = target::resolve(&target_name, &table, &files)?;
    let mut jobs = Vec::new();
    for entry in manifest.entries_at("jobs") {
        let keys = properties::flattened(&entry.node);
        let instance = resolve::Instance {
            name: entry.key.to_string(),
            fleet: &entry.key,
            origins: resolve::origins(&entry.key_span, &keys),
            date: None,
            now: options.now,
        };
        match resolve::job(instance, &keys, &files) {
            Ok(job) => jobs.push(job),
            Err(found) => errors.extend(found.into_iter().map(|error| error.in_job(&*entry.key))),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let name = name.unwrap_or_default().to_owned();
    Ok(Project { name, dir: dir.to_owned(), target, jobs, warnings: Diagnostics::default() })
}
