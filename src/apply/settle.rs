//! Brings a head to rest, whoever set it moving: waits for its run, judges it, and publishes it.
//!
//! This is the normal end of a run and the recovery from any crash, in one.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::{ApplyOptions, Event, Outcome, Workspace, for_each};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::engine::{Report, Run, RunState};
use crate::hadoop::fs::FileStatus;
use crate::hadoop::path::FsPath;
use crate::store::{
    Ending, Head, InputFile, Keeper, Note, Phase, Record, RunResult, Runner, Slot, StoreResult,
    Swap, Version, signature,
};

/// How long a claimer gets to submit its run, before others take it for dead.
const SUBMIT_GRACE: Duration = Duration::from_secs(10);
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
    /// Whether starting it gave an error.
    pub was_refused: bool,
}

/// Where settling stopped.
pub(super) enum Settled {
    /// Nothing that was under way is left; this run ended on the way.
    Idle(Option<Box<Ended>>),
    /// The run with this id goes on.
    Running(String),
    /// Someone else has made this output.
    Blocked(FsPath),
}

/// A run that has ended.
pub(super) struct Ended {
    pub version: Version,
    pub ending: Ending,
    reason: String,
    outputs: Vec<FsPath>,
    duration: Option<Duration>,
    report: Report,
}

impl Ended {
    pub fn into_outcome(self) -> Outcome {
        let Self {
            version: Version { id: run, .. }, reason, outputs: paths, duration, report, ..
        } = self;
        match self.ending {
            Ending::Succeeded => Outcome::Published { run, paths, duration, report },
            Ending::Abandoned if reason == INTERRUPTED => Outcome::Skipped(reason),
            _ => Outcome::RunFailed { run, reason, report },
        }
    }
}

const INTERRUPTED: &str = "interrupted";

/// How a run ended, and why unless it ended well.
pub(super) type Verdict = (Ending, String);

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
            Swap::Blocked(path) => return Ok(Settled::Blocked(path)),
        };
        let Phase::Run(version) = &head.phase else {
            if was_swapping {
                self.tidy(&head, None).await;
            }
            return Ok(Settled::Idle(None));
        };
        let own = own.filter(|own| own.id == version.id);
        let read;
        let record = match own {
            Some(own) => own.record,
            None => match self.slot.record(keeper.fs, &version.id).await {
                Ok(record) => {
                    read = record;
                    &read
                }
                Err(_) if keeper.head().await? != head => return Ok(Settled::Idle(None)),
                Err(error) => return Err(error.into()),
            },
        };
        let Some(handle) = &record.run else {
            return Err(Diagnostic::error(
                "record-damaged",
                format!("the record of {} names no run", version.id),
            )
            .into());
        };
        let folder = self.slot.run_folder(&version.id, record, keeper.namespace);
        let run = Run { handle, folder: &folder };
        match self.wait(run, record, own).await? {
            Some(verdict) => self.conclude(&head, version, record, run, verdict).await,
            None => Ok(Settled::Running(version.id.clone())),
        }
    }

    fn keeper(&self) -> Keeper<'_> {
        self.workspace.keeper(self.slot)
    }

    /// Waits for a run to end. Gives nothing if it is to go on unwatched.
    async fn wait(
        &self,
        run: Run<'_>,
        record: &Record,
        own: Option<OwnRun<'_>>,
    ) -> Result<Option<Verdict>, Diagnostics> {
        let (engine, fs) = (&self.workspace.engine, self.keeper().fs);
        let dies_with_us = own.is_some() && matches!(run.handle.runner, Runner::Process { .. });
        let was_refused = own.is_some_and(|own| own.was_refused);
        if self.options.no_wait && own.is_some() && !dies_with_us && !was_refused {
            return Ok(None);
        }
        let timeout = self.workspace.project.jobs[self.index].timeout;
        let (mut unknown_since, mut is_revoked, mut shown) = (None, false, None);
        let watched_since = Instant::now();
        loop {
            let state = engine.state(run).await?;
            let verdict = match state {
                RunState::Succeeded => (Ending::Succeeded, String::new()),
                RunState::Failed(reason) => (Ending::Failed, reason),
                RunState::Killed => (Ending::Killed, "it was killed".to_owned()),
                RunState::Ended | RunState::Unknown if self.has_marker(run).await? => {
                    (Ending::Succeeded, String::new())
                }
                RunState::Ended => {
                    (Ending::Abandoned, "its process ended before it was done".to_owned())
                }
                RunState::Unknown if is_revoked => (
                    Ending::Abandoned,
                    "it was never submitted, or the ResourceManager has forgotten it".to_owned(),
                ),
                RunState::Unknown => {
                    if was_refused
                        || unknown_since.get_or_insert_with(Instant::now).elapsed() >= SUBMIT_GRACE
                    {
                        // Without its ticket it cannot start, so the next answer is final.
                        fs.delete(&run.folder.ticket()).await?;
                        is_revoked = true;
                    } else if self.pause(Duration::from_millis(250)).await.is_none() {
                        return Ok(None);
                    }
                    continue;
                }
                RunState::Live(progress) => {
                    let age = Timestamp::now()
                        .duration_since(record.started)
                        .try_into()
                        .unwrap_or(Duration::ZERO);
                    if let Some(timeout) = timeout.filter(|timeout| age > *timeout) {
                        engine.kill(run).await?;
                        let seconds = timeout.as_secs();
                        return Ok(Some((
                            Ending::Failed,
                            format!("it was killed for running past its `timeout` of {seconds} s"),
                        )));
                    }
                    if shown.as_ref() != Some(&progress) {
                        (self.tell)(Event::Progress(self.index, shown.insert(progress).clone()));
                    }
                    // Short runs are noticed at once, and long ones cost little.
                    let pause = (watched_since.elapsed() / 20).min(LONGEST_PAUSE);
                    match (dies_with_us, self.options.no_wait) {
                        (false, true) => return Ok(None),
                        _ if self.pause(pause).await.is_some() => continue,
                        (false, _) => return Ok(None),
                        (true, _) => engine.kill(run).await?,
                    }
                    (Ending::Abandoned, INTERRUPTED.to_owned())
                }
            };
            // Ctrl-C reaches the children too, which may die before rjob has heard of it.
            let was_interrupted = dies_with_us
                && verdict.0 != Ending::Succeeded
                && self.options.interrupt.is_cancelled();
            return Ok(Some(if was_interrupted {
                (Ending::Abandoned, INTERRUPTED.to_owned())
            } else {
                verdict
            }));
        }
    }

    async fn pause(&self, length: Duration) -> Option<()> {
        self.options.interrupt.run_until_cancelled(tokio::time::sleep(length)).await
    }

    pub async fn has_marker(&self, run: Run<'_>) -> StoreResult<bool> {
        let marker = match (&run.handle.runner, run.folder.outputs.first()) {
            (Runner::Yarn { launcher: false, .. }, Some(output)) => output.join("_SUCCESS"),
            _ => run.folder.marker(),
        };
        Ok(self.keeper().fs.status(&marker).await?.is_some())
    }

    /// Takes the head out of the phase `run`, and on to rest.
    pub async fn conclude(
        &self,
        head: &Head,
        version: &Version,
        record: &Record,
        run: Run<'_>,
        verdict: Verdict,
    ) -> Result<Settled, Diagnostics> {
        let (engine, keeper) = (&self.workspace.engine, self.keeper());
        // Before its data is looked at, since a child job that outlives its driver could still write.
        let released = engine.release(run).await;
        if record.in_place {
            released?;
        } else if let Err(error) = released {
            self.warn(format!("cannot clean up after {}: {error}", version.id));
        }
        let mut made = version.clone();
        let (mut ending, mut reason) = verdict;
        if ending == Ending::Succeeded {
            let sign = async { Ok(signature(keeper.fs, &run.folder.outputs).await?) };
            let replaced;
            (made.signature, replaced) = tokio::try_join!(sign, self.replaced_input(record))?;
            if let Some(path) = replaced {
                (ending, reason) = (
                    Ending::Abandoned,
                    format!("its input {path} was replaced while it ran; apply again"),
                );
            } else if made.signature.is_none() {
                (ending, reason) = (
                    Ending::Failed,
                    "it ended well, but without writing every `output`".to_owned(),
                );
            }
        }
        // Data moves only once the head has, so a verdict stands if the head has not.
        let now = if ending == Ending::Succeeded { head.clone() } else { keeper.head().await? };
        let is_first = now == *head;
        if !is_first
            && now
                .current
                .iter()
                .chain(now.incoming())
                .any(|named| named.id == version.id && named.signature.is_some())
        {
            ending = Ending::Succeeded;
        }
        let publish = async {
            let next = match ending {
                _ if !is_first => now.clone(),
                Ending::Succeeded => keeper.accept(head, made, record).await?,
                _ => keeper.reject(head, record, next_note(head, version, ending)).await?,
            };
            keeper.swap(next, Some((&version.id, record))).await
        };
        let write_result = async {
            let report = engine.report(run, ending == Ending::Failed).await;
            let finished = report.finished.and_then(|time| Timestamp::from_millisecond(time).ok());
            let result = RunResult {
                ending,
                reason: (ending != Ending::Succeeded)
                    .then(|| crate::job::mask::text(&reason).into_owned()),
                finished: finished.unwrap_or_else(Timestamp::now),
                counters: report.counters.clone(),
            };
            if is_first && let Err(error) = keeper.write_result(&version.id, &result).await {
                self.warn(format!("`rjob history` will lack this run's result: {error}"));
            }
            (report, result.duration(record))
        };
        let (rests, (report, duration)) = tokio::join!(publish, write_result);
        match rests? {
            Swap::Blocked(path) => return Ok(Settled::Blocked(path)),
            Swap::Rests(head) => {
                self.tidy(&head, (ending != Ending::Succeeded).then_some(&version.id)).await
            }
        }
        if ending == Ending::Succeeded
            && matches!(
                run.handle.runner,
                Runner::Process { .. } | Runner::Yarn { launcher: true, .. }
            )
        {
            let removed = keeper.fs.delete(&run.folder.scratch()).await;
            removed.unwrap_or_else(|error| self.warn(error.to_string()));
        }
        let outputs = self.slot.outputs_of(record, keeper.namespace);
        Ok(Settled::Idle(Some(Box::new(Ended {
            version: version.clone(),
            ending,
            reason,
            outputs,
            duration,
            report,
        }))))
    }

    /// An input file that is no longer the one that the run set out to read. One that has only grown
    /// was read up to its earlier size; one that is gone was read in time, or the run would have failed.
    async fn replaced_input(&self, record: &Record) -> StoreResult<Option<FsPath>> {
        let Keeper { fs, namespace, .. } = self.keeper();
        let mut folders: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
        for file in record.inputs.iter().flat_map(|input| input.files.iter()) {
            let path = namespace.locate(file.path());
            folders.entry(path.join("..")).or_default().insert(path, file);
        }
        let is_replaced = |InputFile(_, size, modified, id): &InputFile, now: &FileStatus| {
            let has_grown = now.id == *id && now.length > *size;
            !now.is_dir && (now.length, now.modified) != (*size, *modified) && !has_grown
        };
        let found = for_each(&folders, async |(folder, files)| {
            let only_file = files.keys().next().filter(|_| files.len() == 1);
            let listed = fs.list(only_file.unwrap_or(folder)).await?.unwrap_or_default();
            let replaced = listed
                .into_iter()
                .find(|now| files.get(&now.path).is_some_and(|file| is_replaced(file, now)));
            Ok(replaced.map(|file| file.path))
        });
        found.await.into_iter().find_map(Result::transpose).transpose()
    }

    /// Drops what `keep` has no room for or, after the run `failed`, what earlier failures left.
    async fn tidy(&self, head: &Head, failed: Option<&String>) {
        let keeper = self.keeper();
        let keep = self.workspace.project.jobs[self.index].policy.keep as usize;
        let tidied = async {
            let doomed = match failed {
                Some(id) => self.slot.failed_runs(keeper.fs, head, Some(id)).await?,
                None => self.slot.surplus(keeper.fs, head, keep).await?,
            };
            if doomed.is_empty() { Ok(0) } else { keeper.drop_all(head.clone(), &doomed).await }
        };
        if head.phase == Phase::Idle
            && let Err(error) = tidied.await
        {
            self.warn(format!("cannot drop older data; `rjob clean` tries again: {error}"));
        }
    }

    fn warn(&self, message: String) {
        (self.tell)(Event::Warning(self.index, message));
    }
}

fn next_note(head: &Head, version: &Version, ending: Ending) -> Option<Note> {
    let fingerprint = version.fingerprint.clone();
    match ending {
        Ending::Failed => Some(Note::Failed(
            fingerprint,
            head.failures_of(&version.fingerprint).saturating_add(1),
        )),
        Ending::Killed => Some(Note::Killed(fingerprint)),
        Ending::Succeeded | Ending::Abandoned => head.note.clone(),
    }
}
