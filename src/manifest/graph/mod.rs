//! Which jobs run after which.

mod select;
mod trie;

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use itertools::Itertools as _;
use select::Names;
pub(super) use select::widen_ranges;
use trie::Trie;

use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::hadoop::glob::Glob;
use crate::hadoop::listing::is_hidden;
use crate::hadoop::path::{FsPath, Namespace};
use crate::job::{ArtifactSource, InputSource, Job};

/// Two large fleets in which every job reads all of the other would otherwise exhaust the memory.
const MAX_DEPENDENCIES: usize = 10_000_000;

/// How many components an output may have, as in HDFS. The trie recurses once for each.
const MAX_PATH_DEPTH: usize = 1000;

/// Which jobs run after which.
#[derive(Clone, Debug)]
pub struct Graph {
    needs: Vec<Vec<usize>>,
    reads: Vec<Vec<usize>>,
    needed_by: Vec<Vec<usize>>,
    order: Vec<usize>,
}

impl Graph {
    /// Infers the graph from paths and `after`. Reports paths that do not resolve, cycles, and outputs
    /// that are equal, nested or read by their own job.
    pub fn build(jobs: &[Job], namespace: &Namespace) -> Result<Self, Diagnostics> {
        let mut errors = Diagnostics::default();
        let outputs = resolve_outputs(jobs, namespace, &mut errors);
        let mut finder = Finder {
            jobs,
            namespace,
            outputs: index_outputs(jobs, &outputs, &mut errors),
            names: None,
            writers: HashMap::new(),
            errors,
        };
        let (mut needs, mut reads, mut count) = (Vec::new(), Vec::new(), 0);
        for (index, job) in jobs.iter().enumerate() {
            let read = finder.read_by(index);
            let needed = sorted([finder.awaited_by(index), read.clone()].concat());
            count += needed.len();
            if count > MAX_DEPENDENCIES {
                let message = "the jobs have more than ten million dependencies between them";
                let help = "narrow the inputs, or put one job between the two fleets";
                let error = Diagnostic::error("limit", message).at(&job.origins.job);
                return Err(error.with_help(help).into());
            }
            needs.push(needed);
            reads.push(read);
        }
        let mut needed_by = vec![Vec::new(); jobs.len()];
        for (job, needed) in needs.iter().enumerate() {
            needed.iter().for_each(|&earlier| needed_by[earlier].push(job));
        }
        let mut errors = finder.errors;
        let order = sort(jobs, &needs, &needed_by).map_err(|cycle| errors.push(cycle));
        match order {
            Ok(order) if errors.is_empty() => Ok(Self { needs, reads, needed_by, order }),
            _ => Err(errors),
        }
    }

    /// The jobs that must finish before `job`.
    pub fn needs(&self, job: usize) -> &[usize] {
        &self.needs[job]
    }

    /// Those of [`needs`](Self::needs) whose output `job` reads, as input or cache entry.
    pub fn reads(&self, job: usize) -> &[usize] {
        &self.reads[job]
    }

    /// The jobs that need `job`.
    pub fn needed_by(&self, job: usize) -> &[usize] {
        &self.needed_by[job]
    }

    /// Every job, each after all that it needs.
    pub fn order(&self) -> &[usize] {
        &self.order
    }
}

fn sorted(mut jobs: Vec<usize>) -> Vec<usize> {
    jobs.sort_unstable();
    jobs.dedup();
    jobs
}

fn invalid_path(cause: impl ToString, span: &Span, job: &Job) -> Diagnostic {
    Diagnostic::error("invalid-path", cause.to_string())
        .at(span)
        .with_help("write a path on the target's file system, such as /data/in")
        .in_job(&job.name)
}

struct ResolvedOutput<'a> {
    job: usize,
    path: FsPath,
    span: &'a Span,
}

fn resolve_outputs<'a>(
    jobs: &'a [Job],
    namespace: &Namespace,
    errors: &mut Diagnostics,
) -> Vec<ResolvedOutput<'a>> {
    let mut resolved = Vec::with_capacity(jobs.len());
    for (index, job) in jobs.iter().enumerate() {
        for output in &job.outputs {
            match namespace.resolve(&output.path) {
                Ok(path) if path.components().nth(MAX_PATH_DEPTH).is_some() => {
                    let cause = "the output lies more than 1,000 folders deep";
                    errors.push(invalid_path(cause, &output.span, job));
                }
                Ok(path) => resolved.push(ResolvedOutput { job: index, path, span: &output.span }),
                Err(cause) => errors.push(invalid_path(cause, &output.span, job)),
            }
        }
    }
    resolved
}

fn index_outputs<'a>(
    jobs: &[Job],
    outputs: &'a [ResolvedOutput<'_>],
    errors: &mut Diagnostics,
) -> Trie<'a> {
    let mut trie = Trie::default();
    for ResolvedOutput { job, path, span } in outputs {
        let Some(other) = trie.insert(path.components(), *job) else {
            continue;
        };
        let (job, other) = (&jobs[*job], &jobs[other]);
        let help = if job.fleet == other.fleet && job.name != other.name {
            "use every axis of `for-each` in `output`"
        } else {
            "give each output a folder of its own, outside all others"
        };
        let message = format!("{path} is, holds or lies in an output of `{}`", other.name);
        let error = Diagnostic::error("overlapping-outputs", message).at(span);
        errors.push(error.with_help(help).in_job(&job.name));
    }
    trie
}

/// Finds the jobs that one depends on.
struct Finder<'a> {
    jobs: &'a [Job],
    namespace: &'a Namespace,
    outputs: Trie<'a>,
    names: Option<Names<'a>>,
    /// Results for wildcards, which the instances of a fleet often share.
    writers: HashMap<String, Vec<usize>>,
    errors: Diagnostics,
}

impl Finder<'_> {
    fn read_by(&mut self, index: usize) -> Vec<usize> {
        let job = &self.jobs[index];
        let inputs = job.inputs.iter().filter_map(|input| match &input.source {
            InputSource::Target(pattern) => Some((Cow::from(pattern), &input.span)),
            InputSource::Local(path) if self.namespace.is_local() => {
                Some((path.pattern().to_string().into(), &input.span))
            }
            InputSource::Local(_) => None,
        });
        let entries = job.artifacts().filter_map(|artifact| match &artifact.source {
            ArtifactSource::Target(pattern) => Some((Cow::from(pattern), &artifact.span)),
            ArtifactSource::Local(_) | ArtifactSource::Node(_) => None,
        });
        let patterns: Vec<_> = inputs.chain(entries).collect();
        sorted(patterns.iter().flat_map(|(it, span)| self.writers_of(it, span, index)).collect())
    }

    fn awaited_by(&mut self, index: usize) -> Vec<usize> {
        let (jobs, job) = (self.jobs, &self.jobs[index]);
        let mut awaited = Vec::new();
        for path in &job.policy.wait_for {
            awaited.extend(self.writers_of(&path.path, &path.span, index));
        }
        for pattern in &job.policy.after {
            match self.names.get_or_insert_with(|| Names::new(jobs)).find(pattern, jobs) {
                // A glob such as `*` is meant for the others.
                Ok(found) if *pattern != job.name => {
                    awaited.extend(found.into_iter().filter(|&other| other != index));
                }
                Ok(found) => awaited.extend(found),
                Err(error) => self.errors.push(error.at(job.origin("after")).in_job(&job.name)),
            }
        }
        awaited
    }

    /// The other jobs whose outputs a pattern in the job `reader` reaches.
    fn writers_of(&mut self, pattern: &str, span: &Span, reader: usize) -> Vec<usize> {
        let job = &self.jobs[reader];
        let mut writers = self.search(pattern).unwrap_or_else(|cause| {
            self.errors.push(invalid_path(cause, span, job));
            Vec::new()
        });
        if let Ok(position) = writers.binary_search(&reader) {
            writers.remove(position);
            self.errors.push(
                Diagnostic::error(
                    "reads-own-output",
                    format!("`{pattern}` reaches the job's output"),
                )
                .at(span)
                .with_help("move the output elsewhere, or narrow this path")
                .in_job(&job.name),
            );
        }
        writers
    }

    fn search(&mut self, pattern: &str) -> Result<Vec<usize>, String> {
        if let Some(writers) = self.writers.get(pattern) {
            return Ok(writers.clone());
        }
        let path = self.namespace.resolve_pattern(pattern).map_err(|cause| cause.to_string())?;
        let glob = Glob::parse(&path).map_err(|cause| format!("bad glob `{pattern}`: {cause}"))?;
        let writers = self.outputs.find(&glob, is_hidden);
        if pattern.contains(['*', '?', '[', '{']) {
            self.writers.insert(pattern.to_owned(), writers.clone());
        }
        Ok(writers)
    }
}

/// Orders the jobs, as near to their written order as their needs allow.
fn sort(
    jobs: &[Job],
    needs: &[Vec<usize>],
    needed_by: &[Vec<usize>],
) -> Result<Vec<usize>, Diagnostic> {
    let mut unmet: Vec<usize> = needs.iter().map(Vec::len).collect();
    let mut ready: BinaryHeap<_> = unmet.iter().positions(|&n| n == 0).map(Reverse).collect();
    let mut order = Vec::with_capacity(jobs.len());
    while let Some(Reverse(job)) = ready.pop() {
        order.push(job);
        for &later in &needed_by[job] {
            unmet[later] -= 1;
            if unmet[later] == 0 {
                ready.push(Reverse(later));
            }
        }
    }
    // Each job left over needs another that is left over, so following them ends in a cycle.
    let is_left = |job: &usize| unmet[*job] > 0;
    let mut trail = indexmap::IndexSet::new();
    let mut next = (0..jobs.len()).find(is_left);
    while let Some(job) = next {
        if let (start, false) = trail.insert_full(job) {
            return Err(cycle(trail.iter().skip(start).map(|&job| &jobs[job]).collect()));
        }
        next = needs[job].iter().copied().find(is_left);
    }
    Ok(order)
}

fn cycle(members: Vec<&Job>) -> Diagnostic {
    const SHOWN: usize = 8;
    let first = members[0];
    let names = members.iter().take(SHOWN).map(|job| job.name.as_str());
    let names = names.chain((members.len() > SHOWN).then_some("...")).chain([&*first.name]);
    let message = format!("jobs need each other in a cycle: {}", itertools::join(names, " -> "));
    Diagnostic::error("cycle", message)
        .at(&first.origins.job)
        .with_help("a job needs those whose output it reads, and those in its `after`")
}
