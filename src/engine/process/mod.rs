//! Runs jobs on this machine: in the built-in runner, or in a JVM.
//!
//! No ResourceManager knows these runs, so each leaves a [`Trace`] by which any later command can
//! tell whether it lives and can end it, and [`Results`] that say how it ended.

mod client_log;
mod in_process;
mod installation;
mod java;
mod results;
mod trace;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use in_process::Watch;
use installation::Installation;
use results::Results;
use trace::Trace;

use super::depot::Depot;
use super::{
    EngineResult, LogFile, Prepared, Progress, Report, Run, RunRequest, RunState, lock, secrets,
};
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Connection;
use crate::hadoop::environment::Environment;
use crate::job::Job;
use crate::store::{RunHandle, Runner};

const TOKEN_FILES: &str = "HADOOP_TOKEN_FILE_LOCATION";

/// What runs a job on this machine.
#[derive(Clone, Debug)]
pub(super) enum Program {
    /// The built-in runner.
    Builtin,
    /// A JVM, which is needed for this reason.
    Java(String),
}

/// Starts and watches the processes of one target.
pub(super) struct ProcessEngine {
    connection: Connection,
    environment: Arc<Environment>,
    depot: Arc<Depot>,
    traces: Mutex<HashMap<String, Option<Trace>>>,
    /// The built-in runs of this command.
    watches: Mutex<HashMap<String, Arc<Watch>>>,
}

impl ProcessEngine {
    pub fn new(
        connection: &Connection,
        environment: &Arc<Environment>,
        depot: &Arc<Depot>,
    ) -> Self {
        Self {
            connection: connection.clone(),
            environment: Arc::clone(environment),
            depot: Arc::clone(depot),
            traces: Mutex::default(),
            watches: Mutex::default(),
        }
    }

    /// Picks an id, once it is clear that this machine can run the job.
    pub fn new_run(&self, job: &Job, program: &Program) -> Result<RunHandle, Diagnostic> {
        if let Program::Java(reason) = program {
            Installation::find(&self.connection.setup, &self.environment, job, reason)?;
        }
        let id = format!("local_{:016x}", fastrand::u64(..));
        Ok(RunHandle { id, runner: Runner::Process { host: self.environment.host.clone() } })
    }

    pub async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        program: &Program,
    ) -> EngineResult<Box<dyn Prepared>> {
        let unstarted = Trace::create(&self.connection, &self.environment, run).await?;
        lock(&self.traces).insert(run.handle.id.clone(), Some(unstarted.trace().clone()));
        match program {
            Program::Builtin => self.prepare_builtin(request, run, unstarted).await,
            Program::Java(reason) => self.prepare_java(request, run, unstarted, reason).await,
        }
    }

    /// Tells how a run is doing. `of_cluster` gives the progress of its jobs, if they run on one.
    pub async fn state(
        &self,
        run: Run<'_>,
        of_cluster: impl FnOnce() -> Option<Progress>,
    ) -> EngineResult<RunState> {
        let watch = self.watch(run);
        let trace = self.trace(run).await?;
        if let Some(trace) = &trace
            && trace.is_live()?
        {
            let progress = watch.map(|watch| watch.progress()).or_else(of_cluster);
            let progress =
                progress.unwrap_or_else(|| client_log::progress(run.folder.root.as_ref()));
            return Ok(RunState::Live(Progress {
                running: true,
                started: trace.started(),
                ..progress
            }));
        }
        for results in self.results(run, trace.as_ref()) {
            if let Some(outcome) = results.outcome().await? {
                return Ok(outcome);
            }
        }
        Ok(match (trace, &run.handle.runner) {
            (None, Runner::Process { host }) => {
                // Each look costs a request, and nothing here can tell when the run ends.
                tokio::time::sleep(Duration::from_millis(500)).await;
                let detail =
                    format!("its driver runs on {host}; if not, `rjob kill` ends the wait");
                RunState::Live(Progress {
                    running: true,
                    detail: Some(detail),
                    ..Progress::default()
                })
            }
            // A full disk can keep a failure from being written down.
            _ => (watch.and_then(|watch| watch.report()?.cause))
                .map_or(RunState::Ended, |cause| RunState::Failed(cause.summary)),
        })
    }

    /// Ends a run's processes and waits for that. One on another machine is only asked to end.
    pub async fn kill(&self, run: Run<'_>) -> EngineResult<()> {
        let trace = self.trace(run).await?;
        let is_live = trace.as_ref().map_or(Ok(true), Trace::is_live)?;
        if !is_live {
            return Ok(());
        }
        let noted = Results::of_run(&self.connection, run).ask_to_stop().await;
        self.watch(run).inspect(|watch| watch.cancel());
        if let Some(trace) = trace {
            trace.stop().await?;
        }
        Ok(noted?)
    }

    /// Moves what an ended run left on this machine to its folder, and removes its working files.
    pub async fn release(&self, run: Run<'_>) -> EngineResult<()> {
        let Some(trace) = self.trace(run).await? else {
            return Ok(());
        };
        if trace.is_live()? {
            return Ok(());
        }
        if let [here, kept] = &self.results(run, Some(&trace))[..] {
            // Another command may have done this meanwhile, and removed the originals.
            let copied = here.copy_to(kept).await;
            copied.or_else(|error| if trace.home().exists() { Err(error) } else { Ok(()) })?;
        }
        trace.remove();
        Ok(self.connection.fs.delete(&in_process::work_folder(run)).await?)
    }

    pub async fn report(&self, run: Run<'_>, failed: bool) -> Report {
        if let Some(report) = self.watch(run).and_then(|watch| watch.report()) {
            return report;
        }
        match self.find_results(run).await {
            Ok(results) => results.report(failed).await.unwrap_or_default(),
            Err(_) => Report::default(),
        }
    }

    pub async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>> {
        Ok(self.find_results(run).await?.logs(tail).await?)
    }

    /// The variables of a run's processes. Its secrets are in a file in `home`, which one names.
    fn child_environment(
        &self,
        job: &Job,
        home: &Path,
    ) -> Result<BTreeMap<String, String>, Diagnostic> {
        let mut variables = self.environment.variables.clone();
        let secrets = secrets::read(job, &self.environment)?;
        if secrets.is_empty() {
            return Ok(variables);
        }
        let path = home.join("credentials");
        secrets::write_file(&secrets, &path).map_err(|error| cannot("write", &path, &error))?;
        // Hadoop takes a list, and the user's own file may hold the tokens for the cluster.
        let own = self.environment.get(TOKEN_FILES).filter(|_| self.connection.cluster.is_some());
        let files = itertools::join(own.into_iter().chain([&*path.to_string_lossy()]), ",");
        variables.insert(TOKEN_FILES.to_owned(), files);
        Ok(variables)
    }

    /// Where a run's results may be: in its home here, until it is released, and in its folder.
    fn results(&self, run: Run<'_>, trace: Option<&Trace>) -> Vec<Results> {
        let kept = Results::of_run(&self.connection, run);
        let here = trace.filter(|_| !self.connection.setup.namespace.is_local());
        here.map(|trace| Results::here(trace.home())).into_iter().chain([kept]).collect()
    }

    async fn find_results(&self, run: Run<'_>) -> Result<Results, Diagnostic> {
        let trace = self.trace(run).await?.filter(|trace| trace.home().exists());
        Ok(self.results(run, trace.as_ref()).swap_remove(0))
    }

    /// The run's trace, unless it is on another machine or another user's.
    async fn trace(&self, run: Run<'_>) -> Result<Option<Trace>, Diagnostic> {
        if let Some(known) = lock(&self.traces).get(&run.handle.id) {
            return Ok(known.clone());
        }
        let trace = Trace::find(&self.connection, &self.environment, run).await?;
        lock(&self.traces).insert(run.handle.id.clone(), trace.clone());
        Ok(trace)
    }

    fn watch(&self, run: Run<'_>) -> Option<Arc<Watch>> {
        lock(&self.watches).get(&run.handle.id).cloned()
    }
}

/// An I/O error on this machine.
fn cannot(action: &str, path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error("local-run", format!("cannot {action} {}: {error}", path.display()))
        .with_help("check the folder's permissions and free space")
}
