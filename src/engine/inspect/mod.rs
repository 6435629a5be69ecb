//! Watches YARN applications, fetches their logs, and finds why they failed.

mod archive;
mod attempts;
mod cause;
mod logs;
mod poller;
mod progress;
mod report;
mod trace;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

pub use archive::read_aggregated;
pub use cause::{explain_command, explain_text};
use futures::future::try_join_all;
pub use trace::strip_escapes;

use self::archive::Archive;
use self::logs::{Subject, Unreachable};
use self::poller::Poller;
use self::progress::Gauges;
use super::{EngineResult, LogFile, Progress, Report, Run, RunState, lock};
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::{Cluster, Connection};
use crate::hadoop::yarn::{AppFilter, AppState, Application, FinalStatus, Yarn};
use crate::store::Runner;

/// How long a killed application may take to end.
const KILL_PATIENCE: Duration = Duration::from_secs(120);
/// How long a killed launcher's container can live on: its node hears of it at the next heartbeat.
const CONTAINER_GRACE: Duration = Duration::from_millis(1500);

/// What tells any command that an application was killed through no fault of its job's.
pub(super) const WITHDRAWN: &str = "Withdrawn by rjob as it started";

/// The tag of the jobs that a run's driver starts.
pub fn child_tag(run_id: &str) -> String {
    format!("rjob-run:{}", run_id.to_lowercase())
}

/// Answers for the runs of one cluster, whoever started them.
pub struct Inspector {
    user: String,
    home: Arc<Poller>,
    /// By the addresses that a record names.
    elsewhere: Mutex<HashMap<Vec<String>, Arc<Poller>>>,
    gauges: Arc<Gauges>,
    archive: Archive,
    unreachable: Arc<Unreachable>,
    counters: Arc<report::CounterSource>,
}

impl Inspector {
    /// Contacts nothing.
    pub fn new(connection: &Connection, cluster: &Cluster) -> Self {
        let user = connection.setup.user.clone();
        Self {
            home: Arc::new(Poller::new(cluster.yarn.clone(), &user)),
            elsewhere: Mutex::default(),
            gauges: Arc::default(),
            archive: Archive::new(connection),
            unreachable: Arc::default(),
            counters: Arc::default(),
            user,
        }
    }

    /// Tells how a run on YARN is doing.
    pub async fn state(&self, run: Run<'_>) -> EngineResult<RunState> {
        let (poller, Some(app)) = self.find(run).await? else {
            return Ok(RunState::Unknown);
        };
        if app.state == AppState::Running {
            self.counters.probe(&self.home.yarn);
        }
        Ok(match app.outcome() {
            None => {
                RunState::Live(self.gauges.of_application(&poller.yarn, &app, is_launcher(run)))
            }
            Some(FinalStatus::Succeeded) => RunState::Succeeded,
            Some(FinalStatus::Killed) if app.diagnostics.contains(WITHDRAWN) => RunState::Ended,
            Some(FinalStatus::Killed) => RunState::Killed,
            Some(_) => RunState::Failed(cause::headline(&app.diagnostics)),
        })
    }

    /// How far the jobs have come that a driver on this machine has started. Does not wait for news.
    pub fn children_progress(&self, run: Run<'_>) -> Progress {
        self.gauges.of_driver(&self.home.yarn, &run.handle.id)
    }

    /// Ends a run's application and the jobs that its driver started, and waits for that.
    pub async fn kill(&self, run: Run<'_>) -> EngineResult<()> {
        let (poller, app) = self.find(run).await?;
        if app.is_some_and(|app| app.outcome().is_none()) {
            end(&poller, &run.handle.id).await?;
            if is_launcher(run) {
                tokio::time::sleep(CONTAINER_GRACE).await;
            }
        }
        self.kill_children(run).await
    }

    /// Ends the jobs that a run's driver started, and waits for that.
    pub async fn kill_children(&self, run: Run<'_>) -> EngineResult<()> {
        if !has_driver(run) {
            return Ok(());
        }
        let (poller, _) = self.find(run).await?;
        let children = children(&poller.yarn, &run.handle.id).await?;
        let live = children.iter().filter(|child| child.outcome().is_none());
        try_join_all(live.map(|child| end(&poller, &child.id))).await?;
        Ok(())
    }

    /// The times and counters of an ended run and, if it `failed`, the probable cause.
    pub async fn report(&self, run: Run<'_>, failed: bool) -> Report {
        match self.subjects(run).await {
            Ok((own, children)) => report::report(&self.counters, own, children, failed).await,
            Err(_) => Report::default(),
        }
    }

    /// The logs of a run and of the jobs that its driver started, failed tasks first.
    pub async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>> {
        let (own, children) = self.subjects(run).await?;
        let (mut logs, mut problem) = (Vec::new(), None);
        for subject in own.iter().chain(&children) {
            match subject.logs(tail).await {
                Ok(more) => logs.extend(more),
                Err(error) => problem = problem.or(Some(error)),
            }
        }
        logs.sort_by_key(|log| !log.failed);
        match problem {
            Some(problem) if logs.is_empty() => Err(problem.into()),
            _ => Ok(logs),
        }
    }

    /// The run's own application, unless it is a process, and those of its driver.
    async fn subjects(&self, run: Run<'_>) -> EngineResult<(Option<Subject>, Vec<Subject>)> {
        let (poller, app) = self.find(run).await?;
        let subject = |id: &str, app: Option<Arc<Application>>, is_launcher| Subject {
            id: id.to_owned(),
            user: app.as_ref().map_or(&self.user, |app| &app.user).clone(),
            app,
            is_launcher,
            yarn: poller.yarn.clone(),
            archive: self.archive.clone(),
            unreachable: self.unreachable.clone(),
        };
        let id = &run.handle.id;
        let found = if has_driver(run) { children(&poller.yarn, id).await? } else { Vec::new() };
        let children =
            found.into_iter().map(|app| subject(&app.id.clone(), Some(app.into()), false));
        let is_application = matches!(run.handle.runner, Runner::Yarn { .. });
        Ok((is_application.then(|| subject(id, app, is_launcher(run))), children.collect()))
    }

    /// A run's application, and the ResourceManager that answers for it. The target's own is asked
    /// first, since a record may name the same one by an address that cannot be reached from here.
    async fn find(
        &self,
        run: Run<'_>,
    ) -> Result<(Arc<Poller>, Option<Arc<Application>>), Diagnostic> {
        let Runner::Yarn { resource_managers, .. } = &run.handle.runner else {
            return Ok((self.home.clone(), None));
        };
        let id = &run.handle.id;
        let known = lock(&self.elsewhere).get(resource_managers).cloned();
        if let Some(other) = known.filter(|other| other.knows(id)) {
            return Ok((other.clone(), other.application(id).await?));
        }
        let app = self.home.application(id).await?;
        let own = self.home.yarn.resource_manager().addresses();
        let is_own = resource_managers.iter().all(|address| own.contains(address));
        if app.is_some() || is_own {
            return Ok((self.home.clone(), app));
        }
        let yarn = self.home.yarn.elsewhere(resource_managers)?;
        let new_poller = || Arc::new(Poller::new(yarn, &self.user));
        let other = lock(&self.elsewhere)
            .entry(resource_managers.clone())
            .or_insert_with(new_poller)
            .clone();
        let app = other.application(id).await.map_err(|error| {
            Diagnostic::from(error).with_help(format!(
                "{id} was submitted there, and the target's ResourceManager does not know it; if \
                 the former is gone for good, `rjob kill --force` gives the run up"
            ))
        })?;
        Ok((other, app))
    }
}

fn is_launcher(run: Run<'_>) -> bool {
    matches!(run.handle.runner, Runner::Yarn { launcher: true, .. })
}

fn has_driver(run: Run<'_>) -> bool {
    !matches!(run.handle.runner, Runner::Yarn { launcher: false, .. })
}

/// The jobs that a run's driver started, oldest first.
async fn children(yarn: &Yarn, run_id: &str) -> Result<Vec<Application>, Diagnostic> {
    let filter = AppFilter { tag: Some(&child_tag(run_id)), ..AppFilter::default() };
    let mut found = yarn.applications(filter).await?;
    found.retain(|app| app.id != run_id);
    Ok(found)
}

async fn end(poller: &Poller, id: &str) -> Result<(), Diagnostic> {
    poller.yarn.kill(id, "Killed by rjob").await?;
    let start = Instant::now();
    while poller.ask(id).await?.is_some_and(|app| app.outcome().is_none()) {
        if start.elapsed() > KILL_PATIENCE {
            return Err(Diagnostic::error(
                "kill-pending",
                format!("{id} was killed but has not ended"),
            )
            .with_help("look at the ResourceManager, and run `rjob kill` again"));
        }
        tokio::time::sleep((start.elapsed() / 4).max(Duration::from_millis(50))).await;
    }
    Ok(())
}
