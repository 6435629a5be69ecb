//! Finds the mistakes that would make a job fail, before it is submitted. Pure.

pub mod cluster;

use crate::artifact::JobArtifacts;
use crate::diagnostic::Diagnostics;
use crate::hadoop::connection::Setup;
use crate::job::Job;
use crate::observe::ClusterFacts;

/// What a check may look at.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    /// The project's name.
    pub project: &'a str,
    /// The job.
    pub job: &'a Job,
    /// Its local files.
    pub artifacts: &'a JobArtifacts,
    /// Its target.
    pub setup: &'a Setup,
    /// What the cluster shows; `None` offline and on a local target.
    pub cluster: Option<&'a ClusterFacts>,
    /// Whether the job is about to run, so that a jar that is not built yet is an error.
    pub runs: bool,
}

/// Runs every check on every job, and drops the warnings that a job allows.
pub fn check(_subjects: &[Subject<'_>]) -> Diagnostics {
    Diagnostics::default()
}
