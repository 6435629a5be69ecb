//! Containers, and their logs as a NodeManager or the history server serves them.

use memchr::memmem;
use serde::Deserialize;

use super::{Yarn, glance, segment};
use crate::hadoop::http::{HttpError, Request, Service};

/// A container, and where it ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Container {
    /// Its id. Never built from parts, since it gains an epoch after a failover.
    pub id: String,
    /// The web address of its node, as `host:port`; empty if not known.
    pub node: String,
}

/// One start of an application's master.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct MasterAttempt {
    id: u32,
    #[serde(default)]
    container_id: String,
    #[serde(default)]
    node_http_address: String,
}

impl Container {
    /// `None` for the blanks and stand-ins that Hadoop gives where no container was assigned.
    pub(super) fn new(id: &str, node: &str) -> Option<Self> {
        let is_assigned = id.starts_with("container_") && !id.contains('-');
        is_assigned.then(|| Self { id: id.to_owned(), node: node.to_owned() })
    }

    pub(super) fn of_masters(mut attempts: Vec<MasterAttempt>) -> Vec<Self> {
        attempts.sort_by_key(|attempt| attempt.id);
        let container = |it: &MasterAttempt| Self::new(&it.container_id, &it.node_http_address);
        attempts.iter().filter_map(container).collect()
    }
}

impl Yarn {
    /// The last `tail` bytes of a log that is still on its node. `None` if it is not there.
    pub async fn log_on_node(
        &self,
        container: &Container,
        name: &str,
        tail: Option<u64>,
    ) -> Result<Option<Vec<u8>>, HttpError> {
        let path = format!("/ws/v1/node/containers/{}/logs/{name}", segment(&container.id));
        fetch_log(&self.node_manager(&container.node)?, glance(path), name, tail).await
    }

    /// The last `tail` bytes of a log that has been aggregated. `None` if the history server does
    /// not have it, or if there is none.
    pub async fn log_in_history(
        &self,
        container: &Container,
        name: &str,
        tail: Option<u64>,
    ) -> Result<Option<Vec<u8>>, HttpError> {
        let Some(history) = self.history_server() else {
            return Ok(None);
        };
        let mut request =
            glance(format!("/ws/v1/history/containerlogs/{}/{name}", segment(&container.id)));
        // Without this, it sends the caller back to the node for as long as the application runs.
        request.query.push(("redirected_from_node", "true".to_owned()));
        fetch_log(history, request, name, tail).await
    }
}

async fn fetch_log(
    service: &Service,
    mut request: Request,
    name: &str,
    tail: Option<u64>,
) -> Result<Option<Vec<u8>>, HttpError> {
    request.query.extend(tail.map(|bytes| ("size", format!("-{bytes}"))));
    let response = match service.send(&request).await {
        Err(error) if error.status == Some(404) => return Ok(None),
        other => other?,
    };
    let page = response.bytes().await.map_err(|error| HttpError {
        status: None,
        exception: None,
        message: format!("a container's {name} was cut short: {}", error.without_url()),
        help: None,
    })?;
    Ok(log_contents(&page, name).map(<[u8]>::to_vec))
}

/// The log within its header and trailer. A page with no header says that there is no such log.
fn log_contents<'a>(page: &'a [u8], name: &str) -> Option<&'a [u8]> {
    const HEADER_END: &[u8] = b"LogContents:\n";
    let rest = &page[memmem::find(page, HEADER_END)? + HEADER_END.len()..];
    // A node may follow its own copy with the aggregated one.
    let end = memmem::find(rest, format!("End of LogType:{name}").as_bytes());
    let log = &rest[..end.unwrap_or(rest.len())];
    Some(log.strip_suffix(b"\n").unwrap_or(log))
}
