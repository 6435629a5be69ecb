//! The request that starts a job's application master.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

use super::{MasterFiles, cache, classpath, queue_name, text};
use crate::diagnostic::Diagnostic;
use crate::hadoop::path::Namespace;
use crate::hadoop::site::Effective;
use crate::hadoop::yarn::{Queue, ResourceKind, Resources, Submission, Visibility};

const MASTER: &str = "yarn.app.mapreduce.am";

/// The application for a staged job, without its credentials. `queue` supplies the defaults that
/// Java's client gets by leaving a field out, and REST does not.
pub fn submission(
    id: &str,
    conf: Effective<'_>,
    namespace: &Namespace,
    files: MasterFiles<'_>,
    queue: Option<&Queue>,
) -> Result<Submission, Diagnostic> {
    let own_file =
        |file| cache::resource(namespace, file, ResourceKind::File, Visibility::Application);
    let mut local_resources: BTreeMap<_, _> =
        files.cache.iter().map(|entry| entry.for_master(namespace)).collect();
    local_resources.insert("job.xml".to_owned(), own_file(files.job_xml));
    local_resources.insert(".rjob-ticket".to_owned(), own_file(files.ticket));

    let node_label = text(conf, "mapreduce.job.node-label-expression")
        .or_else(|| queue?.default_node_label.clone());
    let tags = text(conf, "mapreduce.job.tags").unwrap_or_default();
    let tags: BTreeSet<_> = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty()).collect();
    Ok(Submission {
        id: id.to_owned(),
        name: conf.get("mapreduce.job.name").map_or_else(|| "N/A".to_owned(), Into::into),
        queue: queue_name(conf),
        priority: priority(conf)?.or_else(|| queue?.default_priority).unwrap_or(0),
        tags: tags.into_iter().map(str::to_owned).collect(),
        resources: master_size(conf),
        max_attempts: count(conf, "mapreduce.am.max-attempts").unwrap_or(2),
        cancel_tokens: conf.boolean("mapreduce.job.complete.cancel.delegation.tokens")
            != Some(false),
        master_node_label: text(conf, "mapreduce.job.am.node-label-expression")
            .or_else(|| node_label.clone()),
        node_label,
        reservation: text(conf, "mapreduce.job.reservation.id"),
        command: command(conf),
        environment: environment(conf, files),
        local_resources,
        view_acl: conf.get("mapreduce.job.acl-view-job").map(Into::into),
        modify_acl: conf.get("mapreduce.job.acl-modify-job").map(Into::into),
        ..Submission::default()
    })
}

/// The container that a job's master asks for.
fn master_size(conf: Effective<'_>) -> Resources {
    Resources {
        memory: count(conf, &format!("{MASTER}.resource.mb")).unwrap_or(1536).into(),
        vcores: count(conf, &format!("{MASTER}.resource.cpu-vcores")).unwrap_or(1),
    }
}

fn count(conf: Effective<'_>, name: &str) -> Option<u32> {
    u32::try_from(conf.integer(name)?).ok().filter(|&count| count > 0)
}

/// The priority that a job names, as YARN numbers it.
pub fn priority(conf: Effective<'_>) -> Result<Option<i32>, Diagnostic> {
    const NAMES: [&str; 6] = ["DEFAULT", "VERY_LOW", "LOW", "NORMAL", "HIGH", "VERY_HIGH"];
    let Some(written) = text(conf, "mapreduce.job.priority") else {
        return Ok(None);
    };
    let named = (0..).zip(NAMES).find(|(_, name)| *name == written).map(|(level, _)| level);
    named.or_else(|| written.parse().ok()).map(Some).ok_or_else(|| {
        Diagnostic::error("priority", format!("`{written}` is not a job priority"))
            .with_help(format!("use a number, or one of {}", NAMES.join(", ")))
    })
}

/// One line for bash, as Java's client builds it.
fn command(conf: Effective<'_>) -> String {
    let setting = |key: &str| text(conf, &format!("{MASTER}.{key}"));
    let number = |key: &str| count(conf, &format!("{MASTER}.{key}")).map_or(0, u64::from);
    let (log_kb, backups) = (number("container.log.limit.kb"), number("container.log.backups"));
    let rolls = log_kb > 0 && backups > 0;
    let log_settings = text(conf, "mapreduce.job.log4j-properties-file");
    let log_settings = log_settings.as_deref().and_then(|path| path.rsplit('/').next());
    let log_settings = log_settings.unwrap_or("container-log4j.properties");
    let level = setting("log.level").unwrap_or_else(|| "INFO".to_owned());
    let profile = (conf.boolean(&format!("{MASTER}.profile")) == Some(true))
        .then(|| setting("profile.params").or_else(|| text(conf, "mapreduce.task.profile.params")));
    let words = [
        Some("$JAVA_HOME/bin/java -Djava.io.tmpdir=$PWD/tmp".to_owned()),
        Some(format!("-Dlog4j.configuration={log_settings}")),
        Some("-Dyarn.app.container.log.dir=<LOG_DIR>".to_owned()),
        Some(format!("-Dyarn.app.container.log.filesize={}", log_kb * 1024)),
        rolls.then(|| format!("-Dyarn.app.container.log.backups={backups}")),
        Some(format!("-Dhadoop.root.logger={level},{}", if rolls { "CRLA" } else { "CLA" })),
        Some("-Dhadoop.root.logfile=syslog".to_owned()),
        setting("admin-command-opts"),
        setting("command-opts").or_else(|| Some("-Xmx1024m".to_owned())),
        profile.flatten().map(|params| params.replace("%s", "<LOG_DIR>/profile.out")),
        Some("org.apache.hadoop.mapreduce.v2.app.MRAppMaster".to_owned()),
        Some("1><LOG_DIR>/stdout 2><LOG_DIR>/stderr".to_owned()),
    ];
    // A line break in a site file's options would end the command.
    itertools::join(words.into_iter().flatten(), " ").replace(['\n', '\r'], " ")
}

/// Variables in the values are left for the node, whose layout they describe. Java's client expands
/// them from its own environment, which is right only where it mirrors the nodes.
fn environment(conf: Effective<'_>, files: MasterFiles<'_>) -> BTreeMap<String, String> {
    let shell = text(conf, "mapreduce.admin.user.shell").unwrap_or_else(|| "/bin/bash".to_owned());
    let mut environment: BTreeMap<String, String> = classpath::for_master(conf, files.cache)
        .into_iter()
        .chain([("SHELL", shell), ("LD_LIBRARY_PATH", "$PWD".to_owned())])
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    let native = "LD_LIBRARY_PATH={{HADOOP_COMMON_HOME}}/lib/native";
    for (key, default) in [("admin.user.env", native), ("env", "")] {
        for (name, value) in variables(conf, &format!("{MASTER}.{key}"), default) {
            let earlier = environment.remove(&name);
            environment.insert(name, itertools::join(earlier.into_iter().chain([value]), ":"));
        }
    }
    environment
}

/// The variables of a `K=V,K=V` property, each overridden by a property named `KEY.K`.
fn variables(conf: Effective<'_>, key: &str, default: &str) -> BTreeMap<String, String> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?:^|,)\s*([A-Za-z_][A-Za-z0-9_]*)=((?:'[^']*'|"[^"]*"|[^,])*)"#)
            .expect("the pattern is valid")
    });
    let list = text(conf, key).unwrap_or_else(|| default.to_owned());
    let mut variables: BTreeMap<_, _> = ASSIGNMENT
        .captures_iter(&list)
        .map(|found| (found[1].to_owned(), found[2].to_owned()))
        .collect();
    let prefix = format!("{key}.");
    for (property, _) in conf.site.iter().chain(conf.conf.iter()) {
        if let Some(name) = property.strip_prefix(&prefix)
            && let Some(value) = conf.get(property)
        {
            variables.insert(name.to_owned(), value.into_owned());
        }
    }
    variables
}
