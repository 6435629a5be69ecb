//! Writes a file whole or not at all: under a temporary name, then by a rename.
//!
//! A DataNode closes a file right after its last block. When that call reaches the NameNode before
//! the block's report does, as it often does for a small file, the DataNode sleeps for 400 ms. The
//! bytes are safe by then and the file has its length; only its time is still to change. So a
//! caller that can bear that is spared the wait, and for others a slow write is raced by a few more.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use futures::StreamExt as _;
use futures::future::{BoxFuture, join_all};
use futures::stream::FuturesUnordered;
use reqwest::Method;

use super::transfer::Transfer;
use super::{WebHdfs, failed, request};
use crate::hadoop::fs::{
    Content, CreateOptions, FsError, FsErrorKind, FsResult, Renamed, WriteFs as _,
};
use crate::hadoop::path::FsPath;

/// Uploads in flight, which leaves half of a service's requests to other calls.
pub(super) const IN_FLIGHT: usize = 32;
/// A sleeping DataNode thread serves nobody, so with more uploads than this in flight, racing only
/// lengthens the queue.
const QUIET: usize = 8;
/// The largest file for which the sleep is most of the cost.
const SMALL: usize = 256 << 10;
const RACERS: u32 = 3;
/// How long a write that has not stalled takes, beyond its round trips.
const USUAL: Duration = Duration::from_millis(35);
/// Those of a write: the NameNode, a connection to the DataNode, TLS, and the bytes.
const ROUND_TRIPS: u32 = 4;
const FAR: Duration = Duration::from_millis(120);
const STAGGER: Duration = Duration::from_millis(15);
const POLL: Duration = Duration::from_millis(8);

/// One file on its way, by any number of writes.
struct Upload {
    hdfs: WebHdfs,
    path: FsPath,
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
    let upload = Arc::new(Upload {
        hdfs: hdfs.clone(),
        path: path.clone(),
        folder,
        options,
        names: Mutex::default(),
    });
    let outcome = upload.publish(content).await;
    if !outcome.as_ref().is_err_and(|error| error.kind == FsErrorKind::Unavailable) {
        upload.sweep().await;
    }
    outcome
}

impl Upload {
    async fn publish(self: &Arc<Self>, content: Content) -> FsResult<()> {
        // HttpFS would make a missing folder.
        let may_be_httpfs = !self.hdfs.renames_strictly.load(Ordering::Relaxed);

        if may_be_httpfs && self.hdfs.stat(&self.folder).await?.is_none() {
            return Err(self.folder_is_gone());
        }
        let written = match &content {
            Content::Bytes(bytes) if (1..=SMALL).contains(&bytes.len()) => self.race(bytes).await?,
            _ => self.write_large(&content).await?,
        };
        let renamed = self.hdfs.rename(&written, &self.path).await?;
        if renamed == Renamed::Done {
            self.names().retain(|name| *name != written);
        }
        if renamed == Renamed::Missing && self.hdfs.stat(&self.path).await?.is_none() {
            return Err(self.folder_is_gone());
        }
        Ok(())
    }

    /// Gives the name of the first write to finish.
    async fn race(self: &Arc<Self>, bytes: &Bytes) -> FsResult<FsPath> {
        let start = || -> BoxFuture<'static, _> {
            let (upload, content) = (Arc::clone(self), Content::Bytes(bytes.clone()));
            Box::pin(async move { upload.write(&content).await })
        };
        let is_quiet = || IN_FLIGHT - self.hdfs.uploads.available_permits() <= QUIET;
        let mut writes = FuturesUnordered::from_iter([start()]);
        let began = tokio::time::Instant::now();
        let travel = self.hdfs.service.round_trip() * ROUND_TRIPS;
        let usual = USUAL * if self.options.time_may_move { 3 } else { 1 } + travel;
        // From afar a second write would end no sooner than the sleep does.
        let mut racers = if travel < FAR { 0 } else { RACERS };
        let mut committed = std::pin::pin!(self.first_committed(bytes.len() as u64));
        let winner = loop {
            tokio::select! {
                Some(written) = writes.next() => {
                    if written.is_ok() || writes.is_empty() {
                        break written;
                    }
                }
                name = &mut committed, if self.options.time_may_move && is_quiet() => break Ok(name),
                () = tokio::time::sleep_until(began + usual + STAGGER * racers), if racers < RACERS => {
                    racers += 1;
                    if is_quiet() {
                        writes.push(start());
                    }
                }
            }
        }?;
        // A loser that has not reached its DataNode yet makes its file after the sweep.
        let (hdfs, kept) = (self.hdfs.clone(), winner.clone());
        tokio::spawn(async move {
            while let Some(written) = writes.next().await {
                if let Some(name) = written.ok().filter(|name| *name != kept) {
                    let _ = hdfs.delete(&name).await;
                }
            }
        });
        Ok(winner)
    }

    /// Waits until the NameNode shows a write at its full length, which it does only once the
    /// DataNodes hold every byte.
    async fn first_committed(&self, length: u64) -> FsPath {
        let round_trip = self.hdfs.service.round_trip();
        tokio::time::sleep(round_trip * 2).await;
        let mut pause = POLL.max(round_trip / 2);
        loop {
            tokio::time::sleep(pause).await;
            pause += pause / 4;
            let names = self.names().clone();
            for name in names {
                if matches!(self.hdfs.stat(&name).await, Ok(Some(it)) if it.length == length) {
                    return name;
                }
            }
        }
    }

    async fn write_large(&self, content: &Content) -> FsResult<FsPath> {
        let outcome = self.write(content).await;
        // A DataNode that refuses a file hangs up on its bytes, and the reason is lost with the
        // connection. An empty file draws it out.
        if outcome.as_ref().is_err_and(|error| error.cause.starts_with("cannot reach the DataNode"))
        {
            self.write(&Content::Bytes(Bytes::new())).await?;
        }
        outcome
    }

    async fn write(&self, content: &Content) -> FsResult<FsPath> {
        let transfer = &Transfer::default();
        let written = self.hdfs.service.retry(false, |mut attempt| async move {
            let name = self.folder.join(&format!("_tmp-{:016x}", fastrand::u64(..)));
            self.names().push(name.clone());
            let create = request(Method::PUT, &name, "CREATE").with("createparent", false);
            let mut create = self.hdfs.permission(create, self.options.mode, 0o666);
            if let Some(replication) = self.options.replication {
                create = create.with("replication", replication);
            }
            transfer.run(&mut attempt, create, Some(content)).await?;
            Ok(name)
        });
        written.await.map_err(|error| failed("write", &self.path, error))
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
