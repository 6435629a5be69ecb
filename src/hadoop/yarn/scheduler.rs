//! The scheduler's queues.

use serde::Deserialize as _;
use serde_json::Value;

use super::{Resources, Yarn, glance, reply};
use crate::hadoop::http::HttpError;

/// The queues of a cluster.
#[derive(Clone, Debug, Default)]
pub struct Scheduler {
    /// Whether this is the CapacityScheduler. The others make queues on demand.
    pub is_capacity: bool,
    /// Every queue, parents first.
    pub queues: Vec<Queue>,
}

/// One queue. What this scheduler or version does not show is `None`.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// The last part of its path.
    pub name: String,
    /// Its path, such as `root.etl`.
    pub path: String,
    /// Whether it takes applications, rather than holding other queues.
    pub is_leaf: bool,
    /// Whether it refuses new applications.
    pub is_stopped: bool,
    /// Whether queues below it are made on demand.
    pub creates_children: Option<bool>,
    /// The priority of an application that names none.
    pub default_priority: Option<i32>,
    /// The nodes of an application that names none.
    pub default_node_label: Option<String>,
    /// The largest container that it gives.
    pub maximum_allocation: Option<Resources>,
    /// The MB that one user's application masters may hold in it.
    pub master_limit: Option<u64>,
    /// The MB that it can grow to.
    pub memory_limit: Option<u64>,
    /// How many applications may run in it at once.
    pub max_running: Option<u32>,
}

impl Scheduler {
    /// The queue that a job's `queue` names, by path or by last part.
    pub fn find(&self, name: &str) -> Option<&Queue> {
        let named = |queue: &&Queue| queue.name == name;
        (self.queues.iter().find(|queue| queue.path == name))
            .or_else(|| self.queues.iter().filter(named).find(|queue| queue.is_leaf))
            .or_else(|| self.queues.iter().find(named))
            .or_else(|| {
                let below_root = |queue: &&Queue| queue.path.strip_prefix("root.") == Some(name);
                self.queues.iter().find(below_root)
            })
    }

    fn read(reply: &Value) -> Self {
        let info = &reply.get("scheduler").unwrap_or(reply)["schedulerInfo"];
        let is_capacity = info["queueName"] == "root";
        let mut queues = Vec::new();
        collect(info.get("rootQueue").unwrap_or(info), None, &mut queues);
        Self { is_capacity, queues }
    }
}

fn collect(info: &Value, parent: Option<&str>, queues: &mut Vec<Queue>) {
    // The FairScheduler gives a path here; the CapacityScheduler, a name or a path by version.
    let Some(name) = info["queueName"].as_str().and_then(|name| name.rsplit('.').next()) else {
        return;
    };
    let path = parent.map_or_else(|| name.to_owned(), |parent| format!("{parent}.{name}"));
    let children = reply::items(&info.get("childQueues").unwrap_or(&info["queues"])["queue"]);
    let creates_children = (info["autoCreationEligibility"].as_str().map(|mode| mode != "off"))
        .or(info["autoCreateChildQueueEnabled"].as_bool());
    let maximum = info.get("maximumAllocation").or(info.get("maxContainerAllocation"));
    // Fields are the CapacityScheduler's, and then the FairScheduler's.
    let memory = |field: &str| info[field]["memory"].as_u64().filter(|size| *size > 0);
    let master_limits = ["AMResourceLimit", "userAMResourceLimit"].into_iter().filter_map(memory);
    let max_running = info.get("maxParallelApps").or(info.get("maxApps"));
    queues.push(Queue {
        master_limit: master_limits.min().or(memory("maxResources").map(|size| size / 2)),
        memory_limit: memory("maxEffectiveCapacity").or(memory("maxResources")),
        // No limit is spelt as the largest `int`.
        max_running: (max_running.and_then(|count| u32::deserialize(count).ok()))
            .filter(|count| *count < i32::MAX.unsigned_abs()),
        name: name.to_owned(),
        path: path.clone(),
        is_leaf: children.is_empty() && creates_children != Some(true),
        is_stopped: matches!(info["state"].as_str(), Some("STOPPED" | "DRAINING")),
        creates_children,
        default_priority: i32::deserialize(&info["defaultPriority"]).ok(),
        default_node_label: (info["defaultNodeLabelExpression"].as_str())
            .filter(|label| !label.is_empty() && *label != "<DEFAULT_PARTITION>")
            .map(str::to_owned),
        maximum_allocation: (maximum.and_then(|size| Resources::deserialize(size).ok()))
            .filter(|size| size.memory > 0),
    });
    for child in children {
        collect(child, Some(&path), queues);
    }
}

impl Yarn {
    /// The queues. Asked for once, and briefly.
    pub async fn queues(&self) -> Result<&Scheduler, HttpError> {
        let ask = || async {
            let reply = self.resource_manager.json(&glance("/ws/v1/cluster/scheduler")).await?;
            Ok(Scheduler::read(&reply))
        };
        self.known.scheduler.get_or_init(ask).await.as_ref().map_err(Clone::clone)
    }
}
