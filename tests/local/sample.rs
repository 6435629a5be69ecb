//! Builds the values that several subjects need.

use std::collections::BTreeMap;
use std::sync::Mutex;

use async_trait::async_trait;
use fastrand::Rng;
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::fs::{Access, BlockLocation, ByteStream, FileStatus, FsResult, ReadFs};
use rjob::hadoop::local::LocalFs;
use rjob::hadoop::path::FsPath;

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

pub fn conf(properties: &[(&str, &str)]) -> JobConf {
    let mut conf = JobConf::default();
    for (name, value) in properties {
        conf.set(*name, value);
    }
    conf
}

/// The local file system, with each call noted and with block locations of a test's choosing.
#[derive(Default)]
pub struct WatchedFs {
    pub calls: Mutex<Vec<String>>,
    pub blocks: BTreeMap<FsPath, Vec<BlockLocation>>,
}

impl WatchedFs {
    pub fn take_calls(&self) -> Vec<String> {
        std::mem::take(&mut self.calls.lock().unwrap())
    }

    fn note(&self, call: &str, path: &FsPath) {
        self.calls.lock().unwrap().push(format!("{call} {}", path.name()));
    }
}

#[async_trait]
impl ReadFs for WatchedFs {
    async fn status(&self, path: &FsPath) -> FsResult<Option<FileStatus>> {
        self.note("status", path);
        LocalFs.status(path).await
    }

    async fn list(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>> {
        self.note("list", path);
        LocalFs.list(path).await
    }

    async fn open(&self, path: &FsPath) -> FsResult<ByteStream> {
        self.note("open", path);
        LocalFs.open(path).await
    }

    async fn block_locations(&self, file: &FileStatus) -> FsResult<Vec<BlockLocation>> {
        self.note("locate", &file.path);
        Ok(self.blocks.get(&file.path).cloned().unwrap_or_default())
    }

    async fn access(&self, file: &FileStatus) -> FsResult<Access> {
        self.note("access", &file.path);
        LocalFs.access(file).await
    }
}
