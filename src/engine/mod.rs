//! Runs jobs and tells how they are doing. Knows nothing of claims or publishing.

pub mod builtin;
mod depot;
mod dispatch;
pub mod inspect;
mod process;
mod secrets;
mod state;
mod yarn;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
pub use state::{Cause, Counters, LogFile, Progress, Report, RunState};

use crate::artifact::JobArtifacts;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::connection::Connection;
use crate::hadoop::environment::Environment;
use crate::hadoop::fs::FileStatus;
use crate::job::Job;
use crate::store::{RunFolder, RunHandle};

/// The result of an engine's call.
pub type EngineResult<T> = Result<T, Diagnostics>;

/// Takes news of a run that is not started yet.
pub type Tell<'a> = &'a (dyn Fn(Progress) + Sync);

/// A job that is about to run.
#[derive(Clone, Copy)]
pub struct RunRequest<'a> {
    /// The project's name.
    pub project: &'a str,
    /// The job.
    pub job: &'a Job,
    /// Its local files.
    pub artifacts: &'a JobArtifacts,
    /// The entries of each of its inputs, from the listing that its fingerprint was taken from. Empty
    /// for a `file:` input.
    pub inputs: &'a [Arc<[FileStatus]>],
}

/// A run that exists, or once did.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// Its name and runner.
    pub handle: &'a RunHandle,
    /// Its places.
    pub folder: &'a RunFolder,
}

/// Runs the jobs of one target.
#[async_trait]
pub trait Engine: Send + Sync {
    /// Picks a runner for the job, and a fresh id. Writes nothing. May wait until the target has room
    /// for one more launcher, and then says so to `tell`.
    async fn new_run(&self, request: RunRequest<'_>, tell: Tell<'_>) -> EngineResult<RunHandle>;

    /// Does all that comes before the claim: uploads, splits, staging, or the lock on the ticket. The
    /// run's folder and ticket exist. Nothing runs yet.
    async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
    ) -> EngineResult<Box<dyn Prepared>>;

    /// Tells how a run is doing, whoever started it. Sends only GETs. Cheap to call ten times a second
    /// for hundreds of runs: the engine paces and batches what it sends.
    async fn state(&self, run: Run<'_>) -> EngineResult<RunState>;

    /// Ends a run and every job that it started, and waits for that.
    async fn kill(&self, run: Run<'_>) -> EngineResult<()>;

    /// Kills what an ended run left running, and removes its staging folder.
    async fn release(&self, run: Run<'_>) -> EngineResult<()>;

    /// The times and counters of an ended run and, if it `failed`, the probable cause. Gives what it can.
    async fn report(&self, run: Run<'_>, failed: bool) -> Report;

    /// A run's logs, failed tasks first, each cut to its last `tail` bytes.
    async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>>;
}

/// A run that is ready to start.
#[async_trait]
pub trait Prepared: Send {
    /// Starts the run, once its claim is won, and returns without waiting for it. An error means that
    /// it was refused or that its fate is unknown.
    async fn start(self: Box<Self>) -> EngineResult<Start>;

    /// Removes what was staged, after the claim was lost.
    async fn abandon(self: Box<Self>);
}

/// What came of starting a run.
#[derive(Debug)]
pub enum Start {
    /// It is under way.
    Begun,
    /// It is being killed again at once: for this mistake, or else to be tried anew.
    Withdrawn(Option<Diagnostic>),
}

/// The engine for a target.
pub fn for_target(connection: &Connection, environment: &Environment) -> Arc<dyn Engine> {
    Arc::new(dispatch::Dispatch::new(connection, environment))
}

/// The data behind the engines' locks is whole between any two statements.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
