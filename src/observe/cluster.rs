//! What a cluster shows of its queues, nodes and state.
//!
//! This lies on the path to every submission, so its requests are few and concurrent. What a site
//! will not show, or not at once, is unknown.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::future::join_all;
use itertools::Itertools as _;
use reqwest::Method;
use serde_json::Value;
use tokio::net::TcpStream;
use url::Url;

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::{Auth, Cluster, Connection, Setup};
use crate::hadoop::http::{Request, Service};
use crate::hadoop::path::FsPath;
use crate::hadoop::webhdfs::WebHdfs;
use crate::hadoop::yarn::{Node, Resources, Scheduler, Yarn};
use crate::job::{Job, JobKind};
use crate::store::uploads;

/// How long a NodeManager or the history server gets to answer, and then to accept a connection.
const BRIEFLY: Duration = Duration::from_millis(500);
/// How many of a fleet's output folders stand for all of them.
const FOLDERS_PER_FLEET: usize = 4;

/// What the checks need to know of a cluster.
#[derive(Clone, Debug, Default)]
pub struct ClusterFacts {
    /// Its queues.
    pub scheduler: Option<Scheduler>,
    /// The largest container that it is set to give, where its queues do not say.
    pub maximum_memory: Option<u64>,
    /// Its nodes.
    pub nodes: Option<NodeCensus>,
    /// What one live node is set to.
    pub node_settings: Option<NodeSettings>,
    /// The Java release on that node, such as 8 or 17.
    pub java: Option<u32>,
    /// The file names of the jars on that node's classpath; empty if unknown.
    pub node_jars: Vec<String>,
    /// Whether HDFS refuses changes.
    pub safe_mode: Option<bool>,
    /// Folders that the user can neither write nor make, each with the folder that forbids it.
    pub unwritable: HashMap<FsPath, FsPath>,
    /// Why the history server cannot be reached. Only asked for drivers.
    pub history_outage: Option<String>,
}

/// A cluster's nodes, summed up.
#[derive(Clone, Debug, Default)]
pub struct NodeCensus {
    /// How many take containers.
    pub live: usize,
    /// The most memory and the most cores that a node offers.
    pub largest: Option<Resources>,
    /// What is wrong with one that is unhealthy.
    pub complaint: Option<String>,
}

/// The settings of a NodeManager that decide whether a job can run on it.
#[derive(Clone, Debug, Default)]
pub struct NodeSettings {
    /// Its auxiliary services, unless they come from a manifest.
    pub services: Option<Vec<String>>,
    /// The variables that it hands to containers.
    pub variables: Option<Vec<String>>,
    /// How many times its size a container may use in virtual memory, if that is enforced.
    pub virtual_ratio: Option<f64>,
    /// The MB that containers are rounded up to a multiple of.
    pub allocation_step: Option<u32>,
}

impl ClusterFacts {
    /// Asks the cluster about what `jobs`, which would run, depend on. Sends only GETs. `None` for a
    /// local target.
    pub async fn observe(
        connection: &Connection,
        jobs: &[&Job],
    ) -> Result<Option<Self>, Diagnostic> {
        let Some(cluster) = connection.cluster.as_ref().filter(|_| !jobs.is_empty()) else {
            return Ok(None);
        };
        let Cluster { hdfs, yarn, .. } = &**cluster;
        let folders = folders_to_probe(&connection.setup, jobs);
        let has_driver = jobs.iter().any(|job| matches!(job.kind, JobKind::Driver(_)));
        let of_nodes = async {
            let nodes = yarn.nodes().await.ok().map(NodeCensus::of);
            // A gateway is there because the nodes cannot be reached.
            let node = yarn.any_node_manager().await.filter(|_| cluster.auth != Auth::Basic);
            let questions = async { tokio::join!(NodeSettings::ask(yarn), yarn.node_runtime()) };
            (nodes, if_reachable(node.as_ref(), questions).await.unwrap_or_default())
        };
        let history = async {
            let error =
                if_reachable(yarn.history_server(), yarn.history_version()).await??.err()?;
            error.is_unavailable().then_some(error.message)
        };
        let (
            (scheduler, maximum_memory),
            (nodes, (node_settings, runtime)),
            state,
            unwritable,
            history_outage,
        ) = tokio::join!(
            queues(yarn),
            of_nodes,
            name_node_says(hdfs, "FSNamesystemState", "FSState"),
            unwritable(hdfs, folders),
            async { if has_driver { history.await } else { None } },
        );
        let jars = runtime.iter().flat_map(|runtime| &runtime.classpath);
        let jars =
            jars.filter_map(|entry| entry.rsplit('/').next().filter(|it| it.ends_with(".jar")));
        Ok(Some(Self {
            scheduler,
            maximum_memory,
            nodes,
            node_settings,
            java: runtime.and_then(|runtime| runtime.java),
            node_jars: jars.map(str::to_owned).collect(),
            safe_mode: state.map(|state| state == "safeMode"),
            unwritable,
            history_outage,
        }))
    }
}

impl NodeCensus {
    fn of(nodes: &[Node]) -> Self {
        let live = || nodes.iter().filter(|node| node.is_live());
        let sizes: Option<Vec<_>> = live().map(|node| node.total_resource).collect();
        let larger = |a: Resources, b: Resources| Resources {
            memory: a.memory.max(b.memory),
            vcores: a.vcores.max(b.vcores),
        };
        let ailing = nodes.iter().find(|node| node.state == "UNHEALTHY");
        Self {
            live: live().count(),
            largest: sizes.and_then(|sizes| sizes.into_iter().reduce(larger)),
            complaint: ailing.map(|node| format!("{}: {}", node.id, node.health_report.trim())),
        }
    }
}

impl NodeSettings {
    async fn ask(yarn: &Yarn) -> Option<Self> {
        let properties = yarn.any_node_manager().await?.conf(true).await.ok()?;
        let get = |name: &str| {
            let found = properties.iter().find(|property| property.name == name);
            let value = found.map_or("", |property| property.value.trim());
            // A reference may be to the daemon's own environment.
            (!value.contains("${")).then_some(value)
        };
        let node = |key: &str| get(&format!("yarn.nodemanager.{key}"));
        let list = |text: &str| text.split(',').map(|item| item.trim().to_owned()).collect_vec();
        // Hadoop has a default for this, so only some other server's page lacks it.
        let variables = node("env-whitelist").filter(|names| !names.is_empty()).map(list)?;
        let sets_homes = (properties.iter())
            .filter(|it| it.name.starts_with("yarn.nodemanager.admin-env"))
            .any(|it| it.name.contains("HOME") || it.value.contains("HOME"));
        // A node that leaves memory to cgroups, as by default, does not look at virtual memory.
        let is_left_to_cgroups = node("resource.memory.enforced") == Some("true")
            && node("elastic-memory-control.enabled") != Some("true");
        let is_polled = node("vmem-check-enabled") == Some("true")
            && !is_left_to_cgroups
            && node("container-monitor.enabled") != Some("false");
        Some(Self {
            services: (node("aux-services").map(list))
                .filter(|_| node("aux-services.manifest.enabled") != Some("true")),
            variables: Some(variables).filter(|_| !sets_homes),
            virtual_ratio: node("vmem-pmem-ratio")
                .filter(|_| is_polled)
                .and_then(|it| it.parse().ok()),
            allocation_step: get("yarn.scheduler.minimum-allocation-mb")
                .and_then(|it| it.parse().ok()),
        })
    }
}

/// The folders that every run writes in, whatever its job, each with what it is for.
pub fn service_folders(setup: &Setup) -> Vec<(FsPath, &'static str)> {
    let Ok(staging) = uploads::staging_root(setup) else {
        return Vec::new();
    };
    let history = match setup.site.trimmed("mapreduce.jobhistory.intermediate-done-dir") {
        Some(written) => setup.namespace.resolve(&written).ok(),
        None => Some(staging.join("../../history/done_intermediate")),
    };
    let history = history.map(|folder| (folder.join(&setup.user), "history"));
    std::iter::once((staging, "staging")).chain(history).collect()
}

/// One attribute of one of the NameNode's beans.
pub async fn name_node_says(hdfs: &WebHdfs, bean: &str, attribute: &str) -> Option<String> {
    let request = Request { optional: true, ..Request::new(Method::GET, "/jmx") };
    let request = request.with("get", format!("Hadoop:service=NameNode,name={bean}::{attribute}"));
    let reply: Value = hdfs.service().json(&request).await.ok()?;
    reply["beans"][0][attribute].as_str().map(str::to_owned)
}

/// Waits for a service that is slow, but not for one that a firewall hides.
async fn if_reachable<T>(
    service: Option<&Service>,
    question: impl Future<Output = T>,
) -> Option<T> {
    let url = Url::parse(service?.addresses().first()?).ok()?;
    let address = format!("{}:{}", url.host_str()?, url.port_or_known_default()?);
    let is_hidden = async {
        tokio::time::sleep(BRIEFLY).await;
        !matches!(tokio::time::timeout(BRIEFLY, TcpStream::connect(address)).await, Ok(Ok(_)))
    };
    tokio::select! {
        answer = question => Some(answer),
        true = is_hidden => None,
    }
}

async fn queues(yarn: &Yarn) -> (Option<Scheduler>, Option<u64>) {
    let scheduler = yarn.queues().await.ok().cloned();
    let mut queues = scheduler.iter().flat_map(|scheduler| &scheduler.queues);
    if queues.any(|queue| queue.maximum_allocation.is_some()) {
        return (scheduler, None);
    }
    let properties = yarn.resource_manager().conf(true).await.unwrap_or_default();
    let limit = properties.iter().find(|it| it.name == "yarn.scheduler.maximum-allocation-mb");
    // A file of resource types, if there is one, wins over this property.
    let is_overruled =
        properties.iter().any(|it| it.name.starts_with("yarn.resource-types.memory"));
    (scheduler, limit.filter(|_| !is_overruled).and_then(|it| it.value.trim().parse().ok()))
}

fn folders_to_probe(setup: &Setup, jobs: &[&Job]) -> Vec<FsPath> {
    let mut folders = service_folders(setup).into_iter().map(|(folder, _)| folder).collect_vec();
    let mut taken = HashMap::<&str, usize>::new();
    for job in jobs {
        let count = taken.entry(&job.fleet).or_default();
        *count += 1;
        if *count <= FOLDERS_PER_FLEET {
            let outputs = job.outputs.iter().map(|output| setup.namespace.resolve(&output.path));
            folders.extend(outputs.filter_map(|output| output.ok()?.parent()));
        }
    }
    folders
}

/// Asks about each folder or, where it is absent, the nearest above it that exists.
async fn unwritable(hdfs: &WebHdfs, folders: Vec<FsPath>) -> HashMap<FsPath, FsPath> {
    let mut denied = HashMap::new();
    let mut pending: BTreeMap<_, _> =
        folders.into_iter().map(|it| (it.clone(), vec![it])).collect();
    while !pending.is_empty() {
        let probes = pending.keys().map(|folder| hdfs.may(folder, "-wx")).collect_vec();
        let answers = join_all(probes).await;
        for ((probed, wanted), answer) in std::mem::take(&mut pending).into_iter().zip(answers) {
            match (answer, probed.parent()) {
                (Ok(Some(false)), _) => {
                    denied.extend(wanted.into_iter().map(|it| (it, probed.clone())))
                }
                (Ok(None), Some(parent)) => pending.entry(parent).or_default().extend(wanted),
                _ => {}
            }
        }
    }
    denied
}
