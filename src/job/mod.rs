//! A job and its target, fully resolved. Data only.

mod kind;
pub mod mask;
mod paths;
mod policy;
mod settings;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Duration;

pub use kind::{
    Api, ClassRole, Classes, Driver, JobKind, Placeholder, Program, RunOn, Streaming, Word,
    WordPart,
};
pub use paths::{Artifact, ArtifactSource, Input, InputSource, LocalPath, Output, WrittenPath};
pub use policy::{Policy, ReasonKind, Rerun, WaitForInput};

pub use settings::{Effect, Settings};

use crate::diagnostic::Span;
use crate::hadoop::connection::{SecretRef, TargetSpec};

/// The target that a command works on.
#[derive(Clone, Debug)]
pub struct Target {
    /// Its name.
    pub name: String,
    /// How to reach it.
    pub spec: TargetSpec,
    /// How many jobs may run on it at once.
    pub parallel: Option<usize>,
}

/// One job: a manifest's entry, or one instance of a fleet, with layers and templates applied.
#[derive(Clone, Debug)]
pub struct Job {
    /// The name that plans print, such as `sessions/2026-12-01/eu`.
    pub name: String,
    /// The manifest entry that it comes from, such as `sessions`.
    pub fleet: Arc<str>,
    /// What runs.
    pub kind: JobKind,
    /// The job's jar.
    pub jar: Option<Artifact>,
    /// Files linked into each task's folder.
    pub files: Vec<Artifact>,
    /// Jars added to the classpath.
    pub libjars: Vec<Artifact>,
    /// Archives unpacked beside each task.
    pub archives: Vec<Artifact>,
    /// What it reads.
    pub inputs: Vec<Input>,
    /// What it writes, in written order. Only a driver may have none or several.
    pub outputs: Vec<Output>,
    /// JVM heaps, in MB.
    pub heapsize: PerProcess,
    /// Container sizes, in MB.
    pub memory: PerProcess,
    /// Container cores.
    pub vcores: PerProcess,
    /// The number of reduce tasks.
    pub reducers: Option<u32>,
    /// The YARN queue.
    pub queue: Option<String>,
    /// The priority as Hadoop spells it: `HIGH`, or a number.
    pub priority: Option<String>,
    /// The name that YARN shows, if not the job's own.
    pub display_name: Option<String>,
    /// YARN tags.
    pub tags: Vec<String>,
    /// Environment variables for tasks and drivers.
    pub env: BTreeMap<String, String>,
    /// How long a run may take.
    pub timeout: Option<Duration>,
    /// What the job is for.
    pub description: Option<String>,
    /// Hadoop properties, by the names written.
    pub properties: BTreeMap<String, String>,
    /// Secrets handed over as Hadoop credentials.
    pub secrets: BTreeMap<String, SecretRef>,
    /// When it runs, and what is kept.
    pub policy: Policy,
    /// Where its keys were written; shared by a fleet.
    pub origins: Arc<Origins>,
}

impl Job {
    /// Where a key such as `classes.mapper` or `properties.a.b` was written; failing that its table,
    /// and failing that the job's name.
    pub fn origin(&self, mut key: &str) -> &Span {
        loop {
            if let Some(span) = self.origins.keys.get(key) {
                return span;
            }
            match key.rsplit_once('.') {
                Some((table, _)) => key = table,
                None => return &self.origins.job,
            }
        }
    }

    /// Every artifact: the jar, libjars, files and archives.
    pub fn artifacts(&self) -> impl Iterator<Item = &Artifact> {
        self.jar.iter().chain(&self.libjars).chain(&self.files).chain(&self.archives)
    }

    /// Whether a driver writes straight to its output, because no argument tells it of another place.
    pub fn writes_in_place(&self) -> bool {
        let JobKind::Driver(driver) = &self.kind else {
            return false;
        };
        let is_told =
            driver.placeholders().any(|placeholder| matches!(placeholder, Placeholder::Output(_)));
        !self.outputs.is_empty() && !is_told
    }
}

/// Whether a word can name an environment variable.
pub fn is_variable_name(word: &str) -> bool {
    word.starts_with(|c: char| !c.is_ascii_digit())
        && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Where a job's keys were written.
#[derive(Clone, Debug)]
pub struct Origins {
    /// The job's name.
    pub job: Span,
    /// Values, by dotted key.
    pub keys: HashMap<String, Span>,
}

/// A size for each of a job's kinds of process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PerProcess {
    /// The JVM that runs a driver.
    pub client: Option<u32>,
    /// Map tasks.
    pub map: Option<u32>,
    /// Reduce tasks.
    pub reduce: Option<u32>,
    /// The application master.
    pub master: Option<u32>,
}
