//! Turns a job into Hadoop's terms: properties, job.xml and a command line. Pure.

mod classes;
pub mod command;
mod draft;
pub mod env;
mod inputs;
pub mod launch;
pub mod render;
pub mod resources;
mod streaming;
pub mod submission;
pub mod wiring;

use draft::Draft;
pub use inputs::input_patterns;
use itertools::Itertools as _;

use crate::artifact::{ClassPath, JobArtifacts};
use crate::diagnostic::Diagnostics;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::job::{Job, JobKind};

/// The properties that a job's keys stand for, under their current names, with its inputs and output
/// as the manifest gives them. Holds nothing of one run: no uploads, cache lists or staging folder.
/// For a driver, these are the properties that every job it starts must get.
pub fn job_conf(
    project: &str,
    job: &Job,
    artifacts: &JobArtifacts,
    setup: &Setup,
) -> Result<JobConf, Diagnostics> {
    job_conf_reading(project, job, artifacts, setup, &input_patterns(job, &setup.namespace)?)
}

/// Like [`job_conf`], where each input is read from the qualified globs at its index in `inputs`. A
/// run uses this to put the uploads of its `file:` inputs in place.
pub fn job_conf_reading(
    project: &str,
    job: &Job,
    artifacts: &JobArtifacts,
    setup: &Setup,
    inputs: &[Vec<String>],
) -> Result<JobConf, Diagnostics> {
    let mut draft = Draft::new(job, &setup.site);
    scheduling(&mut draft, project);
    resources::translate(&mut draft);
    let class_path = ClassPath::new(artifacts);
    match &job.kind {
        JobKind::Classes(named) => {
            classes::translate(&mut draft, named, &class_path);
            env::translate(&mut draft);
        }
        JobKind::Streaming(programs) => streaming::translate(&mut draft, programs, artifacts),
        // A driver chooses its jobs' classes and paths itself.
        JobKind::Driver(_) => env::translate(&mut draft),
    }
    inputs::translate(&mut draft, inputs);
    if !matches!(job.kind, JobKind::Driver(_)) {
        classes::infer_types(&mut draft, &class_path);
        output(&mut draft, setup);
    }
    draft.finish()
}

/// The YARN tag of every application of a project.
pub fn project_tag(project: &str) -> String {
    // YARN takes at most 100 printable ASCII characters, and lowers their case.
    let allowed = |c: char| if c.is_ascii_graphic() && c != ',' { c } else { '-' };
    format!("rjob:{project}").chars().map(allowed).take(100).collect::<String>().to_lowercase()
}

fn scheduling(draft: &mut Draft<'_>, project: &str) {
    let job = draft.job;
    match &job.display_name {
        Some(name) => draft.set("name", "mapreduce.job.name", name),
        None if matches!(job.kind, JobKind::Driver(_)) => {}
        None => draft.suggest("mapreduce.job.name", &job.name),
    }
    if let Some(reducers) = job.reducers {
        draft.set("reducers", "mapreduce.job.reduces", reducers);
    }
    if let Some(queue) = &job.queue {
        draft.set("queue", "mapreduce.job.queuename", queue);
    }
    if let Some(priority) = &job.priority {
        draft.set("priority", "mapreduce.job.priority", priority);
    }

    const TAGS: &str = "mapreduce.job.tags";
    let inherited = draft.inherited(TAGS).unwrap_or_default();
    let own = project_tag(project);
    let tags = inherited.split(',').map(str::trim).chain(job.tags.iter().map(String::as_str));
    draft.conf.set(TAGS, tags.chain([&*own]).filter(|tag| !tag.is_empty()).unique().join(","));
}

fn output(draft: &mut Draft<'_>, setup: &Setup) {
    let Some(output) = draft.job.outputs.first() else { return };
    match setup.namespace.resolve(&output.path) {
        Ok(path) => {
            let name = "mapreduce.output.fileoutputformat.outputdir";
            draft.set("output", name, setup.namespace.qualify(&path));
        }
        Err(error) => draft.fail(error.finding("unsafe-output").at(&output.span)),
    }
}
