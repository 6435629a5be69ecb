//! Tells of a job's runs, past and present. Reads only.

use std::cmp::Reverse;

use serde::Serialize;

use super::{Workspace, for_each};
use crate::diagnostic::Diagnostics;
use crate::engine::{Run, RunState};
use crate::store::{
    Ending, Head, Phase, Record, RunFolder, RunHandle, RunResult, Slot, StoreResult,
};

/// What became of a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// It is under way, or has ended and is not yet published.
    Pending,
    /// Its output is the published one.
    Published,
    /// Its output is kept, and can be brought back.
    Retained,
    /// Its output was replaced, and is no longer kept.
    Replaced,
    /// It failed.
    Failed,
    /// It was killed.
    Killed,
    /// It never started, was interrupted, or read input that was replaced.
    Abandoned,
}

/// One run or adoption.
#[derive(Clone, Debug)]
pub struct PastRun {
    /// Its id.
    pub id: String,
    /// What became of it.
    pub fate: Fate,
    /// What it was made from.
    pub record: Record,
    /// How it ended.
    pub result: Option<RunResult>,
    /// Its places.
    pub folder: RunFolder,
}

/// Where a job stands.
#[derive(Clone, Debug)]
pub struct JobStatus {
    /// Its run that is not yet published, else its failed one, else its published one.
    pub run: Option<PastRun>,
    /// What the runner says of a run that is not yet published.
    pub state: Option<RunState>,
}

impl Workspace {
    /// A job's runs, newest first.
    pub async fn history(&self, job: usize) -> StoreResult<Vec<PastRun>> {
        let (slot, fs) = (self.slot(job)?, &*self.connection.fs);
        let Some(head) = slot.head(fs).await? else {
            return Ok(Vec::new());
        };
        let (ids, retained) = tokio::try_join!(slot.run_ids(fs), slot.retained(fs, &head))?;
        let retained = retained.unwrap_or_default();
        let runs = for_each(ids, async |(id, _)| {
            let is_retained = retained
                .iter()
                .any(|(kept, _)| kept.version.id == id && kept.version.signature.is_some());
            self.past_run(&slot, &head, id, is_retained).await
        });
        let mut runs: Vec<_> =
            runs.await.into_iter().filter_map(Result::transpose).collect::<StoreResult<_>>()?;
        runs.sort_by_key(|run| Reverse(run.record.started));
        Ok(runs)
    }

    /// A job's latest run that was started, for its logs.
    pub async fn latest_run(
        &self,
        job: usize,
    ) -> Result<Option<(RunHandle, RunFolder)>, Diagnostics> {
        let mut runs = self
            .history(job)
            .await?
            .into_iter()
            .filter(|run| run.fate != Fate::Abandoned || run.result.is_some());
        Ok(runs.find_map(|run| Some((run.record.run?, run.folder))))
    }

    /// Where a job stands. Looks at neither its inputs nor its artifacts.
    pub async fn status(&self, job: usize) -> Result<JobStatus, Diagnostics> {
        let slot = self.slot(job)?;
        let head = slot.head(&*self.connection.fs).await?.unwrap_or(Head::FIRST);
        let has_failed = matches!(
            head.note,
            Some(crate::store::Note::Failed(..) | crate::store::Note::Killed(_))
        );
        let run = match head.incoming().or(head.current.as_ref()) {
            _ if has_failed && head.incoming().is_none() => self
                .history(job)
                .await?
                .into_iter()
                .find(|run| matches!(run.fate, Fate::Failed | Fate::Killed | Fate::Published)),
            Some(version) => self.past_run(&slot, &head, version.id.clone(), false).await?,
            None => None,
        };
        let state = match &run {
            Some(PastRun { record: Record { run: Some(handle), .. }, folder, .. })
                if matches!(head.phase, Phase::Run(_)) =>
            {
                Some(self.engine.state(Run { handle, folder }).await?)
            }
            _ => None,
        };
        Ok(JobStatus { run, state })
    }

    async fn past_run(
        &self,
        slot: &Slot,
        head: &Head,
        id: String,
        is_retained: bool,
    ) -> StoreResult<Option<PastRun>> {
        let fs = &*self.connection.fs;
        let (Some(record), result) =
            tokio::try_join!(slot.find_record(fs, &id), slot.result(fs, &id))?
        else {
            return Ok(None);
        };
        let fate = match result.as_ref().map(|result| result.ending) {
            _ if head.incoming().is_some_and(|incoming| incoming.id == id) => Fate::Pending,
            _ if head
                .current
                .as_ref()
                .is_some_and(|current| current.id == id && current.signature.is_some()) =>
            {
                Fate::Published
            }
            _ if is_retained => Fate::Retained,
            Some(Ending::Succeeded) => Fate::Replaced,
            Some(Ending::Failed) => Fate::Failed,
            Some(Ending::Killed) => Fate::Killed,
            None if record.run.is_none() => Fate::Replaced,
            Some(Ending::Abandoned) | None => Fate::Abandoned,
        };
        let folder = slot.run_folder(&id, &record, &self.connection.setup.namespace);
        Ok(Some(PastRun { id, fate, record, result, folder }))
    }
}
