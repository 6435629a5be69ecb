//! Local files, stored on the target by content and reused.
//!
//! They lie in the user's staging root, as `rjob-uploads/HASH/NAME`. That root is the one private
//! folder that every user of MapReduce has. A stored file never changes, since YARN checks its time;
//! each use touches its `HASH` folder instead.

use std::path::PathBuf;
use std::sync::Arc;

use futures::future::try_join_all;
use itertools::Itertools as _;
use tokio::sync::Semaphore;

use super::Shared;
use crate::artifact::LocalFile;
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Setup;
use crate::hadoop::fs::{
    Access, Content, CreateOptions, FileStatus, FsErrorKind, ReadFs, Renamed, WriteFs,
};
use crate::hadoop::path::FsPath;

/// The mode of folders that only their owner may enter.
pub const PRIVATE: u16 = 0o700;

const FOLDER: &str = "rjob-uploads";
const KEPT_UNUSED_MS: i64 = 7 * 24 * 60 * 60 * 1000;
const CONCURRENT_FILES: usize = 16;

/// The folder below which `setup`'s user stages jobs. Application masters work it out the same way.
pub fn staging_root(setup: &Setup) -> Result<FsPath, Diagnostic> {
    const KEY: &str = "yarn.app.mapreduce.am.staging-dir";
    let written = setup.site.get(KEY).unwrap_or("/tmp/hadoop-yarn/staging".into());
    let base = setup.namespace.resolve(written.trim()).map_err(|error| {
        Diagnostic::error("staging-folder", format!("cannot stage jobs in `{KEY}`: {error}"))
            .with_help("set it, in the target's `properties`, to a folder on this file system")
    })?;
    Ok(base.join(&setup.user).join(".staging"))
}

/// Makes the staging root, which was `found` so, private. Refuses one that belongs to someone else,
/// who could swap the jars in it.
pub async fn secure_staging_root(
    fs: &dyn WriteFs,
    setup: &Setup,
    found: Option<&FileStatus>,
) -> Result<(), Diagnostic> {
    let path = staging_root(setup)?;
    let root = match found {
        Some(root) => root.clone(),
        None => {
            fs.create_dirs(&path, Some(PRIVATE)).await?;
            existing(fs, &path).await?
        }
    };
    if root.owner != setup.user {
        let message = format!("{path} belongs to {}, not to {}", root.owner, setup.user);
        return Err(Diagnostic::error("staging-folder", message)
            .with_help("check the target's `user`, or ask an administrator to remove the folder"));
    }
    if root.mode != PRIVATE {
        let access = Access { mode: PRIVATE, group: root.group.clone(), acl: Vec::new() };
        fs.set_access(&root, &access).await?;
    }
    Ok(())
}

/// Describes a path that was just written.
pub async fn existing(fs: &dyn ReadFs, path: &FsPath) -> Result<FileStatus, Diagnostic> {
    fs.status(path).await?.ok_or_else(|| {
        Diagnostic::error("vanished", format!("{path} was removed while the run was prepared"))
            .with_help("apply again")
    })
}

/// Refuses a file that is no longer the one that was hashed, and so not the one that was planned.
pub fn check_unchanged(file: &LocalFile) -> Result<(), Diagnostic> {
    if file.is_unchanged() {
        return Ok(());
    }
    let message = format!("{} changed after the plan was made", file.path.display());
    Err(Diagnostic::error("artifact-changed", message).with_help("apply again"))
}

/// How files are stored that every node of a job reads.
pub fn widely_read(setup: &Setup) -> CreateOptions {
    let replication = setup.site.get("mapreduce.client.submit.file.replication");
    let replication = replication.and_then(|count| count.trim().parse().ok()).unwrap_or(10);
    CreateOptions { mode: Some(0o644), replication: Some(replication), ..CreateOptions::default() }
}

/// One command's uploads. However many jobs ship a file, it is looked for, and sent, once.
pub struct Uploads {
    fs: Arc<dyn WriteFs>,
    folder: FsPath,
    options: CreateOptions,
    stored: Shared<FsPath, FileStatus>,
    senders: Semaphore,
}

impl Uploads {
    /// Contacts nothing. Call [`secure_staging_root`] before storing anything.
    pub fn new(fs: Arc<dyn WriteFs>, setup: &Setup) -> Result<Self, Diagnostic> {
        Ok(Self {
            fs,
            folder: staging_root(setup)?.join(FOLDER),
            options: widely_read(setup),
            stored: Shared::default(),
            senders: Semaphore::new(CONCURRENT_FILES),
        })
    }

    /// The stored copy of a file or folder, called `name`; sent only if the target lacks it.
    pub async fn store(&self, file: &LocalFile, name: &str) -> Result<FileStatus, Diagnostic> {
        let folder = self.folder.join(&file.content_hash);
        let path = folder.join(name);
        let store = || async {
            let (found, touched) = tokio::join!(self.fs.status(&path), self.fs.touch(&folder));
            match (found?, touched) {
                (_, Err(error)) if error.kind != FsErrorKind::NotFound => Err(error.into()),
                (Some(stored), _) => Ok(stored),
                (None, _) => self.send(file, &folder, &path).await,
            }
        };
        self.stored.cell(path.clone()).get_or_try_init(store).await.cloned()
    }

    /// Sends under a draft name, so that nothing partial, and nothing that was rebuilt since it was
    /// hashed, is ever found under the hash.
    async fn send(
        &self,
        file: &LocalFile,
        folder: &FsPath,
        path: &FsPath,
    ) -> Result<FileStatus, Diagnostic> {
        let draft = folder.join(&format!("_draft{:016x}", fastrand::u64(..)));
        let sent = async {
            self.send_draft(file, folder, &draft).await?;
            check_unchanged(file)?;
            Ok::<_, Diagnostic>(self.fs.rename(&draft, path).await?)
        };
        let sent = sent.await;
        if !matches!(sent, Ok(Renamed::Done)) {
            // A draft that stays goes when its folder is cleaned.
            self.fs.delete(&draft).await.ok();
        }
        sent?;
        existing(&*self.fs, path).await
    }

    async fn send_draft(
        &self,
        file: &LocalFile,
        folder: &FsPath,
        draft: &FsPath,
    ) -> Result<(), Diagnostic> {
        let Some(members) = &file.members else {
            self.fs.create_dirs(folder, Some(PRIVATE)).await?;
            return self.send_file(file.path.clone(), draft.clone()).await;
        };
        let parents = members.iter().filter_map(|member| draft.join(member).parent());
        let parents: Vec<_> = parents.chain([draft.clone()]).unique().collect();
        for batch in parents.chunks(CONCURRENT_FILES) {
            try_join_all(batch.iter().map(|path| self.fs.create_dirs(path, Some(PRIVATE)))).await?;
        }
        let send = |member: &String| self.send_file(file.path.join(member), draft.join(member));
        try_join_all(members.iter().map(send)).await.map(drop)
    }

    async fn send_file(&self, from: PathBuf, to: FsPath) -> Result<(), Diagnostic> {
        let _turn = self.senders.acquire().await;
        Ok(self.fs.create_file(&to, Content::LocalFile(from), self.options).await?)
    }
}

/// The uploads that no job has used for seven days before `now`, in milliseconds since the epoch.
pub async fn unused(fs: &dyn ReadFs, setup: &Setup, now: i64) -> Result<Vec<FsPath>, Diagnostic> {
    if setup.namespace.is_local() {
        return Ok(Vec::new());
    }
    let uploads = fs.list(&staging_root(setup)?.join(FOLDER)).await?.unwrap_or_default();
    let unused = uploads.into_iter().filter(|upload| now - upload.modified > KEPT_UNUSED_MS);
    Ok(unused.map(|upload| upload.path).collect())
}

/// Deletes the [`unused`] uploads, and returns them.
pub async fn drop_unused(
    fs: &dyn WriteFs,
    setup: &Setup,
    now: i64,
) -> Result<Vec<FsPath>, Diagnostic> {
    let paths = unused(fs, setup, now).await?;
    for batch in paths.chunks(CONCURRENT_FILES) {
        try_join_all(batch.iter().map(|path| fs.delete(path))).await?;
    }
    Ok(paths)
}
