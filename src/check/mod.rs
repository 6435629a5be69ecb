//! Finds the mistakes that would make a job fail, before it is submitted. Pure.
//!
//! What is certain to fail is an error; a doubt is a warning. A new code goes in `docs/checks.md`.

mod alike;
mod allow;
mod class_files;
pub mod cluster;
mod commands;
mod driver;
mod examined;
mod links;
mod memory;
mod properties;
mod references;
mod scripts;
mod types;

pub use alike::distinct;
use examined::{Examined, Shared};
use rayon::prelude::*;

use crate::artifact::JobArtifacts;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::hadoop::connection::Setup;
use crate::job::{Job, JobKind, RunOn};
use crate::observe::ClusterFacts;
use crate::store::Slot;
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

impl Subject<'_> {
    /// Whether the job's own process runs on this machine.
    pub fn runs_here(&self) -> bool {
        self.setup.namespace.is_local()
            || matches!(&self.job.kind, JobKind::Driver(it) if it.run_on == Some(RunOn::Client))
    }

    /// Whether the job silences a warning.
    pub fn allows(&self, finding: &Diagnostic) -> bool {
        finding.severity == Severity::Warning
            && self.job.policy.allow.iter().any(|code| code == finding.code)
    }
}

/// Runs every check on every job, and drops the warnings that a job allows.
pub fn check(subjects: &[Subject<'_>]) -> Diagnostics {
    let shared = Shared::default();
    let common = alike::check_each(subjects, |subject| check_settings(subject, &shared));
    let each = subjects.par_iter().zip(&common).flat_map_iter(|(subject, common)| {
        let findings =
            common.as_deref().unwrap_or_default().iter().cloned().chain(check_instance(subject));
        findings.filter(|it| !subject.allows(it)).map(|it| it.in_job(&subject.job.name))
    });
    each.collect::<Vec<_>>().into_iter().collect()
}

/// The checks that find the same in all jobs that are [`alike`].
fn check_settings(subject: &Subject<'_>, shared: &Shared) -> Vec<Diagnostic> {
    let Subject { project, job, artifacts, setup, .. } = *subject;
    let mut findings = artifacts.problems.clone();
    for finding in findings.iter_mut().filter(|it| it.code == "missing-jar" && !subject.runs) {
        finding.severity = Severity::Warning;
    }
    findings.extend(allow::check(job));
    links::check(artifacts, &mut findings);
    findings.extend(translate::submission::check_node_paths(&artifacts.shipped).err());
    match translate::job_conf(project, job, artifacts, setup) {
        Ok(conf) => {
            let examined = Examined::new(subject, &conf, shared);
            for family in [
                class_files::check,
                driver::check,
                types::check,
                references::check,
                commands::check,
                properties::check,
                memory::check,
            ] {
                family(&examined, &mut findings);
            }
        }
        Err(errors) => findings.extend(errors),
    }
    findings
}

/// The checks that look at one job's own paths and tags.
fn check_instance(subject: &Subject<'_>) -> Vec<Diagnostic> {
    let Subject { project, job, artifacts, setup, .. } = *subject;
    let mut findings = Vec::from_iter(Slot::of(project, job, &setup.namespace).err());
    findings.extend(properties::check_tags(job));
    driver::check_globs(job, &setup.namespace, &mut findings);
    if let Some(facts) = subject.cluster {
        match translate::job_conf(project, job, artifacts, setup) {
            Ok(conf) => findings.extend(cluster::check(subject, &conf, facts)),
            Err(errors) => findings.extend(errors),
        }
    }
    findings
}
