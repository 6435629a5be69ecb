//! A target's file system, as two traits: planning gets a [`ReadFs`] and so cannot write.

use std::path::PathBuf;

use async_trait::async_trait;
use bytes::Bytes;
use futures::TryStreamExt as _;
use futures::stream::BoxStream;

use super::listing::in_order;
use super::path::FsPath;
use crate::diagnostic::{Diagnostic, Diagnostics};

/// The result of a file system call.
pub type FsResult<T> = Result<T, FsError>;

/// A file's bytes, as they arrive.
pub type ByteStream = BoxStream<'static, FsResult<Bytes>>;

/// A call that failed. It may still have taken effect, and never means "absent".
#[derive(Clone, Debug, thiserror::Error)]
#[error("cannot {action} {path}: {cause}")]
pub struct FsError {
    /// What kind of failure it was.
    pub kind: FsErrorKind,
    /// What was tried, as a verb.
    pub action: &'static str,
    /// What it was tried on.
    pub path: FsPath,
    /// What the file system said, free of credentials.
    pub cause: String,
    /// What the user can do about it.
    pub help: Option<String>,
}

impl From<FsError> for Diagnostic {
    fn from(error: FsError) -> Self {
        let mut finding = Self::error("filesystem", error.to_string());
        finding.help = error.help;
        finding
    }
}

impl From<FsError> for Diagnostics {
    fn from(error: FsError) -> Self {
        Diagnostic::from(error).into()
    }
}

/// The failures that callers tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FsErrorKind {
    /// The path, or its folder, is gone.
    NotFound,
    /// The path exists already.
    AlreadyExists,
    /// The user lacks the right.
    Denied,
    /// The service could not be reached or would not serve, retries included.
    Unavailable,
    /// Anything else.
    Other,
}

/// What a listing tells of a file or folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileStatus {
    /// Where it is.
    pub path: FsPath,
    /// Its inode number, which an append keeps and a replacement does not; 0 if unknown.
    pub id: u64,
    /// Whether it is a folder.
    pub is_dir: bool,
    /// Its size in bytes; 0 for a folder.
    pub length: u64,
    /// When it was last changed, in milliseconds since the epoch.
    pub modified: i64,
    /// Its own block size.
    pub block_size: u64,
    /// Permission bits, the sticky bit included.
    pub mode: u16,
    /// Its owner.
    pub owner: String,
    /// Its group.
    pub group: String,
    /// Whether it has an ACL beyond its mode.
    pub has_acl: bool,
    /// Whether it lies in an encryption zone.
    pub encrypted: bool,
}

/// Who may use a file or folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access {
    /// Permission bits, the sticky bit included. Under an ACL the group bits are its mask.
    pub mode: u16,
    /// The group, as [`FileStatus::group`] gives it.
    pub group: String,
    /// ACL entries beyond the mode, in a form that only the same file system reads back.
    pub acl: Vec<String>,
}

/// Where one block of a file is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BlockLocation {
    /// The block's first byte.
    pub offset: u64,
    /// The block's size.
    pub length: u64,
    /// The hosts that hold a replica.
    pub hosts: Vec<String>,
    /// Each replica's place in the network, such as `/rack/host:port`.
    pub topology_paths: Vec<String>,
}

/// Held while a folder's entries must not be renamed by another process.
#[derive(Debug, Default)]
pub struct Fence(pub Option<std::fs::File>);

/// Reads a file system. `None` means that the file system said "absent"; a failure is an error.
#[async_trait]
pub trait ReadFs: Send + Sync {
    /// Describes one path.
    async fn status(&self, path: &FsPath) -> FsResult<Option<FileStatus>>;

    /// Lists a folder, hidden names included, sorted by name. A file lists as itself.
    async fn list(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>>;

    /// Streams a file.
    async fn open(&self, path: &FsPath) -> FsResult<ByteStream>;

    /// Tells where a file's blocks are.
    async fn block_locations(&self, file: &FileStatus) -> FsResult<Vec<BlockLocation>>;

    /// Tells who may use `file`.
    async fn access(&self, file: &FileStatus) -> FsResult<Access>;

    /// Orders the caller's next calls below `folder` against other processes' renames there. HDFS
    /// does so by itself; POSIX resolves a path first and renames later.
    async fn fence(&self, _folder: &FsPath) -> FsResult<Fence> {
        Ok(Fence::default())
    }

    /// Lists every file at or below a path, hidden ones included, sorted by path.
    async fn files_below(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>> {
        let Some(mut level) = self.list(path).await? else {
            return Ok(None);
        };
        let mut files = Vec::new();
        while !level.is_empty() {
            let folders: Vec<_> = level.extract_if(.., |entry| entry.is_dir).collect();
            files.append(&mut level);
            let lists = in_order(folders.iter().map(|folder| self.list(&folder.path)).collect());
            level.extend(lists.await?.into_iter().flatten().flatten());
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Some(files))
    }

    /// Reads a small file whole.
    async fn read(&self, path: &FsPath) -> FsResult<Option<Vec<u8>>> {
        let whole = async { self.open(path).await?.map_ok(Vec::from).try_concat().await };
        match whole.await {
            Err(error) if error.kind == FsErrorKind::NotFound => Ok(None),
            other => other.map(Some),
        }
    }
}

/// What a new file holds.
#[derive(Clone, Debug)]
pub enum Content {
    /// Bytes in memory.
    Bytes(Bytes),
    /// A file on this machine, streamed.
    LocalFile(PathBuf),
}

/// How a new file is stored.
#[derive(Clone, Copy, Debug, Default)]
pub struct CreateOptions {
    /// Permission bits; by default those that the umask leaves.
    pub mode: Option<u16>,
    /// Replicas; by default the file system's.
    pub replication: Option<u16>,
    /// What the caller can bear, to be spared the wait for HDFS to close the file.
    pub leeway: Leeway,
}

/// How a new file may differ from one that is written and closed as it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Leeway {
    /// In no way.
    #[default]
    None,
    /// Its time may move on shortly after the call.
    Time,
    /// Up to a megabyte of line feeds may follow its content.
    LineFeeds,
}

/// How a rename ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Renamed {
    /// The source has the new name.
    Done,
    /// The source, or the destination's folder, is gone. A repeated request that had already taken
    /// effect ends so too: look again before concluding anything.
    Missing,
    /// The destination exists, and was left alone.
    DestinationExists,
}

/// Changes a file system. Every call is safe to repeat, and none replaces anything.
#[async_trait]
pub trait WriteFs: ReadFs {
    /// Makes a folder and its missing parents, with `mode` or else what the umask leaves.
    async fn create_dirs(&self, path: &FsPath, mode: Option<u16>) -> FsResult<()>;

    /// Writes a file into an existing folder. It appears whole or not at all, and may leave
    /// siblings whose names start with `_tmp`. A file that is already there is kept, which is no
    /// error: callers name a file by its content or by a fresh run.
    async fn create_file(
        &self,
        path: &FsPath,
        content: Content,
        options: CreateOptions,
    ) -> FsResult<()>;

    /// Renames atomically. Never replaces the destination, nor moves the source inside it.
    async fn rename(&self, from: &FsPath, to: &FsPath) -> FsResult<Renamed>;

    /// Deletes a path with all that is below it. An absent path is no error.
    async fn delete(&self, path: &FsPath) -> FsResult<()>;

    /// Gives `file` exactly this mode, group and ACL, sending only what differs from its status.
    async fn set_access(&self, file: &FileStatus, access: &Access) -> FsResult<()>;

    /// Sets a path's modification time to now.
    async fn touch(&self, path: &FsPath) -> FsResult<()>;
}
