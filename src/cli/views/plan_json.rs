//! A plan for programs. Within one `format_version`, fields are only added.

use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::findings::{self, Finding};
use crate::diagnostic::Diagnostics;
use crate::job::{Job, ReasonKind};
use crate::manifest::Project;
use crate::plan::{self, Action, JobPlan, Plan};

/// What `rjob plan --format json` prints.
#[derive(Serialize, JsonSchema)]
#[schemars(title = "rjob plan")]
pub struct PlanJson<'a> {
    /// Rises when a field is removed or changes its meaning.
    #[schemars(extend("const" = 1))]
    format_version: u32,
    /// The project's name.
    project: &'a str,
    /// The target's name.
    target: &'a str,
    /// Every selected job, each after all that it needs.
    jobs: Vec<PlannedJob<'a>>,
    /// How many jobs have each action.
    summary: Summary,
    /// Doubts that do not stop the plan.
    warnings: Vec<Finding<'a>>,
}

/// What apply would do for one job.
#[derive(Serialize, JsonSchema)]
struct PlannedJob<'a> {
    /// The job's name, which also selects it.
    name: &'a str,
    /// The manifest entry that it comes from.
    fleet: &'a str,
    /// What would happen.
    action: Action,
    /// Why.
    reasons: Vec<Reason<'a>>,
    /// What differs from the last run. Sensitive values are masked.
    changes: Vec<Change<'a>>,
    /// What is worth knowing though it runs nothing.
    notes: &'a [String],
    /// The input that exists now.
    input: Input,
    /// The run that made the present output, where its record was read.
    last_run: Option<LastRun<'a>>,
}

/// Why a job has its action.
#[derive(Serialize, JsonSchema)]
struct Reason<'a> {
    /// The kind of change, where a change is the reason.
    kind: Option<ReasonKind>,
    /// The reason in words.
    detail: &'a str,
}

/// One difference from the last run.
#[derive(Serialize, JsonSchema)]
struct Change<'a> {
    /// The kind of change.
    kind: ReasonKind,
    /// The manifest key, such as `reducers` or `properties.acme.gap`.
    key: &'a str,
    /// The value at the last run.
    before: Option<&'a str>,
    /// The value now.
    after: Option<&'a str>,
    /// The change in words, where the values say little.
    detail: Option<&'a str>,
    /// The file that sets the key.
    file: Option<&'a str>,
    /// The line that sets the key, counted from 1.
    line: Option<usize>,
}

/// An amount of input.
#[derive(Serialize, JsonSchema)]
struct Input {
    /// The number of files.
    files: u64,
    /// Their size.
    bytes: u64,
}

/// Who made an output, and how long it took.
#[derive(Serialize, JsonSchema)]
struct LastRun<'a> {
    /// The user.
    user: &'a str,
    /// The project's commit.
    commit: Option<&'a str>,
    /// How long it ran, in seconds.
    seconds: Option<f64>,
}

/// The number of jobs with each action.
#[derive(Serialize, JsonSchema)]
struct Summary {
    create: usize,
    rerun: usize,
    restore: usize,
    attach: usize,
    wait: usize,
    failed: usize,
    blocked: usize,
    unchanged: usize,
}

impl<'a> PlanJson<'a> {
    /// Describes `plan`.
    pub fn new(project: &'a Project, plan: &'a Plan, warnings: &'a Diagnostics) -> Self {
        let count = |action| plan.jobs.iter().filter(|job| job.action == action).count();
        Self {
            format_version: 1,
            project: &project.name,
            target: &project.target.name,
            jobs: plan
                .jobs
                .iter()
                .map(|job| PlannedJob::new(&project.jobs[job.job], job))
                .collect(),
            summary: Summary {
                create: count(Action::Create),
                rerun: count(Action::Rerun),
                restore: count(Action::Restore),
                attach: count(Action::Attach),
                wait: count(Action::Wait),
                failed: count(Action::Failed),
                blocked: count(Action::Blocked),
                unchanged: count(Action::Unchanged),
            },
            warnings: findings::json(warnings),
        }
    }

    /// The JSON schema, as `schemas/plan.schema.json` holds it.
    pub fn schema() -> String {
        let settings = schemars::generate::SchemaSettings::default().for_serialize();
        format!("{:#}\n", settings.into_generator().into_root_schema_for::<Self>().as_value())
    }
}

impl<'a> PlannedJob<'a> {
    fn new(job: &'a Job, planned: &'a JobPlan) -> Self {
        let reason =
            |reason: &'a plan::Reason| Reason { kind: reason.kind, detail: &reason.detail };
        let change = |change: &'a plan::Change| Change {
            kind: change.kind,
            key: &change.key,
            before: change.before.as_deref(),
            after: change.after.as_deref(),
            detail: change.detail.as_deref(),
            file: change.origin.as_ref().map(|span| span.source().name()),
            line: change.origin.as_ref().map(|span| span.line()),
        };
        Self {
            name: &job.name,
            fleet: &job.fleet,
            action: planned.action,
            reasons: planned.reasons.iter().map(reason).collect(),
            changes: planned.changes.iter().map(change).collect(),
            notes: &planned.notes,
            input: Input { files: planned.input.files, bytes: planned.input.bytes },
            last_run: planned.last_run.as_ref().map(|run| LastRun {
                user: &run.user,
                commit: run.commit.as_deref(),
                seconds: run.duration.map(|duration| duration.as_secs_f64()),
            }),
        }
    }
}
