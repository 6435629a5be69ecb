//! Runs a job in the built-in runner, on a thread of this command.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use async_trait::async_trait;
use tokio_util::sync::CancellationToken;

use super::results::{FAILURE, LOGS, REPORT, Results, SUCCESS};
use super::trace::Unstarted;
use super::{ProcessEngine, cannot};
use crate::artifact::Role;
use crate::engine::builtin::{self, CacheEntry, LocalJob};
use crate::engine::{
    Cause, EngineResult, Prepared, Progress, Report, Run, RunRequest, Start, lock,
};
use crate::hadoop::connection::Connection;
use crate::hadoop::path::FsPath;
use crate::hadoop::splits;
use crate::translate::job_conf;

/// What a run tells the command that it is part of.
#[derive(Default)]
pub(super) struct Watch {
    progress: Mutex<Progress>,
    report: OnceLock<Report>,
    cancel: CancellationToken,
}

impl Watch {
    pub fn progress(&self) -> Progress {
        lock(&self.progress).clone()
    }

    pub fn report(&self) -> Option<Report> {
        self.report.get().cloned()
    }

    pub fn cancel(&self) {
        self.cancel.cancel();
    }
}

/// Where the runner spills: beside the output, since a temporary folder is often small.
pub(super) fn work_folder(run: Run<'_>) -> FsPath {
    run.folder.root.join("_work")
}

/// A built-in run that is ready to start.
struct InProcess {
    job: LocalJob,
    unstarted: Unstarted,
    results: Results,
    watch: Arc<Watch>,
}

impl ProcessEngine {
    pub(super) async fn prepare_builtin(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        unstarted: Unstarted,
    ) -> EngineResult<Box<dyn Prepared>> {
        let Connection { fs, setup, .. } = &self.connection;
        let placed = self.depot.place(request, run).await?;
        let conf = job_conf(request.project, &placed.job, request.artifacts, setup)?;
        let splits = splits::compute(&**fs, setup.site.with(&conf), &placed.entries).await?;
        let is_linked = |role| matches!(role, Role::File | Role::Archive);
        let shipment = self.depot.ship(request.artifacts, is_linked).await?;
        let local = |path: &FsPath| PathBuf::from(path.as_str());
        let cache = shipment.0.into_iter().map(|(_, entry)| CacheEntry {
            path: local(&entry.file.path),
            unpack: entry.role == Role::Archive,
            link: entry.link,
        });
        let mut environment = self.child_environment(request.job, unstarted.trace().home())?;
        environment.extend(request.job.env.clone());
        let (work_dir, log_dir) = (local(&work_folder(run)), local(&run.folder.root.join(LOGS)));
        for folder in [&work_dir, &log_dir] {
            fs::create_dir(folder).map_err(|error| cannot("create", folder, &error))?;
        }

        let watch = Arc::new(Watch::default());
        lock(&self.watches).insert(run.handle.id.clone(), Arc::clone(&watch));
        let watched = Arc::clone(&watch);
        let job = LocalJob {
            id: run.handle.id.clone(),
            site: setup.site.clone(),
            conf,
            splits,
            cache: cache.collect(),
            output: run.folder.outputs.first().map(local).unwrap_or_default(),
            work_dir,
            log_dir,
            environment,
            cancel: watch.cancel.clone(),
            progress: Box::new(move |map, reduce| {
                *lock(&watched.progress) = Progress { map, reduce, ..Progress::default() };
            }),
        };
        let results = Results::of_run(&self.connection, run);
        Ok(Box::new(InProcess { job, unstarted, results, watch }))
    }
}

impl InProcess {
    /// Runs the job and writes down how it ended, before the lock says that it has.
    fn run(self) {
        let (trace, lock_file) = self.unstarted.start();
        let outcome = builtin::run(&self.job);
        // First, since the disk may be full.
        fs::remove_dir_all(&self.job.work_dir).ok();
        trace.remove();
        let finished = Some(jiff::Timestamp::now().as_millisecond());
        let mut report = match outcome {
            Ok(counters) => Report { finished, counters, cause: None },
            Err(_) if self.job.cancel.is_cancelled() => return,
            Err(cause) => Report { finished, cause: Some(*cause), ..Report::default() },
        };
        if let Err(error) = save(&report, self.results.folder().as_ref()) {
            let summary = cannot("write in", self.results.folder().as_ref(), &error).to_string();
            report.cause.get_or_insert(Cause { summary, ..Cause::default() });
        }
        self.watch.report.get_or_init(|| report);
        drop(lock_file);
    }
}

fn save(report: &Report, folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join(REPORT), serde_json::to_vec(report)?)?;
    match &report.cause {
        None => fs::write(folder.join(SUCCESS), ""),
        Some(cause) => fs::write(folder.join(FAILURE), &cause.summary),
    }
}

#[async_trait]
impl Prepared for InProcess {
    async fn start(self: Box<Self>) -> EngineResult<Start> {
        let (orders, cancel) = (self.results.clone(), self.watch.cancel.clone());
        let running = tokio::task::spawn_blocking(|| self.run());
        tokio::spawn(async move {
            // Also when the command ends first, so that no task outlives it.
            let _cancel = cancel.drop_guard();
            tokio::select! {
                _ = running => {}
                () = orders.stop_request(Duration::from_millis(200)) => {}
            }
        });
        Ok(Start::Begun)
    }

    async fn abandon(self: Box<Self>) {}
}
