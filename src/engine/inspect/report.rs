//! Gathers what there is to say of an ended run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures::future::join_all;

use super::cause::{Evidence, Process, explain, explain_text, failed_task};
use super::lock;
use super::logs::{DRIVER_LOGS, Subject};
use crate::engine::{Cause, Counters, Report};
use crate::hadoop::yarn::{Container, FinalStatus, Yarn};

/// How long a job that has ended may take to reach the history server.
const HISTORY_PATIENCE: Duration = Duration::from_secs(1);
const HISTORY_PAUSE: Duration = Duration::from_millis(100);
/// How long a history server that is down is left alone.
const PROBE_PAUSE: Duration = Duration::from_secs(15);
/// How much of each log is searched for a cause.
const EVIDENCE_BYTES: u64 = 1 << 20;

/// The history server, for as long as it answers.
#[derive(Default)]
pub(super) struct CounterSource {
    is_down: AtomicBool,
    probed: Mutex<Option<Instant>>,
}

impl CounterSource {
    /// Finds out in the background, while jobs run, whether it answers. A time-out or its slow first
    /// reply would otherwise be waited for after their end.
    pub fn probe(self: &Arc<Self>, yarn: &Yarn) {
        let mut probed = lock(&self.probed);
        let is_down = self.is_down.load(Ordering::Relaxed);
        if probed.is_none_or(|time| is_down && time.elapsed() > PROBE_PAUSE) {
            *probed = Some(Instant::now());
            let (source, yarn) = (self.clone(), yarn.clone());
            tokio::spawn(async move {
                let error = yarn.history_version().await.and_then(Result::err);
                source
                    .is_down
                    .store(error.is_some_and(|it| it.status.is_none()), Ordering::Relaxed);
            });
        }
    }

    async fn of(&self, subject: &Subject) -> Option<Counters> {
        let job = subject.yarn.ended_job(&subject.id)?;
        let start = Instant::now();
        while !self.is_down.load(Ordering::Relaxed) {
            match job.counters().await {
                Ok(counters) => return Some(counters),
                Err(error) if error.status.is_none() => self.is_down.store(true, Ordering::Relaxed),
                Err(error) if error.status == Some(404) && start.elapsed() < HISTORY_PATIENCE => {
                    tokio::time::sleep(HISTORY_PAUSE).await;
                }
                Err(_) => break,
            }
        }
        None
    }
}

pub(super) async fn report(
    source: &CounterSource,
    own: Option<Subject>,
    children: Vec<Subject>,
    failed: bool,
) -> Report {
    let finished = own.as_ref().and_then(|own| Some(own.app.as_ref()?.finished_time));
    let mut report = Report { finished: finished.filter(|time| *time > 0), ..Report::default() };
    // The history server has no counters of a job that failed, and a launcher's own mean nothing.
    let counted = own.iter().chain(&children).filter(|job| {
        let outcome = job.app.as_ref().map(|app| app.outcome());
        !job.is_launcher && outcome.is_none_or(|outcome| outcome == Some(FinalStatus::Succeeded))
    });
    let counted: Vec<_> = counted.map(|job| source.of(job)).collect();
    for (group, counters) in join_all(counted).await.into_iter().flatten().flatten() {
        let sums = report.counters.entry(group).or_default();
        for (name, value) in counters {
            let sum = sums.entry(name).or_default();
            *sum = sum.saturating_add(value);
        }
    }
    // A driver may get over a failed job, so only its last one can be to blame.
    let culprit = children.last().filter(|child| child.has_failed());
    if let Some(subject) = culprit.or(own.as_ref()).filter(|_| failed) {
        report.cause = subject.cause().await;
    }
    report
}

impl Subject {
    async fn cause(&self) -> Option<Cause> {
        let app = self.app.as_ref().filter(|_| self.has_failed())?;
        let master = self.masters().await.unwrap_or_default().pop();
        let of_master = Evidence {
            process: if self.is_launcher { Process::Driver } else { Process::Master },
            diagnostics: &app.diagnostics,
            ..Evidence::default()
        };
        let Some(task) = failed_task(&app.diagnostics) else {
            return Some(self.explain_with_logs(master.as_ref(), of_master).await);
        };
        if let Some(master) = master.as_ref().filter(|_| self.is_launcher) {
            let [stderr, stdout] = self.read(master, DRIVER_LOGS, EVIDENCE_BYTES).await;
            if let Some(output) = [stderr, stdout].iter().find(|text| !text.trim().is_empty()) {
                return Some(explain_text(output));
            }
        }

        let attempts = self.attempts(master.as_ref(), Some(task)).await;
        let Some(attempt) = attempts.iter().rfind(|attempt| attempt.state == "FAILED") else {
            return Some(Cause { task: Some(task.to_owned()), ..explain(of_master) });
        };
        let container = attempt.container();
        let evidence = Evidence {
            process: match task.contains("_m_") {
                _ if self.is_launcher => Process::Driver,
                true => Process::Map,
                false => Process::Reduce,
            },
            is_uber: container.as_ref().zip(master.as_ref()).is_some_and(|(a, b)| a.id == b.id),
            diagnostics: &attempt.diagnostics,
            ..Evidence::default()
        };
        let container = if evidence.is_uber { master } else { container };
        let cause = self.explain_with_logs(container.as_ref(), evidence).await;
        Some(Cause { task: Some(attempt.id.clone()), ..cause })
    }

    async fn explain_with_logs(&self, container: Option<&Container>, known: Evidence<'_>) -> Cause {
        let [stderr, syslog] = match container {
            Some(container) => self.read(container, ["stderr", "syslog"], EVIDENCE_BYTES).await,
            None => Default::default(),
        };
        explain(Evidence { stderr: &stderr, syslog: &syslog, ..known })
    }
}
