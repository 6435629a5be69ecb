//! Gathers what a project says: its manifest, the files that it includes, and outside variables.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use itertools::Itertools as _;
use rayon::prelude::*;

use super::decode::{invalid, unknown};
use super::files::Files;
use super::syntax::duplicate_key;
use super::template::{self, Expressions, GIVEN_NAMES};
use super::tree::{Entry, Node, ScalarKind};
use super::{LoadOptions, schema};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};

/// The keys that an included file may add to.
const INCLUDED_KEYS: [&str; 3] = ["jobs", "templates", "vars"];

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

    /// Checks the names of jobs, targets, axes and variables.
    pub fn check_names(&self, expressions: &Expressions<'_>, errors: &mut Diagnostics) {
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
        let names: indexmap::IndexSet<_> = jobs.iter().map(|job| &*job.key).collect();
        for Entry { key, key_span, .. } in overrides.filter(|job| !names.contains(&*job.key)) {
            errors.push(unknown("unknown-job", key, key_span, names.iter().copied()));
        }
        let awaited = self.layers().flat_map(|layer| layer.items_at("after"));
        for item in awaited {
            let fleet = item.text().unwrap_or_default().split('/').next().unwrap_or_default();
            if !fleet.contains(['*', '?', '[', '{']) && !names.contains(fleet) {
                errors.push(unknown("unknown-job", fleet, &item.span, names.iter().copied()));
            }
        }
        let outside = self.file_vars.iter().chain(&self.flag_vars);
        for Entry { key, key_span, .. } in
            self.declared_variables().chain(self.axes()).chain(outside)
        {
            if GIVEN_NAMES.contains(&&**key) {
                let error = invalid(format!("rjob sets the variable `{key}` itself"), key_span);
                errors.push(error.with_help("choose another name"));
            }
        }
        errors
            .extend(self.flag_vars.iter().filter_map(|it| self.check_used(it, expressions).err()));
    }

    /// Refuses a `--var` that would change nothing: a misspelt one would leave the default in force.
    fn check_used(&self, flag: &Entry, expressions: &Expressions<'_>) -> Result<(), Diagnostic> {
        let name = &*flag.key;
        let is_axis = self.axes().any(|axis| axis.key == flag.key);
        let declared = || self.declared_variables().map(|entry| &*entry.key);
        if declared().any(|known| known == name)
            || GIVEN_NAMES.contains(&name)
            || (expressions.mention(name) && !is_axis)
        {
            return Ok(());
        }
        let error = unknown(UNKNOWN_VARIABLE, name, &flag.key_span, declared().unique());
        Err(match is_axis {
            true => error.with_help(format!("`{name}` is an axis: select an instance by its name")),
            false if error.help.is_none() => error.with_help("no template uses it: leave it out"),
            false => error,
        })
    }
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
    let options = glob::MatchOptions { require_literal_leading_dot: true, ..Default::default() };
    let options = glob::MatchOptions { case_sensitive: true, ..options };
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
