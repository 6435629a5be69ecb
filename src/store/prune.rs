//! Chooses what to drop, and drops it.

use std::collections::BTreeSet;

use futures::future::join_all;

use super::{Doomed, Ending, Head, Keeper, Phase, Slot, StoreResult, Swap};
use crate::hadoop::fs::ReadFs;

/// How many runs `history` can always tell of. Twice as many may gather before the older half goes.
const RUNS_KEPT: usize = 20;

impl Slot {
    /// What `keep` has no room for, after a run or a restore. Data that someone has changed is spared,
    /// since no run can make it again.
    pub async fn surplus(
        &self,
        fs: &dyn ReadFs,
        head: &Head,
        keep: usize,
    ) -> StoreResult<Vec<Doomed>> {
        let (retained, runs) = tokio::try_join!(self.retained(fs, head), self.run_ids(fs))?;
        let mut needed: BTreeSet<_> =
            head.current.iter().map(|current| current.id.clone()).collect();
        let mut doomed = Vec::new();
        let mut room = keep;
        for (kept, outputs) in retained.unwrap_or_default() {
            let is_good = kept.version.signature.is_some();
            if is_good && room == 0 && Self::is_whole(fs, &kept.version, &outputs).await? {
                doomed.push(Doomed::Retained(kept.version.id));
            } else {
                room = room.saturating_sub(is_good.into());
                needed.insert(kept.version.id);
            }
        }
        if runs.len() > 2 * RUNS_KEPT + needed.len() {
            let old = runs.into_iter().skip(RUNS_KEPT).map(|(id, _)| id);
            doomed.extend(old.filter(|id| !needed.contains(id)).map(Doomed::Run));
        }
        Ok(doomed)
    }

    /// What failed runs have left, but for the run `spared`.
    pub async fn failed_runs(
        &self,
        fs: &dyn ReadFs,
        head: &Head,
        spared: Option<&str>,
    ) -> StoreResult<Vec<Doomed>> {
        let (retained, runs) = tokio::try_join!(self.retained(fs, head), self.run_ids(fs))?;
        let versions =
            retained.iter().flatten().map(|(kept, _)| &kept.version).chain(&head.current);
        let (good, partial): (Vec<_>, Vec<_>) =
            versions.partition(|version| version.signature.is_some());
        let may_go = |id: &&String| {
            Some(id.as_str()) != spared && !good.iter().any(|version| version.id == **id)
        };
        let mut doomed: Vec<_> = partial
            .iter()
            .map(|version| &version.id)
            .filter(may_go)
            .cloned()
            .map(Doomed::Retained)
            .collect();
        let ids: Vec<_> = runs.iter().map(|(id, _)| id).filter(may_go).collect();
        let results = join_all(ids.iter().map(|id| self.result(fs, id))).await;
        for (id, result) in ids.into_iter().zip(results) {
            // A result that cannot be read is no reason to delete.
            if result
                .is_ok_and(|result| result.is_none_or(|result| result.ending != Ending::Succeeded))
            {
                doomed.push(Doomed::Run(id.clone()));
            }
        }
        Ok(doomed)
    }

    /// Whether anything that was dropped is still to be deleted.
    pub async fn has_trash(&self, fs: &dyn ReadFs) -> StoreResult<bool> {
        Ok(fs.list(&self.trash()).await?.is_some_and(|bins| !bins.is_empty()))
    }

    /// All that `clean` drops. Unless the output is in place as published, the newest whole version
    /// stays, and those after it.
    pub async fn leftovers(&self, fs: &dyn ReadFs, head: &Head) -> StoreResult<Vec<Doomed>> {
        let mut has_good_copy = match &head.current {
            Some(current) => Self::is_whole(fs, current, self.outputs()).await?,
            None => false,
        };
        let mut doomed = Vec::new();
        let retained = self.retained(fs, head).await?.unwrap_or_default();
        for (kept, outputs) in retained {
            if !has_good_copy {
                has_good_copy = Self::is_whole(fs, &kept.version, &outputs).await?;
            } else if kept.version.signature.is_some() {
                doomed.push(Doomed::Retained(kept.version.id));
            }
        }
        doomed.extend(self.failed_runs(fs, head, None).await?);
        Ok(doomed)
    }
}

impl Keeper<'_> {
    /// Drops what was chosen under the idle `head`, and returns how many went. It stops once another
    /// command moves the head, since the choice may then be wrong.
    pub async fn drop_all(&self, mut head: Head, doomed: &[Doomed]) -> StoreResult<usize> {
        let mut dropped = 0;
        for next in doomed {
            let dropping = head.then(Phase::Drop(next.clone()));
            let after = dropping.then(Phase::Idle);
            if self.advance(&head, dropping.clone()).await? != dropping {
                break;
            }
            dropped += 1;
            let rests = self.swap(dropping, None).await?;
            head = after.clone();
            if rests != Swap::Rests(after) {
                break;
            }
        }
        self.empty_trash(&head).await?;
        Ok(dropped)
    }

    /// A bin is named for the head that filled it, and is done with once the head has moved on.
    async fn empty_trash(&self, head: &Head) -> StoreResult<()> {
        for bin in self.fs.list(&self.slot.trash()).await?.unwrap_or_default() {
            let serial =
                bin.path.name().strip_prefix('_').and_then(|serial| serial.parse::<u64>().ok());
            if serial.is_some_and(|serial| serial < head.serial) {
                self.fs.delete(&bin.path).await?;
            }
        }
        Ok(())
    }
}
