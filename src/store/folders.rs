//! Makes the folders of `.rjob`, as open as they must be and no more.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use futures::future::try_join_all;
use tokio::sync::OnceCell;

use super::{Head, Slot, StoreResult, random_id};
use crate::hadoop::fs::{Access, FsResult, Renamed, WriteFs};
use crate::hadoop::path::FsPath;

/// Makes each `.rjob` once, however many outputs lie beside it.
#[derive(Default)]
pub struct Folders(Mutex<HashMap<FsPath, Arc<OnceCell<()>>>>);

impl Folders {
    /// Makes what a slot needs before a run's folder can go in, and returns its head. Since what lies
    /// in a slot is as readable as the slot's folders, they get the output's access, each time anew.
    pub async fn prepare(
        &self,
        fs: &dyn WriteFs,
        slot: &Slot,
        head: Option<&Head>,
    ) -> StoreResult<Head> {
        let output_access = async {
            let Some(output) = slot.outputs().first() else {
                return Ok(None);
            };
            folder_access(fs, output).await
        };
        let Some(head) = head else {
            let cell = Arc::clone(
                self.0
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .entry(slot.records())
                    .or_default(),
            );
            let (_, access) =
                tokio::try_join!(cell.get_or_try_init(|| make_shared(fs, slot)), output_access)?;
            make_slot(fs, slot, access.as_ref()).await?;
            return Ok(Head::FIRST);
        };
        if let Some(access) = output_access.await? {
            give_all(fs, &[slot.state(), slot.head_folder(head), slot.runs()], &access).await?;
        }
        Ok(head.clone())
    }
}

/// Whoever may make an output in the parent may then make its slot, and no one may take another's
/// where the parent is sticky.
async fn make_shared(fs: &dyn WriteFs, slot: &Slot) -> FsResult<()> {
    let parts = [slot.state(), slot.runs(), slot.trash()].map(|folder| folder.join(".."));
    let records = slot.records();
    let (present, mut access) =
        tokio::try_join!(fs.list(&records), folder_access(fs, &slot.parent))?;
    // The first slot comes only after the access is set.
    let is_made = present.is_some_and(|present| {
        parts.iter().all(|part| {
            present.iter().any(|entry| {
                entry.path == *part && Some(entry.mode) == access.as_ref().map(|access| access.mode)
            })
        })
    });
    if is_made {
        return Ok(());
    }
    // A parent that is made here gets the umask's mode, as its parts do.
    let mode = access.as_ref().map(|access| access.mode);
    try_join_all(parts.iter().map(|part| fs.create_dirs(part, mode))).await?;
    if let Some(access) = access.take() {
        let folders: Vec<_> = parts.into_iter().chain([records]).collect();
        match give_all(fs, &folders, &access).await {
            // They are another user's, or the parent's group is not this user's to give.
            Err(error) if error.kind == crate::hadoop::fs::FsErrorKind::Denied => {}
            other => other?,
        }
    }
    Ok(())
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
    let give = async |folder| match fs.status(folder).await? {
        Some(status) => fs.set_access(&status, access).await,
        None => Ok(()),
    };
    try_join_all(folders.iter().map(give)).await.map(drop)
}
