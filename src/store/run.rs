//! What the store and the engines both know of a run.

use serde::{Deserialize, Serialize};

use crate::hadoop::path::FsPath;

/// Names a run, and tells any later command where to ask about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunHandle {
    /// The application id, or a random one: at most 36 letters, digits and underscores.
    pub id: String,
    /// What runs it.
    pub runner: Runner,
}

/// What runs a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Runner {
    /// A YARN application.
    Yarn {
        /// The base URLs of its ResourceManager.
        resource_managers: Vec<String>,
        /// Whether the application only launches others.
        launcher: bool,
    },
    /// A process outside the cluster.
    Process {
        /// The machine that it runs on.
        host: String,
    },
}

/// The places on the target's file system that belong to one run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunFolder {
    /// The run's own folder. An engine may keep what it likes here, under names that start with `_`.
    pub root: FsPath,
    /// Where the job writes each of its outputs, in the job's order. None of them exists yet.
    pub outputs: Vec<FsPath>,
}

impl RunFolder {
    /// An empty folder without which the run must not start.
    pub fn ticket(&self) -> FsPath {
        self.root.join("_ticket")
    }

    /// Made, as a file or folder, once a launcher or a process has succeeded. A launcher job commits
    /// into the run's folder, so Hadoop writes it.
    pub fn marker(&self) -> FsPath {
        self.root.join("_SUCCESS")
    }

    /// The path behind `{{ scratch }}`. Its own name is not hidden, so that a driver can read it back.
    pub fn scratch(&self) -> FsPath {
        self.root.join("_scratch/tmp")
    }
}
