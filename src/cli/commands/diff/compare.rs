//! What differs between two readings of a project.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools as _};

use super::git::{Revision, Standing};
use crate::artifact::{JobArtifacts, Library, Location};
use crate::diagnostic::Span;
use crate::hadoop::connection::Place;
use crate::job::{Job, ReasonKind, Rerun, Settings, WaitForInput, mask};
use crate::manifest::Project;
use crate::plan::Change;

#[derive(Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Difference {
    Added,
    Changed,
    Removed,
}

/// A job that differs.
pub struct JobDiff<'a> {
    pub job: &'a Job,
    pub difference: Difference,
    pub changes: Vec<Change>,
}

/// All that differs. Values are masked.
#[derive(Default)]
pub struct ProjectDiff<'a> {
    /// Changes to the project's name and its target.
    pub project: Vec<Change>,
    pub jobs: Vec<JobDiff<'a>>,
    /// Files that jobs use and git does not hold.
    pub not_compared: BTreeSet<String>,
}

pub fn compare<'a>(old: Option<&'a Project>, new: &'a Project, git: &Revision) -> ProjectDiff<'a> {
    let mut diff = ProjectDiff::default();
    let old_jobs = old.map_or(&[][..], |old| &old.jobs);
    let mut unmatched: HashMap<_, _> = old_jobs.iter().map(|job| (&job.name, job)).collect();
    let library = Library::default();
    // The instances of a fleet share their artifacts, which the library keeps alive.
    let mut file_changes = HashMap::new();
    for job in &new.jobs {
        let Some(before) = unmatched.remove(&job.name) else {
            diff.jobs.push(JobDiff { job, difference: Difference::Added, changes: Vec::new() });
            continue;
        };
        let origin = |key: &str| Some(job.origin_of_setting(key).clone());
        let mut changes = changed_keys(job_keys(before), job_keys(job), origin);
        let sides = [library.load(before), library.load(job)];
        let files = file_changes
            .entry(sides.each_ref().map(Arc::as_ptr))
            .or_insert_with(|| changed_files(&sides, git, &mut diff.not_compared));
        changes.extend_from_slice(files);
        if !changes.is_empty() {
            diff.jobs.push(JobDiff { job, difference: Difference::Changed, changes });
        }
    }
    let removed = old_jobs.iter().filter(|job| unmatched.contains_key(&job.name));
    let removed =
        removed.map(|job| JobDiff { job, difference: Difference::Removed, changes: Vec::new() });
    diff.jobs.extend(removed);
    if let Some(old) = old {
        let origin = |key: &str| new.target.spec.origins.get(key).cloned();
        diff.project = changed_keys(project_keys(old), project_keys(new), origin);
    }
    diff
}

fn changed_keys(
    old: Settings,
    new: Settings,
    origin: impl Fn(&str) -> Option<Span>,
) -> Vec<Change> {
    let pairs = old.into_iter().merge_join_by(new, |old, new| old.0.cmp(&new.0));
    let differing =
        pairs.filter(|pair| !matches!(pair, EitherOrBoth::Both(old, new) if old == new));
    let change = |pair: EitherOrBoth<(String, String)>| {
        let key = pair.as_ref().into_left().0.clone();
        // `secrets` holds only references.
        let name = if key.starts_with("secrets.") { "" } else { &key };
        let shown = |(_, value): (String, String)| mask::value(name, &value).into_owned();
        let (before, after) = pair.map_any(shown, shown).left_and_right();
        let origin = after.as_ref().and_then(|_| origin(&key));
        Change { kind: ReasonKind::Config, key, before, after, detail: None, origin }
    };
    differing.map(change).collect()
}

fn extend(keys: &mut Settings, more: impl IntoIterator<Item = (&'static str, String)>) {
    let set = more.into_iter().filter(|(_, value)| !value.is_empty());
    keys.extend(set.map(|(key, value)| (key.to_owned(), value)));
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// A job's settings, and the keys that decide when it runs.
fn job_keys(job: &Job) -> Settings {
    let policy = &job.policy;
    let rerun = match &policy.rerun {
        Rerun::OnChange => String::new(),
        Rerun::Always => "always".to_owned(),
        Rerun::Only(kinds) if kinds.is_empty() => "never".to_owned(),
        Rerun::Only(kinds) => {
            kinds.iter().sorted().map(|it| format!("{it:?}").to_lowercase()).join(" ")
        }
    };
    let wait_for_input = match &policy.wait_for_input {
        WaitForInput::No => "",
        WaitForInput::Exists => "true",
        WaitForInput::Flag(name) => name,
    };
    let mut keys = job.settings();
    let policy_keys = [
        ("after", policy.after.join(" ")),
        ("allow", policy.allow.join(" ")),
        ("attempts", policy.attempts.to_string()),
        ("freeze-after", optional(policy.frozen.then_some("frozen"))),
        ("keep", policy.keep.to_string()),
        ("parallel", optional(policy.parallel)),
        ("rerun", rerun),
        ("tuning", policy.tuning.join(" ")),
        ("wait-for", policy.wait_for.iter().map(|it| &it.path).join(" ")),
        ("wait-for-input", wait_for_input.to_owned()),
    ];
    extend(&mut keys, policy_keys);
    keys
}

/// The project's name and its target's keys, with paths as the manifest has them.
fn project_keys(project: &Project) -> Settings {
    let (target, spec) = (&project.target, &project.target.spec);
    let path = |path: &Option<PathBuf>| {
        optional(path.as_ref().map(|it| it.strip_prefix(&project.dir).unwrap_or(it).display()))
    };
    let properties = spec.properties.iter();
    let mut keys =
        properties.map(|(name, it)| (format!("properties.{name}"), it.clone())).collect();
    let shared = [
        ("project", project.name.clone()),
        ("target", target.name.clone()),
        ("local", optional(matches!(spec.place, Place::Local).then_some(true))),
        ("parallel", optional(target.parallel)),
        ("hadoop-home", path(&spec.hadoop_home)),
        ("classpath", spec.classpath.join(" ")),
    ];
    extend(&mut keys, shared);
    if let Place::Cluster(cluster) = &spec.place {
        let of_cluster = [
            ("hadoop-conf", path(&cluster.hadoop_conf)),
            ("webhdfs", cluster.webhdfs.join(" ")),
            ("resource-manager", cluster.resource_manager.join(" ")),
            ("history-server", optional(cluster.history_server.as_ref())),
            ("user", optional(cluster.user.as_ref())),
            ("auth", optional(cluster.auth.map(|auth| format!("{auth:?}").to_lowercase()))),
            ("keytab", path(&cluster.keytab)),
            ("ca-cert", path(&cluster.ca_cert)),
        ];
        extend(&mut keys, of_cluster);
    }
    keys
}

/// The local files of a job, before or now, that git has seen change.
fn changed_files(
    sides @ [old, new]: &[Arc<JobArtifacts>; 2],
    git: &Revision,
    not_compared: &mut BTreeSet<String>,
) -> Vec<Change> {
    let missing = new.problems.iter().filter_map(|problem| problem.span.as_ref());
    not_compared.extend(missing.map(|span| span.text().trim_matches(['"', '\'']).to_owned()));
    let mut changed = BTreeMap::new();
    for (kind, path) in sides.iter().flat_map(|side| local_files(side)) {
        match git.compare(&path) {
            (name, Standing::Changed) => _ = changed.insert(name, kind),
            (name, Standing::Untracked) => _ = not_compared.insert(name),
            (_, Standing::Same) => {}
        }
    }
    // A jar that differs only in its build stamps has not changed.
    changed.retain(|_, _| old.digests != new.digests);
    let change = |(key, kind)| {
        let detail = Some("changed".to_owned());
        Change { kind, key, before: None, after: None, detail, origin: None }
    };
    changed.into_iter().map(change).collect()
}

fn local_files(artifacts: &JobArtifacts) -> impl Iterator<Item = (ReasonKind, PathBuf)> {
    let shipped = artifacts.shipped.iter().filter_map(|shipped| match &shipped.location {
        Location::Local(file) => Some((ReasonKind::Artifact, file)),
        Location::Target(_) | Location::Node(_) => None,
    });
    let inputs = artifacts.local_inputs.values().flatten().map(|file| (ReasonKind::Input, file));
    shipped.chain(inputs).flat_map(|(kind, file)| match &file.members {
        Some(members) => members.iter().map(|member| (kind, file.path.join(member))).collect(),
        None => vec![(kind, file.path.clone())],
    })
}
