//! A plan as a file, to be applied later. It holds no secret, and no path of the machine that made it
//! other than those that the user wrote.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Action, Change, InputSize, JobPlan, LastRun, Pins, Plan, Reason};
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Connection;
use crate::job::{Job, ReasonKind, mask};
use crate::manifest::{LoadOptions, Project};

/// Rises when an older rjob would misread a file. Every earlier version must still open.
const VERSION: u64 = 1;
/// The field that holds the version, and tells a saved plan from any other JSON.
const MARKER: &str = "rjob_saved_plan";
const PLAN_AGAIN: &str = "make a new one with `rjob plan --out FILE`";

/// What a plan showed, and all that is needed to load its project again in the same way.
#[derive(Debug, Serialize, Deserialize)]
pub struct SavedPlan {
    rjob_saved_plan: u64,
    project: String,
    /// The target's name.
    pub target: String,
    cluster: Option<ClusterIdentity>,
    /// The time that `today` and `now` stood for.
    pub now: Timestamp,
    /// The variables from the command line. One that may be secret has no value here.
    pub vars: BTreeMap<String, Option<String>>,
    /// The files of variables, relative to the project where they lie in it.
    pub var_files: Vec<PathBuf>,
    /// The selected jobs, in the graph's order.
    jobs: IndexMap<String, SavedJob>,
}

/// Two clusters may both call their file system `hdfs://nameservice1`, so the addresses count too.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct ClusterIdentity {
    filesystem: String,
    resource_managers: Vec<String>,
    user: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedJob {
    action: Action,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reasons: Vec<SavedReason>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    changes: Vec<SavedChange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    notes: Vec<String>,
    files: u64,
    bytes: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_run: Option<SavedRun>,
    /// Only for a job that has work to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pins: Option<Pins>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedReason {
    kind: Option<ReasonKind>,
    detail: String,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedChange {
    kind: ReasonKind,
    key: String,
    before: Option<String>,
    after: Option<String>,
    detail: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedRun {
    user: String,
    commit: Option<String>,
    millis: Option<u64>,
}

impl SavedPlan {
    /// Saves the plan of a project that was loaded with `options`.
    pub fn new(
        project: &Project,
        options: &LoadOptions<'_>,
        connection: &Connection,
        plan: &Plan,
    ) -> Self {
        let in_project =
            |file: &PathBuf| file.strip_prefix(&project.dir).unwrap_or(file).to_owned();
        let var = |(name, value): &(String, String)| {
            (name.clone(), (!may_be_secret(name, value, project)).then(|| value.clone()))
        };
        let job = |job: &JobPlan| (project.jobs[job.job].name.clone(), SavedJob::new(job.clone()));
        Self {
            rjob_saved_plan: VERSION,
            project: project.name.clone(),
            target: project.target.name.clone(),
            cluster: ClusterIdentity::of(connection),
            now: options.now,
            vars: options.vars.iter().map(var).collect(),
            var_files: options.var_files.iter().map(in_project).collect(),
            jobs: plan.jobs.iter().map(job).collect(),
        }
    }

    /// The text of the file.
    pub fn to_json(&self) -> serde_json::Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// Whether a file that starts with `start` is a saved plan, of any version.
    pub fn is_start_of_one(start: &str) -> bool {
        start.trim_start_matches(['{', '"', ' ', '\r', '\n']).starts_with(MARKER)
    }

    /// Reads the text of the file `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Diagnostic> {
        #[derive(Deserialize)]
        struct Versioned {
            rjob_saved_plan: Option<u64>,
        }
        let damaged = |error| unusable(format!("{name} is damaged, or is no saved plan: {error}"));
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.rjob_saved_plan {
            None => Err(unusable(format!("{name} is no saved plan"))),
            Some(..=VERSION) => serde_json::from_str(text).map_err(damaged),
            Some(_) => Err(unusable(format!("{name} was saved by a newer rjob"))
                .with_help(format!("upgrade rjob, or {PLAN_AGAIN}"))),
        }
    }

    /// The plan, and the names of the jobs with work to do that `project` no longer has. Apply must
    /// still verify each job's pins.
    pub fn restore(
        self,
        project: &Project,
        connection: &Connection,
    ) -> Result<(Plan, Vec<String>), Diagnostic> {
        if self.project != project.name {
            let (saved, found) = (&self.project, &project.name);
            return Err(unusable(format!(
                "the plan is for the project `{saved}`, and this is `{found}`"
            )));
        }
        let cluster = ClusterIdentity::of(connection);
        if self.cluster != cluster {
            let [saved, found] = [self.cluster, cluster].map(ClusterIdentity::describe);
            let target = &self.target;
            return Err(unusable(format!(
                "the plan is for {saved}, and the target `{target}` is now {found}"
            )));
        }
        let indices: HashMap<_, _> =
            project.jobs.iter().enumerate().map(|(index, job)| (&job.name, index)).collect();
        let (mut plan, mut gone) = (Plan::default(), Vec::new());
        for (name, job) in self.jobs {
            match indices.get(&name) {
                Some(&index) => plan.jobs.push(job.restore(index, &project.jobs[index])),
                None if job.action.is_work() => gone.push(name),
                None => {}
            }
        }
        Ok((plan, gone))
    }
}

fn unusable(message: String) -> Diagnostic {
    Diagnostic::error("saved-plan", message).with_help(PLAN_AGAIN)
}

/// Whether a variable looks like a secret, or ends up in a part of a setting that does.
fn may_be_secret(name: &str, value: &str, project: &Project) -> bool {
    let hides_it = |key: &str, setting: &str| {
        setting.contains(value) && !mask::value(key, setting).contains(value)
    };
    let in_job = |job: &Job| job.settings().iter().any(|(key, setting)| hides_it(key, setting));
    hides_it(name, value)
        || project.target.spec.properties.iter().any(|(key, setting)| hides_it(key, setting))
        || project.jobs.iter().any(in_job)
}

impl ClusterIdentity {
    fn of(connection: &Connection) -> Option<Self> {
        let mut resource_managers =
            connection.cluster.as_ref()?.yarn.resource_manager().addresses();
        resource_managers.sort();
        let setup = &connection.setup;
        Some(Self {
            filesystem: setup.namespace.filesystem.clone(),
            resource_managers,
            user: setup.user.clone(),
        })
    }

    fn describe(identity: Option<Self>) -> String {
        identity.map_or(
            "this machine".to_owned(),
            |Self { filesystem, resource_managers, user }| {
                format!("{filesystem} (YARN at {}, as {user})", resource_managers.join(" or "))
            },
        )
    }
}

impl SavedJob {
    fn new(job: JobPlan) -> Self {
        let reason = |Reason { kind, detail }| SavedReason { kind, detail };
        let change = |Change { kind, key, before, after, detail, .. }| SavedChange {
            kind,
            key,
            before,
            after,
            detail,
        };
        Self {
            action: job.action,
            reasons: job.reasons.into_iter().map(reason).collect(),
            changes: job.changes.into_iter().map(change).collect(),
            notes: job.notes,
            files: job.input.files,
            bytes: job.input.bytes,
            last_run: job.last_run.map(|LastRun { user, commit, duration }| SavedRun {
                user,
                commit,
                millis: duration.map(|duration| duration.as_millis() as u64),
            }),
            pins: job.action.is_work().then_some(job.pins),
        }
    }

    fn restore(self, index: usize, job: &Job) -> JobPlan {
        let reason = |SavedReason { kind, detail }| Reason { kind, detail };
        let change = |SavedChange { kind, key, before, after, detail }| {
            let origin = after.as_ref().map(|_| job.origin_of_setting(&key).clone());
            Change { kind, key, before, after, detail, origin }
        };
        JobPlan {
            job: index,
            action: self.action,
            reasons: self.reasons.into_iter().map(reason).collect(),
            changes: self.changes.into_iter().map(change).collect(),
            notes: self.notes,
            input: InputSize { files: self.files, bytes: self.bytes },
            last_run: self.last_run.map(|SavedRun { user, commit, millis }| LastRun {
                user,
                commit,
                duration: millis.map(Duration::from_millis),
            }),
            // Empty pins match nothing, so a job that lacks them is refused.
            pins: self.pins.unwrap_or_default(),
        }
    }
}
