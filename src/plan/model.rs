//! A plan, as data. Sensitive values in it are already masked.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::diagnostic::Span;
use crate::job::ReasonKind;
use crate::observe::Snapshot;
use crate::store::{Record, RunResult};

/// What the user asks of a plan.
#[derive(Clone, Debug, Default)]
pub struct PlanOptions {
    /// The jobs to plan, in the graph's order.
    pub selected: Vec<usize>,
    /// The jobs to run even if nothing changed.
    pub rerun: BTreeSet<usize>,
    /// Whether to run jobs whose attempts are used up.
    pub retry_failed: bool,
}

/// What apply would do.
#[derive(Clone, Debug, Default)]
pub struct Plan {
    /// Every selected job, in the graph's order.
    pub jobs: Vec<JobPlan>,
    /// What was seen of the jobs that have work to do.
    pub snapshot: Snapshot,
}

/// What apply would do for one job.
#[derive(Clone, Debug)]
pub struct JobPlan {
    /// The job's index in the project.
    pub job: usize,
    /// What would happen.
    pub action: Action,
    /// Why: for a rerun one per kind of change, and otherwise at most one.
    pub reasons: Vec<Reason>,
    /// What differs from the last run.
    pub changes: Vec<Change>,
    /// What is worth knowing though it runs nothing, such as a change of tuning.
    pub notes: Vec<String>,
    /// How much input there is now.
    pub input: InputSize,
    /// The run that made the present output, where its record was read.
    pub last_run: Option<LastRun>,
    /// The facts that the action rests on.
    pub pins: Pins,
}

/// What happens to a job.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// It has no output yet, and runs.
    Create,
    /// It runs again.
    Rerun,
    /// A retained output is swapped back, and nothing runs.
    Restore,
    /// A run is under way, or has ended and is not yet published.
    Attach,
    /// An input or an upstream job is not ready.
    Wait,
    /// Its attempts are used up, or it was killed.
    Failed,
    /// Its output is not rjob's to replace.
    Blocked,
    /// It is up to date.
    Unchanged,
}

impl Action {
    /// Whether apply would do something.
    pub fn is_work(self) -> bool {
        matches!(self, Self::Create | Self::Rerun | Self::Restore | Self::Attach)
    }
}

/// Why a job has its action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    /// The kind of change, where a change is the reason.
    pub kind: Option<ReasonKind>,
    /// The reason in words, with the way out where the job is stuck.
    pub detail: String,
}

impl Reason {
    /// The reason of a job that the user asked to rerun.
    pub fn request() -> Self {
        Self { kind: Some(ReasonKind::Forced), detail: "asked for with --rerun".to_owned() }
    }
}

/// One difference from the last run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// The kind of change.
    pub kind: ReasonKind,
    /// The manifest key, such as `reducers`, `jar` or `properties.acme.gap`.
    pub key: String,
    /// The value at the last run.
    pub before: Option<String>,
    /// The value now.
    pub after: Option<String>,
    /// Words to show in place of the values, such as which classes changed.
    pub detail: Option<String>,
    /// Where the key is written.
    pub origin: Option<Span>,
}

/// The amount of a job's input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct InputSize {
    /// The number of files.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
}

/// Who made an output, and how long it took.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LastRun {
    /// The user.
    pub user: String,
    /// The project's commit.
    pub commit: Option<String>,
    /// How long it ran.
    pub duration: Option<std::time::Duration>,
}

impl LastRun {
    /// What a record and its result tell; nothing for an adopted output.
    pub fn of(record: &Record, result: Option<&RunResult>) -> Option<Self> {
        record.run.is_some().then(|| Self {
            user: record.user.clone(),
            commit: record.commit.clone(),
            duration: result.and_then(|result| result.duration(record)),
        })
    }
}

/// Hashes of the facts that a job's action rests on. A saved plan holds while they are the same.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pins {
    /// All of its settings, tuning included.
    pub settings: String,
    /// Its local artifacts.
    pub artifacts: String,
    /// Its input files and cache entries, less those that jobs of the project write.
    pub inputs: String,
    /// Its output and the state of its runs, absence included.
    pub output: String,
}
