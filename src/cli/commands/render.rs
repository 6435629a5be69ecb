//! `rjob render`.

use itertools::Itertools as _;
use serde_json::{Map, Value, json};

use crate::artifact::Library;
use crate::cli::args::Selection;
use crate::cli::context::{Context, Offline};
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::job::{Job, JobKind};
use crate::manifest;
use crate::translate::render::{Rendering, masked};

/// Print a job as job.xml or as a Hadoop command line
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob render top-pages > job.xml          # for `mapred job -submit job.xml`
  rjob render top-pages --format options   # the equivalent Hadoop command
  rjob render --format json                # the properties of every job")]
pub struct RenderArgs {
    #[command(flatten)]
    selection: Selection,
    /// What to print
    #[arg(long, value_enum, default_value_t)]
    format: RenderFormat,
    /// Print passwords and tokens too, so that the output can run
    #[arg(long)]
    show_sensitive: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum RenderFormat {
    /// A job.xml that `mapred job -submit` accepts
    #[default]
    Xml,
    /// The equivalent Hadoop command, with its environment
    Options,
    /// The resolved keys, each with the place that set it
    Manifest,
    /// A list of names and properties
    Json,
}

pub async fn cmd_render(ui: &Ui, context: &Context, args: &RenderArgs) -> CommandResult {
    let Offline { project, setup, graph } = context.offline()?;
    let selected = args.selection.resolve(&project.jobs, &graph)?;
    let jobs = selected.into_iter().map(|index| &project.jobs[index]).collect_vec();
    match args.format {
        RenderFormat::Xml => check_fits_job_xml(&jobs)?,
        RenderFormat::Manifest => return print_manifest(ui, context, args, &jobs),
        RenderFormat::Options | RenderFormat::Json => {}
    }
    let library = Library::default();
    let mut hides_values = false;
    let mut listed = Vec::new();
    let mut texts = Vec::new();
    for &job in &jobs {
        let artifacts = library.load(job);
        let rendering =
            Rendering { project: &project.name, job, artifacts: &artifacts, setup: &setup };
        if args.format == RenderFormat::Options {
            let [hidden, whole] = [false, true].map(|reveal| rendering.command_line(reveal));
            let command = choose(hidden?, whole?, args, &mut hides_values);
            let title = if jobs.len() > 1 { format!("# {:?}\n", job.name) } else { String::new() };
            texts.push(title + &command);
            continue;
        }
        let whole = rendering.properties()?;
        let conf = choose(masked(&whole), whole, args, &mut hides_values);
        if args.format == RenderFormat::Xml {
            texts.push(conf.to_xml());
        } else {
            let properties: Map<_, _> =
                conf.iter().map(|(name, value)| (name.to_owned(), Value::from(value))).collect();
            listed.push(json!({ "name": job.name, "properties": properties }));
        }
    }
    match args.format {
        RenderFormat::Json => ui.json(&listed)?,
        _ => ui.write(texts.join("\n"))?,
    }
    if hides_values {
        ui.warn("sensitive values are hidden; add --show-sensitive for output that can run");
    }
    let is_control = |c: char| c < ' ' && !"\t\n\r".contains(c);
    let mut properties = jobs.iter().flat_map(|job| &job.properties);
    if let Some((name, _)) = properties.find(|(_, value)| value.contains(is_control)) {
        ui.warn(format!(
            "`{name}` holds a control character: apply can submit that, but Hadoop's client writes \
             it in a form that the cluster cannot read"
        ));
    }
    if jobs.iter().any(|job| !job.secrets.is_empty()) {
        ui.warn("`secrets` are left out: only apply hands them over");
    }
    Ok(())
}

fn print_manifest(ui: &Ui, context: &Context, args: &RenderArgs, jobs: &[&Job]) -> CommandResult {
    if args.show_sensitive {
        return Err(CommandError::new("--format manifest never shows sensitive values")
            .with_help("use --format json to see them"));
    }
    let names = jobs.iter().map(|job| job.name.as_str()).collect_vec();
    ui.write(manifest::explain(&context.manifest_file()?, &context.load_options(), &names)?)
}

/// The version of a result that the user may see.
fn choose<T: PartialEq>(hidden: T, whole: T, args: &RenderArgs, hides_values: &mut bool) -> T {
    if args.show_sensitive {
        return whole;
    }
    *hides_values |= hidden != whole;
    hidden
}

fn check_fits_job_xml(jobs: &[&Job]) -> CommandResult {
    match jobs {
        [job] if matches!(job.kind, JobKind::Driver(_)) => Err(CommandError::new(format!(
            "`{}` is a driver, which writes its own job.xml",
            job.name
        ))
        .with_help("use --format options for its command, or --format json")),
        [_] => Ok(()),
        [] => Err(CommandError::new("the project has no jobs")),
        [first, ..] => Err(CommandError::new(format!(
            "a job.xml holds one job, and {} are selected",
            jobs.len()
        ))
        .with_help(format!("name one, such as `{}`, or use --format json", first.name))),
    }
}
