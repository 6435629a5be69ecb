//! Collapses what is said of many jobs into entries that a person can read.

use anstyle::Style;
use indexmap::IndexMap;
use itertools::Itertools as _;

use super::names;
use crate::cli::text::{BAD, FAINT, GOOD, STRONG, Table, Text, one_line};
use crate::cli::units;
use crate::plan::{Change, InputSize, LastRun};

/// With more entries than this, jobs that are less alike are collapsed too.
const MOST_ENTRIES: usize = 200;
/// How many keys an entry of several jobs shows, and how many values of each.
const MOST_KEYS: usize = 30;
const MOST_VALUES: usize = 3;
/// A longer reason gets a line of its own.
const LONGEST_REMARK: usize = 60;
/// How much of the text that a change leaves alone is shown on each side of it.
const CONTEXT: usize = 40;
const INDENT: &str = "      ";

/// The sign, word and colour that an entry starts with.
pub type Look = (&'static str, &'static str, Style);

/// What there is to say of one job.
#[derive(Clone, Debug, Default)]
pub struct Item<'a> {
    /// The job's name.
    pub name: &'a str,
    /// The manifest entry that it comes from.
    pub fleet: &'a str,
    /// What happens to it.
    pub look: Look,
    /// Why, in words.
    pub why: Option<&'a str>,
    /// Its changes and notes.
    pub rows: Vec<Row>,
    /// What it would read.
    pub input: InputSize,
    /// The run that it would repeat.
    pub last_run: Option<&'a LastRun>,
}

/// A change or a note, on a line below its entry.
#[derive(Clone, Debug)]
pub struct Row {
    key: String,
    value: Text,
    place: String,
}

impl Row {
    /// A fact in words.
    pub fn words(key: &str, words: &str) -> Self {
        Self { key: one_line(key), value: one_line(words).into(), place: String::new() }
    }

    /// `acme.gap  1800 -> 900  rjob.toml:29`.
    pub fn change(change: &Change) -> Self {
        let (before, after) = (change.before.as_deref(), change.after.as_deref());
        let side = |style, value: Option<&str>, other: Option<&str>| match value {
            None => Text::styled(FAINT, "(unset)"),
            Some(value) if value.is_empty() || value.trim_matches(' ') != value => {
                Text::styled(style, format!("\"{}\"", one_line(value)))
            }
            Some(value) => {
                Text::styled(style, one_line(&around_difference(value, other.unwrap_or_default())))
            }
        };
        Self {
            key: one_line(change.key.strip_prefix("properties.").unwrap_or(&change.key)),
            value: match &change.detail {
                Some(detail) => one_line(detail).into(),
                None => side(BAD, before, after).and(" -> ").and(side(GOOD, after, before)),
            },
            place: change
                .origin
                .as_ref()
                .map(|span| one_line(&span.to_string()))
                .unwrap_or_default(),
        }
    }
}

/// `value`, less most of a long start or end that it shares with `other`.
fn around_difference(value: &str, other: &str) -> String {
    let same = |(a, b): &(u8, u8)| a == b;
    let start = value.bytes().zip(other.bytes()).take_while(same).count();
    let end = value.bytes().rev().zip(other.bytes().rev()).take_while(same).count();
    let end = end.min(value.len().min(other.len()) - start);
    let cut = |shared: usize| if shared > 2 * CONTEXT { shared - CONTEXT } else { 0 };
    let from = value.floor_char_boundary(cut(start));
    let to = value.ceil_char_boundary(value.len() - cut(end));
    let gap = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{}{}", gap(from > 0), &value[from..to], gap(to < value.len()))
}

/// One entry for each set of a fleet's instances that the same happens to.
pub fn collapse(items: &[Item<'_>]) -> Vec<Text> {
    let group = |by_fleet: bool, by_keys: bool| {
        let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
        for item in items {
            let keys = by_keys.then(|| item.rows.iter().map(|row| &row.key).collect_vec());
            groups.entry((item.look, by_fleet.then_some(item.fleet), keys)).or_default().push(item);
        }
        groups.into_values().collect_vec()
    };
    let mut groups = group(true, true);
    for by_fleet in [true, false] {
        if groups.len() > MOST_ENTRIES {
            groups = group(by_fleet, false);
        }
    }
    entries(&groups)
}

/// One entry for each job.
pub fn expand(items: &[Item<'_>]) -> Vec<Text> {
    entries(&items.iter().map(|item| vec![item]).collect_vec())
}

fn entries(groups: &[Vec<&Item<'_>>]) -> Vec<Text> {
    let mut headlines = Table::default();
    for group in groups {
        let (sign, word, style) = group[0].look;
        let names = Text::styled(STRONG, names::collapse(group.iter().map(|item| item.name)));
        let name = Text::styled(style, sign).and(" ").and(names);
        headlines.row([name, Text::styled(style, word).and(remark(group))]);
    }
    let lines = headlines.into_lines().zip(groups);
    lines.map(|(headline, group)| headline.and("\n").and(details(group))).collect()
}

/// What follows an entry's word: `, 62 jobs: 212 files, 38 GB`.
fn remark(group: &[&Item<'_>]) -> String {
    let jobs = match group.len() {
        1 => String::new(),
        count => format!(", {}", units::count(count, "job")),
    };
    let files: u64 = group.iter().map(|item| item.input.files).sum();
    let bytes = group.iter().map(|item| item.input.bytes).sum();
    match shared_reason(group).map(one_line) {
        Some(why) if why.len() > LONGEST_REMARK => format!("{jobs}:\n{INDENT}{why}"),
        Some(why) => format!("{jobs}: {why}"),
        None if files == 0 => jobs,
        None => format!("{jobs}: {}, {}", units::count(files, "file"), units::size(bytes)),
    }
}

fn shared_reason<'a>(group: &[&Item<'a>]) -> Option<&'a str> {
    group.iter().map(|item| item.why).all_equal_value().ok().flatten()
}

/// The rows of a group. A value that only some of its jobs have names them.
fn details(group: &[&Item<'_>]) -> Table {
    let reasons_differ = shared_reason(group).is_none();
    let mut keys: IndexMap<String, IndexMap<(Text, String), Vec<&str>>> = IndexMap::new();
    for item in group {
        let why = item.why.filter(|_| reasons_differ).map(|why| Row::words("reason", why));
        for Row { key, value, place } in why.into_iter().chain(item.rows.iter().cloned()) {
            let instance =
                item.name.strip_prefix(group[0].fleet).and_then(|rest| rest.strip_prefix('/'));
            keys.entry(key)
                .or_default()
                .entry((value, place))
                .or_default()
                .push(instance.unwrap_or(item.name));
        }
    }
    let (most_keys, most_values) =
        if group.len() == 1 { (usize::MAX, usize::MAX) } else { (MOST_KEYS, MOST_VALUES) };
    let more =
        |count: usize, noun| Text::styled(FAINT, format!("… and {}", units::count(count, noun)));
    let mut table = Table::default();
    let hidden_keys = keys.len().saturating_sub(most_keys);
    for (key, mut values) in keys.into_iter().take(most_keys) {
        let mut key = Text::from(format!("{INDENT}{key}"));
        let hidden = values.len().saturating_sub(most_values);
        values.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        for ((value, place), jobs) in values.into_iter().take(most_values) {
            let scope =
                (jobs.len() < group.len()).then(|| format!("for {}", names::collapse(jobs)));
            let aside = scope.into_iter().chain([place]).filter(|part| !part.is_empty()).join(", ");
            table.row([
                std::mem::replace(&mut key, INDENT.into()),
                value,
                Text::styled(FAINT, aside),
            ]);
        }
        if hidden > 0 {
            table.row([key, more(hidden, "other")]);
        }
    }
    if hidden_keys > 0 {
        table.row([INDENT.into(), more(hidden_keys, "other key")]);
    }
    if let Some(last) = last_runs(group) {
        table.row([format!("{INDENT}last run"), last].map(|cell| Text::styled(FAINT, cell)));
    }
    table
}

/// `41 min in all (etl, commit 4f2a9c1)`.
fn last_runs(group: &[&Item<'_>]) -> Option<String> {
    let runs = group.iter().filter_map(|item| item.last_run).collect_vec();
    let times = runs.iter().filter_map(|run| run.duration).collect_vec();
    let took = units::duration(times.iter().copied().reduce(std::time::Duration::saturating_add)?);
    let scope = match times.len() {
        _ if group.len() == 1 => String::new(),
        known if known == group.len() => " in all".to_owned(),
        known => format!(" for {} of them", units::number(known)),
    };
    let user = runs.iter().map(|run| &run.user).all_equal_value().ok().cloned();
    let commit = runs.iter().map(|run| run.commit.as_deref()).all_equal_value().ok().flatten();
    let commit = commit.map(|commit| format!("commit {}", units::short_commit(commit)));
    Some(match user.into_iter().chain(commit).join(", ") {
        by if by.is_empty() => format!("{took}{scope}"),
        by => format!("{took}{scope} ({})", one_line(&by)),
    })
}
