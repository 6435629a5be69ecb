//! Compares a job with the record of its last run, under today's rules.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indicatif::HumanCount;
use itertools::{EitherOrBoth, Itertools as _};

use super::{Case, Change};
use crate::hadoop::catalogue;
use crate::job::{Effect, ReasonKind, mask};
use crate::observe::SeenInput;
use crate::store::{InputFile, Record, RecordedValue};

/// How many names a sentence gives before it counts the rest.
const MOST_NAMES: usize = 3;

/// How a job differs from its last run.
#[derive(Debug, Default)]
pub(super) struct Comparison {
    /// What can change the result.
    pub changes: Vec<Change>,
    /// The keys of tuning that differs.
    pub tuning: Vec<String>,
    /// The inputs that are gone, or have only lost files, in words.
    pub losses: Vec<String>,
}

/// Counts of the files that differ between two listings.
#[derive(Clone, Copy, Default)]
struct Tally {
    came: usize,
    went: usize,
    changed: usize,
}

impl Tally {
    fn describe(self) -> Option<String> {
        let parts = [(self.came, "added"), (self.went, "removed"), (self.changed, "changed")];
        let mut parts = parts.into_iter().filter(|(count, _)| *count > 0);
        let (count, how) = parts.next()?;
        let first = format!("{count} file{} {how}", if count == 1 { "" } else { "s" });
        Some(
            std::iter::once(first)
                .chain(parts.map(|(count, how)| format!("{count} {how}")))
                .join(", "),
        )
    }
}

/// `a, b, c and 4 more`.
pub(super) fn some_of(names: impl ExactSizeIterator<Item = impl std::fmt::Display>) -> String {
    match names.len().saturating_sub(MOST_NAMES) {
        0 => names.format(", ").to_string(),
        more => {
            format!("{} and {} more", names.take(MOST_NAMES).format(", "), HumanCount(more as u64))
        }
    }
}

impl Case<'_> {
    pub(super) fn compare(&self, record: &Record) -> Comparison {
        let mut comparison = Comparison::default();
        self.compare_settings(record, &mut comparison);
        self.compare_artifacts(record, &mut comparison);
        self.compare_inputs(record, &mut comparison);
        comparison
    }

    fn compare_settings(&self, record: &Record, comparison: &mut Comparison) {
        let (job, settings) = (self.job, &self.seen.spec.settings);
        let recorded: BTreeMap<_, _> = record
            .settings
            .iter()
            .map(|(key, value)| {
                let name = key.strip_prefix("properties.").map(catalogue::current_name);
                (name.map_or_else(|| key.clone(), |name| format!("properties.{name}")), value)
            })
            .collect();
        for key in recorded.keys().merge(settings.keys()).dedup() {
            let (before, after) = (recorded.get(key), settings.get(key));
            if job.effect_of(key) == Effect::Location
                || before.zip(after).is_some_and(|(before, after)| before.is(after))
            {
                continue;
            }
            let counts_now = after.and_then(|value| job.significant(key, value));
            let same_result = match (before, &counts_now) {
                (None, now) => now.is_none(),
                (Some(RecordedValue::Plain(before)), now) => job.significant(key, before) == *now,
                (Some(sealed), Some(now)) => sealed.is(now),
                (Some(_), None) => job.effect_of(key) == Effect::Tuning,
            };
            if same_result {
                comparison.tuning.push(key.clone());
                continue;
            }
            comparison.changes.push(Change {
                kind: ReasonKind::Config,
                key: key.clone(),
                before: before.map(|value| mask::value(key, value.shown()).into_owned()),
                after: after.map(|value| mask::value(key, value).into_owned()),
                detail: None,
                origin: after.map(|_| job.origin_of_setting(key).clone()),
            });
        }
        let further = self.seen.slot.outputs_of(record, self.namespace);
        if further != self.seen.slot.outputs() {
            let paths = |paths: &[_]| Some(paths.iter().join(" "));
            comparison.changes.push(Change {
                kind: ReasonKind::Config,
                key: "output".to_owned(),
                before: paths(&further),
                after: paths(self.seen.slot.outputs()),
                detail: None,
                origin: Some(job.origin("output").clone()),
            });
        }
    }

    fn compare_artifacts(&self, record: &Record, comparison: &mut Comparison) {
        let artifacts = &self.seen.spec.artifacts;
        for key in record.artifacts.keys().merge(artifacts.keys()).dedup() {
            let (before, after) = (record.artifacts.get(key), artifacts.get(key));
            let detail = match (before, after) {
                _ if before == after => continue,
                (None, _) => "added".to_owned(),
                (_, None) => "removed".to_owned(),
                (Some(before), Some(after)) if before.contains(':') && after.contains(':') => {
                    format!("{before} -> {after}")
                }
                _ if key == "jar"
                    && let Some(entries) = self.changed_entries(record) =>
                {
                    entries
                }
                _ => "content changed".to_owned(),
            };
            comparison.changes.push(Change {
                kind: if key.starts_with("input") {
                    ReasonKind::Input
                } else {
                    ReasonKind::Artifact
                },
                key: key.clone(),
                before: before.cloned(),
                after: after.cloned(),
                detail: Some(detail),
                origin: after.map(|_| self.job.origin(key).clone()),
            });
        }
    }

    fn changed_entries(&self, record: &Record) -> Option<String> {
        let now = self.outlines.of(self.job, &self.seen.artifacts)?;
        let differences = record.jar.as_ref()?.differences(&now);
        let entries = differences.iter().map(|(name, how)| format!("{name} {how}"));
        (!differences.is_empty()).then(|| some_of(entries))
    }

    fn compare_inputs(&self, record: &Record, comparison: &mut Comparison) {
        let recorded: HashMap<_, _> =
            record.inputs.iter().map(|input| (&input.written, &input.files)).collect();
        let (mut of_inputs, mut of_artifacts) = (Tally::default(), Tally::default());
        let mut makers = BTreeSet::new();
        for input in &self.seen.inputs {
            // A path that the last run did not have is a change of its own.
            let Some(before) = recorded.get(&input.written) else {
                continue;
            };
            let makers_before = makers.len();
            let own = self.tally(before, &input.listed.files, &mut makers);
            let has_only_lost =
                own.went > 0 && own.came + own.changed == 0 && makers.len() == makers_before;
            if self.is_missing(input) {
                comparison.losses.push(format!("{} is gone", input.written));
            } else if let Some(loss) = own.describe().filter(|_| has_only_lost) {
                comparison.losses.push(format!("{}: {loss}", input.written));
            } else {
                let sum = if input.index.is_some() { &mut of_inputs } else { &mut of_artifacts };
                *sum = Tally {
                    came: sum.came + own.came,
                    went: sum.went + own.went,
                    changed: sum.changed + own.changed,
                };
            }
        }
        let remade =
            (!makers.is_empty()).then(|| format!("new output of {}", some_of(makers.iter())));
        let details = [
            (ReasonKind::Input, "input", of_inputs.describe()),
            (ReasonKind::Artifact, "artifacts", of_artifacts.describe()),
            (ReasonKind::Upstream, "input", remade),
        ];
        for (kind, key, detail) in details.into_iter().filter(|(_, _, detail)| detail.is_some()) {
            comparison.changes.push(Change {
                kind,
                key: key.to_owned(),
                before: None,
                after: None,
                detail,
                origin: None,
            });
        }
    }

    /// Counts the files that differ, but for those in other jobs' outputs: their makers are collected.
    fn tally<'m>(
        &'m self,
        before: &[InputFile],
        now: &[InputFile],
        makers: &mut BTreeSet<&'m str>,
    ) -> Tally {
        let mut tally = Tally::default();
        for pair in before.iter().merge_join_by(now, |a, b| a.path().cmp(b.path())) {
            let (file, count) = match pair {
                EitherOrBoth::Both(a, b) if a.stamp() == b.stamp() => continue,
                EitherOrBoth::Both(_, file) => (file, &mut tally.changed),
                EitherOrBoth::Left(file) => (file, &mut tally.went),
                EitherOrBoth::Right(file) => (file, &mut tally.came),
            };
            match self.upstream.maker_of(&self.namespace.locate(file.path())) {
                None => *count += 1,
                Some((maker, false)) => _ = makers.insert(maker),
                Some((_, true)) => {}
            }
        }
        tally
    }

    /// Whether an input matches nothing, and no job of this apply will change that.
    pub(super) fn is_missing(&self, input: &SeenInput) -> bool {
        !input.listed.exists && !self.upstream.may_provide(&input.pattern)
    }
}
