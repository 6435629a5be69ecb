//! Starts a run: stages it, claims the output, and submits it once.

use std::sync::Arc;

use jiff::Timestamp;

use super::drive::{Applier, Attempt, Step};
use super::settle::Settled;
use super::watch::OwnRun;
use super::{Event, Outcome, Workspace};
use crate::diagnostic::Diagnostics;
use crate::engine::{Prepared, Run, RunRequest, Start};
use crate::job::Job;
use crate::observe::Observation;
use crate::store::{
    Ending, Head, InputFiles, Keeper, Note, Outlines, Phase, Record, RecordedValue, RunHandle,
    Swap, Version, project_mark,
};

/// A run that lacks only its claim.
struct Staged {
    /// The head that the claim must find.
    head: Head,
    version: Version,
    record: Record,
    prepared: Box<dyn Prepared>,
}

impl Workspace {
    /// The record of a run, or with no `run` of an adoption, of a job as it was `seen`.
    pub(super) fn record(
        &self,
        job: &Job,
        seen: &Observation,
        run: Option<RunHandle>,
        outlines: &Outlines,
    ) -> Record {
        let setup = &self.connection.setup;
        let further_outputs = seen
            .slot
            .outputs()
            .iter()
            .skip(1)
            .map(|path| setup.namespace.portable(path).to_owned());
        let inputs = seen.inputs.iter().map(|input| InputFiles {
            written: input.written.clone(),
            files: Arc::clone(&input.listed.files),
        });
        Record {
            project: self.project.name.clone(),
            job: job.name.clone(),
            in_place: run.is_some() && job.writes_in_place(),
            run,
            user: setup.user.clone(),
            commit: self.commit.clone(),
            started: Timestamp::now(),
            further_outputs: further_outputs.collect(),
            settings: RecordedValue::all(job, &seen.spec),
            artifacts: seen.spec.artifacts.clone(),
            jar: outlines.of(job, &seen.artifacts),
            inputs: inputs.collect(),
        }
    }
}

impl Applier<'_> {
    /// Runs the job as it was `seen`, under an idle head.
    pub(super) async fn run(&self, index: usize, seen: &Observation) -> Attempt {
        self.tell(Event::Preparing(index));
        let keeper = self.workspace.keeper(&seen.slot);
        let Some(staged) =
            self.options.interrupt.run_until_cancelled(self.stage(index, seen)).await
        else {
            return Ok(Step::Done(Outcome::Skipped("interrupted".to_owned())));
        };
        let Staged { head, version, record, prepared } = match staged {
            Ok(staged) => staged,
            // Another command's clean-up may have dropped the run's folder.
            Err(_)
                if seen.slot.head(keeper.fs).await?.unwrap_or(Head::FIRST)
                    != *seen.head.as_ref().unwrap_or(&Head::FIRST) =>
            {
                return Ok(Step::LookAgain);
            }
            Err(error) => return Err(error),
        };
        let id = version.id.clone();
        let head = match claim(keeper, &head, version, &record, self.has_attempts_left(index, seen))
            .await?
        {
            Ok(head) => head,
            Err(now) => {
                prepared.abandon().await;
                keeper.discard_run(&now, &id).await?;
                return Ok(Step::LookAgain);
            }
        };
        let start = prepared.start().await;
        if matches!(start, Ok(Start::Begun)) {
            self.tell(Event::Started(index, id.clone()));
        }
        let own = OwnRun { id: &id, record: &record, start: start.as_ref().ok() };
        match (self.settle(index, &seen.slot, head, Some(own)).await?, start) {
            (Settled::Ended { ending: Ending::Abandoned, .. }, Err(refusal)) => Err(refusal),
            (Settled::Ended { ending: Ending::Abandoned, .. }, Ok(Start::Withdrawn(mistake))) => {
                mistake.map_or(Ok(Step::LookAgain), |mistake| Err(mistake.into()))
            }
            (Settled::Ended { outcome, .. } | Settled::Left(outcome), _) => Ok(Step::Done(outcome)),
            (Settled::Swapped, _) => Ok(Step::LookAgain),
        }
    }

    /// A job that is run past its attempts, on request, gets as many again.
    fn has_attempts_left(&self, index: usize, seen: &Observation) -> bool {
        let failures = seen.head.as_ref().map_or(0, |head| head.failures_of(&seen.fingerprint));
        u32::from(failures) < self.workspace.project.jobs[index].policy.attempts
    }

    async fn stage(&self, index: usize, seen: &Observation) -> Result<Staged, Diagnostics> {
        let workspace = self.workspace;
        let (job, slot, engine) = (&workspace.project.jobs[index], &seen.slot, &workspace.engine);
        let keeper = workspace.keeper(slot);
        let mut inputs = vec![Arc::default(); job.inputs.len()];
        for input in &seen.inputs {
            if let Some(at) = input.index {
                inputs[at] = Arc::clone(&input.listed.entries);
            }
        }
        let request = RunRequest {
            project: &workspace.project.name,
            job,
            artifacts: &seen.artifacts,
            inputs: &inputs,
        };
        let make_folders =
            async { Ok(self.folders.prepare(keeper.fs, slot, seen.head.as_ref()).await?) };
        let tell = |progress| self.tell(Event::Progress(index, progress));
        let (handle, head) = tokio::try_join!(engine.new_run(request, &tell), make_folders)?;

        let id = handle.id.clone();
        let record = workspace.record(job, seen, Some(handle.clone()), &self.outlines);
        let mut folder = slot.run_folder(&id, &record, keeper.namespace);
        folder.outputs = slot.in_written_order(&folder.outputs);
        keeper.create_run(&folder).await?;
        let run = Run { handle: &handle, folder: &folder };
        let error: Diagnostics =
            match tokio::join!(engine.prepare(request, run), keeper.write_record(&id, &record)) {
                (Ok(prepared), Ok(())) => {
                    let (fingerprint, project) =
                        (seen.fingerprint.clone(), project_mark(&record.project));
                    let version = Version { id, fingerprint, signature: None, project };
                    return Ok(Staged { head, version, record, prepared });
                }
                (Ok(prepared), Err(error)) => {
                    prepared.abandon().await;
                    error.into()
                }
                (Err(error), _) => error,
            };
        // The first error is the one to tell; `clean` drops a folder that stays.
        let _ = keeper.discard_run(&head, &id).await;
        Err(error)
    }
}

/// Claims the output for `version`. Gives the head in the phase `run`, or else the head that is in the way.
async fn claim(
    keeper: Keeper<'_>,
    head: &Head,
    version: Version,
    record: &Record,
    counts_on: bool,
) -> Result<Result<Head, Head>, Diagnostics> {
    let id = version.id.clone();
    let note = head.note.clone().filter(|note| match note {
        Note::Failed(failed, _) => counts_on && *failed == version.fingerprint,
        Note::Killed(_) => false,
        Note::Rejected(_) => true,
    });
    let phase = if record.in_place { Phase::Clear(version) } else { Phase::Run(version) };
    let mut now = keeper.advance(head, Head { note, ..head.then(phase) }).await?;
    if matches!(&now.phase, Phase::Clear(run) if run.id == id)
        && let Swap::Rests(cleared) = keeper.swap(now.clone(), Some((&id, record))).await?
    {
        now = cleared;
    }
    if !matches!(&now.phase, Phase::Run(run) if run.id == id) {
        return Ok(Err(now));
    }
    for output in keeper.slot.outputs().iter().filter(|_| record.in_place) {
        if keeper.fs.status(output).await?.is_some() {
            // Someone has just made it. A run would fail, and leave it looking like the run's own.
            let undone = Head { current: None, ..now.then(Phase::Take(now.current.clone())) };
            return Ok(Err(keeper.advance(&now, undone).await?));
        }
    }
    Ok(Ok(now))
}
