//! Accepts existing outputs as up to date.

use super::{BUSY, Proposal, moved};
use crate::apply::{Workspace, for_each};
use crate::diagnostic::Diagnostics;
use crate::observe::{Observation, OutputState};
use crate::store::{Folders, Head, Outlines, Phase, StoreResult, Version, project_mark, random_id};

const UNPROVEN: &str = "no output shows that it ran; --force takes your word for it";
const UNMARKED: &str =
    "the output holds no _SUCCESS, so it may be incomplete; --force adopts it anyway";

/// An existing output that would be recorded as up to date.
#[derive(Debug)]
pub struct Adoption {
    job: usize,
    seen: Box<Observation>,
}

impl Workspace {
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
                return Ok(Proposal::Needless(UNPROVEN));
            }
            for output in seen.slot.outputs().iter().filter(|_| !force) {
                if self.connection.fs.status(&output.join("_SUCCESS")).await?.is_none() {
                    return Ok(Proposal::Refused(UNMARKED.to_owned()));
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
}
