//! Loads a manifest through the library.

use std::path::Path;

use rjob::hadoop::environment::Environment;
use rjob::manifest::{self, LoadOptions, Project};

/// The default target, no outside variables, and a fixed clock.
pub fn load_options(environment: &Environment) -> LoadOptions<'_> {
    let now = jiff::Timestamp::UNIX_EPOCH;
    LoadOptions { target: None, var_files: &[], vars: &[], environment, now }
}

/// Loads a manifest that must be valid.
#[track_caller]
pub fn load(file: &Path, options: &LoadOptions<'_>) -> Project {
    match manifest::load(file, options) {
        Ok(project) => project,
        Err(errors) => panic!("{errors}\n{}", std::fs::read_to_string(file).unwrap_or_default()),
    }
}
