//! How apply left each job: a line for each, the causes of failures, counters and a summary.

use anstyle::Style;
use indexmap::IndexMap;
use itertools::Itertools as _;
use serde::Serialize;

use super::names;
use crate::apply::Outcome;
use crate::cli::text::{BAD, CHANGED, FAINT, GOOD, PENDING, STRONG, Table, Text, one_line};
use crate::cli::units;
use crate::engine::{Cause, Counters};
use crate::hadoop::path::{FsPath, Namespace};
use crate::job::Job;

/// Hadoop's own counters that tell what a job did. The rest are in the JSON.
const TELLING_COUNTERS: [(&str, &str); 8] = [
    ("TOTAL_LAUNCHED_MAPS", "map tasks"),
    ("TOTAL_LAUNCHED_REDUCES", "reduce tasks"),
    ("NUM_FAILED_MAPS", "failed map attempts"),
    ("NUM_FAILED_REDUCES", "failed reduce attempts"),
    ("MAP_INPUT_RECORDS", "map input records"),
    ("MAP_OUTPUT_RECORDS", "map output records"),
    ("REDUCE_OUTPUT_RECORDS", "reduce output records"),
    ("BYTES_WRITTEN", "bytes written"),
];

/// More fleets than this, and their counters would scroll all else away.
const MOST_COUNTED: usize = 5;

/// A job, and how apply left it.
pub type Ended<'a> = (&'a Job, &'a Outcome);

/// An outcome in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Ending {
    Published,
    Restored,
    Running,
    Waiting,
    Skipped,
    Refused,
    Failed,
    /// rjob could not do its part. The run, if there is one, may well go on.
    Error,
    Unchanged,
}

impl Ending {
    pub const ALL: [Self; 9] = [
        Self::Published,
        Self::Restored,
        Self::Running,
        Self::Waiting,
        Self::Skipped,
        Self::Refused,
        Self::Failed,
        Self::Error,
        Self::Unchanged,
    ];

    pub fn of(outcome: &Outcome) -> Self {
        match outcome {
            Outcome::Published { .. } => Self::Published,
            Outcome::Restored(_) => Self::Restored,
            Outcome::Detached(_) => Self::Running,
            Outcome::Waiting(_) => Self::Waiting,
            Outcome::Skipped(_) => Self::Skipped,
            Outcome::Refused(_) => Self::Refused,
            Outcome::RunFailed { .. } => Self::Failed,
            Outcome::Error(_) => Self::Error,
            Outcome::Unchanged => Self::Unchanged,
        }
    }

    fn look(self) -> (&'static str, Style) {
        match self {
            Self::Published => ("published", GOOD),
            Self::Restored => ("restored", GOOD),
            Self::Running => ("left running", PENDING),
            Self::Waiting => ("waiting", PENDING),
            Self::Skipped => ("skipped", CHANGED),
            Self::Refused => ("refused", BAD),
            Self::Failed => ("failed", BAD),
            Self::Error => ("not finished", BAD),
            Self::Unchanged => ("unchanged", FAINT),
        }
    }
}

/// What became of a job, to follow its name.
pub fn line(outcome: &Outcome, namespace: &Namespace) -> Text {
    let shown = |paths: &[FsPath]| {
        let short = |path: &FsPath| {
            let in_project = path.relative_to(&namespace.home).filter(|_| namespace.is_local());
            format!(" {}", in_project.unwrap_or(path.as_str()))
        };
        paths.iter().map(short).join(",")
    };
    let rest = match outcome {
        Outcome::Published { paths, duration, .. } => {
            let took = duration.map(|duration| format!(" in {}", units::duration(duration)));
            shown(paths) + &took.unwrap_or_default()
        }
        Outcome::Restored(paths) => shown(paths),
        Outcome::Detached(run) => format!(" as {run}"),
        Outcome::Waiting(reason) | Outcome::Skipped(reason) | Outcome::Refused(reason) => {
            format!(": {reason}")
        }
        Outcome::RunFailed { reason, report, .. } => {
            let reason = report.cause.as_ref().map_or(reason, |cause| &cause.summary);
            format!(": {}", reason.trim().lines().next().unwrap_or_default())
        }
        Outcome::Error(findings) => format!(": {findings}"),
        Outcome::Unchanged => String::new(),
    };
    let (word, style) = Ending::of(outcome).look();
    Text::styled(style, word).and(one_line(&rest))
}

/// Why a run of `job` failed, and what to do about it.
pub fn failure(job: &Job, run: &str, reason: &str, cause: Option<&Cause>) -> Text {
    let unknown = Cause { summary: reason.trim().to_owned(), ..Cause::default() };
    let cause = cause.unwrap_or(&unknown);
    let mut text = Text::styled(BAD.bold(), "error:");
    text.line(format!(" {} failed: {}", job.name, cause.summary));
    let setting = cause.key.as_ref().map(|key| format!("{key} ({})", job.origin(key)));
    let mut facts = Table::default();
    let values = [Some(run), cause.task.as_deref(), cause.split.as_deref(), setting.as_deref()];
    for (label, value) in ["  run", "  task", "  input", "  setting"].into_iter().zip(values) {
        value.into_iter().for_each(|value| facts.row([Text::styled(FAINT, label), value.into()]));
    }
    text.push(facts);
    for line in cause.excerpt.iter().flat_map(|excerpt| excerpt.lines()) {
        text.paint(FAINT, "  │ ").line(line);
    }
    if let Some(help) = &cause.help {
        text.paint(PENDING.bold(), "help: ").line(help);
    }
    text
}

/// The end of an apply: counters, the jobs that are not done, and a summary.
pub fn closing(ended: &[Ended<'_>], took: std::time::Duration) -> Text {
    counters(ended).and("\n").and(unfinished(ended)).and(summary(ended, took))
}

/// Names the jobs that are not done, whose own lines may have scrolled away.
fn unfinished(ended: &[Ended<'_>]) -> Table {
    let mut table = Table::default();
    for ending in [
        Ending::Failed,
        Ending::Error,
        Ending::Refused,
        Ending::Skipped,
        Ending::Waiting,
        Ending::Running,
    ] {
        let jobs = ended.iter().filter(|(_, outcome)| Ending::of(outcome) == ending);
        let names = names::collapse(jobs.map(|(job, _)| &*job.name));
        if !names.is_empty() && ended.len() > 1 {
            let (word, style) = ending.look();
            table.row([Text::styled(style, word), names.into()]);
        }
    }
    table
}

/// The telling counters and the jobs' own, summed over each fleet.
fn counters(ended: &[Ended<'_>]) -> Text {
    let mut fleets: IndexMap<&str, Vec<(&Job, &Counters)>> = IndexMap::new();
    for (job, outcome) in ended {
        if let Outcome::Published { report, .. } = outcome {
            fleets.entry(&job.fleet).or_default().push((job, &report.counters));
        }
    }
    if fleets.len() > MOST_COUNTED {
        return Text::styled(
            FAINT,
            "\n`rjob history JOB --format json` shows the counters of a job.\n",
        );
    }
    let mut text = Text::default();
    for (fleet, runs) in fleets {
        let sums = sum_counters(runs.iter().map(|run| run.1));
        let Some(width) = sums.values().map(|sum| units::number(sum).len()).max() else { continue };
        let title = match runs[..] {
            [(job, _)] => job.name.clone(),
            _ => format!("{fleet}, summed over {}", units::count(runs.len(), "job")),
        };
        text.line(format!("\nCounters of {title}"));
        for ((_, name), sum) in sums.sorted_unstable_by(|a, _, b, _| a.cmp(b)) {
            text.line(format!("  {:>width$}  {}", units::number(sum), one_line(&name)));
        }
    }
    text
}

/// Sums by rank and label.
fn sum_counters<'a>(runs: impl Iterator<Item = &'a Counters>) -> IndexMap<(usize, String), i64> {
    let mut sums = IndexMap::<_, i64>::new();
    for (group, counters) in runs.flatten() {
        let is_hadoops = group.starts_with("org.apache.hadoop.mapred") || group == "Shuffle Errors";
        for (name, value) in counters {
            let key = match TELLING_COUNTERS.iter().position(|(telling, _)| telling == name) {
                _ if !is_hadoops => (TELLING_COUNTERS.len(), format!("{group}: {name}")),
                Some(rank) => (rank, TELLING_COUNTERS[rank].1.to_owned()),
                None => continue,
            };
            let sum = sums.entry(key).or_default();
            *sum = sum.saturating_add(*value);
        }
    }
    sums
}

/// `Apply: 61 published, 1 failed, in 4 min.`
fn summary(ended: &[Ended<'_>], took: std::time::Duration) -> Text {
    let counts = ended.iter().map(|(_, outcome)| Ending::of(outcome)).counts();
    let mut text = Text::styled(STRONG, "Apply: ");
    for ending in Ending::ALL {
        if let Some(count) = counts.get(&ending) {
            let (word, style) = ending.look();
            text.paint(style, format!("{} {word}", units::number(count))).push(", ");
        }
    }
    text.and(format!("in {}.", units::duration(took)))
}
