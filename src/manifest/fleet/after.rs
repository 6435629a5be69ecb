//! Tells a misspelt name in `after`, which would order nothing, from one that is merely absent.
//!
//! An instance is merely absent if `when` drops it, if it is a further number or time on an axis of
//! such, or if the same item names a job for some other instance.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound::{Included, Unbounded};

use indexmap::IndexMap;

use super::Fleet;
use crate::diagnostic::Diagnostic;
use crate::hadoop::glob::{Glob, Segment};
use crate::hadoop::path::FsPath;
use crate::job::Job;
use crate::manifest::decode::suggest;
use crate::manifest::graph::widen_ranges;
use crate::manifest::sources::MOST_UNKNOWN_JOBS;
use crate::manifest::time::{Precision, Time};

/// The errors in the `after` of `jobs`, which are the instances of `fleets` that `when` keeps.
pub(in crate::manifest) fn check_after(fleets: &[Fleet<'_>], jobs: &[Job]) -> Vec<Diagnostic> {
    if jobs.iter().all(|job| job.policy.after.is_empty()) {
        return Vec::new();
    }
    let known = Known(fleets.iter().map(|fleet| (&*fleet.entry.key, Axis::all(fleet))).collect());
    // For each item as it is written: its most telling fit, and the first job that has that.
    let mut items = IndexMap::new();
    for job in jobs {
        for (index, pattern) in job.policy.after.iter().enumerate() {
            let found = (known.fit(pattern), job, pattern);
            let kept = items.entry((job.origin("after"), index)).or_insert(found);
            if found.0 > kept.0 {
                *kept = found;
            }
        }
    }
    let faulty = items.into_values().filter(|(fit, ..)| *fit != Fit::Possible);
    let errors = faulty.take(MOST_UNKNOWN_JOBS).map(|(_, job, pattern)| {
        let mut error = Diagnostic::error("unknown-job", format!("no job matches `{pattern}`"));
        error.help = advice(pattern, fleets);
        error.at(job.origin("after")).in_job(&job.name)
    });
    errors.collect()
}

/// How a name fits the project's. A later one outweighs an earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Unknown,
    Possible,
    /// A number that the axis has, but with other leading zeros.
    Misspelt,
}

/// The axes of each fleet. `None` for a fleet with no instances, which may yet get any.
struct Known<'a>(BTreeMap<&'a str, Option<Vec<Axis<'a>>>>);

impl Known<'_> {
    fn fit(&self, pattern: &str) -> Fit {
        // The graph reports a malformed glob.
        let Ok(glob) = Glob::parse(&FsPath::new(&widen_ranges(pattern))) else {
            return Fit::Possible;
        };
        let fits = glob.alternatives().iter().map(|segments| {
            let Some((fleet, labels)) = segments.split_first() else { return Fit::Possible };
            let fits = matching(&self.0, fleet).map(|axes| match axes {
                None => Fit::Possible,
                Some(axes) if labels.len() > axes.len() => Fit::Unknown,
                Some(axes) => {
                    let mut fits = axes.iter().zip(labels).map(|(axis, label)| axis.fit(label));
                    fits.find(|fit| *fit != Fit::Possible).unwrap_or(Fit::Possible)
                }
            });
            best(fits)
        });
        best(fits)
    }
}

fn best(fits: impl Iterator<Item = Fit>) -> Fit {
    let mut best = Fit::Unknown;
    for fit in fits {
        if fit == Fit::Possible {
            return fit;
        }
        best = best.max(fit);
    }
    best
}

/// The values of the names that a glob matches.
fn matching<'m, T>(all: &'m BTreeMap<&str, T>, glob: &'m Segment) -> impl Iterator<Item = &'m T> {
    let prefix = glob.prefix();
    let most = if glob.literal().is_some() { 1 } else { usize::MAX };
    let from_prefix = all.range::<str, _>((Included(prefix), Unbounded)).take(most);
    let candidates = from_prefix.take_while(move |(name, _)| name.starts_with(prefix));
    candidates.filter(|(name, _)| glob.matches(name)).map(|(_, value)| value)
}

/// The labels that an axis has, before `when` drops any.
#[derive(Default)]
struct Axis<'a> {
    labels: BTreeMap<&'a str, ()>,
    numbers: HashSet<i64>,
    precisions: BTreeSet<Precision>,
}

impl<'a> Axis<'a> {
    fn all(fleet: &'a Fleet<'_>) -> Option<Vec<Self>> {
        let mut axes: Vec<_> = fleet.instances.first()?.0.iter().map(|_| Self::default()).collect();
        for instance in &fleet.instances {
            for (axis, point) in axes.iter_mut().zip(&instance.0) {
                if axis.labels.insert(&point.label, ()).is_none() {
                    axis.numbers.extend(point.label.parse::<i64>());
                    axis.precisions.extend(Time::parse(&point.label).map(|time| time.precision));
                }
            }
        }
        Some(axes)
    }

    fn fit(&self, label: &Segment) -> Fit {
        let is_ordered = !self.numbers.is_empty() || !self.precisions.is_empty();
        let is_possible = match label.literal() {
            None => is_ordered || matching(&self.labels, label).next().is_some(),
            Some(name) if self.labels.contains_key(name) => true,
            Some(name) => match (name.parse(), Time::parse(name)) {
                (Ok(number), _) if self.numbers.contains(&number) => return Fit::Misspelt,
                (Ok(_), _) => !self.numbers.is_empty(),
                (_, time) => time.is_some_and(|time| self.precisions.contains(&time.precision)),
            },
        };
        if is_possible { Fit::Possible } else { Fit::Unknown }
    }
}

fn advice(pattern: &str, fleets: &[Fleet<'_>]) -> Option<String> {
    let name = pattern.split('/').next().unwrap_or_default();
    match fleets.iter().find(|fleet| &*fleet.entry.key == name) {
        Some(fleet) => {
            let example = fleet.name_of(fleet.instances.first()?);
            Some(format!("the jobs of `{name}` have names such as `{example}`"))
        }
        None => suggest(name, fleets.iter().map(|fleet| &*fleet.entry.key))
            .or_else(|| Some("correct the name, or remove it".to_owned())),
    }
}
