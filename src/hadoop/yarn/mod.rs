//! The REST interfaces of YARN and MapReduce.

mod application;
mod container;
mod mapreduce;
mod node;
mod reply;
mod scheduler;
mod submission;

use std::sync::Arc;

pub use application::{AppFilter, AppState, Application, FinalStatus, job_id};
pub use container::Container;
pub use mapreduce::{CounterValues, JobApi, JobProperty, JobSummary, Task, TaskAttempt};
pub use node::{Node, NodeRuntime};
use reqwest::Method;
pub use scheduler::{Queue, Scheduler};
use serde::{Deserialize, Serialize};
pub use submission::{LocalResource, NewApplication, ResourceKind, Submission, Visibility};
use tokio::sync::OnceCell;

use super::http::{HttpError, Request, Service};

/// A client for one cluster's ResourceManager, application masters, NodeManagers and history server.
/// Clones share what was learnt of its queues and nodes.
#[derive(Clone)]
pub struct Yarn {
    resource_manager: Service,
    history_server: Option<Service>,
    known: Arc<Known>,
}

/// Answers that a command asks for once, however many jobs need them.
#[derive(Default)]
struct Known {
    scheduler: OnceCell<Result<Scheduler, HttpError>>,
    nodes: OnceCell<Result<Vec<Node>, HttpError>>,
    runtime: OnceCell<Option<NodeRuntime>>,
}

/// The size of a container or a node.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    /// Memory, in MB.
    pub memory: u64,
    /// Virtual cores.
    #[serde(rename = "vCores")]
    pub vcores: u32,
}

impl Yarn {
    /// Wraps the services. Contacts nothing.
    pub fn new(resource_manager: Service, history_server: Option<Service>) -> Self {
        Self { resource_manager, history_server, known: Arc::default() }
    }

    /// A client for the ResourceManager at `addresses`, with this one's credentials. Its history
    /// server is not known.
    pub fn elsewhere(&self, addresses: &[String]) -> Result<Self, HttpError> {
        Ok(Self::new(self.resource_manager.sibling("ResourceManager", addresses)?, None))
    }

    /// The ResourceManager.
    pub fn resource_manager(&self) -> &Service {
        &self.resource_manager
    }

    /// The history server, if the target has one.
    pub fn history_server(&self) -> Option<&Service> {
        self.history_server.as_ref()
    }

    /// The Hadoop version of the ResourceManager.
    pub async fn version(&self) -> Result<String, HttpError> {
        version_at(&self.resource_manager, get("/ws/v1/cluster/info"), "clusterInfo").await
    }

    /// The Hadoop version of the history server, if the target has one.
    pub async fn history_version(&self) -> Option<Result<String, HttpError>> {
        Some(version_at(self.history_server()?, glance("/ws/v1/history/info"), "historyInfo").await)
    }
}

async fn version_at(service: &Service, request: Request, root: &str) -> Result<String, HttpError> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Info {
        hadoop_version: String,
    }
    Ok(reply::one::<Info>(service.json(&request).await?, root)?.hadoop_version)
}

fn get(path: impl Into<String>) -> Request {
    Request::new(Method::GET, path)
}

/// A GET whose answer the caller can do without.
fn glance(path: impl Into<String>) -> Request {
    Request { optional: true, ..get(path) }
}

/// Encodes an id for a URL's path. Ids come from records and replies, which others may have written.
fn segment(id: &str) -> String {
    const RESERVED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'_');
    percent_encoding::utf8_percent_encode(id, RESERVED).to_string()
}
