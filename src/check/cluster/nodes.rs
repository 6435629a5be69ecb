//! Whether the nodes can start a job's containers, and would let them live.

use std::sync::LazyLock;

use regex::Regex;

use super::Case;
use crate::artifact::{ClassPath, Lookup};
use crate::diagnostic::{Diagnostic, Severity};
use crate::translate::submission::{FRAMEWORK_PATH, Framework, MAPREDUCE_CLASSPATH as CLASSPATH};

/// The address space that a JVM reserves beside its heap, for classes, code and threads, in MB.
const JVM_RESERVE: u32 = 1536;

/// Every task's container is handed to the shuffle service, with or without reduces.
pub(super) fn shuffle(case: Case<'_>) -> Option<Diagnostic> {
    let services = case.cluster.node_settings.as_ref()?.services.as_ref()?;
    if services.iter().any(|service| service == "mapreduce_shuffle") {
        return None;
    }
    let message =
        "the nodes do not run the `mapreduce_shuffle` service, without which no task starts";
    let mut finding = Diagnostic::error("no-shuffle-service", message)
        .with_help("ask for it to be added to `yarn.nodemanager.aux-services` on every node");
    // Small jobs may run inside their master, and a labelled job on nodes other than the one asked.
    let is_uber = case.conf.boolean("mapreduce.job.ubertask.enable") == Some(true);
    if is_uber || case.is_driver() || case.conf.get("mapreduce.job.node-label-expression").is_some()
    {
        finding.severity = Severity::Warning;
    }
    Some(finding)
}

/// A classpath of the site's or the job's own, all of which hangs on variables that are not set.
pub(super) fn mapreduce_jars(case: Case<'_>) -> Option<Diagnostic> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\$(\w+)/|^\$\{(\w+)\}/|^\{\{(\w+)\}\}/").expect("the pattern is valid")
    });
    let Case { conf, .. } = case;
    let handed_over = case.cluster.node_settings.as_ref()?.variables.as_ref()?;
    let classpath = conf.get(CLASSPATH).filter(|_| conf.get(FRAMEWORK_PATH).is_none())?;
    if conf.get("yarn.application.classpath").is_some_and(|other| other.contains("mapreduce")) {
        return None;
    }
    let is_set = |name: &str| {
        let by_job = ["yarn.app.mapreduce.am.env", "yarn.app.mapreduce.am.admin.user.env"]
            .iter()
            .any(|key| {
                conf.get(&format!("{key}.{name}")).is_some()
                    || conf.get(key).is_some_and(|list| list.contains(&format!("{name}=")))
            });
        by_job || !name.starts_with("HADOOP_") || handed_over.iter().any(|it| it == name)
    };
    let entries = classpath.split([',', ':']).map(str::trim).filter(|entry| !entry.is_empty());
    let unset: Option<Vec<&str>> = entries
        .map(|entry| {
            let name = VARIABLE.captures(entry)?.iter().skip(1).flatten().next()?.as_str();
            (!is_set(name)).then_some(name)
        })
        .collect();
    let name = *unset?.first()?;
    let message = format!("`{CLASSPATH}` needs ${name}, which the nodes do not hand to containers");
    let finding = case
        .fault("mapreduce-jars-unreachable", message)
        .with_label("the master would exit with \"Could not find or load main class MRAppMaster\"")
        .with_help(format!(
            "spell out the nodes' folders in `{CLASSPATH}`, in the target's `properties`"
        ));
    Some(case.place(finding, &[&format!("properties.{CLASSPATH}")]))
}

pub(super) fn framework_path(case: Case<'_>) -> Option<Diagnostic> {
    // Java's client, which a driver here has, can take the archive from any file system.
    let misplaced = || {
        let namespace = &case.subject.setup.namespace;
        Framework::of(case.conf, namespace).err().filter(|_| !case.subject.runs_here())
    };
    let finding = unresolved_framework_path(case).or_else(misplaced)?;
    Some(case.place(finding, &[&format!("properties.{FRAMEWORK_PATH}")]))
}

/// Vendors' site files use references that only their own launch scripts fill in.
fn unresolved_framework_path(case: Case<'_>) -> Option<Diagnostic> {
    let path = case.conf.get(FRAMEWORK_PATH)?;
    let (name, _) = path.split_once("${")?.1.split_once('}')?;
    let origin = case.conf.site.origin(FRAMEWORK_PATH).map(|at| format!(" ({at})"));
    let origin = origin.unwrap_or_default();
    let message = format!("`{FRAMEWORK_PATH}`{origin} holds `${{{name}}}`, which nothing sets");
    Some(
        Diagnostic::error("unresolved-framework-path", message)
            .with_label("there is no such archive to start the job from")
            .with_help(format!("set `{name}` in the target's `properties`")),
    )
}

pub(super) fn virtual_memory(case: Case<'_>) -> Option<Diagnostic> {
    let settings = case.cluster.node_settings.as_ref()?;
    let ratio = settings.virtual_ratio.filter(|ratio| *ratio > 1.0)?;
    let step = settings.allocation_step.unwrap_or(1).max(1);
    case.processes().find_map(|process| {
        let sizes = process.sizes(case.conf);
        let container = sizes.memory.checked_next_multiple_of(step)?;
        let (allowed, needed) =
            (f64::from(container) * ratio, f64::from(sizes.heap) + f64::from(JVM_RESERVE));
        if allowed >= needed {
            return None;
        }
        let (key, heap) = (format!("memory.{}", process.key), format!("heapsize.{}", process.key));
        let message = format!(
            "the nodes allow the {} container {allowed:.0} MB of virtual memory, and its JVM takes \
             about {needed:.0}",
            process.key
        );
        let finding = Diagnostic::warning("virtual-memory", message)
            .with_label("it may be killed for running beyond virtual memory limits")
            .with_help(format!(
                "set `{key}` to {:.0} or more and `{heap}` to {}, or ask for \
                 `yarn.nodemanager.vmem-check-enabled` to be turned off",
                (needed / ratio).ceil(),
                sizes.heap
            ));
        Some(case.place(finding, &[&key, &heap]))
    })
}

/// Reading any text input loads every listed codec. Only the names of the nodes' jars are known, and
/// a codec's jar is mostly named after its package.
pub(super) fn codecs(case: Case<'_>) -> Vec<Diagnostic> {
    const KEY: &str = "io.compression.codecs";
    let jars = &case.cluster.node_jars;
    let Some(listed) = case.conf.get(KEY).filter(|_| !jars.is_empty()) else {
        return Vec::new();
    };
    let own = ClassPath::new(case.subject.artifacts);
    let classpath = case.conf.get(CLASSPATH).unwrap_or_default();
    let is_missing = |codec: &&str| {
        let common = ["com", "org", "net", "io", "apache", "hadoop", "compress", "compression"];
        let mut words = codec.split('.').rev().skip(1).filter(|word| !common.contains(word));
        !codec.is_empty()
            && !codec.starts_with("org.apache.hadoop.")
            && !own.is_partial()
            && matches!(own.find(codec), Lookup::Absent | Lookup::Provided)
            && !words
                .any(|word| classpath.contains(word) || jars.iter().any(|jar| jar.contains(word)))
    };
    let finding = |codec| {
        let message =
            format!("`{KEY}` lists `{codec}`, which neither the job nor the nodes seem to have");
        let finding = Diagnostic::warning("missing-codec", message)
            .with_label("tasks would fail with \"Compression codec not found\"")
            .with_help(format!("add its jar to `libjars`, or set `{KEY}` without it"));
        case.place(finding, &[&format!("properties.{KEY}")])
    };
    listed.split(',').map(str::trim).filter(is_missing).map(finding).collect()
}
