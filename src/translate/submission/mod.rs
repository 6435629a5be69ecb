//! What one run adds to a job's properties, and how its application master starts.

mod cache;
mod classpath;
mod master;

pub use cache::{CacheEntry, FRAMEWORK_PATH, Framework, encode_uri, script_safe};
pub use classpath::{MAPREDUCE_CLASSPATH, add_node_settings, check_node_paths, hadoop_classpath};
pub use master::{priority, submission};

use crate::artifact::{JobArtifacts, Location, Role, Shipped};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::path::FsPath;
use crate::hadoop::site::Effective;
use crate::job::{Job, JobKind};

/// Where a job writes.
pub const OUTPUT_DIR: &str = "mapreduce.output.fileoutputformat.outputdir";

/// Linux refuses to start a program if one variable holds more than 128 KiB.
const LONGEST_VARIABLE: usize = 100_000;

/// What has been put on the cluster for one run.
#[derive(Clone, Copy, Debug)]
pub struct Staged<'a> {
    /// The staging folder of the run.
    pub folder: &'a FsPath,
    /// The jar and the distributed cache.
    pub cache: &'a [CacheEntry],
    /// The number of splits.
    pub maps: usize,
    /// The number of input files.
    pub input_files: usize,
    /// The machine that submits.
    pub host: &'a str,
}

/// The files without which the master must not start.
#[derive(Clone, Copy, Debug)]
pub struct MasterFiles<'a> {
    /// The staged job.xml.
    pub job_xml: &'a FileStatus,
    /// The run's ticket.
    pub ticket: &'a FileStatus,
    /// The jar and the distributed cache.
    pub cache: &'a [CacheEntry],
}

/// The site's client settings with `own` on top, completed so that stock nodes can run the job.
pub fn cluster_conf(
    own: &JobConf,
    job: &Job,
    artifacts: &JobArtifacts,
    setup: &Setup,
) -> Result<JobConf, Diagnostic> {
    let mut conf = setup.site.carried();
    own.iter().for_each(|(name, value)| conf.set(name, value));
    conf.set("mapreduce.framework.name", "yarn");
    let is_streaming = matches!(job.kind, JobKind::Streaming(_));
    add_node_settings(&mut conf, &setup.site, &artifacts.shipped, is_streaming)?;
    Ok(conf)
}

/// Tells Java's client what to ship, as `-files`, `-libjars` and `-archives` do. `uri_of` gives a
/// shipped file's qualified URI, not yet encoded.
pub fn add_client_cache(
    conf: &mut JobConf,
    artifacts: &JobArtifacts,
    setup: &Setup,
    uri_of: impl Fn(&Shipped) -> String,
) {
    let off_nodes = |file: &&Shipped| !matches!(file.location, Location::Node(_));
    let lists = [
        ("tmpfiles", &[Role::File][..]),
        ("tmpjars", &[Role::Libjar, Role::StreamingJar]),
        ("tmparchives", &[Role::Archive]),
    ];
    for (name, roles) in lists {
        let files = artifacts.shipped.iter().filter(off_nodes);
        // A link on every libjar also turns off the client's wildcard, which loses jars that are
        // already on HDFS.
        let entries = files.filter(|file| roles.contains(&file.role)).map(|file| {
            let link = if setup.namespace.is_local() {
                file.link.clone()
            } else {
                script_safe(&file.link)
            };
            format!("{}#{}", encode_uri(&uri_of(file)), encode_uri(&link))
        });
        let list = itertools::join(entries, ",");
        if !list.is_empty() {
            conf.set(name, list);
        }
    }
}

/// Adds what Java's client works out at each submission.
pub fn add_run_settings(conf: &mut JobConf, setup: &Setup, staged: Staged<'_>) {
    let namespace = &setup.namespace;
    let effective = setup.site.with(conf);
    let queue = queue_name(effective);
    let encrypts_spills = effective.boolean("mapreduce.job.encrypted-intermediate-data");
    let has_working_dir = effective.get("mapreduce.job.working.dir").is_some();

    cache::add_lists(conf, namespace, staged.cache);
    conf.set("fs.defaultFS", &namespace.filesystem);
    // The master finds its folder from these two and its user, and deletes `mapreduce.job.dir`.
    conf.set("yarn.app.mapreduce.am.staging-dir", staged.folder.join("../../.."));
    conf.set("mapreduce.job.dir", namespace.qualify(staged.folder));
    conf.set("mapreduce.job.user.name", &setup.user);
    conf.set("mapreduce.job.submithostname", staged.host);
    conf.set("mapreduce.job.maps", staged.maps);
    conf.set("mapreduce.input.fileinputformat.numinputfiles", staged.input_files);
    conf.set(format!("mapred.queue.{queue}.acl-administer-jobs"), "*");
    conf.set(
        "hadoop.http.filter.initializers",
        "org.apache.hadoop.yarn.server.webproxy.amfilter.AmFilterInitializer",
    );
    if !has_working_dir {
        conf.set("mapreduce.job.working.dir", namespace.qualify(&namespace.home));
    }
    if encrypts_spills == Some(true) {
        // The spill key dies with the master that made it.
        conf.set("mapreduce.am.max-attempts", 1);
    }
    limit_variables(conf, setup);
}

/// Keeps a long list of inputs from stopping streaming, which hands every property to its commands
/// as a variable.
pub fn limit_variables(conf: &mut JobConf, setup: &Setup) {
    const LIMIT: &str = "stream.jobconf.truncate.limit";
    let is_too_long = conf.iter().any(|(_, value)| value.len() > LONGEST_VARIABLE);
    if is_too_long && setup.site.with(conf).get(LIMIT).is_none() {
        // The limit counts characters, not bytes.
        conf.set(LIMIT, LONGEST_VARIABLE / 4);
    }
}

/// The queue that a job goes to.
pub fn queue_name(conf: Effective<'_>) -> String {
    text(conf, "mapreduce.job.queuename").unwrap_or_else(|| "default".to_owned())
}

/// Adds a YARN tag to those that the job or its site sets.
pub fn add_tag(conf: &mut JobConf, setup: &Setup, tag: &str) {
    let tags = text(setup.site.with(conf), "mapreduce.job.tags");
    conf.set("mapreduce.job.tags", itertools::join(tags.as_deref().into_iter().chain([tag]), ","));
}

/// A property's trimmed value, unless it is unset or blank.
fn text(conf: Effective<'_>, name: &str) -> Option<String> {
    conf.get(name).map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
