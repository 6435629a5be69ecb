//! Fetches an application's logs from wherever they are by now.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures::{StreamExt as _, stream};

use super::archive::{Archive, LogKey};
use super::{lock, strip_escapes};
use crate::diagnostic::Diagnostic;
use crate::engine::LogFile;
use crate::hadoop::yarn::{Application, Container, FinalStatus, Yarn};

/// How many requests for attempts or logs are sent at once.
pub(super) const IN_FLIGHT: usize = 8;
/// Where a launcher leaves its driver's output.
pub(super) const DRIVER_LOGS: [&str; 2] = ["driver.stderr", "driver.stdout"];
const CONTAINER_LOGS: [&str; 3] = ["stderr", "stdout", "syslog"];
/// The pauses before further looks for a log that may be between its node and HDFS.
const TRANSIT_PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(2)];

/// One application, whose logs or failure are wanted.
pub(super) struct Subject {
    pub id: String,
    /// `None` once the ResourceManager has forgotten it.
    pub app: Option<Arc<Application>>,
    pub user: String,
    pub is_launcher: bool,
    pub yarn: Yarn,
    pub archive: Archive,
    pub unreachable: Arc<Unreachable>,
}

/// The nodes, and as `None` the history server, that gave no answer. A firewall in front of them
/// costs a time-out once, and not for each log.
pub(super) type Unreachable = Mutex<HashSet<Option<String>>>;

/// A log to fetch, and how it is shown.
struct Wanted {
    container: Container,
    name: &'static str,
    owner: String,
    failed: bool,
}

impl Subject {
    pub fn has_ended(&self) -> bool {
        self.app.as_ref().is_none_or(|app| app.outcome().is_some())
    }

    pub fn has_failed(&self) -> bool {
        self.app.as_ref().is_some_and(|app| app.outcome() == Some(FinalStatus::Failed))
    }

    /// The logs of its driver, tasks and masters, but for empty ones.
    pub async fn logs(&self, tail: Option<u64>) -> Result<Vec<LogFile>, Diagnostic> {
        let masters = match self.masters().await {
            Err(error) if error.status != Some(404) => return Err(error.into()),
            other => other.unwrap_or_default(),
        };
        let mut wanted = Vec::new();
        let mut want = |container: &Container, names: &[&'static str], owner: &str, failed| {
            wanted.extend(names.iter().map(|name| Wanted {
                container: container.clone(),
                name,
                owner: owner.to_owned(),
                failed,
            }));
        };
        let mut is_task_to_blame = self.is_launcher;
        if self.is_launcher {
            masters
                .iter()
                .for_each(|master| want(master, &DRIVER_LOGS, "driver", self.has_failed()));
        } else {
            for attempt in self.attempts(masters.last(), None).await {
                // An uber job's tasks run in its master, and write to its logs.
                let is_own = |it: &Container| masters.iter().all(|master| master.id != it.id);
                if let Some(container) = attempt.container().filter(is_own) {
                    is_task_to_blame |= attempt.state == "FAILED";
                    want(&container, &CONTAINER_LOGS, &attempt.id, attempt.state == "FAILED");
                }
            }
        }
        for (index, master) in masters.iter().enumerate() {
            let failed = index + 1 < masters.len() || self.has_failed() && !is_task_to_blame;
            let which = if masters.len() > 1 { format!(" {}", index + 1) } else { String::new() };
            want(master, &CONTAINER_LOGS, &format!("master{which} of {}", self.id), failed);
        }

        let places: Vec<_> = wanted.iter().map(|log| (log.container.clone(), log.name)).collect();
        let mut texts = self.fetch(&places, tail).await;
        if texts.is_empty() {
            return Err(self.no_logs(masters.is_empty()));
        }
        let logs = wanted.into_iter().filter_map(|Wanted { container, name, owner, failed }| {
            let text =
                texts.remove(&key(&container, name)).filter(|text| !text.trim().is_empty())?;
            Some(LogFile {
                owner,
                name: name.trim_start_matches("driver.").to_owned(),
                failed,
                text,
            })
        });
        Ok(logs.collect())
    }

    /// The ends of one container's logs; empty where there is none.
    pub async fn read<const N: usize>(
        &self,
        container: &Container,
        names: [&'static str; N],
        tail: u64,
    ) -> [String; N] {
        let mut texts = self.fetch(&names.map(|name| (container.clone(), name)), Some(tail)).await;
        names.map(|name| texts.remove(&key(container, name)).unwrap_or_default())
    }

    async fn fetch(
        &self,
        logs: &[(Container, &'static str)],
        tail: Option<u64>,
    ) -> HashMap<LogKey, String> {
        let mut found = HashMap::new();
        let status = self.app.as_ref().and_then(|app| app.log_aggregation_status.as_deref());
        let may_move = self.has_ended() && matches!(status, Some("NOT_START" | "RUNNING"));
        let mut pauses = TRANSIT_PAUSES.into_iter().filter(|_| may_move);
        let mut missing = logs.to_vec();
        while !missing.is_empty() {
            let served = missing.iter().map(|(container, name)| async move {
                Some((key(container, name), self.served(container, name, tail).await?))
            });
            let served = stream::iter(served.collect::<Vec<_>>());
            let served: Vec<_> = served.buffer_unordered(IN_FLIGHT).collect().await;
            found.extend(served.into_iter().flatten());
            let keys = missing.iter().map(|(container, name)| key(container, name));
            let rest: HashSet<_> = keys.filter(|key| !found.contains_key(key)).collect();
            if !rest.is_empty() && self.has_ended() {
                found.extend(self.archive.read(&self.id, &self.user, rest, tail).await);
            }
            missing.retain(|(container, name)| !found.contains_key(&key(container, name)));
            match pauses.next() {
                Some(pause) if !missing.is_empty() => tokio::time::sleep(pause).await,
                _ => break,
            }
        }
        let text = |bytes: Vec<u8>| strip_escapes(&String::from_utf8_lossy(&bytes));
        found.into_iter().map(|(key, bytes)| (key, text(bytes))).collect()
    }

    /// Asks the node and the history server, the likelier first. Either may be out of reach.
    async fn served(
        &self,
        container: &Container,
        name: &str,
        tail: Option<u64>,
    ) -> Option<Vec<u8>> {
        let is_aggregated = (self.app.as_ref())
            .is_none_or(|app| app.log_aggregation_status.as_deref() == Some("SUCCEEDED"));
        for asks_history in [is_aggregated, !is_aggregated] {
            let place = (!asks_history).then(|| container.node.clone());
            if lock(&self.unreachable).contains(&place) {
                continue;
            }
            let reply = match asks_history {
                true => self.yarn.log_in_history(container, name, tail).await,
                false if container.node.is_empty() => continue,
                false => self.yarn.log_on_node(container, name, tail).await,
            };
            match reply {
                Ok(Some(log)) => return Some(log),
                Ok(None) => {}
                Err(error) => {
                    tracing::debug!("no {name} of {}: {error}", container.id);
                    lock(&self.unreachable).extend(error.status.is_none().then_some(place));
                }
            }
        }
        None
    }

    fn no_logs(&self, has_no_container: bool) -> Diagnostic {
        let id = &self.id;
        let (message, help) = match &self.app {
            None => (
                format!("the cluster no longer knows {id}"),
                "the ResourceManager forgets old applications; a `history-server` keeps them longer"
                    .to_owned(),
            ),
            Some(_) if !self.has_ended() && has_no_container => {
                (format!("{id} has no logs yet"), "`rjob status` tells what it waits for".to_owned())
            }
            Some(app) if has_no_container => {
                (format!("{id} ended before it ran"), super::cause::headline(&app.diagnostics))
            }
            Some(_) => (
                format!("found no logs of {id} on its nodes, on the history server or in HDFS"),
                "they may have expired, or be closed to this user or machine: -v shows each request"
                    .to_owned(),
            ),
        };
        Diagnostic::error("no-logs", message).with_help(help)
    }
}

fn key(container: &Container, name: &str) -> LogKey {
    (container.id.clone(), name.to_owned())
}
