//! Picks the runner for each job, and sends each call about a run to the one that has it.

use std::sync::Arc;

use async_trait::async_trait;

use super::depot::Depot;
use super::inspect::Inspector;
use super::process::{ProcessEngine, Program};
use super::yarn::YarnEngine;
use super::{
    Engine, EngineResult, LogFile, Prepared, Report, Run, RunRequest, RunState, Tell, builtin,
};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::{Connection, Setup};
use crate::hadoop::environment::Environment;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::path::FsPath;
use crate::hadoop::splits;
use crate::job::{JobKind, RunOn};
use crate::store::{RunHandle, Runner};
use crate::translate::job_conf;

/// The engine of one target.
pub(super) struct Dispatch {
    setup: Arc<Setup>,
    cluster: Option<(YarnEngine, Inspector)>,
    processes: ProcessEngine,
}

/// How a job runs.
enum Route {
    /// As an application of its own, or of a launcher's.
    Cluster { launcher: bool },
    /// On this machine.
    Here(Program),
}

impl Dispatch {
    pub fn new(connection: &Connection, environment: &Environment) -> Self {
        let environment = Arc::new(environment.clone());
        let depot = Arc::new(Depot::new(connection));
        let cluster = connection.cluster.as_ref().map(|cluster| {
            let engine = YarnEngine::new(connection, cluster, &environment, &depot);
            (engine, Inspector::new(connection, cluster))
        });
        let processes = ProcessEngine::new(connection, &environment, &depot);
        Self { setup: Arc::clone(&connection.setup), cluster, processes }
    }

    /// The route of a job, and the properties that decided it.
    fn route(&self, request: RunRequest<'_>) -> EngineResult<(Route, JobConf)> {
        let own = job_conf(request.project, request.job, request.artifacts, &self.setup)?;
        let conf = self.setup.site.with(&own);
        let java = |reason: &str| Route::Here(Program::Java(reason.to_owned()));
        let route = match (&request.job.kind, self.cluster.is_some()) {
            (JobKind::Driver(driver), true) if driver.run_on == Some(RunOn::Client) => {
                java("`driver.run-on` puts the driver on this machine")
            }
            (JobKind::Driver(_), true) => Route::Cluster { launcher: true },
            (_, true) => Route::Cluster {
                launcher: splits::needs_java(conf, &input_files(request)).is_some(),
            },
            (JobKind::Driver(_), false) => java("a `driver` needs Hadoop's own local runner"),
            (JobKind::Classes(_), false) => java("`classes` need Hadoop's own local runner"),
            (JobKind::Streaming(_), false) => {
                match builtin::unsupported(conf, &input_files(request)) {
                    Some(reason) => {
                        java(&format!("the built-in runner cannot run this job ({reason})"))
                    }
                    None => Route::Here(Program::Builtin),
                }
            }
        };
        Ok((route, own))
    }

    fn cluster(&self) -> Result<&(YarnEngine, Inspector), Diagnostic> {
        self.cluster.as_ref().ok_or_else(|| {
            Diagnostic::error("no-cluster", "the run belongs to a cluster, and the target is local")
                .with_help("choose the run's cluster with -t")
        })
    }

    /// What knows of a run's applications: its own, or those that its driver started from here.
    fn inspector(&self) -> Option<&Inspector> {
        self.cluster.as_ref().map(|(_, inspector)| inspector)
    }
}

/// A job's input files. Those of `file:` inputs are not on the target yet, and have only a name.
fn input_files(request: RunRequest<'_>) -> Vec<FileStatus> {
    let local = request.artifacts.local_inputs.values().flatten();
    let names = local.flat_map(|file| file.members.clone().unwrap_or_else(|| vec![file.name()]));
    let named = names.map(|name| FileStatus {
        path: FsPath::new(&name),
        id: 0,
        is_dir: false,
        length: 1,
        modified: 0,
        block_size: 1,
        mode: 0,
        owner: String::new(),
        group: String::new(),
        has_acl: false,
        encrypted: false,
    });
    request.inputs.iter().flat_map(|entries| entries.iter().cloned()).chain(named).collect()
}

fn is_process(run: Run<'_>) -> bool {
    matches!(run.handle.runner, Runner::Process { .. })
}

#[async_trait]
impl Engine for Dispatch {
    async fn new_run(&self, request: RunRequest<'_>, tell: Tell<'_>) -> EngineResult<RunHandle> {
        match self.route(request)? {
            (Route::Here(program), _) => Ok(self.processes.new_run(request.job, &program)?),
            (Route::Cluster { launcher }, own) => {
                self.cluster()?.0.new_run(request.job, &own, launcher, tell).await
            }
        }
    }

    async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
    ) -> EngineResult<Box<dyn Prepared>> {
        if is_process(run)
            && let (Route::Here(program), _) = self.route(request)?
        {
            return self.processes.prepare(request, run, &program).await;
        }
        self.cluster()?.0.prepare(request, run).await
    }

    async fn state(&self, run: Run<'_>) -> EngineResult<RunState> {
        if !is_process(run) {
            return self.cluster()?.1.state(run).await;
        }
        let progress = || Some(self.inspector()?.children_progress(run));
        self.processes.state(run, progress).await
    }

    async fn kill(&self, run: Run<'_>) -> EngineResult<()> {
        if is_process(run) {
            self.processes.kill(run).await?;
        }
        match self.inspector() {
            Some(inspector) => inspector.kill(run).await,
            None => Ok(()),
        }
    }

    async fn release(&self, run: Run<'_>) -> EngineResult<()> {
        if let Some(inspector) = self.inspector() {
            inspector.kill_children(run).await?;
        }
        match is_process(run) {
            true => self.processes.release(run).await,
            false => self.cluster()?.0.remove_staging(run).await,
        }
    }

    async fn report(&self, run: Run<'_>, failed: bool) -> Report {
        let of_cluster = match self.inspector() {
            Some(inspector) => Some(inspector.report(run, failed).await),
            None => None,
        };
        if !is_process(run) {
            return of_cluster.unwrap_or_default();
        }
        let own = self.processes.report(run, failed).await;
        match of_cluster {
            Some(jobs) => {
                Report { cause: jobs.cause.or(own.cause), counters: jobs.counters, ..own }
            }
            None => own,
        }
    }

    async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>> {
        if !is_process(run) {
            return self.cluster()?.1.logs(run, tail).await;
        }
        let mut logs = self.processes.logs(run, tail).await?;
        if let Some(inspector) = self.inspector() {
            match inspector.logs(run, tail).await {
                Ok(of_jobs) => logs.extend(of_jobs),
                Err(error) if logs.is_empty() => return Err(error),
                Err(_) => {}
            }
        }
        logs.sort_by_key(|log| !log.failed);
        Ok(logs)
    }
}
