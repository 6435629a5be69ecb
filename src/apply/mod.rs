//! Carries a plan out, as a stream of events.

mod drive;
mod event;
mod history;
mod maintenance;
mod makers;
mod planning;
mod schedule;
mod settle;
mod start;
mod watch;

use std::sync::Arc;

pub use event::{Event, Outcome};
use futures::StreamExt as _;
pub use history::{Fate, JobStatus, PastRun};
pub use maintenance::{Adoption, Cleaning, Proposal, Rollback, Victim};
use tokio_util::sync::CancellationToken;

use crate::artifact::Library;
use crate::engine::Engine;
use crate::hadoop::connection::Connection;
use crate::manifest::{Graph, Project};
use crate::observe::Observer;
use crate::store::{Keeper, Slot, StoreResult};

/// A project and its connected target: what plan, apply and the commands on runs work with.
pub struct Workspace {
    /// The project.
    pub project: Project,
    /// The graph of its jobs.
    pub graph: Graph,
    /// Its local files.
    pub library: Library,
    /// Its target.
    pub connection: Connection,
    /// What runs its jobs.
    pub engine: Arc<dyn Engine>,
    /// The commit that is checked out, for the records.
    pub commit: Option<String>,
}

/// How a plan is carried out.
#[derive(Clone, Debug, Default)]
pub struct ApplyOptions {
    /// How many jobs run at once, in place of the target's limit.
    pub parallel: Option<usize>,
    /// Whether to return once cluster runs are submitted.
    pub no_wait: bool,
    /// Whether to start nothing more after a failure.
    pub fail_fast: bool,
    /// Whether the plan was saved, so that a job whose pins have moved is refused.
    pub pinned: bool,
    /// Detaches from cluster runs and ends local ones.
    pub interrupt: CancellationToken,
}

/// How many jobs are looked at, or tidied, at once. The clients bound the requests themselves.
const JOBS_IN_FLIGHT: usize = 64;

impl Workspace {
    /// Where a job's outputs and state lie.
    pub fn slot(&self, job: usize) -> StoreResult<Slot> {
        Slot::of(&self.project.name, &self.project.jobs[job], &self.connection.setup.namespace)
    }

    fn observer(&self) -> Observer<'_> {
        Observer::new(&*self.connection.fs, &self.connection.setup, &self.project.name)
    }

    fn keeper<'a>(&'a self, slot: &'a Slot) -> Keeper<'a> {
        Keeper { fs: &*self.connection.fs, namespace: &self.connection.setup.namespace, slot }
    }
}

/// Does `work` for each of `items`, several at a time, and gives the results in their order.
pub async fn for_each<I: IntoIterator, T>(items: I, work: impl AsyncFn(I::Item) -> T) -> Vec<T> {
    let work = &work;
    let numbered =
        items.into_iter().enumerate().map(|(at, item)| async move { (at, work(item).await) });
    // Unordered, so that one slow job does not hold up those behind it.
    let mut results: Vec<_> =
        futures::stream::iter(numbered).buffer_unordered(JOBS_IN_FLIGHT).collect().await;
    results.sort_unstable_by_key(|(at, _)| *at);
    results.into_iter().map(|(_, result)| result).collect()
}
