//! Reads job.xml and the configuration of a past run, less what the cluster or that one run set.

use std::path::Path;

use super::draft::{Draft, INPUT_DIR};
use super::estate::{Estate, File};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::catalogue::{self, current_name};
use crate::hadoop::xml::read_properties;
use crate::hadoop::yarn::JobProperty;
use crate::job::{Api, ClassRole};
use crate::translate::submission::OUTPUT_DIR;
use crate::translate::wiring;

/// A file with this many of Hadoop's defaults is a dump of a whole configuration.
const DEFAULTS_IN_A_DUMP: usize = 30;

/// Names, and prefixes ending in a dot, of what wires a job to one cluster or describes one run.
const NEVER_THE_JOBS: &[&str] = &[
    "dfs.client.failover.",
    "dfs.datanode.",
    "dfs.ha.",
    "dfs.journalnode.",
    "dfs.namenode.",
    "dfs.nameservices",
    "group.name",
    "hadoop.http.",
    "hadoop.proxyuser.",
    "mapred.queue.",
    "mapreduce.admin.",
    "mapreduce.application.",
    "mapreduce.client.genericoptionsparser.used",
    "mapreduce.cluster.",
    "mapreduce.input.num.files",
    "mapreduce.job.cache.symlink.create",
    "mapreduce.job.jobjar.",
    "mapreduce.job.submithost",
    "mapreduce.job.working.dir",
    "mapreduce.jobhistory.",
    "mapreduce.jobtracker.",
    "mapreduce.tasktracker.",
    "oozie.",
    "rpc.engine.",
    "yarn.app.mapreduce.am.admin.",
    "yarn.app.mapreduce.am.staging-dir",
    "yarn.application.classpath",
    "yarn.nodemanager.",
    "yarn.resourcemanager.",
    "yarn.scheduler.",
    "yarn.timeline-service.",
];

/// The namespaces of Hadoop's daemons and file systems, past and present.
const OF_THE_CLUSTER: &[&str] = &[
    "dfs.",
    "file.",
    "fs.",
    "ftp.",
    "ha.",
    "hadoop.",
    "io.",
    "ipc.",
    "kfs.",
    "net.",
    "nfs.",
    "rpc.",
    "s3.",
    "s3native.",
    "tfile.",
    "yarn.",
];

pub fn read_file(estate: &mut Estate<'_>, file: &File) -> Result<(), Diagnostic> {
    let properties = read_properties(&file.source, Some(file.folder()))?.into_iter();
    let properties =
        properties.map(|it| JobProperty { name: it.name, value: it.value, source: it.sources });
    // An empty span is never quoted, and the file may hold secrets on any line.
    read(estate, &file.source.span(0..0), properties.collect())
}

/// The configuration that lies beside a file of history events, which does not hold it.
pub fn beside_history(path: &Path, estate: &Estate<'_>) -> Result<File, Diagnostic> {
    let name = path.file_name().unwrap_or_default().display().to_string();
    let id = name.find("job_").map_or(name.as_str(), |start| &name[start..]);
    let id: String = id.split_inclusive(['_', '-', '.']).take(3).collect();
    let ending = format!("{}_conf.xml", id.trim_end_matches(['_', '-', '.']));
    let siblings = path.parent().and_then(|folder| folder.read_dir().ok()).into_iter().flatten();
    let mut siblings = siblings.flatten().map(|entry| entry.path());
    match siblings.find(|sibling| sibling.display().to_string().ends_with(&ending)) {
        Some(conf) => estate.open(&conf),
        None => Err(Diagnostic::error(
            "import-no-job",
            format!("{name} holds a job's events, and its settings are in {ending}"),
        )
        .with_help("put that file beside it, or give the job's id")),
    }
}

pub fn read(
    estate: &mut Estate<'_>,
    origin: &Span,
    properties: Vec<JobProperty>,
) -> Result<(), Diagnostic> {
    let is_dump = properties.iter().filter(|it| is_default(it)).count() >= DEFAULTS_IN_A_DUMP;
    let has_sources = properties.iter().any(|it| it.source.iter().any(|name| is_site_file(name)));
    let is_past_run = properties.iter().any(|it| it.name == "mapreduce.job.dir");
    let mut draft = Draft::new(origin);
    for property in &properties {
        let name = current_name(&property.name);
        let is_inherited = match has_sources {
            true => is_from_site(property, &properties),
            false => is_dump && (is_default(property) || looks_inherited(name)),
        };
        let site = estate.target.map(|setup| &setup.site);
        let is_on_target =
            site.is_some_and(|site| site.iter().any(|it| it == (name, property.value.as_str())));
        // Once a job is submitted, this is the number of its splits.
        let is_count = is_past_run && name == "mapreduce.job.maps";
        let is_own = !is_inherited && !is_on_target && !is_count && !is_wiring(name);
        if is_own || name == "fs.defaultFS" {
            draft.set(name, &property.value);
        }
    }
    let roles = [ClassRole::Mapper, ClassRole::Reducer, ClassRole::InputFormat];
    let classes =
        roles.iter().flat_map(|&role| [Api::Old, Api::New].map(|api| wiring::property(role, api)));
    if !classes.chain([INPUT_DIR, OUTPUT_DIR]).any(|name| draft.conf.contains_key(name)) {
        let message = format!("{} sets no mapper, input or output", origin.source().name());
        return Err(Diagnostic::error("import-no-job", message)
            .with_help("import a job.xml; a folder of site files is a target's `hadoop-conf`"));
    }
    if is_dump && !has_sources {
        draft.note("the file does not say who set each property: remove those of the old cluster");
    }
    // A run of rjob's own wrote to a folder that was then renamed.
    if draft.conf.get(OUTPUT_DIR).is_some_and(|path| path.contains("/.rjob/")) {
        draft.note("the run wrote to a temporary folder: set `output`");
        draft.take(OUTPUT_DIR);
    }
    estate.take_paths(&mut draft, estate.root);
    estate.add(draft)?;
    Ok(())
}

/// Whether a property names a cluster's daemons or folders, which a target does in a manifest.
pub fn is_wiring(name: &str) -> bool {
    NEVER_THE_JOBS.iter().any(|it| name == *it || it.ends_with('.') && name.starts_with(it))
}

fn is_default(property: &JobProperty) -> bool {
    catalogue::default_value(&property.name) == Some(property.value.trim())
}

fn is_site_file(source: &str) -> bool {
    source.ends_with("-default.xml") || source.ends_with("-site.xml")
}

/// Whether the first thing to set a property was a site file, or a deprecated name in one.
fn is_from_site(property: &JobProperty, all: &[JobProperty]) -> bool {
    let Some(first) = property.source.first() else { return false };
    let alias = first.strip_prefix("because ").and_then(|it| it.strip_suffix(" is deprecated"));
    let alias = alias.and_then(|alias| all.iter().find(|it| it.name == alias));
    match alias.and_then(|alias| alias.source.first()) {
        Some(source) if !source.starts_with("because ") => is_site_file(source),
        Some(_) => is_default(property),
        None => is_site_file(first),
    }
}

/// For a dump with no sources: whether a name is likely to come from the site files.
fn looks_inherited(name: &str) -> bool {
    let is_of_cluster = OF_THE_CLUSTER.iter().any(|prefix| name.starts_with(prefix));
    is_of_cluster && !name.starts_with("yarn.app.mapreduce.am.resource.")
        || name.starts_with("mapreduce.shuffle.")
        // Early versions spelled some defaults a little differently.
        || catalogue::misspelling_of(name).is_some()
}
