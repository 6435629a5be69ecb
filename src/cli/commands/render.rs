//! `rjob render`.

use itertools::Itertools as _;
use serde::{Serialize, Serializer};

use crate::artifact::Library;
use crate::cli::args::Selection;
use crate::cli::context::{Context, Offline};
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::cli::units;
use crate::hadoop::conf::JobConf;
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

#[derive(Serialize)]
struct JobJson<'a> {
    name: &'a str,
    #[serde(serialize_with = "as_object")]
    properties: JobConf,
}

fn as_object<S: Serializer>(conf: &JobConf, out: S) -> Result<S::Ok, S::Error> {
    out.collect_map(conf.iter())
}

/// Gives the version of each result that the user may see.
struct Masking {
    is_on: bool,
    hid_a_value: bool,
}

impl Masking {
    fn properties(&mut self, rendering: Rendering<'_>) -> CommandResult<JobConf> {
        let whole = rendering.properties()?;
        Ok(self.choose(masked(&whole), whole))
    }

    fn command_line(&mut self, rendering: Rendering<'_>) -> CommandResult<String> {
        Ok(self.choose(rendering.command_line(false)?, rendering.command_line(true)?))
    }

    fn choose<T: PartialEq>(&mut self, hidden: T, whole: T) -> T {
        self.hid_a_value |= self.is_on && hidden != whole;
        if self.is_on { hidden } else { whole }
    }
}

pub async fn cmd_render(ui: &Ui, context: &Context, args: &RenderArgs) -> CommandResult {
    let Offline { project, setup, graph } = context.offline()?;
    let selected = args.selection.resolve(&project.jobs, &graph)?;
    let jobs = selected.into_iter().map(|index| &project.jobs[index]).collect_vec();
    let library = Library::default();
    let mut masking = Masking { is_on: !args.show_sensitive, hid_a_value: false };
    let loaded = jobs.iter().map(|&job| (job, library.load(job))).collect_vec();
    let renderings = loaded.iter().map(|(job, artifacts)| Rendering {
        project: &project.name,
        job,
        artifacts,
        setup: &setup,
    });
    match args.format {
        RenderFormat::Manifest => return print_manifest(ui, context, args, &jobs),
        RenderFormat::Xml => {
            check_fits_job_xml(&jobs)?;
            for rendering in renderings {
                ui.write(masking.properties(rendering)?.to_xml())?;
            }
        }
        RenderFormat::Options => {
            let titled = |rendering: Rendering<'_>| {
                let title = (jobs.len() > 1).then(|| format!("# {:?}\n", rendering.job.name));
                Ok(title.unwrap_or_default() + &masking.command_line(rendering)?)
            };
            // All or nothing, since a shell may be reading.
            ui.write(renderings.map(titled).collect::<CommandResult<Vec<_>>>()?.join("\n"))?;
        }
        RenderFormat::Json => ui.json_list(renderings.map(|rendering| {
            Ok(JobJson { name: &rendering.job.name, properties: masking.properties(rendering)? })
        }))?,
    }
    if masking.hid_a_value {
        ui.warn("sensitive values are hidden; add --show-sensitive for output that can run");
    }
    warn_of_what_only_apply_can_do(ui, &jobs);
    Ok(())
}

fn warn_of_what_only_apply_can_do(ui: &Ui, jobs: &[&Job]) {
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
}

fn print_manifest(ui: &Ui, context: &Context, args: &RenderArgs, jobs: &[&Job]) -> CommandResult {
    if args.show_sensitive {
        return Err(CommandError::new("--format manifest never shows sensitive values")
            .with_help("use --format json to see them"));
    }
    let names = jobs.iter().map(|job| job.name.as_str()).collect_vec();
    ui.write(manifest::explain(&context.manifest_file()?, &context.load_options(), &names)?)
}

fn check_fits_job_xml(jobs: &[&Job]) -> CommandResult {
    match jobs {
        [job] if matches!(job.kind, JobKind::Driver(_)) => Err(CommandError::new(format!(
            "`{}` is a driver, which writes its own job.xml",
            job.name
        ))
        .with_help("use --format options for its command, or --format json")),
        [_] => Ok(()),
        [] => Err(CommandError::no_jobs()),
        [first, ..] => Err(CommandError::new(format!(
            "a job.xml holds one job, and {} are selected",
            units::number(jobs.len())
        ))
        .with_help(format!("name one, such as `{}`, or use --format json", first.name))),
    }
}
