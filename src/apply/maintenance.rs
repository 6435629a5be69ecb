//! Adopts, rolls back, cleans and kills. Each is proposed first, which changes nothing, and then
//! carried out only if the head has not moved since.

use super::settle::{Claimed, Settled};
use super::watch::{Verdict, Watch};
use super::{ApplyOptions, JobStatus, Workspace, for_each};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::engine::{Run, RunState};
use crate::observe::{Observation, OutputState};
use crate::store::{
    Doomed, Ending, Folders, Head, Note, Outlines, Phase, Record, Slot, StoreResult, Swap, Version,
    project_mark, random_id,
};

const BUSY: &str =
    "a run or a swap is under way: finish it with `rjob apply`, or stop it with `rjob kill`";

/// What a command would do for one job.
#[derive(Debug)]
pub enum Proposal<T> {
    /// This.
    Ready(T),
    /// Nothing, and nothing is wrong, for this reason.
    Needless(&'static str),
    /// Nothing, though the user asked, for this reason.
    Refused(String),
}

/// An existing output that would be recorded as up to date.
#[derive(Debug)]
pub struct Adoption {
    job: usize,
    seen: Box<Observation>,
}

/// A retained output that would be brought back.
#[derive(Debug)]
pub struct Rollback {
    slot: Slot,
    head: Head,
    claim: Head,
    /// The id of the run that made it.
    pub id: String,
    /// That run's record.
    pub record: Box<Record>,
}

/// What would be dropped.
#[derive(Debug)]
pub struct Cleaning {
    slot: Slot,
    head: Head,
    /// Retained outputs, and the folders of failed runs.
    pub doomed: Vec<Doomed>,
}

/// A run that would be killed.
#[derive(Debug)]
pub struct Victim {
    job: usize,
    /// Its id.
    pub id: String,
}

fn moved(slot: &Slot) -> Diagnostic {
    let output = slot.outputs().first().map_or("the job".to_owned(), ToString::to_string);
    Diagnostic::error("output-moved", format!("another command is at work on {output}"))
        .with_help("run this command again")
}

impl Workspace {
    /// A fingerprint that lacks a file's hash would never match again.
    async fn glance_all<T>(
        &self,
        jobs: &[usize],
        propose: impl AsyncFn(usize, Observation) -> StoreResult<T>,
    ) -> Result<Vec<T>, Diagnostics> {
        let observer = self.observer();
        let artifacts = |index: usize| self.library.load(&self.project.jobs[index]);
        let problems: Diagnostics =
            jobs.iter().flat_map(|&index| artifacts(index).problems.clone()).collect();
        if problems.has_errors() {
            return Err(problems);
        }
        let proposals = for_each(jobs, async |&index| {
            propose(index, observer.glance(&self.project.jobs[index], artifacts(index)).await?)
                .await
        });
        Ok(proposals.await.into_iter().collect::<StoreResult<_>>()?)
    }

    /// Finds the outputs to adopt. Without `force`, each must hold `_SUCCESS`.
    pub async fn propose_adoptions(
        &self,
        jobs: &[usize],
        force: bool,
    ) -> Result<Vec<Proposal<Adoption>>, Diagnostics> {
        self.glance_all(jobs, async |job, seen| {
            let is_blocked_swap = matches!(seen.output, OutputState::Foreign(_));
            if seen.busy_head().is_some() && !is_blocked_swap {
                return Ok(Proposal::Refused(BUSY.to_owned()));
            } else if seen.is_up_to_date() {
                return Ok(Proposal::Needless("up to date already"));
            } else if seen.signature.is_none() {
                return Ok(match seen.output {
                    OutputState::Absent => Proposal::Needless("no output to adopt"),
                    _ => Proposal::Refused("only some of its outputs exist".to_owned()),
                });
            } else if !force && seen.slot.outputs().is_empty() && seen.current().is_none() {
                return Ok(Proposal::Needless("no output shows that it ran; --force takes your word for it"));
            }
            for output in seen.slot.outputs().iter().filter(|_| !force) {
                if self.connection.fs.status(&output.join("_SUCCESS")).await?.is_none() {
                    return Ok(Proposal::Refused("the output holds no _SUCCESS, so it may be incomplete; --force adopts it anyway".to_owned()));
                }
            }
            Ok(Proposal::Ready(Adoption { job, seen: Box::new(seen) }))
        })
        .await
    }

    /// Records existing outputs as up to date. Moves no data.
    pub async fn adopt(&self, adoptions: &[&Adoption]) -> Vec<StoreResult<()>> {
        let (folders, outlines) = (Folders::default(), Outlines::default());
        for_each(adoptions, async |Adoption { job, seen }| {
            let keeper = self.keeper(&seen.slot);
            let head = folders.prepare(keeper.fs, &seen.slot, seen.head.as_ref()).await?;
            let record = self.record(&self.project.jobs[*job], seen, None, &outlines);
            let id = random_id("adopted");
            keeper
                .fs
                .create_dirs(&seen.slot.run_folder(&id, &record, keeper.namespace).root, None)
                .await?;
            keeper.write_record(&id, &record).await?;
            let version = Version {
                id: id.clone(),
                fingerprint: seen.fingerprint.clone(),
                signature: seen.signature.clone(),
                project: project_mark(&self.project.name),
            };
            let now = keeper
                .advance(
                    &head,
                    Head { current: Some(version), note: None, ..head.then(Phase::Idle) },
                )
                .await?;
            if now.names(&id) { Ok(()) } else { Err(moved(&seen.slot)) }
        })
        .await
    }

    /// Finds each job's newest retained output that is still whole.
    pub async fn propose_rollbacks(
        &self,
        jobs: &[usize],
    ) -> Result<Vec<Proposal<Rollback>>, Diagnostics> {
        let (fs, mark) = (&*self.connection.fs, project_mark(&self.project.name));
        self.glance_all(jobs, async |_, seen| {
            let refusal = match &seen.output {
                OutputState::InFlux => BUSY,
                OutputState::Foreign(_) | OutputState::OtherProject => {
                    "the output is not this project's"
                }
                _ => "no earlier output is retained",
            };
            let may_swap = matches!(
                seen.output,
                OutputState::Absent | OutputState::Intact | OutputState::Changed
            );
            if let Some(head) = seen.head.filter(|_| may_swap) {
                for (kept, outputs) in seen.slot.retained(fs, &head).await?.unwrap_or_default() {
                    let version = kept.version;
                    if version.project == mark && Slot::is_whole(fs, &version, &outputs).await? {
                        let (id, record) = (
                            version.id.clone(),
                            Box::new(seen.slot.record(fs, &version.id).await?),
                        );
                        let claim = Head {
                            note: Some(Note::Rejected(seen.fingerprint)),
                            ..head.then(Phase::Take(Some(version)))
                        };
                        return Ok(Proposal::Ready(Rollback {
                            slot: seen.slot,
                            head,
                            claim,
                            id,
                            record,
                        }));
                    }
                }
            }
            Ok(Proposal::Refused(refusal.to_owned()))
        })
        .await
    }

    /// Brings retained outputs back. Those that they replace are retained in turn.
    pub async fn roll_back(&self, rollbacks: &[&Rollback]) -> Vec<StoreResult<()>> {
        for_each(rollbacks, async |Rollback { slot, head, claim, id, record }| {
            let keeper = self.keeper(slot);
            slot.match_output(keeper.fs, head).await?;
            let now = keeper.advance(head, claim.clone()).await?;
            match keeper.swap(now, Some((id, record))).await? {
                Swap::Rests(now)
                    if now.current.as_ref().is_some_and(|current| current.id == *id) =>
                {
                    Ok(())
                }
                _ => Err(moved(slot)),
            }
        })
        .await
    }

    /// Finds the retained outputs and failed runs that can go.
    pub async fn propose_cleanings(
        &self,
        jobs: &[usize],
    ) -> Result<Vec<Proposal<Cleaning>>, Diagnostics> {
        let (fs, mark) = (&*self.connection.fs, project_mark(&self.project.name));
        let proposals = for_each(jobs, async |&job| {
            let slot = self.slot(job)?;
            let head = slot.head(fs).await?.unwrap_or(Head::FIRST);
            if head.phase != Phase::Idle {
                return Ok(Proposal::Needless(BUSY));
            } else if head.current.as_ref().is_some_and(|current| current.project != mark) {
                return Ok(Proposal::Needless("the output is another project's"));
            }
            let doomed = slot.leftovers(fs, &head).await?;
            // An interrupted clean-up may have left only its trash.
            Ok(match doomed.is_empty() && !slot.has_trash(fs).await? {
                true => Proposal::Needless("nothing to drop"),
                false => Proposal::Ready(Cleaning { slot, head, doomed }),
            })
        });
        Ok(proposals.await.into_iter().collect::<StoreResult<_>>()?)
    }

    /// Drops retained outputs and failed runs, for good.
    pub async fn clean(&self, cleanings: &[&Cleaning]) -> Vec<StoreResult<()>> {
        for_each(cleanings, async |Cleaning { slot, head, doomed }| {
            let dropped = self.keeper(slot).drop_all(head.clone(), doomed).await?;
            if dropped == doomed.len() { Ok(()) } else { Err(moved(slot)) }
        })
        .await
    }

    /// Finds the runs that are under way.
    pub async fn propose_kills(
        &self,
        jobs: &[usize],
    ) -> Result<Vec<Proposal<Victim>>, Diagnostics> {
        let proposals = for_each(jobs, async |&job| {
            let JobStatus { run, state } = self.status(job).await?;
            Ok(match (run, state) {
                (Some(run), Some(_)) if run.record.project != self.project.name => {
                    Proposal::Needless("the run is another project's")
                }
                (Some(run), Some(RunState::Live(_) | RunState::Unknown)) => {
                    Proposal::Ready(Victim { job, id: run.id })
                }
                _ => Proposal::Needless("not running"),
            })
        });
        proposals.await.into_iter().collect()
    }

    /// Stops a run, and puts the earlier output back if it ran in place.
    pub async fn kill(&self, Victim { job, id }: &Victim) -> Result<(), Diagnostics> {
        let too_late = || {
            let message = format!("{id} ended before it could be killed");
            Err(Diagnostic::error("output-moved", message)
                .with_help("`rjob status` tells how")
                .into())
        };
        let slot = self.slot(*job)?;
        let keeper = self.keeper(&slot);
        let (head, record) = tokio::try_join!(keeper.head(), slot.record(keeper.fs, id))?;
        let (version, handle) = match (&head.phase, &record.run) {
            (Phase::Run(version), Some(handle)) if version.id == *id => (version, handle),
            _ => return too_late(),
        };
        let folder = slot.run_folder(id, &record, keeper.namespace);
        let run = Run { handle, folder: &folder };
        if self.engine.state(run).await? == RunState::Unknown {
            // Its claimer may still be about to submit it.
            keeper.fs.delete(&folder.ticket()).await?;
        }
        self.engine.kill(run).await?;
        let watch = Watch {
            workspace: self,
            index: *job,
            slot: &slot,
            options: &ApplyOptions::default(),
            tell: &drop,
        };
        if self.engine.state(run).await? == RunState::Succeeded || watch.has_marker(run).await? {
            return too_late();
        }
        let reason = format!("{} killed it", self.connection.setup.user);
        let claimed = Claimed { head: &head, version, record: &record, run };
        match watch.conclude(claimed, Verdict::new(Ending::Killed, reason)).await? {
            Settled::Left(_) => Err(moved(&slot).into()),
            Settled::Ended { .. } | Settled::Swapped => Ok(()),
        }
    }
}
