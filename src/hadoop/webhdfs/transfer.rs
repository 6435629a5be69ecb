//! The two steps of a read or a write: the NameNode names a DataNode, which moves the bytes.

use std::sync::{Mutex, PoisonError};

use reqwest::header::LOCATION;
use reqwest::{Response, StatusCode};
use url::Url;

use super::PREFIX;
use crate::hadoop::http::{Attempt, Failure, Payload, Request, Retry};

/// What the tries of one read or write pass on to each other.
#[derive(Default)]
pub(super) struct Transfer {
    /// The hosts of the DataNodes that have failed.
    excluded: Mutex<Vec<String>>,
}

impl Transfer {
    /// Takes both steps of `request`, the second of them with `payload`.
    pub(super) async fn run(
        &self,
        attempt: &mut Attempt,
        request: Request,
        payload: Payload<'_>,
    ) -> Result<Response, Failure> {
        let first = self.first_step(attempt, &request).await?;
        if first.status() != StatusCode::TEMPORARY_REDIRECT {
            // HttpFS serves a read at once.
            return match (attempt.success(first)?, payload) {
                (response, Payload::Empty) => Ok(response),
                _ => Err(attempt.unexpected(&"it names no DataNode")),
            };
        }
        let url = location(&first, &request);
        let url = url.ok_or_else(|| attempt.unexpected(&"its redirect is not a URL"))?;
        attempt.hand_over();
        // HttpFS redirects to itself, by a name that need not be its proxy's.
        if url.query_pairs().any(|(name, value)| name == "data" && value == "true") {
            let response = attempt.send(&request.with("data", true), payload).await?;
            return attempt.success(response);
        }
        let host = url.host_str().unwrap_or_default().to_owned();
        let peer = format!("the DataNode at {}", url.origin().ascii_serialization());
        match attempt.follow(&peer, request.method, url, payload).await {
            Ok(response) => attempt.success(response),
            Err(mut failure) => {
                let is_unreachable =
                    failure.error.status.is_none() && failure.retry != Retry::Never;
                if is_unreachable {
                    let help = "this machine must reach the DataNodes by the names that the NameNode \
                                has for them; where it cannot, point `webhdfs` at HttpFS";
                    failure.error.help = Some(help.to_owned());
                }
                if is_unreachable || failure.error.exception.as_deref() == Some("IOException") {
                    self.excluded.lock().unwrap_or_else(PoisonError::into_inner).push(host);
                    failure.retry = Retry::Briefly;
                }
                Err(failure)
            }
        }
    }

    async fn first_step(&self, attempt: &Attempt, request: &Request) -> Result<Response, Failure> {
        let excluded = self.excluded.lock().unwrap_or_else(PoisonError::into_inner).join(",");
        if !excluded.is_empty() {
            let picky = request.clone().with("excludedatanodes", excluded);
            // This fails where no other DataNode is left.
            if let Ok(response) = attempt.send(&picky, Payload::Empty).await {
                return Ok(response);
            }
        }
        attempt.send(request, Payload::Empty).await
    }
}

/// Where a redirect points, with the path encoded afresh: the NameNode leaves `;` and non-ASCII
/// characters raw, and the DataNode would take them for another name.
fn location(redirect: &Response, request: &Request) -> Option<Url> {
    let location = String::from_utf8_lossy(redirect.headers().get(LOCATION)?.as_bytes());
    let (server, _) = location.split_once(&format!("{PREFIX}/"))?;
    let (_, query) = location.rsplit_once('?')?;
    redirect.url().join(&format!("{server}{}?{query}", request.path)).ok()
}
