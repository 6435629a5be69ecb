//! Stops runs.

use super::{Proposal, moved};
use crate::apply::settle::{Claimed, Settled};
use crate::apply::watch::{Verdict, Watch};
use crate::apply::{ApplyOptions, Workspace, for_each};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::engine::{Run, RunState};
use crate::store::{Ending, Head, Phase, Record, RunFolder, RunHandle, Runner, Slot, Version};

/// A run that would be killed.
#[derive(Debug)]
pub struct Victim {
    job: usize,
    slot: Slot,
    head: Head,
    version: Version,
    record: Box<Record>,
    handle: RunHandle,
    folder: RunFolder,
    /// Whether its ResourceManager cannot be asked, so that it is only given up.
    pub is_lost: bool,
}

impl Victim {
    /// The run's id.
    pub fn id(&self) -> &str {
        &self.version.id
    }

    fn run(&self) -> Run<'_> {
        Run { handle: &self.handle, folder: &self.folder }
    }

    fn too_late(&self) -> Diagnostics {
        let message = format!("{} ended before it could be killed", self.id());
        Diagnostic::error("output-moved", message).with_help("`rjob status` tells how").into()
    }
}

impl Workspace {
    /// Finds the runs that are under way. With `force`, one whose record names a ResourceManager
    /// that is not the target's, and does not answer, is among them.
    pub async fn propose_kills(
        &self,
        jobs: &[usize],
        force: bool,
    ) -> Result<Vec<Proposal<Victim>>, Diagnostics> {
        for_each(jobs, async |&job| self.propose_kill(job, force).await).await.into_iter().collect()
    }

    async fn propose_kill(&self, job: usize, force: bool) -> Result<Proposal<Victim>, Diagnostics> {
        const IDLE: Proposal<Victim> = Proposal::Needless("not running");
        let (slot, fs) = (self.slot(job)?, &*self.connection.fs);
        let head = slot.head(fs).await?.unwrap_or(Head::FIRST);
        let Phase::Run(version) = head.phase.clone() else {
            return Ok(IDLE);
        };
        let record = Box::new(slot.record(fs, &version.id).await?);
        let Some(handle) = record.run.clone() else {
            return Ok(IDLE);
        };
        if record.project != self.project.name {
            return Ok(Proposal::Needless("the run is another project's"));
        }
        let folder = slot.run_folder(&version.id, &record, &self.connection.setup.namespace);
        let mut victim =
            Victim { job, slot, head, version, record, handle, folder, is_lost: false };
        let mut state = self.engine.state(victim.run()).await;
        if force
            && state.is_err()
            && let Runner::Yarn { resource_managers, .. } = &mut victim.handle.runner
        {
            // From here on, only the target's own is asked.
            resource_managers.clear();
            state = self.engine.state(victim.run()).await;
            victim.is_lost = matches!(state, Ok(RunState::Unknown));
        }
        Ok(match state? {
            RunState::Live(_) | RunState::Unknown => Proposal::Ready(victim),
            _ => IDLE,
        })
    }

    /// Stops runs, and puts back the earlier output of each that ran in place. All are stopped
    /// before the first is recorded, which takes far longer.
    pub async fn kill(&self, victims: &[&Victim]) -> Vec<Result<(), Diagnostics>> {
        let stops = for_each(victims, async |victim| self.stop(victim).await).await;
        for_each(victims.iter().zip(stops), async |(victim, stop)| {
            stop?;
            self.record_kill(victim).await
        })
        .await
    }

    async fn stop(&self, victim: &Victim) -> Result<(), Diagnostics> {
        if self.keeper(&victim.slot).head().await? != victim.head {
            return Err(victim.too_late());
        }
        if self.engine.state(victim.run()).await? == RunState::Unknown {
            // Its claimer may still be about to submit it.
            self.connection.fs.delete(&victim.folder.ticket()).await?;
        }
        self.engine.kill(victim.run()).await
    }

    async fn record_kill(&self, victim: &Victim) -> Result<(), Diagnostics> {
        let (Victim { job, slot, head, version, record, .. }, run) = (victim, victim.run());
        let options = &ApplyOptions::default();
        let watch = Watch { workspace: self, index: *job, slot, options, tell: &drop };
        // No apply could publish a lost run, however it ended.
        if !victim.is_lost
            && (self.engine.state(run).await? == RunState::Succeeded
                || watch.has_marker(run).await?)
        {
            return Err(victim.too_late());
        }
        let reason = format!("{} killed it", self.connection.setup.user);
        let claimed = Claimed { head, version, record, run };
        match watch.conclude(claimed, Verdict::new(Ending::Killed, reason)).await? {
            Settled::Left(_) => Err(moved(slot).into()),
            Settled::Ended { .. } | Settled::Swapped => Ok(()),
        }
    }
}
