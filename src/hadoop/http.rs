//! Requests to Hadoop's web services: time-outs, retries, failover, authentication and redirects.

use reqwest::Method;

/// A request that got no usable answer. Its text is free of credentials.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct HttpError {
    /// The status, if a server answered.
    pub status: Option<u16>,
    /// The `exception` of a `RemoteException` body, such as `NotFoundException`.
    pub exception: Option<String>,
    /// What went wrong, naming the service, its address and where that came from.
    pub message: String,
    /// What the user can do about it.
    pub help: Option<String>,
}

/// One call. Every call that rjob makes is safe to repeat.
#[derive(Clone, Debug)]
pub struct Request {
    /// The method.
    pub method: Method,
    /// The path below the service's base URL, already percent-encoded: `/ws/v1/cluster/apps`.
    pub path: String,
    /// Query parameters, not yet encoded.
    pub query: Vec<(&'static str, String)>,
    /// A JSON body.
    pub json: Option<serde_json::Value>,
    /// Whether to ask once and briefly, for an answer that the caller can do without.
    pub optional: bool,
}

impl Request {
    /// A request with no query and no body.
    pub fn new(method: Method, path: impl Into<String>) -> Self {
        Self { method, path: path.into(), query: Vec::new(), json: None, optional: false }
    }
}

/// One service, at one address or at several of which one is active. Cheap to clone.
#[derive(Clone)]
pub struct Service {}

impl Service {
    /// Sends `request` to the active address. Any status but 2xx is an error; a 302, with which the
    /// application proxy points at HTML pages, is not followed.
    pub async fn send(&self, _request: &Request) -> Result<reqwest::Response, HttpError> {
        todo!()
    }

    /// Sends `request` and decodes the reply, retrying also when the body is cut short.
    pub async fn json<T: serde::de::DeserializeOwned>(
        &self,
        _request: &Request,
    ) -> Result<T, HttpError> {
        todo!()
    }

    /// The base URLs, free of credentials.
    pub fn addresses(&self) -> Vec<String> {
        todo!()
    }

    /// A service that the cluster itself named, such as a NodeManager at `host:port` or another
    /// ResourceManager by URL, with this one's credentials, and its scheme where none is given.
    pub fn sibling(&self, _name: &'static str, _addresses: &[String]) -> Result<Self, HttpError> {
        todo!()
    }
}
