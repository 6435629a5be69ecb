//! Where containers find Hadoop, on nodes with stock settings and any Java.

use std::sync::LazyLock;

use itertools::Itertools as _;
use regex::Regex;

use super::cache::{CacheEntry, Framework, script_safe};
use super::text;
use crate::artifact::{Location, Role, Shipped};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::{Effective, Site};

/// The property that tells containers where MapReduce is.
pub const MAPREDUCE_CLASSPATH: &str = "mapreduce.application.classpath";

/// The defaults live in Hadoop's code, not in its default files.
const STOCK_YARN_CLASSPATH: &str = "$HADOOP_CONF_DIR,\
    $HADOOP_COMMON_HOME/share/hadoop/common/*,$HADOOP_COMMON_HOME/share/hadoop/common/lib/*,\
    $HADOOP_HDFS_HOME/share/hadoop/hdfs/*,$HADOOP_HDFS_HOME/share/hadoop/hdfs/lib/*,\
    $HADOOP_YARN_HOME/share/hadoop/yarn/*,$HADOOP_YARN_HOME/share/hadoop/yarn/lib/*";

/// Hadoop's default names only HADOOP_MAPRED_HOME, which a stock NodeManager hides from containers.
const STOCK_MAPREDUCE_CLASSPATH: &str = "\
    $HADOOP_MAPRED_HOME/share/hadoop/mapreduce/*,$HADOOP_MAPRED_HOME/share/hadoop/mapreduce/lib/*,\
    $HADOOP_COMMON_HOME/share/hadoop/mapreduce/*,$HADOOP_COMMON_HOME/share/hadoop/mapreduce/lib/*";

/// Before Hadoop 3.5 a master cannot start on Java 17 without this. Java 8 would refuse the option,
/// but does not read the variable, so the nodes' Java need not be known.
const MASTER_JAVA_OPTIONS: (&str, &str) = (
    "yarn.app.mapreduce.am.admin.user.env.JDK_JAVA_OPTIONS",
    "--add-opens=java.base/java.lang=ALL-UNNAMED \
     --add-exports=java.base/sun.net.dns=ALL-UNNAMED \
     --add-exports=java.base/sun.net.util=ALL-UNNAMED",
);

/// Sets the classpath of a job's containers, with its `node:` jars and, if it `streams`, the nodes'
/// streaming jar; and opens the JDK to its master.
pub fn add_node_settings(
    conf: &mut JobConf,
    site: &Site,
    shipped: &[Shipped],
    streams: bool,
) -> Result<(), Diagnostic> {
    let effective = site.with(conf);
    let mut classpath = mapreduce_entries(effective);
    if streams && shipped.iter().all(|file| file.role != Role::StreamingJar) {
        // Distributions that move MapReduce elsewhere keep the streaming jar beside it.
        let homes = classpath.iter().filter_map(|entry| entry.strip_suffix("/hadoop/mapreduce/*"));
        let tools: Vec<_> = homes.map(|home| format!("{home}/hadoop/tools/lib/*")).collect();
        classpath.extend(tools);
    }
    check_node_paths(shipped)?;
    classpath.extend(node_paths(shipped).map(|(_, path)| path.to_owned()));
    let (options_key, options) = MASTER_JAVA_OPTIONS;
    if effective.get(options_key).is_none() {
        conf.set(options_key, options);
    }
    conf.set(MAPREDUCE_CLASSPATH, classpath.iter().unique().join(","));
    Ok(())
}

/// A `node:` path lands in a shell script, which may expand its variables and nothing else.
pub fn check_node_paths(shipped: &[Shipped]) -> Result<(), Diagnostic> {
    static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(?:[\w/.+@=~* -]|\$\w|\$\{\w+\})*").expect("the pattern is valid")
    });
    for (file, path) in node_paths(shipped) {
        let plain = PLAIN.find(path).map_or(0, |found| found.end());
        if let Some(c) = path[plain..].chars().next() {
            let message =
                format!("a `node:` path cannot hold {c:?}, which would be taken for syntax");
            return Err(Diagnostic::error("node-path", message)
                .at(&file.span)
                .with_help("ship the jar instead, or name it by a path without that character"));
        }
    }
    Ok(())
}

fn node_paths(shipped: &[Shipped]) -> impl Iterator<Item = (&Shipped, &str)> {
    shipped.iter().filter_map(|file| match &file.location {
        Location::Node(path) => Some((file, path.as_str())),
        _ => None,
    })
}

/// Hadoop's own part of a container's classpath, as YARN takes it.
pub fn hadoop_classpath(conf: Effective<'_>) -> String {
    let has_nodes_jars = !Framework::is_set(conf);
    let yarn =
        has_nodes_jars.then(|| entries(conf, "yarn.application.classpath", STOCK_YARN_CLASSPATH));
    yarn.into_iter().flatten().chain(mapreduce_entries(conf)).join(":")
}

/// The master's CLASSPATH and, under the job class loader, its APP_CLASSPATH.
pub(super) fn for_master(conf: Effective<'_>, cache: &[CacheEntry]) -> Vec<(&'static str, String)> {
    let mut own =
        ["job.jar/*", "job.jar/classes/", "job.jar/lib/*", "$PWD/*"].map(String::from).to_vec();
    let links = cache.iter().filter(|entry| entry.is_on_classpath()).map(|entry| &entry.link);
    let beyond_wildcard =
        links.filter(|link| link.contains('/') || !link.to_lowercase().ends_with(".jar"));
    own.extend(beyond_wildcard.map(|link| format!("$PWD/{}", script_safe(link))));

    let (framework, own) = (hadoop_classpath(conf), own.join(":"));
    if conf.boolean("mapreduce.job.classloader") == Some(true) {
        vec![("CLASSPATH", framework), ("APP_CLASSPATH", format!("$PWD:{own}"))]
    } else if conf.boolean("mapreduce.job.user.classpath.first") == Some(true) {
        vec![("CLASSPATH", format!("$PWD:{own}:{framework}"))]
    } else {
        vec![("CLASSPATH", format!("$PWD:{framework}:{own}"))]
    }
}

fn mapreduce_entries(conf: Effective<'_>) -> Vec<String> {
    entries(conf, MAPREDUCE_CLASSPATH, STOCK_MAPREDUCE_CLASSPATH)
}

/// Sites separate entries by commas, as documented, or by colons, which works as well.
fn entries(conf: Effective<'_>, name: &str, stock: &str) -> Vec<String> {
    let value = text(conf, name).unwrap_or_else(|| stock.to_owned());
    let entries = value.split([',', ':']).map(str::trim).filter(|entry| !entry.is_empty());
    entries.map(str::to_owned).collect()
}
