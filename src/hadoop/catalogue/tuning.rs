//! The properties that decide how a job runs, but not what it writes.
//!
//! Left out on purpose: split sizes and task counts, which change the part files; tolerated
//! failures and skipped records, which lose data; and classpath order, which changes the code.

use std::borrow::Cow;

use itertools::Itertools as _;

use super::has_prefix;

const NAMES: &[&str] = &[
    "io.file.buffer.size",
    "mapred.child.ulimit",
    "mapreduce.am.max-attempts",
    "mapreduce.fileoutputcommitter.algorithm.version",
    "mapreduce.input.fileinputformat.list-status.num-threads",
    "mapreduce.job.acl-modify-job",
    "mapreduce.job.acl-view-job",
    "mapreduce.job.am.node-label-expression",
    "mapreduce.job.am.strict-locality",
    "mapreduce.job.complete.cancel.delegation.tokens",
    "mapreduce.job.emit-timeline-data",
    "mapreduce.job.heap.memory-mb.ratio",
    "mapreduce.job.jvm.numtasks",
    "mapreduce.job.log4j-properties-file",
    "mapreduce.job.max.map",
    "mapreduce.job.max.split.locations",
    "mapreduce.job.maxtaskfailures.per.tracker",
    "mapreduce.job.name",
    "mapreduce.job.node-label-expression",
    "mapreduce.job.priority",
    "mapreduce.job.queuename",
    "mapreduce.job.redacted-properties",
    "mapreduce.job.reduce.slowstart.completedmaps",
    "mapreduce.job.reservation.id",
    "mapreduce.job.split.metainfo.maxsize",
    "mapreduce.job.tags",
    "mapreduce.jvm.add-opens-as-default",
    "mapreduce.map.sort.spill.percent",
    "mapreduce.reduce.input.buffer.percent",
    "mapreduce.reduce.memory.totalbytes",
    "mapreduce.task.userlog.limit.kb",
    "yarn.app.mapreduce.am.hard-kill-timeout-ms",
    "yarn.app.mapreduce.am.log.level",
];

const PREFIXES: &[&str] = &[
    "mapreduce.client.",
    "mapreduce.ifile.",
    "mapreduce.job.cache.limit.",
    "mapreduce.job.counters.",
    "mapreduce.job.encrypted-intermediate-data",
    "mapreduce.job.end-notification.",
    "mapreduce.job.local-fs.",
    "mapreduce.job.reducer.preempt.",
    "mapreduce.job.reducer.unconditional-preempt.",
    "mapreduce.job.running.",
    "mapreduce.job.speculative.",
    "mapreduce.job.ubertask.",
    "mapreduce.local.",
    "mapreduce.map.output.compress",
    "mapreduce.reduce.markreset.",
    "mapreduce.reduce.merge.",
    "mapreduce.reduce.shuffle.",
    "mapreduce.task.exit.timeout",
    "mapreduce.task.files.preserve.",
    "mapreduce.task.io.sort.",
    "mapreduce.task.profile",
    "mapreduce.task.stuck.",
    "mapreduce.task.timeout",
    "mapreduce.workflow.",
    "yarn.app.mapreduce.am.container.log.",
    "yarn.app.mapreduce.am.containerlauncher.",
    "yarn.app.mapreduce.am.job.",
    "yarn.app.mapreduce.am.profile",
    "yarn.app.mapreduce.am.resource.",
    "yarn.app.mapreduce.am.scheduler.",
    "yarn.app.mapreduce.client",
    "yarn.app.mapreduce.shuffle.log.",
    "yarn.app.mapreduce.task.container.log.",
];

/// What follows `mapreduce.map.` or `mapreduce.reduce.`.
const PER_TASK: &[&str] = &[
    "cpu.vcores",
    "debug.script",
    "log.level",
    "maxattempts",
    "memory.mb",
    "node-label-expression",
    "resource.memory",
    "resource.memory-mb",
    "resource.vcores",
    "speculative",
    "ulimit",
];

const JVM_OPTIONS: &[&str] = &[
    "mapred.child.java.opts",
    "mapreduce.admin.map.child.java.opts",
    "mapreduce.admin.reduce.child.java.opts",
    "mapreduce.map.java.opts",
    "mapreduce.reduce.java.opts",
    "yarn.app.mapreduce.am.admin-command-opts",
    "yarn.app.mapreduce.am.command-opts",
];

/// JVM options for memory, garbage collection and logging.
const TUNING_OPTIONS: &[&str] =
    &["-Xmx", "-Xms", "-Xmn", "-Xss", "-XX:", "-Xlog", "-verbose", "-server"];

/// Whether a property, by its current name, cannot change a job's result.
pub fn is_tuning(name: &str) -> bool {
    let of_task =
        name.strip_prefix("mapreduce.map.").or_else(|| name.strip_prefix("mapreduce.reduce."));
    NAMES.contains(&name)
        || has_prefix(name, PREFIXES)
        || of_task.is_some_and(|rest| PER_TASK.contains(&rest))
}

/// The part of a property's value that can change a job's result, by its current name. JVM options
/// are tuning only in part: `-Xmx` is, `-Duser.timezone` is not.
pub fn significant_value<'a>(name: &str, value: &'a str) -> Option<Cow<'a, str>> {
    if is_tuning(name) {
        None
    } else if JVM_OPTIONS.contains(&name) {
        let rest =
            value.split_whitespace().filter(|word| !has_prefix(word, TUNING_OPTIONS)).join(" ");
        (!rest.is_empty()).then_some(rest.into())
    } else {
        Some(value.into())
    }
}
