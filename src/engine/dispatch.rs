//! Picks the runner for each job, and sends each call about a run to the one that has it.

use std::sync::Arc;

use async_trait::async_trait;

use super::depot::Depot;
use super::inspect::Inspector;
use super::yarn::YarnEngine;
use super::{Engine, EngineResult, LogFile, Prepared, Report, Run, RunRequest, RunState};
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Connection;
use crate::hadoop::environment::Environment;
use crate::store::RunHandle;

/// The engine of one target.
pub(super) struct Dispatch {
    cluster: Option<(YarnEngine, Inspector)>,
}

impl Dispatch {
    pub fn new(connection: &Connection, environment: &Environment) -> Self {
        let environment = Arc::new(environment.clone());
        let depot = Arc::new(Depot::new(connection));
        let cluster = connection.cluster.as_ref().map(|cluster| {
            let engine = YarnEngine::new(connection, cluster, &environment, &depot);
            (engine, Inspector::new(connection, cluster))
        });
        Self { cluster }
    }

    fn cluster(&self) -> Result<&(YarnEngine, Inspector), Diagnostic> {
        self.cluster.as_ref().ok_or_else(|| {
            Diagnostic::error("no-cluster", "the run belongs to a cluster, and the target is local")
        })
    }
}

#[async_trait]
impl Engine for Dispatch {
    async fn new_run(&self, _request: RunRequest<'_>) -> EngineResult<RunHandle> {
        self.cluster()?.0.new_run(false).await
    }

    async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
    ) -> EngineResult<Box<dyn Prepared>> {
        self.cluster()?.0.prepare(request, run).await
    }

    async fn state(&self, run: Run<'_>) -> EngineResult<RunState> {
        self.cluster()?.1.state(run).await
    }

    async fn kill(&self, run: Run<'_>) -> EngineResult<()> {
        self.cluster()?.1.kill(run).await
    }

    async fn release(&self, run: Run<'_>) -> EngineResult<()> {
        self.cluster()?.0.remove_staging(run).await
    }

    async fn report(&self, run: Run<'_>, failed: bool) -> Report {
        match &self.cluster {
            Some((_, inspector)) => inspector.report(run, failed).await,
            None => Report::default(),
        }
    }

    async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>> {
        self.cluster()?.1.logs(run, tail).await
    }
}
