//! Keeps launchers from filling a queue, where they would wait for ever for their own jobs.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::diagnostic::Diagnostic;
use crate::engine::lock;
use crate::hadoop::site::Effective;
use crate::hadoop::yarn::{AppFilter, Queue, Yarn};
use crate::job::Job;
use crate::translate::launch::launcher;
use crate::translate::resources::{MAP, MASTER, REDUCE};
use crate::translate::submission::queue_name;

/// How many launchers run in a queue whose size cannot be told.
const CAUTIOUS_LIMIT: u64 = 2;
/// How long a place is kept for a run that is given up before it is prepared.
const UNCLAIMED: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(500);

/// By run: its queue, and when it loses its place unless a [`Place`] holds it.
type Promises = Arc<Mutex<HashMap<String, (String, Option<Instant>)>>>;

/// Lets launchers into their queues.
///
/// Those that run, whoever started them, are counted at the ResourceManager. Those that this command
/// is still preparing are counted here.
#[derive(Default)]
pub(super) struct Room {
    /// By queue. Its holder is the next to get in.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    promised: Promises,
}

/// A launcher's place, until the ResourceManager knows of it or it is given up.
pub(super) struct Place {
    run: String,
    promised: Promises,
}

impl Drop for Place {
    fn drop(&mut self) {
        lock(&self.promised).remove(&self.run);
    }
}

impl Room {
    /// Waits until the job's queue can hold one more launcher and a job of each, and promises the
    /// place to `run`. `conf` is what the launcher's jobs run under.
    pub async fn enter(
        &self,
        yarn: &Yarn,
        run: &str,
        job: &Job,
        conf: Effective<'_>,
    ) -> Result<(), Diagnostic> {
        let name = queue_name(conf);
        let queue = yarn.queues().await.ok().and_then(|scheduler| scheduler.find(&name));
        let limit = queue.map_or(Ok(CAUTIOUS_LIMIT), |queue| limit(queue, job, conf))?;
        let path = queue.map_or(name, |queue| queue.path.clone());
        let turn = {
            let mut turns = lock(&self.turns);
            Arc::clone(turns.entry(path.clone()).or_default())
        };
        let _turn = turn.lock().await;
        while self.occupied(yarn, &path).await? >= limit {
            sleep(PAUSE).await;
        }
        let mut promised = lock(&self.promised);
        promised.insert(run.to_owned(), (path, Some(Instant::now() + UNCLAIMED)));
        Ok(())
    }

    /// Keeps the place that was promised to `run` for as long as the result lives.
    pub fn hold(&self, run: &str) -> Place {
        let mut promised = lock(&self.promised);
        if let Some((_, expiry)) = promised.get_mut(run) {
            *expiry = None;
        }
        Place { run: run.to_owned(), promised: Arc::clone(&self.promised) }
    }

    async fn occupied(&self, yarn: &Yarn, path: &str) -> Result<u64, Diagnostic> {
        // Taken first, so that a run that is submitted meanwhile is in at least one of the two.
        let mut runs: HashSet<String> = {
            let promised = lock(&self.promised);
            let now = Instant::now();
            (promised.iter())
                .filter(|(_, (queue, expiry))| queue == path && expiry.is_none_or(|at| now < at))
                .map(|(run, _)| run.clone())
                .collect()
        };
        let filter = AppFilter { live: true, tag: Some(launcher::TAG), user: None };
        let last_part = |queue: &str| queue.rsplit('.').next().map(str::to_owned);
        let live = yarn.applications(filter).await?.into_iter();
        // Versions differ in whether they show a queue's path or only its name.
        let here =
            live.filter(|app| app.outcome().is_none() && last_part(&app.queue) == last_part(path));
        runs.extend(here.map(|app| app.id));
        Ok(runs.len() as u64)
    }
}

/// How many launchers like this job's leave each of them room for a master and a task.
fn limit(queue: &Queue, job: &Job, conf: Effective<'_>) -> Result<u64, Diagnostic> {
    let step = conf.integer("yarn.scheduler.minimum-allocation-mb");
    let step = step.and_then(|step| u64::try_from(step).ok()).filter(|&step| step > 0);
    let granted = |memory: u32| u64::from(memory).next_multiple_of(step.unwrap_or(1024));
    let masters = granted(launcher::memory(job)) + granted(MASTER.sizes(conf).memory);
    let task = granted(MAP.sizes(conf).memory.max(REDUCE.sizes(conf).memory));
    if let Some(allowed) = queue.master_limit.filter(|&allowed| allowed < masters) {
        let message = format!(
            "the queue {} gives application masters {allowed} MB, and this job's launcher and a job \
             that it starts need {masters} MB: the second would wait for ever",
            queue.path
        );
        return Err(Diagnostic::error("queue-too-small", message)
            .at(job.origin("queue"))
            .with_help(
                "lower `heapsize.client` and `memory.master`, pick a larger `queue`, have its \
             `maximum-am-resource-percent` raised, or set `driver.run-on = \"client\"`",
            ));
    }
    let limits = [
        queue.master_limit.map(|allowed| allowed / masters),
        queue.memory_limit.map(|allowed| allowed / (masters + task)),
        queue.max_running.map(|allowed| u64::from(allowed / 2)),
    ];
    Ok(limits.into_iter().flatten().min().unwrap_or(CAUTIOUS_LIMIT).max(1))
}
