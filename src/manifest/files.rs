//! Finds and reads a project's files.

use std::collections::HashMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::syntax::{self, MAX_FILE_SIZE};
use super::tree::Node;
use crate::diagnostic::{Diagnostic, Diagnostics, Source, Span};
use crate::job::LocalPath;

/// What a project's manifest may be called.
pub const MANIFEST_NAMES: [&str; 3] = ["rjob.toml", "rjob.yaml", "rjob.yml"];

/// Finds the manifest in `start` or the nearest folder above it.
pub fn find(start: &Path) -> Result<PathBuf, Diagnostic> {
    for dir in start.ancestors() {
        let mut found = MANIFEST_NAMES.iter().filter(|name| dir.join(name).is_file());
        match (found.next(), found.next()) {
            (None, _) => {}
            (Some(name), None) => return Ok(dir.join(name)),
            (Some(one), Some(other)) => {
                let message = format!("{} holds both {one} and {other}", dir.display());
                return Err(Diagnostic::error("ambiguous-manifest", message)
                    .with_help("remove one, or choose with -f"));
            }
        }
    }
    let message = format!("no rjob.toml, rjob.yaml or rjob.yml in {} or above", start.display());
    Err(Diagnostic::error("no-manifest", message)
        .with_help("start a project with `rjob init`, or name a manifest with -f"))
}

/// The files of a project that have been read, and the folder of each.
pub(super) struct Files {
    project_dir: Arc<Path>,
    dirs: HashMap<String, Arc<Path>>,
}

impl Files {
    pub fn new(project_dir: &Path) -> Self {
        Self { project_dir: project_dir.into(), dirs: HashMap::new() }
    }

    pub fn project_dir(&self) -> &Path {
        &self.project_dir
    }

    /// Reads a file's text. `named_at` is the place that asks for it.
    pub fn read(&self, path: &Path, named_at: Option<&Span>) -> Result<Arc<Source>, Diagnostic> {
        let name = self.name_of(path);
        Source::read(path, &name, MAX_FILE_SIZE).map_err(|cause| {
            let is_large = cause.kind() == ErrorKind::FileTooLarge;
            let code = if is_large { "limit" } else { "unreadable-file" };
            let mut error = Diagnostic::error(code, format!("cannot read {name}: {cause}"));
            error.span = named_at.cloned();
            error.help = match cause.kind() {
                ErrorKind::NotFound => {
                    Some(format!("rjob looked for {}: check the name", path.display()))
                }
                ErrorKind::FileTooLarge => {
                    Some("split it, or repeat jobs with `for-each`".to_owned())
                }
                ErrorKind::IsADirectory if named_at.is_none() => {
                    Some("name the file itself, or give the project's folder to -C".to_owned())
                }
                ErrorKind::IsADirectory => Some("name the files in it".to_owned()),
                ErrorKind::PermissionDenied => Some("check the file's permissions".to_owned()),
                _ => None,
            };
            error
        })
    }

    /// Reads a TOML, YAML or JSON file.
    pub fn parse(&self, path: &Path, named_at: Option<&Span>) -> Result<Node, Diagnostics> {
        syntax::parse(&self.read(path, named_at)?)
    }

    /// Notes the folder of an included file, for [`local_path`](Self::local_path).
    pub fn remember(&mut self, path: &Path) {
        self.dirs.insert(self.name_of(path), path.parent().unwrap_or(path).into());
    }

    fn name_of(&self, path: &Path) -> String {
        path.strip_prefix(&self.project_dir).unwrap_or(path).display().to_string()
    }

    /// A path on this machine, which starts at the folder of the file that it was written in.
    pub fn local_path(&self, written: &str, at: &Span) -> LocalPath {
        let base = self.dirs.get(at.source().name()).unwrap_or(&self.project_dir);
        LocalPath { base: Arc::clone(base), written: written.to_owned() }
    }
}
