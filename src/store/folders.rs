//! Makes the folders of `.rjob`, as open as they must be and no more.

use futures::future::try_join_all;

use super::{Head, Shared, Slot, StoreResult, random_id};
use crate::hadoop::fs::{Access, FileStatus, FsErrorKind, FsResult, Renamed, WriteFs};
use crate::hadoop::path::FsPath;

/// Makes each `.rjob` once, however many outputs lie beside it.
#[derive(Default)]
pub struct Folders(Shared<FsPath, ()>);

impl Folders {
    /// Makes what a slot needs before a run's folder can go in, and returns its head.
    pub async fn prepare(
        &self,
        fs: &dyn WriteFs,
        slot: &Slot,
        head: Option<&Head>,
    ) -> StoreResult<Head> {
        if let Some(head) = head {
            slot.match_output(fs, head).await?;
            return Ok(head.clone());
        }
        let shared = self.0.cell(slot.records());
        let (_, access) = tokio::try_join!(
            shared.get_or_try_init(|| make_shared(fs, slot)),
            output_access(fs, slot)
        )?;
        make_slot(fs, slot, access.as_ref()).await?;
        Ok(Head::FIRST)
    }
}

impl Slot {
    /// Gives the slot's folders the output's access. What lies in them is as readable as they are.
    pub async fn match_output(&self, fs: &dyn WriteFs, head: &Head) -> FsResult<()> {
        match output_access(fs, self).await? {
            Some(access) => {
                give_all(fs, &[self.state(), self.head_folder(head), self.runs()], &access).await
            }
            None => Ok(()),
        }
    }
}

async fn output_access(fs: &dyn WriteFs, slot: &Slot) -> FsResult<Option<Access>> {
    match slot.outputs().first() {
        Some(output) => folder_access(fs, output).await,
        None => Ok(None),
    }
}

/// Whoever may make an output in the parent may then make its slot, and no one may take another's
/// where the parent is sticky.
async fn make_shared(fs: &dyn WriteFs, slot: &Slot) -> FsResult<()> {
    let parts = [slot.state(), slot.runs(), slot.trash()].map(|folder| folder.join(".."));
    let records = slot.records();
    let (present, access) = tokio::try_join!(fs.list(&records), folder_access(fs, &slot.parent))?;
    let mode = access.as_ref().map(|access| access.mode);
    let is_made = |part: &FsPath| {
        present.iter().flatten().any(|entry| entry.path == *part && Some(entry.mode) == mode)
    };
    if parts.iter().all(is_made) {
        return Ok(());
    }
    // A parent that is made here gets the umask's mode, as its parts do.
    try_join_all(parts.iter().map(|part| fs.create_dirs(part, mode))).await?;
    let Some(access) = access else {
        return Ok(());
    };
    match give_all(fs, &[&parts[..], &[records]].concat(), &access).await {
        // They are another user's, or the parent's group is not this user's to give.
        Err(error) if error.kind == FsErrorKind::Denied => Ok(()),
        other => other,
    }
}

/// The state's folder arrives by rename: making folders below it could revive an old head.
async fn make_slot(fs: &dyn WriteFs, slot: &Slot, access: Option<&Access>) -> FsResult<()> {
    let draft = slot.run(&random_id("draft"));
    let first_head = draft.join(&Head::FIRST.to_string());
    fs.create_dirs(&first_head, access.map(|_| 0o700)).await?;
    if let Some(access) = access {
        give_all(fs, &[slot.runs(), draft.clone(), first_head], access).await?;
    }
    if fs.rename(&draft, &slot.state()).await? != Renamed::Done {
        fs.delete(&draft).await?;
    }
    Ok(())
}

/// The access of `path`, for a folder that its owner must be able to work in.
pub(super) async fn folder_access(fs: &dyn WriteFs, path: &FsPath) -> FsResult<Option<Access>> {
    let Some(status) = fs.status(path).await? else {
        return Ok(None);
    };
    let mut access = fs.access(&status).await?;
    if !status.is_dir {
        access.mode |= (access.mode & 0o444) >> 2;
    }
    access.mode |= 0o700;
    Ok(Some(access))
}

pub(super) async fn give_all(
    fs: &dyn WriteFs,
    folders: &[FsPath],
    access: &Access,
) -> FsResult<()> {
    let give_one = async |folder| match fs.status(folder).await? {
        Some(status) => give(fs, &status, access).await,
        None => Ok(()),
    };
    try_join_all(folders.iter().map(give_one)).await.map(drop)
}

/// What another command has moved on meanwhile got its access from that command.
pub(super) async fn give(fs: &dyn WriteFs, file: &FileStatus, access: &Access) -> FsResult<()> {
    match fs.set_access(file, access).await {
        Err(error) if error.kind == FsErrorKind::NotFound => Ok(()),
        other => other,
    }
}
