//! `rjob import`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::ValueHint;

use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::hadoop::connection::{Place, Setup, TargetSpec};
use crate::hadoop::yarn::JobProperty;
use crate::import::{Importer, Syntax, is_job_id};

/// Turn shell scripts, job.xml or Oozie files into a manifest
///
/// Prints the manifest, with paths that start at the current folder. Scripts are read, never run.
/// What cannot be carried over becomes a comment and a warning.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob import nightly.sh > rjob.toml
  rjob import coordinator.xml job.properties --format yaml > rjob.yaml
  rjob import job_1700000000000_0042 -t prod   # a past run")]
pub struct ImportArgs {
    /// Scripts, job.xml or history files, Oozie's XML and properties, or the ids of past jobs
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// The manifest's language
    #[arg(long, value_enum, default_value_t)]
    format: Language,
    /// Exit 1 if anything could not be carried over
    #[arg(long)]
    strict: bool,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Language {
    #[default]
    Toml,
    Yaml,
}

pub async fn cmd_import(ui: &Ui, context: &Context, args: &ImportArgs) -> CommandResult {
    let (ids, files): (Vec<_>, Vec<_>) = args
        .files
        .iter()
        .partition(|file| file.to_str().is_some_and(is_job_id) && !context.path(file).exists());
    // Files need no target, though one helps to tell a job's properties from its cluster's.
    let target = match target(context) {
        Err(_) if ids.is_empty() && context.target.is_none() => None,
        found => Some(found?),
    };
    let mut importer =
        Importer::new(&context.environment.current_dir, target.as_ref(), context.now);
    importer.read_files(&files)?;
    if let Some(target) = &target {
        for id in ids {
            let id = id.display().to_string().replace("application_", "job_");
            importer.read_run(&id, past_run(context, target, &id).await?)?;
        }
    }
    let imported = importer.finish(match args.format {
        Language::Toml => Syntax::Toml,
        Language::Yaml => Syntax::Yaml,
    })?;
    ui.write(&imported.manifest)?;
    ui.report(&imported.warnings);
    if args.strict && !imported.warnings.is_empty() {
        return Err(CommandError::new("not everything could be carried over")
            .with_help("the comments in the manifest say what is left to do"));
    }
    Ok(())
}

/// The project's target. Without a project, the cluster that `hadoop` would use.
fn target(context: &Context) -> CommandResult<Setup> {
    // The shell has already emptied the file that the manifest is being written to.
    let has_project =
        context.manifest_file().is_ok_and(|file| file.metadata().is_ok_and(|it| it.len() > 0));
    let spec = match has_project || context.target.is_some() {
        true => context.project()?.target.spec,
        false => TargetSpec {
            place: Place::Ambient,
            project_dir: context.environment.current_dir.clone(),
            properties: BTreeMap::new(),
            hadoop_home: None,
            classpath: Vec::new(),
            origins: BTreeMap::new(),
        },
    };
    Ok(Setup::load(&spec, &context.environment)?)
}

async fn past_run(context: &Context, target: &Setup, id: &str) -> CommandResult<Vec<JobProperty>> {
    let Some(cluster) = target.clone().connect(&context.environment).await?.cluster else {
        return Err(CommandError::new(format!("there is no cluster to ask for {id}"))
            .with_help("choose a target with -t, or set HADOOP_CONF_DIR"));
    };
    cluster.yarn.job_conf(id).await?.ok_or_else(|| {
        CommandError::new(format!("the history server does not know {id}")).with_help(
            "check the id and the target's `history-server`; a job is listed once it has ended",
        )
    })
}
