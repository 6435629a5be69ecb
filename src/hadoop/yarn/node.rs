//! The NodeManagers.

use serde::Deserialize;
use serde_json::Value;

use super::{Resources, Yarn, glance, reply};
use crate::hadoop::http::{HttpError, Service};

/// What the ResourceManager tells of a NodeManager.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    /// Its RPC address, by which YARN names it.
    pub id: String,
    /// `RUNNING`, `UNHEALTHY`, `LOST` or the like.
    pub state: String,
    /// Its web address, as `host:port`.
    #[serde(default, rename = "nodeHTTPAddress")]
    pub web_address: String,
    /// Why it is unhealthy.
    #[serde(default)]
    pub health_report: String,
    /// Its Hadoop version.
    pub version: Option<String>,
    /// All that it offers.
    pub total_resource: Option<Resources>,
}

impl Node {
    /// Whether it takes containers.
    pub fn is_live(&self) -> bool {
        self.state == "RUNNING"
    }
}

/// The JVM of a NodeManager, whose Java and jars its containers get unless told otherwise.
#[derive(Clone, Debug, Default)]
pub struct NodeRuntime {
    /// The Java release, such as 8 or 17.
    pub java: Option<u32>,
    /// The entries of its classpath.
    pub classpath: Vec<String>,
}

impl Yarn {
    /// The nodes, dead ones included. Asked for once, and briefly.
    pub async fn nodes(&self) -> Result<&[Node], HttpError> {
        let ask = || async {
            let reply = self.resource_manager.json(&glance("/ws/v1/cluster/nodes")).await?;
            reply::many(reply, "nodes", "node")
        };
        self.known.nodes.get_or_init(ask).await.as_deref().map_err(Clone::clone)
    }

    /// The web service of the NodeManager at `address`.
    pub fn node_manager(&self, address: &str) -> Result<Service, HttpError> {
        self.resource_manager.sibling("NodeManager", &[address.to_owned()])
    }

    /// One live NodeManager, to stand for all.
    pub async fn any_node_manager(&self) -> Option<Service> {
        let node = self.nodes().await.ok()?.iter().find(|node| node.is_live())?;
        self.node_manager(&node.web_address).ok()
    }

    /// The JVM of one live NodeManager, if it shows it. Asked for once, and briefly.
    pub async fn node_runtime(&self) -> Option<&NodeRuntime> {
        let ask = || async {
            let mut request = glance("/jmx");
            request.query.push(("qry", "java.lang:type=Runtime".to_owned()));
            let reply: Value = self.any_node_manager().await?.json(&request).await.ok()?;
            let text = |attribute| reply["beans"][0][attribute].as_str().unwrap_or_default();
            let release = text("SpecVersion");
            Some(NodeRuntime {
                java: release.strip_prefix("1.").unwrap_or(release).parse().ok(),
                classpath: text("ClassPath").split_terminator(':').map(str::to_owned).collect(),
            })
        };
        self.known.runtime.get_or_init(ask).await.as_ref()
    }

    /// The Java release that the nodes run, if one of them shows it.
    pub async fn node_java(&self) -> Option<u32> {
        self.node_runtime().await?.java
    }
}
