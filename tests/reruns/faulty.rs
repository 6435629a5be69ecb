//! The local file system, with a fault at a chosen call and seeded delays before the others.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use async_trait::async_trait;
use rjob::hadoop::fs::{
    Access, BlockLocation, ByteStream, Content, CreateOptions, Fence, FileStatus, FsError,
    FsErrorKind, FsResult, ReadFs, Renamed, WriteFs,
};
use rjob::hadoop::local::LocalFs;
use rjob::hadoop::path::FsPath;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The command dies before this call, counting reads too.
    Dies(usize),
    /// This write takes effect, and reports an error.
    LosesReply(usize),
    /// This write takes effect, and is sent again as after a lost reply.
    Repeats(usize),
}

#[derive(Default)]
pub struct FaultyFs {
    fault: Option<Fault>,
    delays: Option<Mutex<fastrand::Rng>>,
    calls: AtomicUsize,
    writes: AtomicUsize,
    /// Set once the fault has struck.
    pub struck: CancellationToken,
    /// Set once the command is dead; no call returns after that.
    pub dead: CancellationToken,
}

impl FaultyFs {
    pub fn new(fault: Option<Fault>, seed: Option<u64>) -> Self {
        Self {
            fault,
            delays: seed.map(|seed| fastrand::Rng::with_seed(seed).into()),
            ..Self::default()
        }
    }

    async fn read_call(&self) {
        if let Some(random) = &self.delays {
            // Mostly none, so that one command can go through several steps between two of another's.
            let delay =
                random.lock().unwrap().choice([0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 3, 20]).unwrap();
            if delay > 0 {
                tokio::time::sleep(Duration::from_millis(delay)).await;
            }
        }
        if self.fault == Some(Fault::Dies(self.calls.fetch_add(1, SeqCst))) {
            self.struck.cancel();
            self.dead.cancel();
        }
        if self.dead.is_cancelled() {
            std::future::pending::<()>().await;
        }
    }

    async fn write_call<T, F: Future<Output = FsResult<T>>>(
        &self,
        path: &FsPath,
        call: impl Fn() -> F,
    ) -> FsResult<T> {
        self.read_call().await;
        let number = self.writes.fetch_add(1, SeqCst);
        let result = call().await;
        match self.fault {
            Some(Fault::Repeats(at)) if at == number => {
                self.struck.cancel();
                drop(result);
                call().await
            }
            Some(Fault::LosesReply(at)) if at == number => {
                self.struck.cancel();
                Err(FsError {
                    kind: FsErrorKind::Unavailable,
                    action: "write",
                    path: path.clone(),
                    cause: "no reply".to_owned(),
                    help: None,
                })
            }
            _ => result,
        }
    }
}

#[async_trait]
impl ReadFs for FaultyFs {
    async fn status(&self, path: &FsPath) -> FsResult<Option<FileStatus>> {
        self.read_call().await;
        LocalFs.status(path).await
    }

    async fn list(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>> {
        self.read_call().await;
        LocalFs.list(path).await
    }

    async fn open(&self, path: &FsPath) -> FsResult<ByteStream> {
        self.read_call().await;
        LocalFs.open(path).await
    }

    async fn block_locations(&self, file: &FileStatus) -> FsResult<Vec<BlockLocation>> {
        LocalFs.block_locations(file).await
    }

    async fn access(&self, file: &FileStatus) -> FsResult<Access> {
        self.read_call().await;
        LocalFs.access(file).await
    }

    async fn fence(&self, folder: &FsPath) -> FsResult<Fence> {
        LocalFs.fence(folder).await
    }
}

#[async_trait]
impl WriteFs for FaultyFs {
    async fn create_dirs(&self, path: &FsPath, mode: Option<u16>) -> FsResult<()> {
        self.write_call(path, || LocalFs.create_dirs(path, mode)).await
    }

    async fn create_file(
        &self,
        path: &FsPath,
        content: Content,
        options: CreateOptions,
    ) -> FsResult<()> {
        self.write_call(path, || LocalFs.create_file(path, content.clone(), options)).await
    }

    async fn rename(&self, from: &FsPath, to: &FsPath) -> FsResult<Renamed> {
        self.write_call(from, || LocalFs.rename(from, to)).await
    }

    async fn delete(&self, path: &FsPath) -> FsResult<()> {
        self.write_call(path, || LocalFs.delete(path)).await
    }

    async fn set_access(&self, file: &FileStatus, access: &Access) -> FsResult<()> {
        self.write_call(&file.path, || LocalFs.set_access(file, access)).await
    }

    async fn touch(&self, path: &FsPath) -> FsResult<()> {
        self.write_call(path, || LocalFs.touch(path)).await
    }
}
