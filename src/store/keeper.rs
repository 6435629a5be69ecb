//! The steps that move an output from phase to phase.
//!
//! Data moves only into or out of the head's folder, so a step that comes late names a path that is
//! gone, and does nothing. Any command may therefore take any step, at any time, more than once.

use futures::future::try_join_all;

use super::folders::{folder_access, give, give_all};
use super::{
    Doomed, Head, Note, Phase, Record, Retained, RunResult, Slot, StoreResult, Version, record,
};
use crate::hadoop::fs::{Content, CreateOptions, FsErrorKind, Leeway, Renamed, WriteFs};
use crate::hadoop::path::{FsPath, Namespace};

/// Changes one slot.
#[derive(Clone, Copy)]
pub struct Keeper<'a> {
    /// The file system.
    pub fs: &'a dyn WriteFs,
    /// How records spell its paths.
    pub namespace: &'a Namespace,
    /// The slot.
    pub slot: &'a Slot,
}

/// Where moving data stopped.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub enum Swap {
    /// At this head, which is idle or waits for a run.
    Rests(Head),
    /// Someone else has made this output, where rjob was about to put its own.
    Blocked(FsPath),
}

impl Keeper<'_> {
    /// Reads the head of a slot that has one.
    pub async fn head(&self) -> StoreResult<Head> {
        let head = self.slot.head(self.fs).await?;
        head.ok_or_else(|| {
            record::damaged(&self.slot.state(), "was removed while rjob was at work")
        })
    }

    /// Renames the head, and returns the head as it is afterwards: `to`, unless another command came
    /// first or has already gone on.
    pub async fn advance(&self, from: &Head, to: Head) -> StoreResult<Head> {
        tracing::debug!("{}: {from} -> {to}", self.slot.state());
        match self.rename(&self.slot.head_folder(from), &self.slot.head_folder(&to)).await? {
            Renamed::Done => Ok(to),
            Renamed::Missing | Renamed::DestinationExists => self.head().await,
        }
    }

    /// Makes a run's folder, with its ticket.
    pub async fn create_run(&self, folder: &super::RunFolder) -> StoreResult<()> {
        Ok(self.fs.create_dirs(&folder.ticket(), None).await?)
    }

    /// Removes the folder of a run that this command made and never started, unless `head` names it.
    pub async fn discard_run(&self, head: &Head, id: &str) -> StoreResult<()> {
        if !head.names(id) {
            self.fs.delete(&self.slot.run(id)).await?;
        }
        Ok(())
    }

    /// Writes a run's record, into its folder.
    pub async fn write_record(&self, id: &str, record: &Record) -> StoreResult<()> {
        self.write(&self.slot.record_file(id), record::encode(record)?).await
    }

    /// Writes a run's result. The first one written stays.
    pub async fn write_result(&self, id: &str, result: &RunResult) -> StoreResult<()> {
        self.write(&self.slot.result_file(id), record::encode(result)?).await
    }

    async fn write(&self, path: &FsPath, bytes: Vec<u8>) -> StoreResult<()> {
        let options = CreateOptions { leeway: Leeway::Time, ..CreateOptions::default() };
        Ok(self.fs.create_file(path, Content::Bytes(bytes.into()), options).await?)
    }

    /// Leaves the phase `run` of a run that ended well, as `made`.
    pub async fn accept(&self, head: &Head, made: Version, record: &Record) -> StoreResult<Head> {
        if !record.in_place {
            return self
                .advance(head, Head { note: None, ..head.then(Phase::Take(Some(made))) })
                .await;
        }
        if let Some(current) = &head.current {
            let kept = self.find_retained(head, &current.id).await?;
            let outputs = self.slot.outputs_of(record, self.namespace);
            try_join_all(kept.iter().zip(&outputs).map(|(old, new)| self.copy_access(old, new)))
                .await?;
        }
        self.advance(head, Head { current: Some(made), note: None, ..head.then(Phase::Idle) }).await
    }

    /// Leaves the phase `run` of a run that ended otherwise.
    pub async fn reject(
        &self,
        head: &Head,
        record: &Record,
        note: Option<Note>,
    ) -> StoreResult<Head> {
        let next = if record.in_place {
            // What the run left is swapped out as any output is, and the earlier one swapped in.
            Head {
                current: head.incoming().cloned(),
                ..head.then(Phase::Take(head.current.clone()))
            }
        } else {
            head.then(Phase::Idle)
        };
        self.advance(head, Head { note, ..next }).await
    }

    /// Moves data until the head is idle or waits for a run. `known` spares reading that run's record.
    pub async fn swap(&self, mut head: Head, known: Option<(&str, &Record)>) -> StoreResult<Swap> {
        loop {
            let outputs = match head.incoming() {
                Some(_) if matches!(head.phase, Phase::Run(_)) => return Ok(Swap::Rests(head)),
                Some(version) => self.outputs_of(version, known).await?,
                None => self.slot.outputs().to_vec(),
            };
            let next = match &head.phase {
                Phase::Idle | Phase::Run(_) => return Ok(Swap::Rests(head)),
                Phase::Clear(version) => {
                    self.move_aside(&head, &outputs).await?;
                    head.then(Phase::Run(version.clone()))
                }
                Phase::Take(incoming) => {
                    if let Some(version) = incoming {
                        self.fetch(&head, version, &outputs).await?;
                    }
                    self.move_aside(&head, &outputs).await?;
                    head.then(Phase::Put(incoming.clone()))
                }
                Phase::Put(incoming) => {
                    if let Some(version) = incoming
                        && let Some(taken) = self.put(&head, version, &outputs).await?
                    {
                        return Ok(Swap::Blocked(taken));
                    }
                    Head { current: incoming.clone(), ..head.then(Phase::Idle) }
                }
                Phase::Drop(doomed) => {
                    self.move_to_trash(&head, doomed).await?;
                    head.then(Phase::Idle)
                }
            };
            head = self.advance(&head, next).await?;
        }
    }

    /// Moves the incoming data, from its run or from among the retained, to where `put` expects it.
    async fn fetch(&self, head: &Head, version: &Version, outputs: &[FsPath]) -> StoreResult<()> {
        let mut sources = self.find_retained(head, &version.id).await?;
        let is_retained = !sources.is_empty();
        for (index, output) in outputs.iter().enumerate() {
            let waiting = self.retained_path(head, head.serial, version, index);
            let earlier =
                sources.extract_if(.., |path| path.name().ends_with(&format!(".{index}"))).next();
            let source = earlier.unwrap_or_else(|| self.slot.run_output(&version.id, index));
            // After a failed run in place, what lies at the output's path is no model.
            if !is_retained
                || head.current.as_ref().is_some_and(|current| current.signature.is_some())
            {
                self.copy_access(output, &source).await?;
            }
            if source != waiting {
                self.rename(&source, &waiting).await?;
            }
        }
        Ok(())
    }

    /// Moves into the head those of the published outputs that are about to be replaced.
    async fn move_aside(&self, head: &Head, replaced: &[FsPath]) -> StoreResult<()> {
        let Some(current) = &head.current else {
            return Ok(());
        };
        // Every version shares its first output.
        let published = if replaced.len() > 1 {
            self.outputs_of(current, None).await?
        } else {
            replaced.to_vec()
        };
        for (index, output) in
            published.iter().enumerate().filter(|(_, path)| replaced.contains(path))
        {
            self.rename(output, &self.retained_path(head, head.serial, current, index)).await?;
        }
        Ok(())
    }

    /// Moves the incoming data out of the head. Returns an output that is in the way.
    async fn put(
        &self,
        head: &Head,
        version: &Version,
        outputs: &[FsPath],
    ) -> StoreResult<Option<FsPath>> {
        for (index, output) in outputs.iter().enumerate() {
            let waiting = self.retained_path(head, head.serial.saturating_sub(1), version, index);
            if index > 0 {
                // A missing parent would pass for a move that is already done.
                self.fs.create_dirs(&output.join(".."), None).await?;
            }
            if self.rename(&waiting, output).await? == Renamed::DestinationExists
                && self.fs.status(&waiting).await?.is_some()
            {
                return Ok(Some(output.clone()));
            }
        }
        Ok(None)
    }

    async fn move_to_trash(&self, head: &Head, doomed: &Doomed) -> StoreResult<()> {
        let bin = self.slot.trash().join(&format!("_{}", head.serial));
        let access = folder_access(self.fs, &self.slot.state()).await?;
        self.fs.create_dirs(&bin, access.as_ref().map(|access| access.mode)).await?;
        if let Some(access) = access {
            give_all(self.fs, &[self.slot.trash()], &access).await?;
        }
        let inside = match doomed {
            Doomed::Retained(id) => self.find_retained(head, id).await?,
            Doomed::Run(id) => {
                let inside = self.slot.head_folder(head).join(&format!("_{id}"));
                self.rename(&self.slot.run(id), &inside).await?;
                vec![inside]
            }
        };
        for path in inside {
            self.rename(&path, &bin.join(path.name())).await?;
        }
        Ok(())
    }

    async fn copy_access(&self, model: &FsPath, copy: &FsPath) -> StoreResult<()> {
        if let (Some(model), Some(copy)) =
            tokio::try_join!(self.fs.status(model), self.fs.status(copy))?
            && model.is_dir == copy.is_dir
        {
            match self.fs.access(&model).await {
                // Another command has done this step, and moved the data on.
                Err(error) if error.kind == FsErrorKind::NotFound => {}
                access => give(self.fs, &copy, &access?).await?,
            }
        }
        Ok(())
    }

    async fn outputs_of(
        &self,
        version: &Version,
        known: Option<(&str, &Record)>,
    ) -> StoreResult<Vec<FsPath>> {
        Ok(match known {
            Some((id, record)) if id == version.id => self.slot.outputs_of(record, self.namespace),
            _ => {
                self.slot.outputs_of(&self.slot.record(self.fs, &version.id).await?, self.namespace)
            }
        })
    }

    async fn find_retained(&self, head: &Head, id: &str) -> StoreResult<Vec<FsPath>> {
        let retained = self.slot.retained(self.fs, head).await?.into_iter().flatten();
        Ok(retained
            .filter(|(kept, _)| kept.version.id == id)
            .flat_map(|(_, paths)| paths)
            .collect())
    }

    fn retained_path(&self, head: &Head, serial: u64, version: &Version, index: usize) -> FsPath {
        self.slot.head_folder(head).join(&Retained { serial, version: version.clone() }.name(index))
    }

    async fn rename(&self, from: &FsPath, to: &FsPath) -> StoreResult<Renamed> {
        let _fence = self.fs.fence(&self.slot.state()).await?;
        Ok(self.fs.rename(from, to).await?)
    }
}
