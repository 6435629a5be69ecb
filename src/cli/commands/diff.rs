//! `rjob diff`.

mod compare;
mod git;

use std::path::{Path, PathBuf};

use compare::{Difference, JobDiff, ProjectDiff};
use git::Revision;
use itertools::Itertools as _;
use serde_json::json;

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::text::{BAD, CHANGED, FAINT, GOOD, STRONG, Text, one_line};
use crate::cli::ui::Ui;
use crate::cli::units;
use crate::cli::views::entry::{self, Item, Look, Row};
use crate::cli::views::{markdown, plan};
use crate::manifest::{self, LoadOptions, Project};
use crate::plan::Change;

/// Further files that were not compared are counted.
const MOST_NAMED: usize = 10;

/// Show what changed in the jobs since a git revision
///
/// Resolves the manifests of the revision and of the working tree, on one clock and with no
/// cluster, and compares the jobs and the files that they ship.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob diff HEAD
  rjob diff origin/main -t prod --format markdown")]
pub struct DiffArgs {
    /// A branch, tag or commit
    #[arg(value_name = "REF")]
    revision: String,
    /// List each instance of a fleet by itself
    #[arg(long)]
    expand: bool,
    /// How to write the result; `markdown` fits a pull request
    #[arg(long, value_enum, default_value_t)]
    format: DiffFormat,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum DiffFormat {
    #[default]
    Text,
    Json,
    Markdown,
}

pub async fn cmd_diff(ui: &Ui, context: &Context, args: &DiffArgs) -> CommandResult {
    let new = context.project()?;
    let revision = Revision::check_out(&new.dir, &args.revision)?;
    let old = load_revision(context, &new.dir, &revision).inspect_err(|_| {
        ui.error(format!("cannot read the project as it was at {}:", args.revision));
    })?;
    let diff = compare::compare(old.as_ref(), &new, &revision);
    let commit = units::short_commit(&revision.commit);
    let preface = Text::from("Target ")
        .and(Text::styled(STRONG, &new.target.name))
        .and(format!(", against {} ({commit})", args.revision));
    let (entries, summary) = (entries(&diff, &new, args.expand), summary(&diff));
    match args.format {
        DiffFormat::Text => ui.print(preface.and("\n").and(plan::text(entries, &summary))),
        DiffFormat::Markdown => {
            ui.write(markdown::comment(&summary, &preface, &entries, &new.warnings))
        }
        DiffFormat::Json => ui.json(&to_json(&diff, &new, &revision)),
    }
}

/// The project at the revision, unless it or the chosen target is newer than that.
fn load_revision(
    context: &Context,
    dir: &Path,
    revision: &Revision,
) -> CommandResult<Option<Project>> {
    let file = match &context.file {
        Some(file) => revision.counterpart(file).filter(|file| file.is_file()),
        None => revision.counterpart(dir).and_then(|dir| {
            manifest::MANIFEST_NAMES.iter().map(|name| dir.join(name)).find(|file| file.is_file())
        }),
    };
    let Some(file) = file else {
        return Ok(None);
    };
    let as_it_was = |path: &PathBuf| {
        revision.counterpart(path).filter(|old| old.is_file()).unwrap_or_else(|| path.clone())
    };
    let var_files = &context.var_files.iter().map(as_it_was).collect_vec();
    let mut vars = context.vars.clone();
    loop {
        let options = LoadOptions { var_files, vars: &vars, ..context.load_options() };
        let errors = match manifest::load(&file, &options) {
            Ok(project) => return Ok(Some(project)),
            Err(errors) if errors.iter().any(|it| it.code == "unknown-target") => return Ok(None),
            Err(errors) => errors,
        };
        // A variable on the command line may be newer than the revision too.
        let unknown = errors.iter().filter(|error| error.code == manifest::UNKNOWN_VARIABLE);
        let unknown = unknown.filter_map(|error| Some(error.span.as_ref()?.text())).collect_vec();
        if vars.extract_if(.., |(name, _)| unknown.contains(&name.as_str())).count() == 0 {
            return Err(errors.into());
        }
    }
}

fn look(difference: Difference) -> Look {
    match difference {
        Difference::Added => ("+", "added", GOOD),
        Difference::Changed => ("~", "changed", CHANGED),
        Difference::Removed => ("-", "removed", BAD),
    }
}

fn entries(diff: &ProjectDiff<'_>, project: &Project, expand: bool) -> Vec<Text> {
    let item = |name, fleet, difference, changes: &[Change]| Item {
        name,
        fleet,
        look: look(difference),
        why: (difference == Difference::Removed).then_some("the output stays"),
        rows: changes.iter().map(Row::change).collect(),
        ..Item::default()
    };
    let heading = format!("target {}", project.target.name);
    let target = item(&heading, &heading, Difference::Changed, &diff.project);
    let jobs = diff.jobs.iter().map(|JobDiff { job, difference, changes }| {
        let mut item = item(&job.name, &job.fleet, *difference, changes);
        if *difference == Difference::Added {
            item.rows.extend(job.outputs.iter().map(|output| Row::words("output", &output.path)));
        }
        item
    });
    let items = (!diff.project.is_empty()).then_some(target).into_iter().chain(jobs).collect_vec();
    let mut entries = if expand { entry::expand(&items) } else { entry::collapse(&items) };
    if !diff.not_compared.is_empty() {
        let more = diff.not_compared.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
        let more = more.map(|more| format!("and {} more", units::number(more)));
        let names =
            diff.not_compared.iter().take(MOST_NAMED).map(|name| one_line(name)).chain(more);
        let note = format!("Not in git, so not compared: {}\n", names.format(", "));
        entries.push(Text::styled(FAINT, note));
    }
    entries
}

fn count(diff: &ProjectDiff<'_>, difference: Difference) -> usize {
    diff.jobs.iter().filter(|job| job.difference == difference).count()
}

fn summary(diff: &ProjectDiff<'_>) -> String {
    let counts = [Difference::Added, Difference::Changed, Difference::Removed]
        .map(|difference| (count(diff, difference), look(difference).1));
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let parts = counts.map(|(count, word)| format!("{} {word}", units::number(count)));
    match parts.chain((!diff.project.is_empty()).then(|| "target changed".to_owned())).join(", ") {
        parts if parts.is_empty() => "No changes.".to_owned(),
        parts => format!("Diff: {parts}."),
    }
}

fn to_json(diff: &ProjectDiff<'_>, project: &Project, revision: &Revision) -> serde_json::Value {
    let changes = |changes: &[Change]| {
        let change = |Change { kind, key, before, after, .. }: &Change| json!({ "kind": kind, "key": key, "before": before, "after": after });
        changes.iter().map(change).collect_vec()
    };
    let jobs = diff.jobs.iter().map(|it| {
        json!({ "name": it.job.name, "action": it.difference, "changes": changes(&it.changes) })
    });
    json!({
        "format_version": 1,
        "target": project.target.name,
        "commit": revision.commit,
        "target_changes": changes(&diff.project),
        "jobs": jobs.collect_vec(),
        "not_compared": diff.not_compared,
        "summary": {
            "added": count(diff, Difference::Added),
            "changed": count(diff, Difference::Changed),
            "removed": count(diff, Difference::Removed),
        },
    })
}
