//! What an engine tells of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Where a run stands.
#[derive(Clone, Debug, PartialEq)]
pub enum RunState {
    /// Queued or running.
    Live(Progress),
    /// It ended well.
    Succeeded,
    /// It ended badly, for this reason.
    Failed(String),
    /// Someone stopped it.
    Killed,
    /// Its process is gone or it was withdrawn, and only its marker tells how it ended.
    Ended,
    /// The ResourceManager does not know it: it is not submitted yet, or is forgotten.
    Unknown,
}

/// How far a live run has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Progress {
    /// Whether it has left the queue.
    pub running: bool,
    /// The share of map work done, from 0 to 100.
    pub map: f32,
    /// The share of reduce work done, from 0 to 100.
    pub reduce: f32,
    /// Why it is still queued, or which job a driver is running.
    pub detail: Option<String>,
    /// When it was submitted, in milliseconds since the epoch.
    pub started: Option<i64>,
    /// Its page in a browser.
    pub url: Option<String>,
}

/// Counter values by group and name.
pub type Counters = BTreeMap<String, BTreeMap<String, i64>>;

/// What is known of an ended run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Report {
    /// When it ended, in milliseconds since the epoch.
    pub finished: Option<i64>,
    /// Its counters; for a driver, the sum over its jobs.
    pub counters: Counters,
    /// Why it failed.
    pub cause: Option<Cause>,
}

/// The probable cause of a failure. Its text is free of terminal escapes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Cause {
    /// What happened, in one line.
    pub summary: String,
    /// The attempt that finally failed.
    pub task: Option<String>,
    /// The input split that it was reading.
    pub split: Option<String>,
    /// Its own traceback, or the root exception.
    pub excerpt: Option<String>,
    /// The manifest key to change, such as `heapsize.reduce`.
    pub key: Option<String>,
    /// What to do.
    pub help: Option<String>,
}

/// One log of a run. Its text is free of terminal escapes.
#[derive(Clone, Debug, Serialize)]
pub struct LogFile {
    /// Whose it is: a task attempt, the application master or the driver.
    pub owner: String,
    /// `stdout`, `stderr` or `syslog`.
    pub name: String,
    /// Whether its owner failed.
    pub failed: bool,
    /// The text.
    pub text: String,
}
