//! Drops retained outputs and failed runs.

use super::{BUSY, Proposal, moved};
use crate::apply::{Workspace, for_each};
use crate::diagnostic::Diagnostics;
use crate::store::{Doomed, Head, Phase, Slot, StoreResult, project_mark};

/// What would be dropped.
#[derive(Debug)]
pub struct Cleaning {
    slot: Slot,
    head: Head,
    /// Retained outputs, and the folders of failed runs.
    pub doomed: Vec<Doomed>,
}

impl Workspace {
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
}
