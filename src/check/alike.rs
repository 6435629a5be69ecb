//! Groups the jobs that the checks cannot tell apart, so that each group is checked once.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::ptr;
use std::sync::Arc;

use rayon::prelude::*;

use super::Subject;
use crate::artifact::{JobArtifacts, Location, Shipped};
use crate::diagnostic::Diagnostic;
use crate::hadoop::{catalogue, xml};
use crate::job::{Job, JobKind, Program, Word, WordPart};

/// How many of the groups with a job's [`outline`] it is compared with, latest first.
const GROUPS_TRIED: usize = 8;

/// What `check` finds in each subject; `None` for nothing.
pub(super) fn check_each(
    subjects: &[Subject<'_>],
    check: impl Fn(&Subject<'_>) -> Vec<Diagnostic> + Sync,
) -> Vec<Option<Arc<[Diagnostic]>>> {
    let leader_of = leaders(subjects);
    let check_where = |is_due: &(dyn Fn(usize) -> bool + Sync)| -> Vec<Option<Arc<[_]>>> {
        let each = subjects.par_iter().enumerate().map(|(index, subject)| {
            is_due(index).then(|| check(subject)).filter(|it| !it.is_empty()).map(Arc::from)
        });
        each.collect()
    };
    let of_leaders = check_where(&|index| leader_of[index] == index);

    // A finding points at its own job's lines, so it is shared only among those written in one place.
    let mut first_at = HashMap::new();
    let twin_of: Vec<_> = (subjects.iter().zip(&leader_of).enumerate())
        .map(|(index, (subject, &leader))| {
            let place =
                (leader, Arc::as_ptr(&subject.job.origins), ptr::from_ref(subject.artifacts));
            of_leaders[leader].is_some().then(|| *first_at.entry(place).or_insert(index))
        })
        .collect();
    let of_others =
        check_where(&|index| twin_of[index] == Some(index) && leader_of[index] != index);
    let found = |twin: usize| of_leaders[twin].clone().or_else(|| of_others[twin].clone());
    twin_of.into_iter().map(|twin| found(twin?)).collect()
}

/// The index of one subject from each group that differs only in paths and data.
pub fn distinct(subjects: &[Subject<'_>]) -> impl Iterator<Item = usize> + use<> {
    leaders(subjects).into_iter().enumerate().filter(|(at, leader)| at == leader).map(|(at, _)| at)
}

/// For each subject, the index of the first that is like it.
fn leaders(subjects: &[Subject<'_>]) -> Vec<usize> {
    let mut by_outline = HashMap::<_, Vec<usize>>::new();
    let each = subjects.iter().enumerate().map(|(index, subject)| {
        let known = by_outline.entry(outline(subject)).or_default();
        let mut recent = known.iter().rev().take(GROUPS_TRIED).copied();
        recent.find(|&leader| are_alike(&subjects[leader], subject)).unwrap_or_else(|| {
            known.push(index);
            index
        })
    });
    each.collect()
}

/// A hash that jobs which are alike share.
fn outline(Subject { job, artifacts, .. }: &Subject<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (job.reducers, job.heapsize.map, &job.queue).hash(&mut hasher);
    job.properties.keys().for_each(|name| name.hash(&mut hasher));
    artifacts.shipped.iter().for_each(|it| it.local().map(ptr::from_ref).hash(&mut hasher));
    match &job.kind {
        JobKind::Classes(classes) => classes.named.hash(&mut hasher),
        JobKind::Driver(driver) => driver.main.hash(&mut hasher),
        JobKind::Streaming(streaming) => match &streaming.mapper {
            Some(Program::Line(text) | Program::Class(text)) => text.hash(&mut hasher),
            Some(Program::Words(words)) => words.hash(&mut hasher),
            Some(Program::Aggregate) | None => {}
        },
    }
    hasher.finish()
}

fn ship_the_same(a: &JobArtifacts, b: &JobArtifacts) -> bool {
    let is_same = |(a, b): (&Shipped, &Shipped)| {
        (a.role, &a.link) == (b.role, &b.link)
            && match (&a.location, &b.location) {
                (Location::Local(a), Location::Local(b)) => Arc::ptr_eq(a, b),
                (Location::Node(a), Location::Node(b)) => a == b,
                // No check looks at a file on the target.
                (Location::Target(_), Location::Target(_)) => true,
                _ => false,
            }
    };
    ptr::eq(a, b)
        || a.problems.is_empty()
            && b.problems.is_empty()
            && a.shipped.len() == b.shipped.len()
            && a.shipped.iter().zip(&b.shipped).all(is_same)
}

fn are_alike(a: &Subject<'_>, b: &Subject<'_>) -> bool {
    let sizes = |job: &Job| (job.heapsize, job.memory, job.vcores, job.reducers);
    let is_plain =
        |job: &Job| job.inputs.iter().all(|it| it.mapper.is_none() && it.input_format.is_none());
    ship_the_same(a.artifacts, b.artifacts)
        && ptr::eq(a.setup, b.setup)
        && a.cluster.map(ptr::from_ref) == b.cluster.map(ptr::from_ref)
        && a.runs == b.runs
        && sizes(a.job) == sizes(b.job)
        && (&a.job.queue, &a.job.priority) == (&b.job.queue, &b.job.priority)
        && a.job.policy.allow == b.job.policy.allow
        && is_plain(a.job)
        && is_plain(b.job)
        && kinds_are_alike(&a.job.kind, &b.job.kind)
        && differ_in_data(&a.job.env, &b.job.env, |name| name != "PATH")
        && differ_in_data(&a.job.properties, &b.job.properties, |name| {
            catalogue::lookup(name).is_none() && !a.setup.site.is_final(name)
        })
}

fn kinds_are_alike(a: &JobKind, b: &JobKind) -> bool {
    match (a, b) {
        (JobKind::Classes(a), JobKind::Classes(b)) => (a.api, &a.named) == (b.api, &b.named),
        (JobKind::Streaming(a), JobKind::Streaming(b)) => {
            (&a.mapper, &a.combiner, &a.reducer, &a.io)
                == (&b.mapper, &b.combiner, &b.reducer, &b.io)
                && (&a.partitioner, &a.input_format, &a.output_format)
                    == (&b.partitioner, &b.input_format, &b.output_format)
        }
        (JobKind::Driver(a), JobKind::Driver(b)) => {
            let is_data =
                |word: &Word| matches!(&*word.0, [WordPart::Text(text)] if !text.starts_with('-'));
            (&a.main, a.run_on, a.args.len()) == (&b.main, b.run_on, b.args.len())
                && a.args.iter().zip(&b.args).all(|(a, b)| a == b || is_data(a) && is_data(b))
        }
        _ => false,
    }
}

/// Whether two tables differ only in values that no check has anything to say about, such as a date.
fn differ_in_data(
    a: &BTreeMap<String, String>,
    b: &BTreeMap<String, String>,
    is_users_own: impl Fn(&str) -> bool,
) -> bool {
    let is_data =
        |value: &str| !value.is_empty() && !value.contains(['$', '\\']) && xml::can_hold(value);
    a.len() == b.len()
        && a.iter().zip(b).all(|((name, a), (other_name, b))| {
            name == other_name && (a == b || is_data(a) && is_data(b) && is_users_own(name))
        })
}
