//! Groups the instances of a fleet that the checks cannot tell apart, so that each group is checked once.

use std::collections::{BTreeMap, HashMap};
use std::ptr;
use std::sync::Arc;

use super::Subject;
use crate::hadoop::{catalogue, xml};
use crate::job::{Job, JobKind, Word, WordPart};

/// Instances come in axis order, so an instance is most often like one of the last few leaders.
const LEADERS_TRIED: usize = 8;

/// The first subject of each group, and each subject's group.
pub(super) fn group<'a, 's>(subjects: &'s [Subject<'a>]) -> (Vec<&'s Subject<'a>>, Vec<usize>) {
    let mut leaders: Vec<&Subject<'_>> = Vec::new();
    let mut by_fleet = HashMap::<_, Vec<usize>>::new();
    let mut leader_of = Vec::with_capacity(subjects.len());
    for subject in subjects {
        let known = by_fleet.entry(Arc::as_ptr(&subject.job.origins)).or_default();
        let mut recent = known.iter().rev().take(LEADERS_TRIED).copied();
        leader_of.push(recent.find(|&it| are_alike(leaders[it], subject)).unwrap_or_else(|| {
            known.push(leaders.len());
            leaders.push(subject);
            leaders.len() - 1
        }));
    }
    (leaders, leader_of)
}

fn are_alike(a: &Subject<'_>, b: &Subject<'_>) -> bool {
    let sizes = |job: &Job| (job.heapsize, job.memory, job.vcores, job.reducers);
    let is_plain =
        |job: &Job| job.inputs.iter().all(|it| it.mapper.is_none() && it.input_format.is_none());
    ptr::eq(a.artifacts, b.artifacts)
        && ptr::eq(a.setup, b.setup)
        && a.cluster.map(ptr::from_ref) == b.cluster.map(ptr::from_ref)
        && a.runs == b.runs
        && sizes(a.job) == sizes(b.job)
        && (&a.job.queue, &a.job.priority) == (&b.job.queue, &b.job.priority)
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
