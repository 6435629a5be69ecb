//! Mistakes that the cluster shows.

use super::Subject;
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::observe::ClusterFacts;

/// Checks one job, translated to `conf`, against the cluster.
pub fn check(_subject: &Subject<'_>, _conf: &JobConf, _cluster: &ClusterFacts) -> Vec<Diagnostic> {
    Vec::new()
}
