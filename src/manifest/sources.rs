//! Gathers what a project says: its manifest, the files that it includes, and outside variables.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools as _;
use rayon::prelude::*;

use super::decode::{invalid, unknown};
use super::files::Files;
use super::syntax::duplicate_key;
use super::template::{self, Expressions, GIVEN_NAMES};
use super::tree::{Entry, Node, ScalarKind};
use super::{LoadOptions, schema};
use crate::diagnostic::{Diagnostic, Diagnostics, Source, nearest};

/// The keys that an included file may add to.
const INCLUDED_KEYS: [&str; 3] = ["jobs", "templates", "vars"];

/// How many references to unknown jobs are reported. Each is compared with every job's name.
pub(super) const MOST_UNKNOWN_JOBS: usize = 50;

/// A project as written, checked against the schema.
pub(super) struct Sources {
    pub files: Files,
    /// The manifest, with the included files' entries in its tables.
    pub root: Node,
    /// Variables from files named on the command line.
    pub file_vars: Vec<Entry>,
    /// Variables from the command line itself.
    pub flag_vars: Vec<Entry>,
    pub warnings: Diagnostics,
}

impl Sources {
    pub fn read(path: &Path, options: &LoadOptions<'_>) -> Result<Self, Diagnostics> {
        let mut files = Files::new(path.parent().unwrap_or(path));
        let manifest = files.parse(path, None)?;
        let mut findings: Diagnostics = schema::check(&manifest).into_iter().collect();
        if manifest.get("project").is_none() {
            findings.push(
                Diagnostic::error("missing-key", "the manifest has no `project`")
                    .at(&manifest.span)
                    .with_help("add a name, such as `project = \"clicks\"`: it owns the outputs"),
            );
        }
        let included = included_paths(&manifest, path, &mut findings);
        let parsed: Vec<_> = included.par_iter().map(|it| read_included(it, &files)).collect();
        let mut parts = vec![manifest.clone()];
        for ((path, _), part) in included.iter().zip(parsed) {
            files.remember(path);
            parts.extend(part.map_err(|errors| findings.extend(errors)));
        }
        let root = combine(&parts, &mut findings);
        let mut file_vars = Vec::new();
        for path in options.var_files {
            match files.parse(path, None) {
                Ok(file) => {
                    findings.extend(schema::check_variables(&file));
                    findings.extend(check_not_blank(file.span.source()));
                    file_vars.extend_from_slice(file.entries());
                }
                Err(errors) => findings.extend(errors),
            }
        }
        if findings.has_errors() {
            return Err(findings);
        }
        let flag_vars = options.vars.iter().map(|(name, value)| flag_variable(name, value));
        Ok(Self { files, root, file_vars, flag_vars: flag_vars.collect(), warnings: findings })
    }

    /// Every table of job keys, on any target.
    pub fn layers(&self) -> impl Iterator<Item = &Node> {
        let owners = self.root.entries_at("targets").iter().map(|target| &target.node);
        owners.chain([&self.root]).flat_map(|owner| {
            let named = owner.entries_at("templates").iter().chain(owner.entries_at("jobs"));
            owner.get("defaults").into_iter().chain(named.map(|entry| &entry.node))
        })
    }

    /// The entries of every `vars` table in the project's own files.
    fn declared_variables(&self) -> impl Iterator<Item = &Entry> {
        let targets = self.root.entries_at("targets").iter().map(|target| &target.node);
        targets.chain([&self.root]).chain(self.layers()).flat_map(|it| it.entries_at("vars"))
    }

    fn axes(&self) -> impl Iterator<Item = &Entry> {
        self.layers().flat_map(|layer| layer.entries_at("for-each"))
    }

    /// Checks the names of jobs and targets, and those that refer to jobs.
    pub fn check_names(&self, errors: &mut Diagnostics) {
        let (jobs, targets) = (self.root.entries_at("jobs"), self.root.entries_at("targets"));
        for Entry { key, key_span, .. } in jobs.iter().chain(targets) {
            let is_word = |c: char| c.is_alphanumeric() || c == '_';
            let is_allowed = |c: char| is_word(c) || "-.".contains(c) || is_mark(c);
            if !key.starts_with(is_word) || !key.chars().all(is_allowed) {
                errors.push(invalid(format!("`{key}` cannot be a name"), key_span).with_help(
                    "use letters, digits and `_`, and after the first also `-` and `.`",
                ));
            }
        }
        let overrides = targets.iter().flat_map(|target| target.node.entries_at("jobs"));
        let awaited = self.layers().flat_map(|layer| layer.items_at("after")).filter_map(|item| {
            let fleet = item.text()?.split('/').next()?;
            (!fleet.contains(['*', '?', '[', '{'])).then_some((fleet, &item.span))
        });
        let names: IndexSet<_> = jobs.iter().map(|job| &*job.key).collect();
        let references = overrides.map(|job| (&*job.key, &job.key_span)).chain(awaited);
        for (name, span) in references.filter(|it| !names.contains(it.0)).take(MOST_UNKNOWN_JOBS) {
            errors.push(unknown("unknown-job", name, span, names.iter().copied()));
        }
    }

    /// Checks the names of axes and variables. A misspelt one from outside would leave the default
    /// in force.
    pub fn check_variables(&self, expressions: &Expressions<'_>, findings: &mut Diagnostics) {
        let outside = self.file_vars.iter().chain(&self.flag_vars);
        for Entry { key, key_span, .. } in
            self.declared_variables().chain(self.axes()).chain(outside)
        {
            if GIVEN_NAMES.contains(&&**key) {
                let error = invalid(format!("rjob sets the variable `{key}` itself"), key_span);
                findings.push(error.with_help("choose another name"));
            }
        }
        let declared: IndexSet<_> = self.declared_variables().map(|entry| &*entry.key).collect();
        let axes: IndexSet<_> = self.axes().map(|entry| &*entry.key).collect();
        let is_unused = |entry: &&Entry| {
            let name = &*entry.key;
            !declared.contains(name)
                && !GIVEN_NAMES.contains(&name)
                && (axes.contains(name) || !expressions.mention(name))
        };
        for Entry { key, key_span, .. } in self.flag_vars.iter().filter(is_unused) {
            let error = unknown(UNKNOWN_VARIABLE, key, key_span, declared.iter().copied());
            findings.push(match axes.contains(&**key) {
                true => {
                    error.with_help(format!("`{key}` is an axis: select an instance by its name"))
                }
                false if error.help.is_none() => {
                    error.with_help("no template uses it: leave it out")
                }
                false => error,
            });
        }
        // A file may serve several projects, so a name that is like none of this one's may stay.
        for Entry { key, key_span, .. } in self.file_vars.iter().filter(is_unused) {
            findings.extend(nearest(key, declared.iter().copied()).map(|meant| {
                Diagnostic::warning("unused-variable", format!("nothing uses `{key}`"))
                    .at(key_span)
                    .with_help(format!("did you mean `{meant}`?"))
            }));
        }
    }
}

/// A blank file of variables is what a failed export leaves.
fn check_not_blank(file: &Source) -> Option<Diagnostic> {
    file.text().trim().is_empty().then(|| {
        Diagnostic::warning("empty-var-file", format!("{} is empty", file.name())).with_help(
            "the project's own values apply; if that is meant, put a comment in the file",
        )
    })
}

/// The code of the error for a `--var` that nothing uses. Its span is the variable's name.
pub const UNKNOWN_VARIABLE: &str = "unknown-variable";

/// Whether a character may be an accent, which macOS stores apart from its letter.
fn is_mark(c: char) -> bool {
    !c.is_ascii() && !c.is_whitespace() && !c.is_control()
}

/// A variable whose source is just its name, since the value may be a secret.
fn flag_variable(name: &str, value: &str) -> Entry {
    let span = Source::new("--var", name).span(0..name.len());
    let node = Node::scalar(ScalarKind::of_bare(value), &template::escape(value), &span);
    Entry { key: name.into(), key_span: span, node }
}

/// The files that `include` names, in written and then sorted order, each with the item that names it.
fn included_paths<'a>(
    manifest: &'a Node,
    own_path: &Path,
    findings: &mut Diagnostics,
) -> Vec<(PathBuf, &'a Node)> {
    let dir = own_path.parent().unwrap_or(own_path);
    let mut paths = Vec::new();
    for item in manifest.items_at("include") {
        let Some(pattern) = item.text() else { continue };
        if !pattern.contains(['*', '?', '[']) {
            paths.push((dir.join(pattern), item));
            continue;
        }
        match matching_files(dir, pattern) {
            Ok(found) if found.is_empty() => findings.push(
                Diagnostic::warning("empty-include", format!("no file matches `{pattern}`"))
                    .at(&item.span),
            ),
            Ok(found) => paths.extend(found.into_iter().map(|path| (path, item))),
            Err(cause) => {
                findings.push(invalid(format!("cannot include `{pattern}`: {cause}"), &item.span));
            }
        }
    }
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen = std::collections::HashSet::from([identity(own_path)]);
    paths.retain(|(path, _)| seen.insert(identity(path)));
    paths
}

fn matching_files(dir: &Path, pattern: &str) -> Result<Vec<PathBuf>, Box<dyn std::error::Error>> {
    let pattern = Path::new(&glob::Pattern::escape(&dir.to_string_lossy())).join(pattern);
    // Editors and macOS leave hidden files beside the real ones.
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let found = glob::glob_with(&pattern.to_string_lossy(), options)?;
    Ok(found.filter_ok(|path| !path.is_dir()).collect::<Result<_, _>>()?)
}

fn read_included((path, item): &(PathBuf, &Node), files: &Files) -> Result<Node, Diagnostics> {
    let file = files.parse(path, Some(&item.span))?;
    let mut errors: Diagnostics = schema::check(&file).into_iter().collect();
    for key in ["project", "include", "defaults", "targets"] {
        errors.extend(file.entry(key).map(|entry| {
            Diagnostic::error("unknown-key", format!("an included file cannot set `{key}`"))
                .at(&entry.key_span)
                .with_help("it adds `jobs`, `templates` and `vars`: move this to the manifest")
        }));
    }
    if errors.is_empty() { Ok(file) } else { Err(errors) }
}

/// The first of `parts`, with the jobs, templates and variables of all.
fn combine(parts: &[Node], errors: &mut Diagnostics) -> Node {
    let mut root = parts[0].without(&INCLUDED_KEYS).entries().to_vec();
    for key in INCLUDED_KEYS {
        let mut all = IndexMap::<&str, &Entry>::new();
        for entry in parts.iter().flat_map(|part| part.entries_at(key)) {
            if let Some(first) = all.insert(&entry.key, entry) {
                errors.push(duplicate_key(&entry.key, &first.key_span, &entry.key_span));
            }
        }
        root.extend(parts.iter().find_map(|part| part.entry(key)).map(|first| {
            first.holding(Node::table(
                all.into_values().cloned().collect::<Vec<_>>(),
                &first.node.span,
            ))
        }));
    }
    Node::table(root, &parts[0].span)
}
