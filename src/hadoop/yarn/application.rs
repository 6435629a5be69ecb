//! Applications, as the ResourceManager knows them.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::{Container, Yarn, get, glance, reply, segment};
use crate::hadoop::http::{HttpError, Request};

/// Where an application stands in YARN's life cycle. Says nothing of its success.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum AppState {
    /// The scheduler has not taken it yet.
    #[serde(alias = "NEW", alias = "NEW_SAVING")]
    Submitted,
    /// It waits for its master to start.
    Accepted,
    /// Its master is running.
    Running,
    /// Its master has reported an outcome, good or bad.
    Finished,
    /// It was refused, or its master died.
    Failed,
    /// It was killed.
    Killed,
    /// It is on its way to one of the last three.
    #[serde(other)]
    Ending,
}

/// How an application ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum FinalStatus {
    /// It has not ended.
    Undefined,
    /// It ended well.
    Succeeded,
    /// It was killed.
    Killed,
    /// It ended in any other way.
    #[serde(other)]
    Failed,
}

/// What the ResourceManager tells of an application.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Application {
    /// Its id.
    pub id: String,
    /// Its name.
    #[serde(default)]
    pub name: String,
    /// The user that it runs as.
    pub user: String,
    /// Its queue.
    #[serde(default)]
    pub queue: String,
    /// Where it stands.
    pub state: AppState,
    /// What its master reported. See [`Self::outcome`].
    pub final_status: FinalStatus,
    /// Its master's own measure, from 0 to 100.
    #[serde(default)]
    pub progress: f32,
    /// The memory of its containers, in MB; not above 0 while it has none.
    #[serde(default, rename = "allocatedMB")]
    pub allocated_memory: i64,
    /// Why it waits, or why it failed.
    #[serde(default)]
    pub diagnostics: String,
    /// When it was submitted, in milliseconds since the epoch.
    #[serde(default)]
    pub started_time: i64,
    /// When it ended, in milliseconds since the epoch; 0 until then.
    #[serde(default)]
    pub finished_time: i64,
    /// The milliseconds since it was submitted, by the cluster's clock.
    #[serde(default)]
    pub elapsed_time: i64,
    /// Its page in a browser.
    pub tracking_url: Option<String>,
    /// How far its logs have come on their way to HDFS, such as `DISABLED` or `SUCCEEDED`.
    pub log_aggregation_status: Option<String>,
}

impl Application {
    /// How it ended, if it has. The final status leads the state by up to several seconds.
    pub fn outcome(&self) -> Option<FinalStatus> {
        match (self.final_status, self.state) {
            (FinalStatus::Undefined, AppState::Killed) => Some(FinalStatus::Killed),
            (FinalStatus::Undefined, AppState::Finished | AppState::Failed) => {
                Some(FinalStatus::Failed)
            }
            (FinalStatus::Undefined, _) => None,
            (status, _) => Some(status),
        }
    }
}

/// Which applications to list.
#[derive(Clone, Copy, Debug, Default)]
pub struct AppFilter<'a> {
    /// Only those that have not ended.
    pub live: bool,
    /// Only this user's.
    pub user: Option<&'a str>,
    /// Only those with this tag.
    pub tag: Option<&'a str>,
}

/// The id of the MapReduce job that an application runs.
pub fn job_id(application: &str) -> String {
    application.replacen("application_", "job_", 1)
}

/// Drops the bulk of a reply. The one value that every Hadoop 3 accepts.
fn without_requests(mut request: Request) -> Request {
    request.query.push(("deSelects", "resourceRequests".to_owned()));
    request
}

fn app_path(id: &str) -> String {
    format!("/ws/v1/cluster/apps/{}", segment(id))
}

impl Yarn {
    /// One application. `None` only if the ResourceManager itself says that it does not know it: a
    /// 404 also stands for any of its I/O errors, and for a gateway's wrong route.
    pub async fn application(&self, id: &str) -> Result<Option<Application>, HttpError> {
        match self.resource_manager.json(&without_requests(get(app_path(id)))).await {
            Ok(reply) => reply::one(reply, "app").map(Some),
            Err(error) if is_not_found(&error) => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// The applications that pass `filter`, oldest first.
    pub async fn applications(&self, filter: AppFilter<'_>) -> Result<Vec<Application>, HttpError> {
        let mut request = without_requests(get("/ws/v1/cluster/apps"));
        let states = filter.live.then_some("NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING");
        // YARN stores tags in lower case, unless a site tells it not to.
        let tags = filter.tag.map(|tag| format!("{tag},{}", tag.to_lowercase()));
        request.query.extend(states.map(|states| ("states", states.to_owned())));
        request.query.extend(filter.user.map(|user| ("user", user.to_owned())));
        request.query.extend(tags.map(|tags| ("applicationTags", tags)));
        if filter.tag.is_some() {
            // A site may cache listings by their parameters, and a kill must not miss a new job.
            request.query.push(("startedTimeBegin", fastrand::u32(1..).to_string()));
        }
        let reply = self.resource_manager.json(&request).await?;
        let mut found: Vec<Application> = reply::many(reply, "apps", "app")?;
        found.sort_by(|a, b| (a.started_time, &a.id).cmp(&(b.started_time, &b.id)));
        Ok(found)
    }

    /// Asks for an application's end, and does not wait for it. One that has ended, or that is not
    /// known, is no error. `why` joins its diagnostics.
    pub async fn kill(&self, id: &str, why: &str) -> Result<(), HttpError> {
        let mut request = Request::new(Method::PUT, format!("{}/state", app_path(id)));
        request.json = Some(json!({ "state": "KILLED", "diagnostics": why }));
        match self.resource_manager.send(&request).await {
            Err(error) if !is_not_found(&error) => Err(error),
            _ => Ok(()),
        }
    }

    /// The containers that an application's master has run in, oldest first.
    pub async fn masters(&self, id: &str) -> Result<Vec<Container>, HttpError> {
        let request = glance(format!("{}/appattempts", app_path(id)));
        let reply = self.resource_manager.json(&request).await?;
        Ok(Container::of_masters(reply::many(reply, "appAttempts", "appAttempt")?))
    }
}

fn is_not_found(error: &HttpError) -> bool {
    error.status == Some(404) && error.exception.as_deref() == Some("NotFoundException")
}
