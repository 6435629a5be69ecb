//! Hashes of a job's local files, and what its jars, classes and scripts show. Each file is read once.

mod class;
mod class_path;
mod expand;
mod file;
mod jar;
mod jar_manifest;
mod library;
mod memo;
mod python;
mod script;
mod signature;
mod stock;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use class::{Class, ClassKind, Handler};
pub use class_path::{Ancestry, ClassPath, Lookup};
pub use file::LocalFile;
pub use jar::{Component, JarEntry};
pub use library::Library;
pub(crate) use memo::Memo;
pub use python::Python;
pub use script::Script;
pub use signature::{JavaType, Signature, Supertype};

use crate::diagnostic::{Diagnostic, Span};

/// The key that ships an artifact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

impl Role {
    /// The manifest key.
    pub fn key(self) -> &'static str {
        match self {
            Self::Jar => "jar",
            Self::Libjar => "libjars",
            Self::File => "files",
            Self::Archive => "archives",
            Self::StreamingJar => "streaming.jar",
            Self::DriverClasspath => "driver.classpath",
        }
    }

    /// Whether the key names code, which a build makes.
    pub fn is_code(self) -> bool {
        !matches!(self, Self::File | Self::Archive)
    }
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

impl Shipped {
    /// The file, if it is on this machine.
    pub fn local(&self) -> Option<&LocalFile> {
        match &self.location {
            Location::Local(file) => Some(file),
            Location::Target(_) | Location::Node(_) => None,
        }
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
    /// What the fingerprint counts of local files. Records keep these hashes, so neither the keys
    /// nor the way that they are computed may change.
    ///
    /// - `jar`, `libjars`, `streaming.jar` and `driver.classpath` cover the entries of each jar, in
    ///   classpath order. Neither a jar's name nor its build stamps count.
    /// - `files.LINK` and `archives.LINK` cover the exact content.
    /// - `input.N` covers the base name and content of each match.
    pub digests: BTreeMap<String, String>,
}
