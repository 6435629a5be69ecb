//! Finds the mistakes that would make a job fail, before it is submitted. Pure.

pub mod cluster;

use crate::artifact::JobArtifacts;
use crate::diagnostic::{Diagnostics, Severity};
use crate::hadoop::connection::Setup;
use crate::job::Job;
use crate::observe::ClusterFacts;
use crate::translate;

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
pub fn check(subjects: &[Subject<'_>]) -> Diagnostics {
    let mut all = Diagnostics::default();
    for subject in subjects {
        let Subject { project, job, artifacts, setup, .. } = *subject;
        let mut findings = artifacts.problems.clone();
        for finding in findings.iter_mut().filter(|it| it.code == "missing-jar" && !subject.runs) {
            finding.severity = Severity::Warning;
        }
        match translate::job_conf(project, job, artifacts, setup) {
            Ok(conf) => findings.extend(
                subject.cluster.into_iter().flat_map(|facts| cluster::check(subject, &conf, facts)),
            ),
            Err(errors) => findings.extend(errors),
        }
        findings.retain(|finding| {
            finding.severity == Severity::Error
                || !job.policy.allow.iter().any(|it| it == finding.code)
        });
        all.extend(findings.into_iter().map(|finding| finding.in_job(&job.name)));
    }
    all
}
