//! Paths or job names by component, so that a glob meets only those that it can match.

use std::collections::BTreeMap;
use std::ops::Bound::{Included, Unbounded};

use crate::hadoop::glob::{Glob, Segment};

/// Jobs, each filed under a path.
#[derive(Default)]
pub(super) struct Trie<'a> {
    job: Option<usize>,
    children: BTreeMap<&'a str, Trie<'a>>,
}

impl<'a> Trie<'a> {
    /// Files `job` under a path. If that path equals, holds or lies in another, returns the other's
    /// job instead.
    pub fn insert(&mut self, path: impl Iterator<Item = &'a str>, job: usize) -> Option<usize> {
        let mut node = self;
        for component in path {
            if node.job.is_some() {
                return node.job;
            }
            node = node.children.entry(component).or_default();
        }
        let other = node.any_job();
        if other.is_none() {
            node.job = Some(job);
        }
        other
    }

    fn any_job(&self) -> Option<usize> {
        self.job.or_else(|| self.children.values().find_map(Self::any_job))
    }

    /// The jobs whose paths a glob matches, holds or lies in, sorted. What it reaches only through a
    /// wildcard or as a folder's content is left out if `is_hidden`.
    pub fn find(&self, glob: &Glob, is_hidden: fn(&str) -> bool) -> Vec<usize> {
        let mut jobs = Vec::new();
        for segments in glob.alternatives() {
            self.walk(segments, is_hidden, &mut jobs);
        }
        jobs.sort_unstable();
        jobs.dedup();
        jobs
    }

    fn walk(&self, segments: &[Segment], is_hidden: fn(&str) -> bool, jobs: &mut Vec<usize>) {
        jobs.extend(self.job);
        let (segment, rest) = (segments.first(), segments.get(1..).unwrap_or_default());
        if let Some(name) = segment.and_then(Segment::literal) {
            if let Some(child) = self.children.get(name) {
                child.walk(rest, is_hidden, jobs);
            }
            return;
        }
        let prefix = segment.map_or("", Segment::prefix);
        let from_prefix = self.children.range::<str, _>((Included(prefix), Unbounded));
        for (name, child) in from_prefix.take_while(|(name, _)| name.starts_with(prefix)) {
            if segment.is_none_or(|it| it.matches(name)) && !(rest.is_empty() && is_hidden(name)) {
                child.walk(rest, is_hidden, jobs);
            }
        }
    }
}
