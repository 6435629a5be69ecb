//! What apply tells as it goes.

use std::time::Duration;

use crate::diagnostic::Diagnostics;
use crate::engine::{Progress, Report};
use crate::hadoop::path::FsPath;
use crate::plan::{Action, JobPlan};

/// Something that happened to a job, which is named by its index in the project.
#[derive(Clone, Debug)]
pub enum Event {
    /// Its files are being uploaded and its run prepared.
    Preparing(usize),
    /// A run with this id was started.
    Started(usize, String),
    /// A run with this id, started by another command, is being waited for.
    Attached(usize, String),
    /// Its run has moved on.
    Progress(usize, Progress),
    /// Something went wrong that does not change its outcome.
    Warning(usize, String),
    /// Apply is done with it. Sent only for jobs that had work to do.
    Finished(usize, Box<Outcome>),
}

/// How apply left a job.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// A run succeeded, and its outputs are in place.
    Published {
        /// The run's id.
        run: String,
        /// The outputs.
        paths: Vec<FsPath>,
        /// How long the run took.
        duration: Option<Duration>,
        /// Its counters.
        report: Report,
    },
    /// A retained version of these outputs is back in place.
    Restored(Vec<FsPath>),
    /// There was nothing to do.
    Unchanged,
    /// The run with this id goes on, unwatched.
    Detached(String),
    /// It is not ready, for this reason.
    Waiting(String),
    /// It was not started, for this reason: a failure elsewhere, or an interrupt.
    Skipped(String),
    /// Its run failed or was killed. The earlier output is in place.
    RunFailed {
        /// The run's id.
        run: String,
        /// What the runner said.
        reason: String,
        /// The probable cause.
        report: Report,
    },
    /// It is blocked, out of attempts, or no longer as planned, for this reason.
    Refused(String),
    /// rjob could not do its own part.
    Error(Diagnostics),
}

impl Outcome {
    /// The outcome of a job whose action is to do nothing.
    pub(super) fn of_idle(plan: &JobPlan) -> Self {
        let reason = plan.reasons.first().map(|reason| reason.detail.clone()).unwrap_or_default();
        match plan.action {
            Action::Wait => Self::Waiting(reason),
            Action::Failed | Action::Blocked => Self::Refused(reason),
            _ => Self::Unchanged,
        }
    }

    /// Whether apply must exit with an error.
    pub fn is_failure(&self) -> bool {
        matches!(self, Self::RunFailed { .. } | Self::Refused(_) | Self::Error(_))
    }
}
