//! How much of a queue a launcher takes, with the job that it waits for.

use super::launcher;
use crate::diagnostic::Diagnostic;
use crate::hadoop::site::Effective;
use crate::hadoop::yarn::Queue;
use crate::job::Job;
use crate::translate::resources::{MAP, MASTER, REDUCE};

/// How many launchers run in a queue whose size cannot be told.
const CAUTIOUS_LIMIT: u64 = 2;

/// A launcher's needs, in MB as the scheduler grants them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    /// Its own container.
    pub launcher: u64,
    /// The master of a job that it starts.
    pub child: u64,
    /// How many launchers like it leave each of them room for that master and a task.
    pub limit: u64,
}

impl Demand {
    /// The needs of `job`'s launcher, whose jobs run under `conf`. An error if `queue` could never
    /// start such a job while the launcher runs.
    pub fn of(job: &Job, conf: Effective<'_>, queue: &Queue) -> Result<Self, Diagnostic> {
        let step = conf.integer("yarn.scheduler.minimum-allocation-mb");
        let step = step.and_then(|step| u64::try_from(step).ok()).filter(|&step| step > 0);
        let granted = |memory: u32| u64::from(memory).next_multiple_of(step.unwrap_or(1024));
        let (launcher, child) =
            (granted(launcher::memory(job)), granted(MASTER.sizes(conf).memory));
        let task = granted(MAP.sizes(conf).memory.max(REDUCE.sizes(conf).memory));
        let masters = launcher + child;
        if let Some(allowed) = queue.master_limit.filter(|&allowed| allowed < masters) {
            let message = format!(
                "the queue {} gives application masters {allowed} MB, but this job's launcher and a \
                 job that it starts need {masters} MB, so that job would never start",
                queue.path
            );
            let help = "lower `heapsize.client` and `memory.master`, pick a larger `queue`, have \
                        its `maximum-am-resource-percent` raised, or set `driver.run-on = \"client\"`";
            let error = Diagnostic::error("queue-too-small", message).with_help(help);
            return Err(error.at(job.origin("queue")));
        }
        let limits = [
            queue.master_limit.map(|allowed| allowed / masters),
            queue.memory_limit.map(|allowed| allowed / (masters + task)),
        ];
        let limit = limits.into_iter().flatten().min().unwrap_or(CAUTIOUS_LIMIT);
        let pairs = queue.max_running.map_or(u64::MAX, |allowed| u64::from(allowed / 2));
        Ok(Self { launcher, child, limit: limit.min(pairs).max(1) })
    }

    /// What the launcher and its job take of the queue's share for masters.
    pub fn masters(&self) -> u64 {
        self.launcher + self.child
    }

    /// Whether it may start beside launchers whose [`masters`](Self::masters) sum to `others`.
    pub fn fits_beside(&self, others: u64) -> bool {
        others + self.masters() <= self.limit.saturating_mul(self.masters())
    }
}
