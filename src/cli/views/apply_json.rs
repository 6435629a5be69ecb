//! What apply did, for programs. Within one `format_version`, fields are only added.

use indexmap::IndexMap;
use serde::Serialize;

use super::outcome::Ending;
use crate::apply::Outcome;
use crate::engine::{Cause, Counters};
use crate::hadoop::path::FsPath;
use crate::manifest::Project;
use crate::plan::{Action, JobPlan, Plan};

/// What `rjob apply --format json` prints.
#[derive(Serialize)]
pub struct ApplyJson<'a> {
    format_version: u32,
    project: &'a str,
    target: &'a str,
    jobs: Vec<AppliedJob<'a>>,
    /// Every output that was put in place, by a run or from a retained version.
    published: Vec<&'a FsPath>,
    summary: IndexMap<Ending, usize>,
}

#[derive(Serialize)]
struct AppliedJob<'a> {
    name: &'a str,
    action: Action,
    outcome: Ending,
    run: Option<&'a str>,
    paths: &'a [FsPath],
    seconds: Option<f64>,
    reason: Option<String>,
    cause: Option<&'a Cause>,
    counters: Option<&'a Counters>,
}

impl<'a> ApplyJson<'a> {
    /// Describes the `outcomes` of the jobs of `plan`.
    pub fn new(project: &'a Project, plan: &Plan, outcomes: &'a [Outcome]) -> Self {
        let jobs = plan.jobs.iter().zip(outcomes);
        let jobs: Vec<_> =
            jobs.map(|(planned, outcome)| AppliedJob::new(project, planned, outcome)).collect();
        let count = |ending| (ending, jobs.iter().filter(|job| job.outcome == ending).count());
        Self {
            format_version: 1,
            project: &project.name,
            target: &project.target.name,
            published: jobs.iter().flat_map(|job| job.paths).collect(),
            summary: Ending::ALL.into_iter().map(count).collect(),
            jobs,
        }
    }
}

impl<'a> AppliedJob<'a> {
    fn new(project: &'a Project, planned: &JobPlan, outcome: &'a Outcome) -> Self {
        let mut job = Self {
            name: &project.jobs[planned.job].name,
            action: planned.action,
            outcome: Ending::of(outcome),
            run: None,
            paths: &[],
            seconds: None,
            reason: None,
            cause: None,
            counters: None,
        };
        match outcome {
            Outcome::Published { run, paths, duration, report } => {
                job.run = Some(run);
                job.paths = paths;
                job.seconds = duration.map(|duration| duration.as_secs_f64());
                job.counters = Some(&report.counters);
            }
            Outcome::RunFailed { run, reason, report } => {
                job.run = Some(run);
                job.reason = Some(reason.clone());
                job.cause = report.cause.as_ref();
                job.counters = Some(&report.counters);
            }
            Outcome::Restored(paths) => job.paths = paths,
            Outcome::Detached(run) => job.run = Some(run),
            Outcome::Waiting(reason) | Outcome::Skipped(reason) | Outcome::Refused(reason) => {
                job.reason = Some(reason.clone());
            }
            Outcome::Error(findings) => job.reason = Some(findings.to_string()),
            Outcome::Unchanged => {}
        }
        job
    }
}
