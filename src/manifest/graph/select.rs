//! Finds jobs by name, for selectors and `after`.

use std::borrow::Cow;
use std::sync::LazyLock;

use itertools::Itertools as _;
use regex::{Captures, Regex};

use super::Graph;
use super::trie::Trie;
use crate::diagnostic::Diagnostic;
use crate::hadoop::glob::Glob;
use crate::hadoop::path::FsPath;
use crate::job::Job;
use crate::manifest::decode::suggest;
use crate::manifest::time::Time;

/// A range as plans print it between braces: of times, as in `{2026-11..2027-02}`, or of numbers, as
/// in `{01..05,09}`.
static RANGE: LazyLock<Regex> = LazyLock::new(|| {
    let (time, number) = ("([0-9]{4}-[0-9T:-]+)", "([0-9]{1,5})");
    Regex::new(&format!(r"{time}\.\.{time}|{number}\.\.{number}")).expect("the pattern is fixed")
});

/// From this length on, trying a list against every name is too slow.
const LONG_LIST: usize = 2000;

/// Jobs by their names.
pub(super) struct Names<'a>(Trie<'a>);

impl<'a> Names<'a> {
    pub fn new(jobs: &'a [Job]) -> Self {
        let mut trie = Trie::default();
        for (index, job) in jobs.iter().enumerate() {
            trie.insert(job.name.split('/'), index);
        }
        Self(trie)
    }

    /// The jobs whose names match `pattern`, or start with what it matches and a slash.
    pub fn find(&self, pattern: &str, jobs: &[Job]) -> Result<Vec<usize>, Diagnostic> {
        let expanded =
            if has_range(pattern) { expand_ranges(pattern, jobs) } else { pattern.into() };
        let glob = Glob::parse(&FsPath::new(&expanded)).map_err(|cause| {
            Diagnostic::error("invalid-value", format!("`{pattern}` is not a valid glob: {cause}"))
                .with_help("close each `{` and `[`")
        })?;
        let Some(depth) = glob.alternatives().iter().map(Vec::len).min().filter(|it| *it > 0)
        else {
            return Ok(Vec::new());
        };
        let mut found = self.0.find(&glob, |_| false);
        found.retain(|&job| jobs[job].name.split('/').count() >= depth);
        Ok(found)
    }
}

fn has_range(pattern: &str) -> bool {
    pattern.contains("..") && pattern.contains('{')
}

/// A glob that matches all that `pattern` can: it has a wildcard for each range.
pub(in crate::manifest) fn widen_ranges(pattern: &str) -> Cow<'_, str> {
    if has_range(pattern) { RANGE.replace_all(pattern, "*") } else { pattern.into() }
}

fn expand_ranges(pattern: &str, jobs: &[Job]) -> String {
    let expand = |range: &Captures<'_>| {
        let (whole, [first, last]) = range.extract();
        let listed = match (first.parse::<u32>(), last.parse()) {
            (Ok(from), Ok(to)) => (from..=to).map(|it| format!("{it:0>0$}", first.len())).join(","),
            // Times sort as text does.
            _ => {
                let components = jobs.iter().flat_map(|job| job.name.split('/'));
                let is_time = |it: &&str| it.len() == first.len() && Time::parse(it).is_some();
                components
                    .filter(|it| (first..=last).contains(it))
                    .unique()
                    .filter(is_time)
                    .join(",")
            }
        };
        let rest = pattern[range.get_match().end()..].split('/').next().unwrap_or_default();
        let ends_component = rest.strip_suffix('}').is_some_and(|it| !it.contains(['{', '}']));
        match listed.len() {
            0 => whole.to_owned(),
            // Braces that hold a slash become plain names, which are looked up rather than matched.
            LONG_LIST.. if ends_component => listed + "/",
            _ => listed,
        }
    };
    RANGE.replace_all(pattern, expand).into_owned()
}

impl Graph {
    /// The jobs that selectors name, in [`order`](Self::order); all for no selector.
    pub fn select(&self, jobs: &[Job], selectors: &[String]) -> Result<Vec<usize>, Diagnostic> {
        if selectors.is_empty() {
            return Ok(self.order.clone());
        }
        let names = Names::new(jobs);
        let mut selected = vec![false; jobs.len()];
        for selector in selectors {
            let pattern = selector.trim_start_matches('+').trim_end_matches('+');
            let found = names.find(pattern, jobs)?;
            if found.is_empty() {
                return Err(no_match(pattern, jobs));
            }
            if selector.starts_with('+') {
                mark_reachable(&found, &self.needs, &mut selected);
            }
            if selector.ends_with('+') {
                mark_reachable(&found, &self.needed_by, &mut selected);
            }
            found.into_iter().for_each(|job| selected[job] = true);
        }
        Ok(self.order.iter().copied().filter(|&job| selected[job]).collect())
    }
}

fn mark_reachable(from: &[usize], edges: &[Vec<usize>], selected: &mut [bool]) {
    let mut seen = vec![false; edges.len()];
    let mut pending = from.to_vec();
    while let Some(job) = pending.pop() {
        selected[job] = true;
        pending
            .extend(edges[job].iter().filter(|&&next| !std::mem::replace(&mut seen[next], true)));
    }
}

fn no_match(pattern: &str, jobs: &[Job]) -> Diagnostic {
    let mut error = Diagnostic::error("unknown-job", format!("no job matches `{pattern}`"));
    let fleet = pattern.split('/').next().unwrap_or_default();
    error.help = match jobs.iter().find(|job| &*job.fleet == fleet) {
        Some(job) => Some(format!("the jobs of `{fleet}` have names such as `{}`", job.name)),
        None if [".toml", ".yaml", ".yml", ".json"].iter().any(|it| pattern.ends_with(it)) => {
            Some("name a manifest with -f".to_owned())
        }
        None => suggest(fleet, jobs.iter().map(|job| &*job.fleet).dedup()),
    };
    error
}
