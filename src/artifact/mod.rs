//! Hashes of a job's local files, and what its jars, classes and scripts show. Each file is read once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Span};
use crate::job::Job;

/// Reads local artifacts, and remembers them for the jobs that share them.
#[derive(Default)]
pub struct Library {}

impl Library {
    /// Expands a job's globs and reads its local files. Blocks. Instances of a fleet that name the
    /// same artifacts share one result.
    pub fn load(&self, _job: &Job) -> Arc<JobArtifacts> {
        todo!()
    }
}

/// The key that ships an artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `jar`.
    Jar,
    /// `libjars`.
    Libjar,
    /// `files`.
    File,
    /// `archives`.
    Archive,
    /// `streaming.jar`.
    StreamingJar,
    /// `driver.classpath`.
    DriverClasspath,
}

/// Where a shipped file is.
#[derive(Clone, Debug)]
pub enum Location {
    /// On this machine.
    Local(Arc<LocalFile>),
    /// On the target's file system, as written.
    Target(String),
    /// On the nodes' disks.
    Node(String),
}

/// One file or folder that a job ships.
#[derive(Clone, Debug)]
pub struct Shipped {
    /// The key that ships it.
    pub role: Role,
    /// Its name in a task's folder: the `#link`, or else its base name.
    pub link: String,
    /// Where it is.
    pub location: Location,
    /// Where it was written.
    pub span: Span,
}

/// A file or folder on this machine.
#[derive(Debug)]
pub struct LocalFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// Its size in bytes; for a folder, that of all below it.
    pub size: u64,
    /// For a folder, the relative paths of all files below it, sorted.
    pub members: Option<Vec<String>>,
    /// The hash of its exact content, in hex: the name of its upload.
    pub content_hash: String,
}

/// One entry of a jar that counts towards its identity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JarEntry {
    /// Its path in the jar.
    pub name: String,
    /// A hash of its content.
    pub hash: u64,
}

impl LocalFile {
    /// For a jar, the entries that count towards its identity, sorted by name.
    pub fn jar_entries(&self) -> Option<&[JarEntry]> {
        todo!()
    }

    /// For a jar, the Main-Class of its manifest.
    pub fn main_class(&self) -> Option<&str> {
        todo!()
    }
}

/// What a job ships, and its `file:` inputs.
#[derive(Debug, Default)]
pub struct JobArtifacts {
    /// The artifacts, with globs expanded, in written order within each role.
    pub shipped: Vec<Shipped>,
    /// What each `file:` input matches, by its index among the job's inputs.
    pub local_inputs: BTreeMap<usize, Vec<Arc<LocalFile>>>,
    /// Files that are missing or cannot be read, all as errors. They are left out of the above.
    pub problems: Vec<Diagnostic>,
    /// What the fingerprint counts of local files: a hash for each of `jar`, `libjars`, `files.LINK`,
    /// `archives.LINK`, `input.N` and the like. Neither a jar's name nor its build stamps count.
    pub digests: BTreeMap<String, String>,
}
