//! Waits for a run to end, and tells how it did.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{ApplyOptions, Event, Workspace};
use crate::diagnostic::Diagnostics;
use crate::engine::{Run, RunState, Start};
use crate::store::{Ending, Keeper, Record, Runner, Slot, StoreResult};

/// How long a claimer gets to submit its run, before others take it for dead.
const SUBMIT_GRACE: Duration = Duration::from_secs(10);
const PAUSE_WHILE_UNKNOWN: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_millis(50);

/// Watches one job's slot.
pub(super) struct Watch<'a> {
    pub workspace: &'a Workspace,
    pub index: usize,
    pub slot: &'a Slot,
    pub options: &'a ApplyOptions,
    pub tell: &'a dyn Fn(Event),
}

/// A run that this command has just claimed.
#[derive(Clone, Copy)]
pub(super) struct OwnRun<'a> {
    pub id: &'a str,
    pub record: &'a Record,
    /// What came of starting it, unless that gave an error.
    pub start: Option<&'a Start>,
}

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub ending: Ending,
    /// Why, unless it ended well.
    pub reason: String,
}

impl Verdict {
    pub fn new(ending: Ending, reason: impl Into<String>) -> Self {
        Self { ending, reason: reason.into() }
    }

    pub fn success() -> Self {
        Self::new(Ending::Succeeded, "")
    }

    pub fn interrupted() -> Self {
        Self::new(Ending::Abandoned, "interrupted")
    }

    pub fn is_success(&self) -> bool {
        self.ending == Ending::Succeeded
    }
}

impl Watch<'_> {
    pub fn keeper(&self) -> Keeper<'_> {
        self.workspace.keeper(self.slot)
    }

    /// Waits for a run to end. Gives nothing if it is to go on unwatched.
    pub async fn wait(
        &self,
        run: Run<'_>,
        record: &Record,
        own: Option<OwnRun<'_>>,
    ) -> Result<Option<Verdict>, Diagnostics> {
        let was_refused = own.is_some_and(|own| own.start.is_none());
        if own.is_none() || matches!(run.handle.runner, Runner::Yarn { .. }) {
            return match own.and_then(|own| own.start) {
                Some(Start::Begun) if self.options.no_wait => Ok(None),
                Some(_) => self.poll(run, record, was_refused, true).await,
                None => self.poll(run, record, was_refused, !self.options.no_wait).await,
            };
        }
        // A process of this command's own cannot go on without it.
        let verdict = self.poll(run, record, was_refused, true).await?;
        if verdict.is_none() {
            self.workspace.engine.kill(run).await?;
        }
        // Ctrl-C reaches the children too, which may die before rjob has heard of it.
        let stands =
            |verdict: &Verdict| verdict.is_success() || !self.options.interrupt.is_cancelled();
        Ok(Some(verdict.filter(stands).unwrap_or_else(Verdict::interrupted)))
    }

    /// Gives nothing once interrupted or, unless it `stays`, on finding the run live.
    async fn poll(
        &self,
        run: Run<'_>,
        record: &Record,
        was_refused: bool,
        stays: bool,
    ) -> Result<Option<Verdict>, Diagnostics> {
        let engine = &self.workspace.engine;
        let timeout = self.workspace.project.jobs[self.index].timeout;
        let (mut unknown_since, mut is_revoked, mut shown) = (None, false, None);
        let watched_since = Instant::now();
        let verdict = loop {
            let pause = match engine.state(run).await? {
                RunState::Succeeded => break Verdict::success(),
                RunState::Failed(reason) => break Verdict::new(Ending::Failed, reason),
                RunState::Killed => break Verdict::new(Ending::Killed, "it was killed"),
                RunState::Ended | RunState::Unknown if self.has_marker(run).await? => {
                    break Verdict::success();
                }
                RunState::Ended => {
                    break Verdict::new(Ending::Abandoned, "it ended before it was done");
                }
                RunState::Unknown if is_revoked => {
                    break Verdict::new(
                        Ending::Abandoned,
                        "it was never submitted, or YARN has forgotten it",
                    );
                }
                RunState::Unknown
                    if !was_refused
                        && unknown_since.get_or_insert_with(Instant::now).elapsed()
                            < SUBMIT_GRACE =>
                {
                    PAUSE_WHILE_UNKNOWN
                }
                RunState::Unknown => {
                    // Without its ticket it cannot start, so the next answer is final.
                    self.keeper().fs.delete(&run.folder.ticket()).await?;
                    is_revoked = true;
                    continue;
                }
                RunState::Live(_)
                    if let Some(timeout) = timeout.filter(|timeout| age(record) > *timeout) =>
                {
                    engine.kill(run).await?;
                    let seconds = timeout.as_secs();
                    break Verdict::new(
                        Ending::Failed,
                        format!("it ran past its `timeout` of {seconds} s"),
                    );
                }
                RunState::Live(_) if !stays => return Ok(None),
                RunState::Live(progress) => {
                    if shown.as_ref() != Some(&progress) {
                        (self.tell)(Event::Progress(self.index, shown.insert(progress).clone()));
                    }
                    // Short runs are noticed at once, and long ones cost little.
                    (watched_since.elapsed() / 20).min(LONGEST_PAUSE)
                }
            };
            if self.options.interrupt.run_until_cancelled(tokio::time::sleep(pause)).await.is_none()
            {
                return Ok(None);
            }
        };
        Ok(Some(verdict))
    }

    /// Whether the run has left word that it ended well.
    pub async fn has_marker(&self, run: Run<'_>) -> StoreResult<bool> {
        let marker = match (&run.handle.runner, run.folder.outputs.first()) {
            (Runner::Yarn { launcher: false, .. }, Some(output)) => output.join("_SUCCESS"),
            _ => run.folder.marker(),
        };
        Ok(self.keeper().fs.status(&marker).await?.is_some())
    }
}

fn age(record: &Record) -> Duration {
    Timestamp::now().duration_since(record.started).try_into().unwrap_or_default()
}
