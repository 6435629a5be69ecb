//! A MapReduce job, as its master or the history server tells of it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Container, Yarn, get, glance, job_id, reply, segment};
use crate::hadoop::http::{HttpError, Service};

/// Counter values by group and name.
pub type CounterValues = BTreeMap<String, BTreeMap<String, i64>>;

/// How a job is doing.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobSummary {
    /// The number of reduce tasks.
    pub reduces_total: u32,
    /// The share of map work done, from 0 to 100. Only a master tells it.
    #[serde(default)]
    pub map_progress: f32,
    /// The share of reduce work done, from 0 to 100. Only a master tells it.
    #[serde(default)]
    pub reduce_progress: f32,
    /// Why it failed.
    #[serde(default)]
    pub diagnostics: String,
}

/// A map or reduce task.
#[derive(Clone, Debug, Deserialize)]
pub struct Task {
    /// Its id.
    pub id: String,
    /// `SUCCEEDED`, `FAILED`, `KILLED`, `RUNNING` or the like.
    pub state: String,
}

/// One try at a task.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct TaskAttempt {
    /// Its id.
    pub id: String,
    /// `SUCCEEDED`, `FAILED`, `KILLED`, `RUNNING` or the like.
    pub state: String,
    /// What its JVM or its NodeManager said of its end.
    pub diagnostics: String,
    /// Its container, once it has one.
    pub assigned_container_id: String,
    /// The web address of that container's node.
    pub node_http_address: String,
}

impl TaskAttempt {
    /// Its container, once it has one.
    pub fn container(&self) -> Option<Container> {
        Container::new(&self.assigned_container_id, &self.node_http_address)
    }
}

/// A property that a job ran with.
#[derive(Clone, Debug, Deserialize)]
pub struct JobProperty {
    /// Its name.
    pub name: String,
    /// Its value.
    #[serde(default)]
    pub value: String,
    /// The files and programs that set it.
    #[serde(default, deserialize_with = "reply::list")]
    pub source: Vec<String>,
}

/// One job's pages. Every call asks once and briefly: a master may be gone at any moment.
#[derive(Clone)]
pub struct JobApi {
    service: Service,
    base: String,
}

impl Yarn {
    /// A running application's job, through the ResourceManager's proxy.
    pub fn running_job(&self, application: &str) -> JobApi {
        let (id, job) = (segment(application), segment(&job_id(application)));
        let base = format!("/proxy/{id}/ws/v1/mapreduce/jobs/{job}");
        JobApi { service: self.resource_manager.clone(), base }
    }

    /// An ended application's job, if the target has a history server.
    pub fn ended_job(&self, application: &str) -> Option<JobApi> {
        let base = format!("/ws/v1/history/mapreduce/jobs/{}", segment(&job_id(application)));
        Some(JobApi { service: self.history_server.clone()?, base })
    }

    /// The whole configuration of an ended job. `None` if the target has no history server, or if
    /// that does not know the job.
    pub async fn job_conf(&self, id: &str) -> Result<Option<Vec<JobProperty>>, HttpError> {
        let Some(JobApi { service, base }) = self.ended_job(id) else {
            return Ok(None);
        };
        match service.json(&get(format!("{base}/conf"))).await {
            Ok(page) => reply::many(page, "conf", "property").map(Some),
            Err(error) if error.status == Some(404) => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl JobApi {
    /// How the job is doing.
    pub async fn summary(&self) -> Result<JobSummary, HttpError> {
        reply::one(self.page("").await?, "job")
    }

    /// Its counters. The history server has none for a job that failed.
    pub async fn counters(&self) -> Result<CounterValues, HttpError> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Group {
            counter_group_name: String,
            #[serde(default, deserialize_with = "reply::list")]
            counter: Vec<Counter>,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Counter {
            name: String,
            total_counter_value: i64,
        }
        let groups: Vec<Group> =
            reply::many(self.page("/counters").await?, "jobCounters", "counterGroup")?;
        let values = |counters: Vec<Counter>| {
            counters
                .into_iter()
                .map(|counter| (counter.name, counter.total_counter_value))
                .collect()
        };
        Ok(groups
            .into_iter()
            .map(|group| (group.counter_group_name, values(group.counter)))
            .collect())
    }

    /// Its tasks.
    pub async fn tasks(&self) -> Result<Vec<Task>, HttpError> {
        reply::many(self.page("/tasks").await?, "tasks", "task")
    }

    /// The attempts at one task.
    pub async fn attempts(&self, task: &str) -> Result<Vec<TaskAttempt>, HttpError> {
        let page = self.page(&format!("/tasks/{}/attempts", segment(task))).await?;
        reply::many(page, "taskAttempts", "taskAttempt")
    }

    /// The containers that its master has run in, oldest first.
    pub async fn masters(&self) -> Result<Vec<Container>, HttpError> {
        let attempts = reply::many(self.page("/jobattempts").await?, "jobAttempts", "jobAttempt")?;
        Ok(Container::of_masters(attempts))
    }

    async fn page(&self, below: &str) -> Result<Value, HttpError> {
        self.service.json(&glance(format!("{}{below}", self.base))).await
    }
}
