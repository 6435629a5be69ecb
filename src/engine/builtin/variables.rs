//! The environment that streaming gives a command: every property, under each of its names.

use std::collections::BTreeMap;
use std::path::Path;

use super::LocalJob;
use super::settings::Settings;
use crate::hadoop::catalogue::deprecations;

type Variables = BTreeMap<String, String>;

/// What all tasks get, over what they inherit.
pub(super) fn of_job(job: &LocalJob, settings: &Settings) -> Variables {
    let conf = job.site.with(&job.conf);
    let mut variables = job.environment.clone();
    for (name, _) in job.site.iter().chain(job.conf.iter()) {
        if let Some(value) = conf.get(name) {
            export(&mut variables, settings, name, &value);
        }
    }
    let output = format!("file:{}", job.output.display());
    for (name, value) in [
        ("mapreduce.framework.name", "local"),
        ("mapreduce.job.id", &format!("job_{}", job_number(job))),
        ("mapreduce.job.maps", &job.splits.splits.len().to_string()),
        ("mapreduce.job.reduces", &settings.reducers.to_string()),
        ("mapreduce.output.fileoutputformat.outputdir", &output),
        // No task is tried twice, so what one writes beside its part file needs no commit.
        ("mapreduce.task.output.dir", &output),
    ] {
        export(&mut variables, settings, name, value);
    }
    variables
}

/// What one task gets: the job's variables, its own properties, then `env` and its folders.
pub(super) fn of_task(
    of_job: &Variables,
    settings: &Settings,
    properties: &[(&str, String)],
    folder: &Path,
) -> Variables {
    let mut variables = of_job.clone();
    for (name, value) in properties {
        export(&mut variables, settings, name, value);
    }
    let added = settings.added_environment.split(' ').filter_map(|pair| pair.split_once('='));
    variables.extend(added.map(|(name, value)| (name.to_owned(), value.to_owned())));
    variables.insert("PWD".to_owned(), folder.display().to_string());
    variables.insert("TMPDIR".to_owned(), folder.join("tmp").display().to_string());
    variables
}

/// What job, task and attempt ids share. Scripts split those at underscores.
pub(super) fn job_number(job: &LocalJob) -> String {
    format!("{}_0001", job.id.replace(|c: char| !c.is_ascii_alphanumeric(), ""))
}

fn export(variables: &mut Variables, settings: &Settings, name: &str, value: &str) {
    let value: String = value.chars().take(settings.longest_variable).collect();
    let old_names = deprecations().filter(|(_, current)| *current == name).map(|(old, _)| old);
    for name in old_names.chain([name]) {
        variables.insert(name.replace(|c: char| !c.is_ascii_alphanumeric(), "_"), value.clone());
    }
}
