//! Requests to Hadoop's web services: time-outs, retries, failover, authentication and redirects.

mod base_url;
mod client;
mod credentials;
mod failure;
mod service;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Method;

pub(super) use self::base_url::base_url;
pub(super) use self::client::{Client, Network, Payload};
pub(super) use self::credentials::{Credentials, Kerberos};
pub(super) use self::failure::{Failure, Retry};
pub use self::service::Service;
pub(super) use self::service::{Attempt, Kind};
use crate::diagnostic::Diagnostic;

/// A request that got no usable answer. Its text is free of credentials.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct HttpError {
    /// The status, if a server answered; 401 for any want of valid credentials.
    pub status: Option<u16>,
    /// The `exception` of a `RemoteException` body, such as `NotFoundException`.
    pub exception: Option<String>,
    /// What went wrong, naming the service, its address and where that came from.
    pub message: String,
    /// What the user can do about it.
    pub help: Option<String>,
}

impl HttpError {
    /// Whether the service could not be reached or would not serve, retries included.
    pub fn is_unavailable(&self) -> bool {
        self.status.is_none_or(|status| failure::is_passing(status, self.exception.as_deref()))
    }

    /// Whether credentials are missing, have expired or were refused.
    pub fn is_unauthenticated(&self) -> bool {
        self.status == Some(401)
    }

    pub(super) fn asks_for_kerberos(&self) -> bool {
        self.help.as_deref() == Some(credentials::USE_KERBEROS)
    }

    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { status: None, exception: None, message: message.into(), help: None }
    }

    pub(super) fn with_help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }
}

impl From<HttpError> for Diagnostic {
    fn from(error: HttpError) -> Self {
        let code = match &error {
            error if error.is_unauthenticated() => "not-authenticated",
            error if error.is_unavailable() => "cluster-unreachable",
            _ => "request-refused",
        };
        let mut finding = Self::error(code, error.message);
        finding.help = error.help;
        finding
    }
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

    /// Adds a query parameter.
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.query.push((name, value.to_string()));
        self
    }
}

/// Percent-encodes a path or a query value, leaving only slashes and unreserved characters.
pub fn encode(text: &str) -> impl std::fmt::Display {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    utf8_percent_encode(text, ESCAPED)
}
