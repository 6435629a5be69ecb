//! The steps from a project's files to its jobs.

use std::path::Path;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::fleet::{Expander, Fleet, Spent, check_after};
use super::layers::Layers;
use super::sources::Sources;
use super::template::{self, Expressions, Scope, Variables};
use super::tree::{Entry, Node, ScalarKind};
use super::{LoadOptions, Project, target};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::job::Job;

/// Reads the manifest at the absolute path `file`, with all that it includes.
pub fn load(file: &Path, options: &LoadOptions<'_>) -> Result<Project, Diagnostics> {
    let (mut project, jobs) = with_fleets(file, options, jobs)?;
    project.jobs = jobs;
    Ok(project)
}

/// Reads a project up to its fleets, and hands those to `finish`. The project has no jobs yet.
pub(super) fn with_fleets<T>(
    file: &Path,
    options: &LoadOptions<'_>,
    finish: impl FnOnce(&Expander<'_>, &[Fleet<'_>], &mut Diagnostics) -> T,
) -> Result<(Project, T), Diagnostics> {
    let sources = Sources::read(file, options)?;
    let Sources { files, root, file_vars, flag_vars, .. } = &sources;
    let (target_name, target_table) = target::choose(root, options.target)?;
    let outside = || file_vars.iter().chain(flag_vars);

    let mut errors = Diagnostics::default();
    let engine = template::engine(options.environment, options.now);
    let mut expressions = Expressions::new(&engine);
    expressions.compile(root, &mut errors);
    outside().for_each(|variable| expressions.compile(&variable.node, &mut errors));
    sources.check_names(&mut errors);
    sources.check_variables(&expressions, &mut errors);
    let layers = Layers::new(root.get("defaults"), root.entries_at("templates"), &target_table);
    sources.layers().for_each(|layer| layers.check(layer, &mut errors));
    if errors.has_errors() {
        return Err(errors);
    }

    let name = root.at("project").text().unwrap_or_default();
    let given = [("project", name), ("target", &target_name)].map(|(key, value)| Entry {
        key: key.into(),
        key_span: root.span.clone(),
        node: Node::scalar(ScalarKind::Text, value, &root.span),
    });
    let declared = root.entries_at("vars").iter().chain(target_table.entries_at("vars"));
    let variables = Variables::new(declared.chain(outside()).chain(&given));
    let target_keys = target_table.without(&["vars", "defaults", "jobs"]);
    let target_keys = Scope::new(&expressions, &variables).render(&target_keys)?;
    let target = target::resolve(&target_name, &target_keys, files)?;

    let expander = Expander {
        files,
        layers: &layers,
        expressions: &expressions,
        variables: &variables,
        overrides: &Variables::new(outside()),
        now: options.now,
        spent: Spent::default(),
    };
    let fleets = each(root.entries_at("jobs"), &mut errors, |entry| {
        expander.fleet(entry).map(Some).map_err(|error| vec![error.in_job(&*entry.key)])
    });
    if errors.iter().any(is_limit) {
        return Err(errors);
    }
    let result = finish(&expander, &fleets, &mut errors);
    if errors.has_errors() {
        return Err(errors);
    }
    let (name, dir) = (name.to_owned(), files.project_dir().to_owned());
    let warnings = sources.warnings.iter().cloned().chain(errors).collect();
    Ok((Project { name, dir, target, jobs: Vec::new(), warnings }, result))
}

fn jobs(expander: &Expander<'_>, fleets: &[Fleet<'_>], errors: &mut Diagnostics) -> Vec<Job> {
    let instances =
        fleets.iter().flat_map(|fleet| fleet.instances.iter().map(move |it| (fleet, it)));
    let jobs = each(&instances.collect::<Vec<_>>(), errors, |&(fleet, instance)| {
        let name = |error: Diagnostic| error.in_job(fleet.name_of(instance));
        expander.job(fleet, instance).map_err(|errors| errors.into_iter().map(name).collect())
    });
    // With a job missing, a name could seem to refer to nothing.
    if !errors.has_errors() {
        errors.extend(check_after(fleets, &jobs));
    }
    jobs
}

fn is_limit(error: &Diagnostic) -> bool {
    error.code == "limit"
}

/// Works on all items in parallel and keeps their order. Stops as soon as one is past a limit.
fn each<'a, I: Sync, T: Send>(
    items: &'a [I],
    errors: &mut Diagnostics,
    work: impl Fn(&'a I) -> Result<Option<T>, Vec<Diagnostic>> + Sync,
) -> Vec<T> {
    let limit = OnceLock::new();
    let results = items.par_iter().with_min_len(64).map(|item| {
        let result = if limit.get().is_none() { work(item) } else { Ok(None) };
        if let Some(error) =
            result.as_ref().err().and_then(|all| all.iter().find(|it| is_limit(it)))
        {
            limit.get_or_init(|| error.clone());
            return Ok(None);
        }
        result
    });
    let results: Vec<_> = results.collect();
    let keep = |result: Result<_, Vec<_>>| result.map_err(|found| errors.extend(found)).ok()?;
    let kept = results.into_iter().filter_map(keep).collect();
    errors.extend(limit.into_inner());
    kept
}
