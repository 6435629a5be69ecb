//! Looks at a job whose input other jobs make, at a moment when none of that input is moving.

use std::collections::HashMap;

use super::{Workspace, for_each};
use crate::observe::Observation;
use crate::plan::{Standing, Upstream};
use crate::store::{Head, Phase, Slot, StoreResult, Swap};

/// The jobs whose outputs one job reads.
pub(super) struct Makers<'a> {
    workspace: &'a Workspace,
    reader: usize,
    slots: HashMap<usize, Slot>,
}

/// What a look gave.
pub(super) enum Look {
    Seen(Box<Observation>),
    /// This maker's output is not to be had now.
    Lacks(usize),
}

impl<'a> Makers<'a> {
    pub fn of(workspace: &'a Workspace, reader: usize) -> StoreResult<Self> {
        let slots =
            workspace.graph.reads(reader).iter().map(|&job| Ok((job, workspace.slot(job)?)));
        Ok(Self { workspace, reader, slots: slots.collect::<StoreResult<_>>()? })
    }

    /// What the reader's decision must know of the jobs that it needs.
    pub fn upstream(&self, standing: impl Fn(usize) -> Standing) -> Upstream<'_> {
        let outputs = |job| self.slots.get(&job).map_or(&[][..], Slot::outputs);
        self.workspace.upstream(self.reader, |need| (standing(need), outputs(need)))
    }

    /// Observes the reader between two equal listings of its makers' heads, since a glob silently
    /// skips an output that is moved aside.
    pub async fn look(&self) -> StoreResult<Look> {
        let workspace = self.workspace;
        let job = &workspace.project.jobs[self.reader];
        let mut before = self.heads().await?;
        loop {
            if let Some((maker, _)) = before.iter().find(|(_, head)| head.is_none()) {
                return Ok(Look::Lacks(*maker));
            }
            let seen = workspace.observer().observe(job, workspace.library.load(job)).await?;
            let after = self.heads().await?;
            if after == before {
                return Ok(Look::Seen(Box::new(seen)));
            }
            before = after;
        }
    }

    async fn heads(&self) -> StoreResult<Vec<(usize, Option<Head>)>> {
        let heads =
            for_each(&self.slots, async |(job, slot)| Ok((*job, self.resting_head(slot).await?)));
        heads.await.into_iter().collect()
    }

    /// Finishes any swap, and gives the head if it then has an output in place.
    async fn resting_head(&self, slot: &Slot) -> StoreResult<Option<Head>> {
        let keeper = self.workspace.keeper(slot);
        let Some(head) = slot.head(keeper.fs).await? else {
            return Ok(None);
        };
        let Swap::Rests(head) = keeper.swap(head, None).await? else {
            return Ok(None);
        };
        let is_in_place = match &head.phase {
            Phase::Run(run) => slot.record(keeper.fs, &run.id).await?.in_place,
            _ => false,
        };
        Ok((head.current.is_some() && !is_in_place).then_some(head))
    }
}
