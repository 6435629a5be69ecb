//! What a cluster shows of its queues, nodes and state.

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Connection;
use crate::job::Job;

/// What the checks need to know of a cluster.
#[derive(Clone, Debug, Default)]
pub struct ClusterFacts {}

impl ClusterFacts {
    /// Asks the cluster about what `jobs`, which would run, depend on. Sends only GETs. `None` for a
    /// local target.
    pub async fn observe(
        _connection: &Connection,
        _jobs: &[&Job],
    ) -> Result<Option<Self>, Diagnostic> {
        Ok(None)
    }
}
