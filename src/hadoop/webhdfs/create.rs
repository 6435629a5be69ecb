//! Writes a file whole or not at all: under a temporary name, then by a rename.
//!
//! A DataNode closes a file right after its last block. When that call reaches the NameNode before
//! the block's report does, as it does more often than not, the DataNode sleeps for 400 ms. There
//! are two ways past that sleep:
//!
//! - The bytes are safe by then and the file has its length; only its time is still to change. A
//!   caller that can bear that goes on as soon as the NameNode shows the length.
//! - A block that is full is reported at once, with no close. So a file that may be padded fills
//!   one block exactly, and its request ends only a moment later.

use std::sync::atomic::Ordering;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures::future::join_all;
use reqwest::Method;

use super::transfer::Transfer;
use super::{WebHdfs, failed, request};
use crate::hadoop::fs::{
    Content, CreateOptions, FsError, FsErrorKind, FsResult, Leeway, Renamed, WriteFs as _,
};
use crate::hadoop::http::Payload;
use crate::hadoop::path::FsPath;

/// Uploads in flight, which leaves half of a service's requests to other calls.
pub(super) const IN_FLIGHT: usize = 32;
/// With more uploads in flight than this, they wait for the DataNodes' threads, and what would
/// hasten one only burdens the others.
const QUIET: usize = 8;
/// Just over the 1 MiB that a NameNode demands. A writer holds back what does not fill its buffer of
/// nine checksum chunks, so this is a multiple of that, for chunks of up to 4 KiB.
const BLOCK: usize = 29 * 9 * 4096;
/// From further away, sending a whole block takes about as long as the sleep.
const NEAR: Duration = Duration::from_millis(10);
/// Time for a DataNode to store a block and report it. Too little only brings the sleep back.
const REPORTING: Duration = Duration::from_millis(40);
const POLL: Duration = Duration::from_millis(8);

/// One file on its way.
struct Upload<'a> {
    hdfs: &'a WebHdfs,
    path: &'a FsPath,
    folder: FsPath,
    options: CreateOptions,
    /// Every temporary name tried. No two tries share one, so a late request harms no other.
    names: Mutex<Vec<FsPath>>,
}

pub(super) async fn create_file(
    hdfs: &WebHdfs,
    path: &FsPath,
    content: Content,
    options: CreateOptions,
) -> FsResult<()> {
    let _slot = hdfs.uploads.acquire().await;
    let folder = path.parent().unwrap_or_else(FsPath::root);
    let upload = Upload { hdfs, path, folder, options, names: Mutex::default() };
    let outcome = upload.publish(&content).await;
    if !outcome.as_ref().is_err_and(|error| error.kind == FsErrorKind::Unavailable) {
        upload.sweep().await;
    }
    outcome
}

impl Upload<'_> {
    async fn publish(&self, content: &Content) -> FsResult<()> {
        // HttpFS would make a missing folder.
        let may_be_httpfs = !self.hdfs.renames_strictly.load(Ordering::Relaxed);
        if may_be_httpfs && self.hdfs.stat(&self.folder).await?.is_none() {
            return Err(self.folder_is_gone());
        }
        let written = self.write_soonest(content).await?;
        let renamed = self.hdfs.rename(&written, self.path).await?;
        if renamed == Renamed::Done {
            self.names().retain(|name| *name != written);
        }
        if renamed == Renamed::Missing && self.hdfs.stat(self.path).await?.is_none() {
            return Err(self.folder_is_gone());
        }
        Ok(())
    }

    /// Gives the temporary name that holds the content.
    async fn write_soonest(&self, content: &Content) -> FsResult<FsPath> {
        let is_quiet = IN_FLIGHT - self.hdfs.uploads.available_permits() <= QUIET;
        let is_near = self.hdfs.service.round_trip() < NEAR;
        match (content, self.options.leeway) {
            (Content::Bytes(bytes), Leeway::Time) if is_quiet && !bytes.is_empty() => {
                tokio::select! {
                    written = self.write_plainly(content) => written,
                    name = self.committed(bytes.len() as u64) => Ok(name),
                }
            }
            (Content::Bytes(bytes), Leeway::LineFeeds)
                if is_quiet && is_near && bytes.len() <= BLOCK =>
            {
                let mut block = bytes.to_vec();
                block.resize(BLOCK, b'\n');
                match self.write(Payload::Lingering(&block.into(), REPORTING)).await {
                    // A site may forbid so small a block.
                    Err(_) => self.write_plainly(content).await,
                    written => written,
                }
            }
            _ => self.write_plainly(content).await,
        }
    }

    /// Waits until the NameNode shows a write at its full length, which it does only once the
    /// DataNodes hold every byte.
    async fn committed(&self, length: u64) -> FsPath {
        let round_trip = self.hdfs.service.round_trip();
        tokio::time::sleep(round_trip * 2).await;
        let mut pause = POLL.max(round_trip / 2);
        loop {
            tokio::time::sleep(pause).await;
            pause += pause / 4;
            let latest = self.names().last().cloned();
            if let Some(name) = latest
                && matches!(self.hdfs.stat(&name).await, Ok(Some(it)) if it.length == length)
            {
                return name;
            }
        }
    }

    async fn write_plainly(&self, content: &Content) -> FsResult<FsPath> {
        let outcome = self.write(Payload::Upload(content)).await;
        // A DataNode that refuses a file hangs up on its bytes, and the reason is lost with the
        // connection. An empty file draws it out.
        if outcome.as_ref().is_err_and(|error| error.cause.starts_with("cannot reach the DataNode"))
        {
            self.write(Payload::Upload(&Content::Bytes(Bytes::new()))).await?;
        }
        outcome
    }

    /// A lingering write is tried once, since a plain one follows its failure.
    async fn write(&self, payload: Payload<'_>) -> FsResult<FsPath> {
        let transfer = &Transfer::default();
        let is_block = matches!(payload, Payload::Lingering(..));
        let written = self.hdfs.service.retry(is_block, |mut attempt| async move {
            let name = self.folder.join(&format!("_tmp-{:016x}", fastrand::u64(..)));
            self.names().push(name.clone());
            let create = request(Method::PUT, &name, "CREATE").with("createparent", false);
            let mut create = self.hdfs.permission(create, self.options.mode, 0o666);
            if let Some(replication) = self.options.replication {
                create = create.with("replication", replication);
            }
            if is_block {
                create = create.with("blocksize", BLOCK);
            }
            transfer.run(&mut attempt, create, payload).await?;
            Ok(name)
        });
        written.await.map_err(|error| failed("write", self.path, error))
    }

    /// Deletes the temporary files. One that stays does no harm.
    async fn sweep(&self) {
        let names = std::mem::take(&mut *self.names());
        join_all(names.iter().map(|name| self.hdfs.delete(name))).await;
    }

    fn names(&self) -> std::sync::MutexGuard<'_, Vec<FsPath>> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn folder_is_gone(&self) -> FsError {
        FsError {
            kind: FsErrorKind::NotFound,
            action: "write",
            path: self.path.clone(),
            cause: format!("{} does not exist", self.folder),
            help: None,
        }
    }
}
