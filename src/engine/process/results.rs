//! What a process leaves behind: how it ended, and its logs.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures::TryStreamExt as _;

use super::client_log;
use crate::engine::inspect::{explain_text, strip_escapes};
use crate::engine::{LogFile, Report, Run, RunState};
use crate::hadoop::connection::Connection;
use crate::hadoop::fs::{Content, CreateOptions, FileStatus, FsResult, WriteFs};
use crate::hadoop::local::LocalFs;
use crate::hadoop::path::FsPath;

/// The run's marker.
pub(super) const SUCCESS: &str = "_SUCCESS";
/// Says in one line why the run failed.
pub(super) const FAILURE: &str = "_failure";
/// The built-in runner's [`Report`].
pub(super) const REPORT: &str = "_report";
/// Holds files named `OWNER.stdout` and `OWNER.stderr`.
pub(super) const LOGS: &str = "_logs";
const STOP: &str = "_killed";

/// How much of a JVM's log is searched for counters and causes.
const EVIDENCE_BYTES: u64 = 1 << 20;

/// A folder of results: the run's own or, while a cluster's run is on this machine, its home.
#[derive(Clone)]
pub(super) struct Results {
    fs: Arc<dyn WriteFs>,
    folder: FsPath,
}

impl Results {
    pub fn of_run(connection: &Connection, run: Run<'_>) -> Self {
        Self { fs: Arc::clone(&connection.fs), folder: run.folder.root.clone() }
    }

    pub fn here(folder: &Path) -> Self {
        Self { fs: Arc::new(LocalFs::new()), folder: FsPath::new(&folder.to_string_lossy()) }
    }

    pub fn folder(&self) -> &FsPath {
        &self.folder
    }

    /// How the run ended, if that is written down.
    pub async fn outcome(&self) -> FsResult<Option<RunState>> {
        Ok(if self.has(SUCCESS).await? {
            Some(RunState::Succeeded)
        } else if self.has(STOP).await? {
            Some(RunState::Killed)
        } else {
            self.failure().await?.map(RunState::Failed)
        })
    }

    async fn has(&self, name: &str) -> FsResult<bool> {
        Ok(self.fs.status(&self.folder.join(name)).await?.is_some())
    }

    async fn failure(&self) -> FsResult<Option<String>> {
        let text = self.fs.read(&self.folder.join(FAILURE)).await?;
        Ok(text.map(|text| match strip_escapes(&String::from_utf8_lossy(&text)).trim() {
            "" => "the process failed".to_owned(),
            line => line.trim_start_matches("rjob: ").to_owned(),
        }))
    }

    /// Marks the run as killed, which the command that started it takes as an order.
    pub async fn ask_to_stop(&self) -> FsResult<()> {
        let empty = Content::Bytes(bytes::Bytes::new());
        self.fs.create_file(&self.folder.join(STOP), empty, CreateOptions::default()).await
    }

    /// Returns once another command has asked the run to stop.
    pub async fn stop_request(&self, pause: Duration) {
        // A failed look is no order, and the next one may work.
        while !self.has(STOP).await.unwrap_or(false) {
            tokio::time::sleep(pause).await;
        }
    }

    /// Copies results that are on this machine. The outcome goes last, since it ends others' wait.
    pub async fn copy_to(&self, other: &Self) -> FsResult<()> {
        let logs = self.log_files().await?;
        if !logs.is_empty() {
            other.fs.create_dirs(&other.folder.join(LOGS), None).await?;
        }
        let mut names: Vec<_> =
            logs.iter().map(|log| format!("{LOGS}/{}", log.path.name())).collect();
        for name in [SUCCESS, FAILURE] {
            if self.has(name).await? {
                names.push(name.to_owned());
            }
        }
        for name in names {
            let content = Content::LocalFile(self.folder.join(&name).as_str().into());
            other
                .fs
                .create_file(&other.folder.join(&name), content, CreateOptions::default())
                .await?;
        }
        Ok(())
    }

    /// The counters of the run and, if it `failed`, the probable cause.
    pub async fn report(&self, failed: bool) -> FsResult<Report> {
        if let Some(report) = self.saved_report().await? {
            return Ok(report);
        }
        let mut report = Report::default();
        let logs = self.log_files().await?;
        let Some(stderr) = logs.iter().find(|log| log.path.name() == client_log::NAME) else {
            return Ok(report);
        };
        let text = self.read_log(stderr, Some(EVIDENCE_BYTES)).await?;
        report.finished = self.fs.status(&self.folder.join(SUCCESS)).await?.map(|it| it.modified);
        report.counters = client_log::counters(&text);
        report.cause = (failed && self.has(FAILURE).await?).then(|| explain_text(&text));
        Ok(report)
    }

    async fn saved_report(&self) -> FsResult<Option<Report>> {
        let json = self.fs.read(&self.folder.join(REPORT)).await?;
        Ok(json.and_then(|json| serde_json::from_slice(&json).ok()))
    }

    /// The logs that hold anything, those of what failed first.
    pub async fn logs(&self, tail: Option<u64>) -> FsResult<Vec<LogFile>> {
        let culprit = match self.saved_report().await? {
            Some(report) => report.cause.and_then(|cause| cause.task),
            None => self.has(FAILURE).await?.then(|| "driver".to_owned()),
        };
        let mut logs = Vec::new();
        for file in self.log_files().await?.iter().filter(|file| file.length > 0) {
            let (owner, name) = file.path.name().rsplit_once('.').unwrap_or((file.path.name(), ""));
            let (failed, text) =
                (culprit.as_deref() == Some(owner), self.read_log(file, tail).await?);
            logs.push(LogFile { owner: owner.to_owned(), name: name.to_owned(), failed, text });
        }
        logs.sort_by_key(|log| !log.failed);
        Ok(logs)
    }

    async fn log_files(&self) -> FsResult<Vec<FileStatus>> {
        let mut files = self.fs.list(&self.folder.join(LOGS)).await?.unwrap_or_default();
        files.retain(|file| !file.is_dir && !file.path.name().starts_with("_tmp"));
        Ok(files)
    }

    async fn read_log(&self, file: &FileStatus, tail: Option<u64>) -> FsResult<String> {
        let mut unwanted = tail.map_or(0, |tail| file.length.saturating_sub(tail));
        let (mut chunks, mut bytes) = (self.fs.open(&file.path).await?, Vec::new());
        while let Some(chunk) = chunks.try_next().await? {
            let skipped = unwanted.min(chunk.len() as u64);
            unwanted -= skipped;
            bytes.extend(&chunk[skipped as usize..]);
        }
        Ok(strip_escapes(&String::from_utf8_lossy(&bytes)))
    }
}
