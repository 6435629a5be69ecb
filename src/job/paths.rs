//! What a job reads, writes and ships.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::Span;
use crate::hadoop::glob;
use crate::hadoop::path::FsPath;

/// A path or glob on this machine, relative to the file that names it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LocalPath {
    /// The absolute folder of the file that names it.
    pub base: Arc<Path>,
    /// The path as written, without a scheme or link name.
    pub written: String,
}

impl LocalPath {
    /// The absolute path.
    pub fn absolute(&self) -> PathBuf {
        self.base.join(&self.written)
    }

    /// The absolute path as a Hadoop glob, in which only what was written is a pattern.
    pub fn pattern(&self) -> FsPath {
        let base =
            if self.written.starts_with('/') { "/".into() } else { self.base.to_string_lossy() };
        FsPath::new(&glob::escape(&base)).join(&self.written)
    }
}

/// A path on the target's file system, as written.
#[derive(Clone, Debug)]
pub struct WrittenPath {
    /// Absolute, relative to the home, or a URI.
    pub path: String,
    /// Where it was written.
    pub span: Span,
}

/// Where an artifact comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ArtifactSource {
    /// This machine: a file, a folder or a glob.
    Local(LocalPath),
    /// The target's file system: an `hdfs:` URI, or what follows `target:`.
    Target(String),
    /// The nodes' own disks: what follows `node:`.
    Node(String),
}

/// An entry of `jar`, `files`, `libjars` or `archives`.
#[derive(Clone, Debug)]
pub struct Artifact {
    /// Where it comes from.
    pub source: ArtifactSource,
    /// What follows `#`.
    pub link: Option<String>,
    /// Where it was written.
    pub span: Span,
}

/// Where an input comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InputSource {
    /// A Hadoop glob on the target's file system, as written.
    Target(String),
    /// What follows `file:`: uploaded for the run.
    Local(LocalPath),
}

/// An entry of `input`.
#[derive(Clone, Debug)]
pub struct Input {
    /// Where it comes from.
    pub source: InputSource,
    /// Its own mapper class, for MultipleInputs.
    pub mapper: Option<String>,
    /// Its own input format class, for MultipleInputs.
    pub input_format: Option<String>,
    /// Where it was written.
    pub span: Span,
}

/// A folder that a job writes.
#[derive(Clone, Debug)]
pub struct Output {
    /// Its name, in a table of outputs.
    pub name: Option<String>,
    /// Its path on the target's file system, as written.
    pub path: String,
    /// Where it was written.
    pub span: Span,
}
