//! Brings retained outputs back.

use super::{BUSY, Proposal, moved};
use crate::apply::{Workspace, for_each};
use crate::diagnostic::Diagnostics;
use crate::observe::OutputState;
use crate::store::{Head, Note, Phase, Record, Slot, StoreResult, Swap, project_mark};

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

impl Workspace {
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
}
