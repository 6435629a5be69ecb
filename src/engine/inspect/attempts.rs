//! Finds an application's containers: from its master, the history server, or else its master's log.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use futures::{StreamExt as _, TryStreamExt as _, stream};
use regex::Regex;

use super::logs::{IN_FLIGHT, Subject};
use super::trace::{pattern, records};
use crate::hadoop::http::HttpError;
use crate::hadoop::yarn::{Container, JobApi, TaskAttempt};

/// How many tasks' logs are shown. A large job has thousands that say the same.
const MOST_TASKS: usize = 50;
/// How much of a master's log is searched for attempts.
const MASTER_LOG_BYTES: u64 = 8 << 20;

impl Subject {
    /// The containers that the master has run in, oldest first.
    pub async fn masters(&self) -> Result<Vec<Container>, HttpError> {
        match (&self.app, self.job()) {
            (None, Some(history)) => history.masters().await,
            (None, None) => Ok(Vec::new()),
            (Some(_), _) => self.yarn.masters(&self.id).await,
        }
    }

    /// The attempts at one task, or else at the tasks that matter most, in order of their ids.
    pub async fn attempts(
        &self,
        master: Option<&Container>,
        task: Option<&str>,
    ) -> Vec<TaskAttempt> {
        let served = match self.job() {
            Some(job) => served_attempts(&job, task).await.ok(),
            None => None,
        };
        let mut attempts = match (served, master) {
            (Some(served), _) => served,
            (None, Some(master)) => self.logged_attempts(master, task).await,
            (None, None) => Vec::new(),
        };
        attempts.sort_by_cached_key(|it| (task_of(&it.id), it.id.len(), it.id.clone()));
        attempts
    }

    fn job(&self) -> Option<JobApi> {
        if self.has_ended() {
            self.yarn.ended_job(&self.id)
        } else {
            Some(self.yarn.running_job(&self.id))
        }
    }

    /// A job that was killed never reaches the history server, and some clusters have none.
    async fn logged_attempts(&self, master: &Container, task: Option<&str>) -> Vec<TaskAttempt> {
        let [log] = self.read(master, ["syslog"], MASTER_LOG_BYTES).await;
        let mut attempts = attempts_in(&log);
        attempts.retain(|attempt| task.is_none_or(|task| task == task_of(&attempt.id)));
        attempts.sort_by_key(|attempt| urgency(&attempt.state));
        attempts.truncate(MOST_TASKS);
        let nodes = self.yarn.nodes().await.unwrap_or_default();
        for attempt in &mut attempts {
            let node = nodes.iter().find(|node| node.id == attempt.node_http_address);
            attempt.node_http_address =
                node.map(|node| node.web_address.clone()).unwrap_or_default();
        }
        attempts
    }
}

async fn served_attempts(job: &JobApi, task: Option<&str>) -> Result<Vec<TaskAttempt>, HttpError> {
    if let Some(task) = task {
        return job.attempts(task).await;
    }
    let mut tasks = job.tasks().await?;
    tasks.sort_by(|a, b| (urgency(&a.state), &a.id).cmp(&(urgency(&b.state), &b.id)));
    tasks.truncate(MOST_TASKS);
    let lists = stream::iter(tasks).map(|task| async move { job.attempts(&task.id).await });
    lists.buffered(IN_FLIGHT).try_concat().await
}

fn urgency(state: &str) -> usize {
    const FIRST: [&str; 3] = ["FAILED", "RUNNING", "SUCCEEDED"];
    FIRST.iter().position(|first| *first == state).unwrap_or(FIRST.len())
}

fn task_of(attempt: &str) -> String {
    attempt.rsplit_once('_').map_or(attempt, |(task, _)| task).replacen("attempt_", "task_", 1)
}

/// The attempts that a master's log tells of. Their nodes are given by id, not by web address.
fn attempts_in(log: &str) -> Vec<TaskAttempt> {
    static LAUNCH: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"TaskAttempt: \[(attempt_\w+)\] using containerId: \[(\w+) on NM: \[([^\]]+)\]")
    });
    static STATE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(attempt_\w+) (?:TaskAttempt T|t)ransitioned from (?:state )?\w+ to (\w+)")
    });
    static REPORT: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?s)Diagnostics report from (attempt_\w+): (.*)"));
    let mut attempts = BTreeMap::<String, TaskAttempt>::new();
    for record in records(log) {
        if let Some(found) = REPORT.captures(record) {
            attempts.entry(found[1].to_owned()).or_default().diagnostics += &found[2];
        } else if let Some(found) = LAUNCH.captures(record) {
            let attempt = attempts.entry(found[1].to_owned()).or_default();
            attempt.assigned_container_id = found[2].to_owned();
            attempt.node_http_address = found[3].to_owned();
        } else if let Some(found) = STATE.captures(record) {
            // The master may exit while an attempt is still in a state such as FAIL_TASK_CLEANUP.
            let state = if found[2].starts_with("FAIL") { "FAILED" } else { &found[2] };
            attempts.entry(found[1].to_owned()).or_default().state = state.to_owned();
        }
    }
    attempts.into_iter().map(|(id, attempt)| TaskAttempt { id, ..attempt }).collect()
}
