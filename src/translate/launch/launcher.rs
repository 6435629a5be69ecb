//! The one-task job that runs a client JVM inside the cluster.
//!
//! It is a map-only streaming job whose mapper is a [`Script`], run inside its own master. It commits
//! into the run's folder, which leaves the run's marker there.

use super::{Children, DEFAULT_HEAP_MB, Launch, Script};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::hadoop::path::FsPath;
use crate::hadoop::splits::{Piece, Split, Splits};
use crate::job::{Job, JobKind};
use crate::translate::resources::max_heap;
use crate::translate::submission::{self, script_safe};

/// The tag of every launcher, whoever started it.
pub const TAG: &str = "rjob-launcher";

/// The folder in the container that holds all that is not the job's `files`.
pub const HOME: &str = ".rjob";

/// The script's name there.
pub const SCRIPT: &str = "launch.sh";

/// The master only waits. Its class space is cut too, since NodeManagers limit virtual memory.
const MASTER_OPTIONS: &str = "-Xmx256m -XX:CompressedClassSpaceSize=64m -XX:TieredStopAtLevel=1";
const MASTER_MB: u32 = 384;

/// What the launcher shares with the jobs that it starts: where, as whom and on which Hadoop it runs.
const INHERITED: [&str; 11] = [
    "mapreduce.application.",
    "mapreduce.job.acl-",
    "mapreduce.job.am.node-label-expression",
    "mapreduce.job.node-label-expression",
    "mapreduce.job.priority",
    "mapreduce.job.queuename",
    "mapreduce.job.reservation.id",
    "mapreduce.job.tags",
    "yarn.app.mapreduce.am.admin",
    "yarn.app.mapreduce.am.env",
    "yarn.application.classpath",
];

/// Drops what the node and the master set for themselves.
const PRELUDE: &str = "unset HADOOP_CLASSPATH HADOOP_CLIENT_OPTS HADOOP_HEAPSIZE HADOOP_HEAPSIZE_MAX \
    HADOOP_ROOT_LOGGER JDK_JAVA_OPTIONS\nexport HADOOP_OPTS=-XX:CompressedClassSpaceSize=256m";

/// The launcher's container, in MB: its master, and the client's heap with room to spare.
pub fn memory(job: &Job) -> u32 {
    let own_heap = match &job.kind {
        JobKind::Driver(driver) => max_heap(&driver.java_opts.join(" ")),
        _ => None,
    };
    let heap = own_heap.or(job.heapsize.client).unwrap_or(DEFAULT_HEAP_MB);
    job.memory.client.unwrap_or(heap.saturating_add((heap / 4).max(256) + MASTER_MB))
}

/// The launcher's own properties. `own` are those of `job`, and `folder` is the run's.
pub fn conf(
    job: &Job,
    own: &JobConf,
    setup: &Setup,
    folder: &FsPath,
) -> Result<JobConf, Diagnostic> {
    const OLD_API: &str = "org.apache.hadoop.mapred";
    let mut conf = setup.site.carried();
    let is_inherited = |name: &str| INHERITED.iter().any(|prefix| name.starts_with(prefix));
    own.iter()
        .filter(|(name, _)| is_inherited(name))
        .for_each(|(name, value)| conf.set(name, value));
    submission::add_node_settings(&mut conf, &setup.site, &[], true)?;
    submission::add_tag(&mut conf, setup, TAG);

    let name = job.display_name.as_ref().unwrap_or(&job.name);
    let suffix = if matches!(job.kind, JobKind::Driver(_)) { "" } else { " (launcher)" };
    let (memory, vcores) = (memory(job).to_string(), job.vcores.client.unwrap_or(1).to_string());
    for (name, value) in [
        ("mapreduce.framework.name", "yarn"),
        ("mapreduce.job.name", &format!("{name}{suffix}")),
        ("mapreduce.job.reduces", "0"),
        ("mapred.mapper.new-api", "false"),
        ("mapred.reducer.new-api", "false"),
        ("mapred.mapper.class", "org.apache.hadoop.streaming.PipeMapper"),
        ("mapred.map.runner.class", "org.apache.hadoop.streaming.PipeMapRunner"),
        ("mapred.input.format.class", &format!("{OLD_API}.TextInputFormat")),
        ("mapred.output.format.class", &format!("{OLD_API}.lib.NullOutputFormat")),
        ("mapred.output.committer.class", &format!("{OLD_API}.FileOutputCommitter")),
        ("stream.map.streamprocessor", &format!("/bin/sh+{HOME}/{SCRIPT}")),
        ("stream.non.zero.exit.is.failure", "true"),
        ("mapreduce.map.failures.maxpercent", "0"),
        (submission::OUTPUT_DIR, &setup.namespace.qualify(folder)),
        ("mapreduce.fileoutputcommitter.marksuccessfuljobs", "true"),
        // A driver that ran once may have left output, so it never runs twice.
        ("mapreduce.am.max-attempts", "1"),
        ("mapreduce.map.maxattempts", "1"),
        ("mapreduce.map.speculative", "false"),
        // The task reports no progress. Not every version takes 0 for the second limit.
        ("mapreduce.task.timeout", "0"),
        ("mapreduce.task.stuck.timeout-ms", "315360000000"),
        ("mapreduce.job.ubertask.enable", "true"),
        ("mapreduce.job.ubertask.maxmaps", "1"),
        ("yarn.app.mapreduce.am.command-opts", MASTER_OPTIONS),
        ("yarn.app.mapreduce.am.resource.mb", &memory),
        ("yarn.app.mapreduce.am.resource.cpu-vcores", &vcores),
        // A task that asks for more than its master has is not run inside it.
        ("mapreduce.map.java.opts", MASTER_OPTIONS),
        ("mapreduce.map.memory.mb", &memory),
        ("mapreduce.map.cpu.vcores", &vcores),
    ] {
        conf.set(name, value);
    }
    Ok(conf)
}

/// The launcher's one split, which holds no record: an empty range inside the first line of `file`.
pub fn splits(file: FsPath) -> Splits {
    let pieces = vec![Piece { path: file, start: 1, length: 0 }];
    let splits = vec![Split { pieces, hosts: Vec::new() }];
    Splits { splits, class: "org.apache.hadoop.mapred.FileSplit" }
}

/// The launcher's mapper. `settings` are the properties of the jobs that it starts.
pub fn script(
    launch: &Launch,
    settings: &JobConf,
    setup: &Setup,
    children: Children<'_>,
) -> Result<String, Diagnostic> {
    // A NodeManager would rewrite these markers.
    let classpath = submission::hadoop_classpath(setup.site.with(settings));
    let classpath = classpath.replace("{{", "${").replace("}}", "}").replace("<CPS>", ":");
    // A framework archive's classpath may leave the node's site files out.
    let classpath = format!("{classpath}:${{HADOOP_CONF_DIR:-/etc/hadoop/conf}}");
    // Without Kerberos, containers may run under the NodeManager's own account.
    let prelude = format!("{PRELUDE}\nexport HADOOP_USER_NAME=\"{}\"", script_safe(&setup.user));
    let script = Script {
        launch,
        settings,
        children,
        prelude: &prelude,
        java: "$JAVA_HOME/bin/java",
        home: &format!("$PWD/{HOME}"),
        logs: "${LOG_DIRS%%,*}",
        site_path: &classpath,
        hadoop_classpath: &classpath,
    };
    script.text()
}
