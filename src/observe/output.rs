//! Tells whose an output is, whether it is as published, and what came before it.

use super::{Observation, Observer};
use crate::diagnostic::Diagnostic;
use crate::hadoop::path::FsPath;
use crate::job::Job;
use crate::store::{Head, Phase, Slot, StoreResult, Version, signature};

/// What lies at a job's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OutputState {
    /// Nothing.
    Absent,
    /// The published version, as its run left it.
    Intact,
    /// The published version, which someone has changed since.
    Changed,
    /// Something that rjob did not put at this path.
    Foreign(FsPath),
    /// Another project's output, or its run.
    OtherProject,
    /// Unknown, while a run or a swap is under way.
    InFlux,
}

impl Observer<'_> {
    /// The head, and the output as it was under that head.
    pub(super) async fn output(
        &self,
        slot: &Slot,
    ) -> StoreResult<(Option<Head>, OutputState, Option<String>)> {
        let list_output = async || StoreResult::Ok(signature(self.fs, slot.outputs()).await?);
        let (mut head, found) = tokio::try_join!(slot.head(self.fs), list_output())?;
        // These two answers hold in whichever order the listings were made. A claim would fail if the
        // head had moved since.
        match &head {
            None if found.is_none() && slot.outputs().len() == 1 => {
                return Ok((None, OutputState::Absent, None));
            }
            Some(Head { phase: Phase::Idle, current: Some(current), .. })
                if self.is_ours(current) && found.is_some() && current.signature == found =>
            {
                return Ok((head, OutputState::Intact, found));
            }
            _ => {}
        }
        loop {
            let found = list_output().await?;
            let state = self.classify(slot, head.as_ref(), found.as_ref()).await;
            let again = slot.head(self.fs).await?;
            if again == head {
                return Ok((head, state?, found));
            }
            head = again;
        }
    }

    fn is_ours(&self, version: &Version) -> bool {
        version.project == self.project_mark
    }

    async fn classify(
        &self,
        slot: &Slot,
        head: Option<&Head>,
        found: Option<&String>,
    ) -> StoreResult<OutputState> {
        if let Some(head) = head.filter(|head| head.phase != Phase::Idle) {
            return self.classify_busy(slot, head).await;
        }
        let present = self.present(slot.outputs()).await?;
        let current = head.and_then(|head| head.current.as_ref());
        let (Some(first), Some(current)) = (present.first(), current) else {
            return Ok(match (present.first(), current) {
                (Some(path), _) => OutputState::Foreign(path.clone()),
                // A job without outputs has only its record to show that it ran.
                (None, Some(_)) if slot.outputs().is_empty() => OutputState::Intact,
                (None, _) => OutputState::Absent,
            });
        };
        if !self.is_ours(current) {
            return Ok(OutputState::OtherProject);
        }
        if current.signature.as_ref() == found {
            return Ok(OutputState::Intact);
        }
        // The job may have had other outputs when it ran.
        let Some(record) = slot.find_record(self.fs, &current.id).await.ok().flatten() else {
            return Ok(if slot.outputs().len() == 1 {
                OutputState::Changed
            } else {
                OutputState::Foreign(first.clone())
            });
        };
        let published = slot.outputs_of(&record, &self.setup.namespace);
        Ok(match present.iter().find(|path| !published.contains(path)) {
            Some(path) => OutputState::Foreign(path.clone()),
            None if Slot::is_whole(self.fs, current, &published).await? => OutputState::Intact,
            None => OutputState::Changed,
        })
    }

    async fn classify_busy(&self, slot: &Slot, head: &Head) -> StoreResult<OutputState> {
        let Some(incoming) = head.incoming() else {
            return Ok(OutputState::InFlux);
        };
        if !self.is_ours(incoming) {
            return Ok(OutputState::OtherProject);
        }
        if matches!(head.phase, Phase::Put(_)) {
            // In this order: data that is still in the head afterwards is not what was found outside.
            let present = self.present(slot.outputs()).await?;
            let retained = slot.retained(self.fs, head).await?.unwrap_or_default();
            let waiting = retained.iter().find(|(kept, _)| kept.version.id == incoming.id);
            // Outputs are put in order, so those still waiting are the last ones.
            let unput =
                slot.outputs().iter().rev().take(waiting.map_or(0, |(_, paths)| paths.len()));
            if let Some(path) = unput.into_iter().find(|path| present.contains(path)) {
                return Ok(OutputState::Foreign(path.clone()));
            }
        }
        Ok(OutputState::InFlux)
    }

    async fn present(&self, paths: &[FsPath]) -> StoreResult<Vec<FsPath>> {
        let found =
            futures::future::try_join_all(paths.iter().map(|path| self.fs.status(path))).await?;
        Ok(found.into_iter().flatten().map(|status| status.path).collect())
    }

    /// Reads the published version's record and result, and looks for a version to restore.
    pub(super) async fn read_past(&self, job: &Job, seen: &mut Observation) -> StoreResult<()> {
        if seen.output != OutputState::Absent || seen.slot.outputs().len() > 1 {
            self.check_encryption_zones(job, &seen.slot).await?;
        }
        let (slot, Some(head)) = (&seen.slot, &seen.head) else {
            return Ok(());
        };
        let read_record = async {
            let Some(current) = &head.current else {
                return Ok((None, None));
            };
            let record = async {
                match seen.output {
                    OutputState::Absent => slot.find_record(self.fs, &current.id).await,
                    _ => slot.record(self.fs, &current.id).await.map(Some),
                }
            };
            tokio::try_join!(record, slot.result(self.fs, &current.id))
        };
        let find_restorable = async {
            for (kept, outputs) in slot.retained(self.fs, head).await?.unwrap_or_default() {
                let version = kept.version;
                if self.is_ours(&version)
                    && version.fingerprint.same_result(&seen.fingerprint)
                    && Slot::is_whole(self.fs, &version, &outputs).await?
                    && slot.outputs_of(
                        &slot.record(self.fs, &version.id).await?,
                        &self.setup.namespace,
                    ) == slot.outputs()
                {
                    return Ok(Some(version));
                }
            }
            Ok(None)
        };
        ((seen.record, seen.result), seen.restorable) =
            tokio::try_join!(read_record, find_restorable)?;
        Ok(())
    }

    /// HDFS renames nothing into or out of an encryption zone, and outputs move through `.rjob`.
    async fn check_encryption_zones(&self, job: &Job, slot: &Slot) -> StoreResult<()> {
        let Some(first) = slot.outputs().first().filter(|_| !self.setup.namespace.is_local())
        else {
            return Ok(());
        };
        let is_encrypted = async |mut path: FsPath| loop {
            match (self.fs.status(&path).await?, path.parent()) {
                (None, Some(parent)) => path = parent,
                (status, _) => {
                    return StoreResult::Ok(status.is_some_and(|status| status.encrypted));
                }
            }
        };
        let paths = std::iter::once(first.join("..")).chain(slot.outputs().iter().cloned());
        let encrypted = futures::future::try_join_all(paths.map(is_encrypted)).await?;
        match slot.outputs().iter().zip(&encrypted[1..]).find(|(_, own)| **own != encrypted[0]) {
            None => Ok(()),
            Some((output, _)) => {
                let message = format!(
                    "the output {output} is not in the encryption zone of {}, through which it must move",
                    first.join("..")
                );
                Err(Diagnostic::error("unsafe-output", message)
                    .at(job.origin("output"))
                    .in_job(&job.name)
                    .with_help("keep all of a job's outputs in one zone, below its root"))
            }
        }
    }
}
