//! One try at one address of a service: its requests, their redirects and their bodies.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use bytes::Bytes;
use itertools::Itertools as _;
use reqwest::header::{LOCATION, REFRESH};
use reqwest::{Method, Response, StatusCode};
use url::Url;

use super::{Address, Service, Shared};
use crate::hadoop::http::client::Exchange;
use crate::hadoop::http::{Failure, HttpError, Payload, Request, Retry, encode};

/// One try at one address of a service.
pub struct Attempt {
    pub(super) service: Service,
    pub(super) index: usize,
    pub(super) wait: Duration,
}

impl Attempt {
    /// Sends `request` with `payload`, and leaves a redirect to the caller.
    pub async fn send(&self, request: &Request, payload: Payload<'_>) -> Result<Response, Failure> {
        let Shared { client, kind, .. } = &*self.service.0;
        let base = &self.address().base;
        let identity = client.credentials.parameter(*kind).filter(|_| client.trusts(base));
        let own = request.query.iter().map(|(name, value)| (*name, value.as_str()));
        let query =
            own.chain(identity).map(|(name, it)| format!("{name}={}", encode(it))).join("&");
        let mut url = base.clone();
        url.set_path(&[base.path().trim_end_matches('/'), &request.path].concat());
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        let started = Instant::now();
        let response = self.exchange(self.peer(), request.method.clone(), url, payload).await?;
        self.service.0.quickest.fetch_min(started.elapsed().as_micros() as u64, Ordering::Relaxed);
        Ok(response)
    }

    /// Sends a request to where a redirect points. A server that is none of the cluster's known
    /// services gets no credentials but those that the redirect itself holds.
    pub async fn follow(
        &self,
        peer: &str,
        method: Method,
        url: Url,
        payload: Payload<'_>,
    ) -> Result<Response, Failure> {
        let is_downgrade = self.address().base.scheme() == "https" && url.scheme() != "https";
        // A submission holds tokens and secrets.
        let is_leak = matches!(payload, Payload::Json(_)) && !self.service.0.client.trusts(&url);
        if is_downgrade || is_leak {
            let (why, help) = match is_downgrade {
                true => ("is not TLS", "have the proxy or the cluster redirect to https://"),
                false => ("is none of the target's", "add it to the target's addresses, if it is"),
            };
            let target = url.origin().ascii_serialization();
            let message = format!("{} redirects to {target}, which {why}", self.peer());
            return Err(HttpError { status: Some(307), ..HttpError::new(message) }
                .with_help(help)
                .into());
        }
        self.exchange(peer, method, url, payload).await
    }

    /// Reads a whole body.
    pub async fn body(&self, mut response: Response) -> Result<Bytes, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk(&mut response).await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body.into())
    }

    /// Reads the next piece of a body.
    pub async fn chunk(&self, response: &mut Response) -> Result<Option<Bytes>, Failure> {
        let wait = self.service.0.client.network.timeout;
        let chunk = tokio::time::timeout(wait, response.chunk()).await;
        let chunk = chunk.map_err(|_| Failure::silence(self.peer(), wait))?;
        chunk.map_err(|error| Failure::transport(self.peer(), &error))
    }

    /// Passes a 2xx reply on.
    pub fn success(&self, response: Response) -> Result<Response, Failure> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        let target = location.and_then(|it| it.split('?').next()).unwrap_or("nowhere");
        let message = format!("{} redirects to {target}", self.peer());
        Err(HttpError { status: Some(status.as_u16()), ..HttpError::new(message) }.into())
    }

    /// The failure for a reply that is not what this service sends.
    pub fn unexpected(&self, problem: &dyn std::fmt::Display) -> Failure {
        let message = format!("{} sent a reply that rjob cannot read: {problem}", self.peer());
        let error = HttpError::new(message).with_help("check that this is the service's address");
        Failure { error: HttpError { status: Some(200), ..error }, retry: Retry::Briefly }
    }

    /// Records that the service did its part, whatever comes of the server that it named, which
    /// is then given the full time-out.
    pub fn hand_over(&mut self) {
        self.service.0.active.store(self.index, Ordering::Relaxed);
        self.service.0.has_served.store(true, Ordering::Relaxed);
        self.wait = self.service.0.client.network.timeout;
    }

    /// Sends `request`, following the 307 of a standby ResourceManager or of the history server.
    pub(super) async fn fetch(&self, request: &Request) -> Result<Response, Failure> {
        let payload = request.json.as_ref().map_or(Payload::Empty, Payload::Json);
        let mut response = self.send(request, payload).await?;
        if response.status() == StatusCode::TEMPORARY_REDIRECT {
            let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
            let location = location.and_then(|location| response.url().join(location).ok());
            let Some(url) = location.filter(|_| self.service.0.addresses.len() == 1) else {
                return Err(Failure::standby(self.peer()));
            };
            let origin = url.origin().ascii_serialization();
            let peer = format!("{origin}, to which {} redirects,", self.peer());
            response = self.follow(&peer, request.method.clone(), url, payload).await?;
        }
        // A standby that knows of no active one asks browsers to come back.
        if response.headers().contains_key(REFRESH) {
            return Err(Failure::standby(self.peer()));
        }
        self.success(response)
    }

    async fn exchange(
        &self,
        peer: &str,
        method: Method,
        url: Url,
        payload: Payload<'_>,
    ) -> Result<Response, Failure> {
        let Shared { client, kind, .. } = &*self.service.0;
        let exchange = Exchange { method, url, payload, kind: *kind, peer, wait: self.wait };
        client.exchange(&exchange).await
    }

    fn peer(&self) -> &str {
        &self.address().peer
    }

    pub(super) fn address(&self) -> &Address {
        &self.service.0.addresses[self.index]
    }
}
