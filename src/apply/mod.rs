//! Carries a plan out, as a stream of events.

mod event;

use std::sync::Arc;

pub use event::{Event, Outcome};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::artifact::Library;
use crate::diagnostic::Diagnostics;
use crate::engine::Engine;
use crate::hadoop::connection::Connection;
use crate::manifest::{Graph, Project};
use crate::plan::{Plan, PlanOptions};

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

impl Workspace {
    /// Observes the target and decides what each job needs. Writes nothing. The findings that come with
    /// the plan are warnings; any error is returned in its place.
    pub async fn plan(&self, _options: &PlanOptions) -> Result<(Plan, Diagnostics), Diagnostics> {
        todo!()
    }

    /// Carries out the jobs of `plan` that have work to do. Returns an outcome for each of its jobs.
    pub async fn apply(
        &self,
        _plan: &Plan,
        _options: &ApplyOptions,
        _events: &UnboundedSender<Event>,
    ) -> Vec<Outcome> {
        todo!()
    }
}
