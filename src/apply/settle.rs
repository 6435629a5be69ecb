//! Brings a head to rest, whoever set it moving: sees its run to the end, judges it, and publishes it.
//!
//! This is the normal end of a run and the recovery from any crash, in one.

use jiff::Timestamp;

use super::watch::{OwnRun, Verdict, Watch};
use super::{Event, Outcome};
use crate::diagnostic::Diagnostics;
use crate::engine::{Report, Run};
use crate::hadoop::path::FsPath;
use crate::job::mask;
use crate::observe::replaced_input;
use crate::store::{
    Ending, Fingerprint, Head, Note, Phase, Record, RunResult, Runner, StoreResult, Swap, Version,
    signature,
};

/// Where settling stopped.
pub(super) enum Settled {
    /// A swap or a clean-up is finished, and no run was waited for.
    Swapped,
    /// A run has ended, and its output is published or left aside.
    Ended {
        ending: Ending,
        /// What the run was made from.
        fingerprint: Fingerprint,
        outcome: Outcome,
    },
    /// The run goes on unwatched, or its output cannot be put in place.
    Left(Outcome),
}

impl Settled {
    fn blocked_by(path: &FsPath) -> Self {
        Self::Left(Outcome::Refused(format!(
            "someone else has made {path}: move it away and apply again, or accept it with \
             `rjob adopt`; rjob's own output is kept"
        )))
    }
}

/// A claimed run, and all that is known of it.
#[derive(Clone, Copy)]
pub(super) struct Claimed<'a> {
    pub head: &'a Head,
    pub version: &'a Version,
    pub record: &'a Record,
    pub run: Run<'a>,
}

impl Watch<'_> {
    pub async fn settle(
        &self,
        head: Head,
        own: Option<OwnRun<'_>>,
    ) -> Result<Settled, Diagnostics> {
        let keeper = self.keeper();
        let was_swapping = matches!(head.phase, Phase::Take(_) | Phase::Put(_));
        let head = match keeper.swap(head, own.map(|own| (own.id, own.record))).await? {
            Swap::Rests(head) => head,
            Swap::Blocked(path) => return Ok(Settled::blocked_by(&path)),
        };
        let Phase::Run(version) = &head.phase else {
            if was_swapping {
                self.tidy(&head, None).await;
            }
            return Ok(Settled::Swapped);
        };
        let own = own.filter(|own| own.id == version.id);
        let record = match own {
            Some(own) => own.record,
            None => &match self.slot.record(keeper.fs, &version.id).await {
                Err(_) if keeper.head().await? != head => return Ok(Settled::Swapped),
                read => read?,
            },
        };
        let Some(handle) = &record.run else {
            return Err(self.slot.damaged_record(&version.id, "names no run").into());
        };
        let folder = &self.slot.run_folder(&version.id, record, keeper.namespace);
        let run = Run { handle, folder };
        match self.wait(run, record, own).await? {
            Some(verdict) => {
                self.conclude(Claimed { head: &head, version, record, run }, verdict).await
            }
            None => Ok(Settled::Left(Outcome::Detached(version.id.clone()))),
        }
    }

    /// Takes the head out of the phase `run`, and on to rest.
    pub async fn conclude(
        &self,
        claimed: Claimed<'_>,
        verdict: Verdict,
    ) -> Result<Settled, Diagnostics> {
        let Claimed { head, version, record, run } = claimed;
        let keeper = self.keeper();
        // Before its data is looked at: a child job that outlives its driver could still write.
        match self.workspace.engine.release(run).await {
            Err(error) if record.in_place => return Err(error),
            Err(error) => self.warn(format!("cannot clean up after {}: {error}", version.id)),
            Ok(()) => {}
        }
        let (mut verdict, signature) = self.inspect(claimed, verdict).await?;
        let next = match verdict.ending {
            Ending::Succeeded => {
                keeper.accept(head, Version { signature, ..version.clone() }, record).await?
            }
            ending => keeper.reject(head, record, next_note(head, version, ending)).await?,
        };
        // Another command may have come first, and moved the data away from under `inspect`. Its
        // verdict is the one that stands, and the head shows it.
        let mut named = next.current.iter().chain(next.incoming());
        match named.any(|named| named.id == version.id && named.signature.is_some()) {
            true => verdict = Verdict::success(),
            false if verdict.is_success() => {
                verdict = Verdict::new(Ending::Abandoned, "another command set its result aside")
            }
            false => {}
        }

        let swap = keeper.swap(next, Some((&version.id, record)));
        let (rests, (report, result)) = tokio::join!(swap, self.write_result(claimed, &verdict));
        match rests? {
            Swap::Blocked(path) => return Ok(Settled::blocked_by(&path)),
            Swap::Rests(head) => {
                self.tidy(&head, (!verdict.is_success()).then_some(&version.id)).await
            }
        }
        if verdict.is_success()
            && !matches!(run.handle.runner, Runner::Yarn { launcher: false, .. })
        {
            let removed = keeper.fs.delete(&run.folder.scratch()).await;
            removed.unwrap_or_else(|error| self.warn(error.to_string()));
        }
        let (run, ending) = (version.id.clone(), verdict.ending);
        let outcome = match ending {
            Ending::Succeeded => {
                let paths = self.slot.outputs_of(record, keeper.namespace);
                Outcome::Published { run, paths, duration: result.duration(record), report }
            }
            _ if verdict == Verdict::interrupted() => Outcome::Skipped(verdict.reason),
            _ => Outcome::RunFailed { run, reason: verdict.reason, report },
        };
        Ok(Settled::Ended { ending, fingerprint: version.fingerprint.clone(), outcome })
    }

    /// Checks what a run that ended well has left, and signs it.
    async fn inspect(
        &self,
        claimed: Claimed<'_>,
        verdict: Verdict,
    ) -> StoreResult<(Verdict, Option<String>)> {
        if !verdict.is_success() {
            return Ok((verdict, None));
        }
        let keeper = self.keeper();
        let (signature, replaced) = tokio::try_join!(
            signature(keeper.fs, &claimed.run.folder.outputs),
            replaced_input(keeper.fs, keeper.namespace, claimed.record),
        )?;
        let verdict = match replaced {
            Some(path) => Verdict::new(
                Ending::Abandoned,
                format!("its input {path} was replaced while it ran; apply again"),
            ),
            None if signature.is_none() => {
                Verdict::new(Ending::Failed, "it ended well, but without writing every `output`")
            }
            None => verdict,
        };
        Ok((verdict, signature))
    }

    async fn write_result(&self, claimed: Claimed<'_>, verdict: &Verdict) -> (Report, RunResult) {
        let report =
            self.workspace.engine.report(claimed.run, verdict.ending == Ending::Failed).await;
        let finished = report.finished.and_then(|time| Timestamp::from_millisecond(time).ok());
        let result = RunResult {
            ending: verdict.ending,
            reason: (!verdict.is_success()).then(|| mask::text(&verdict.reason).into_owned()),
            finished: finished.unwrap_or_else(Timestamp::now),
            counters: report.counters.clone(),
        };
        if let Err(error) = self.keeper().write_result(&claimed.version.id, &result).await {
            self.warn(format!("`rjob history` will lack this run's result: {error}"));
        }
        (report, result)
    }

    /// Guards the slot and drops what `keep` has no room for or, after the run `failed`, drops what
    /// earlier failures left.
    async fn tidy(&self, head: &Head, failed: Option<&String>) {
        let keeper = self.keeper();
        let keep = self.workspace.project.jobs[self.index].policy.keep as usize;
        let tidied = async {
            let doomed = match failed {
                _ if head.phase != Phase::Idle => return Ok(0),
                Some(id) => self.slot.failed_runs(keeper.fs, head, Some(id)).await?,
                None => {
                    // The job itself may have made its output less readable than the slot.
                    let guard = async { Ok(self.slot.match_output(keeper.fs, head).await?) };
                    tokio::try_join!(self.slot.surplus(keeper.fs, head, keep), guard)?.0
                }
            };
            if doomed.is_empty() { Ok(0) } else { keeper.drop_all(head.clone(), &doomed).await }
        };
        if let Err(error) = tidied.await {
            self.warn(format!("cannot tidy up after the run: {error}"));
        }
    }

    fn warn(&self, message: String) {
        (self.tell)(Event::Warning(self.index, message));
    }
}

fn next_note(head: &Head, version: &Version, ending: Ending) -> Option<Note> {
    let fingerprint = version.fingerprint.clone();
    match ending {
        Ending::Failed => {
            let failures = head.failures_of(&fingerprint).saturating_add(1);
            Some(Note::Failed(fingerprint, failures))
        }
        Ending::Killed => Some(Note::Killed(fingerprint)),
        Ending::Succeeded | Ending::Abandoned => head.note.clone(),
    }
}
