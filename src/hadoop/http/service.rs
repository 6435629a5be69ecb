//! One service at one or more addresses: finding the active one, trying again, and redirects.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder as _, ExponentialBuilder};
use bytes::Bytes;
use itertools::Itertools as _;
use reqwest::header::{LOCATION, REFRESH};
use reqwest::{Method, Response, StatusCode};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use url::Url;

use super::client::Exchange;
use super::{Client, Credentials, Failure, HttpError, Payload, Request, Retry, encode};
use crate::diagnostic::Source;
use crate::hadoop::xml::{self, Property};

/// Requests in flight to one service: enough to hide a slow link, and few beside a NameNode's
/// hundreds of handlers.
const IN_FLIGHT: usize = 64;
/// A service that has never served is more likely misnamed than failing over, so it gets this long
/// to say something, and [`FIRST_PATIENCE`] to come up.
const FIRST_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_PATIENCE: Duration = Duration::from_millis(1500);
const OPTIONAL_TIMEOUT: Duration = Duration::from_secs(10);
const BRIEF_TRIES: usize = 4;

/// Which delegation token, if any, a service takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A NameNode or HttpFS.
    Hdfs,
    /// A ResourceManager.
    Yarn,
    /// The history server or a NodeManager.
    Other,
}

/// One service, at one address or at several of which one is active. Cheap to clone.
#[derive(Clone)]
pub struct Service(Arc<Shared>);

struct Shared {
    client: Arc<Client>,
    kind: Kind,
    addresses: Vec<Address>,
    active: AtomicUsize,
    has_served: AtomicBool,
    /// The shortest exchange so far, in microseconds.
    quickest: AtomicU64,
    slots: Semaphore,
}

struct Address {
    base: Url,
    /// Such as `the NameNode at http://nn:9870 (from conf/hdfs-site.xml:7)`.
    peer: String,
}

impl Service {
    /// `addresses`, of which there is at least one, pairs each base URL with where it came from.
    pub(crate) fn new(
        client: &Arc<Client>,
        kind: Kind,
        name: &str,
        addresses: impl IntoIterator<Item = (Url, String)>,
    ) -> Self {
        let describe = |(base, origin): (Url, String)| {
            let peer = format!("the {name} at {} (from {origin})", shown(&base));
            Address { base, peer }
        };
        Self(Arc::new(Shared {
            client: Arc::clone(client),
            kind,
            addresses: addresses.into_iter().map(describe).collect(),
            active: AtomicUsize::new(0),
            has_served: AtomicBool::new(false),
            quickest: AtomicU64::new(u64::MAX),
            slots: Semaphore::new(IN_FLIGHT),
        }))
    }

    /// Sends `request` to the active address. Any status but 2xx is an error; a 302, with which the
    /// application proxy points at HTML pages, is not followed.
    pub async fn send(&self, request: &Request) -> Result<Response, HttpError> {
        self.retry(request.optional, |attempt| async move { attempt.fetch(request).await }).await
    }

    /// Sends `request` and decodes the reply, retrying also when the body is cut short.
    pub async fn json<T: DeserializeOwned>(&self, request: &Request) -> Result<T, HttpError> {
        self.retry(request.optional, |attempt| async move {
            let body = attempt.body(attempt.fetch(request).await?).await?;
            serde_json::from_slice(&body).map_err(|error| attempt.unexpected(&error))
        })
        .await
    }

    /// Sends `request` and reads the reply as text, retrying also when the body is cut short.
    pub async fn text(&self, request: &Request) -> Result<String, HttpError> {
        self.retry(request.optional, |attempt| async move {
            let body = attempt.body(attempt.fetch(request).await?).await?;
            Ok(String::from_utf8_lossy(&body).into_owned())
        })
        .await
    }

    /// The daemon's configuration, defaults included, with no `${}` expanded.
    pub async fn conf(&self, optional: bool) -> Result<Vec<Property>, HttpError> {
        let request = &Request { optional, ..Request::new(Method::GET, "/conf") };
        self.retry(optional, |attempt| async move {
            let body = attempt.body(attempt.fetch(request).await?).await?;
            let name = format!("{}/conf", shown(&attempt.address().base));
            let source = Source::new(name, String::from_utf8_lossy(&body));
            xml::read_properties(&source, None).map_err(|it| attempt.unexpected(&it).error.into())
        })
        .await
    }

    /// The base URLs, free of credentials.
    pub fn addresses(&self) -> Vec<String> {
        self.0.addresses.iter().map(|address| shown(&address.base).to_owned()).collect()
    }

    /// A service that the cluster itself named, such as a NodeManager at `host:port` or another
    /// ResourceManager by URL, with this one's credentials, and its scheme where none is given.
    /// A gateway's password stays with the gateway, and nothing meant for TLS goes without it.
    pub fn sibling(&self, name: &'static str, addresses: &[String]) -> Result<Self, HttpError> {
        let client = &self.0.client;
        let scheme = self.0.addresses[0].base.scheme();
        let mut bases = Vec::new();
        for address in addresses {
            let base = base_url(address, scheme).map_err(|problem| {
                HttpError::new(format!("the cluster's address for the {name} {problem}"))
            })?;
            let has_password = matches!(client.credentials, Credentials::Basic { .. });
            if !has_password && (scheme == "http" || base.scheme() == "https") {
                client.trust(&base);
            }
            bases.push((base, "the cluster".to_owned()));
        }
        if bases.is_empty() {
            return Err(HttpError::new(format!("the cluster gave no address for the {name}")));
        }
        Ok(Self::new(client, Kind::Other, name, bases))
    }

    /// How far away the service is, judged by its quickest reply; zero before the first.
    pub(crate) fn round_trip(&self) -> Duration {
        let quickest = Some(self.0.quickest.load(Ordering::Relaxed)).filter(|it| *it != u64::MAX);
        Duration::from_micros(quickest.unwrap_or(0))
    }

    /// Runs `step` against each address in turn until it succeeds, or trying is of no more use.
    pub(crate) async fn retry<T, F>(
        &self,
        optional: bool,
        step: impl Fn(Attempt) -> F,
    ) -> Result<T, HttpError>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let Shared { client, addresses, active, has_served, slots, .. } = &*self.0;
        let _slot = slots.acquire().await;
        let mut pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(50))
            .with_max_delay(Duration::from_secs(1))
            .with_jitter()
            .without_max_times()
            .build();
        let started = Instant::now();
        let mut away_since = None;
        let mut brief_tries = 0;
        loop {
            let mut failures: Vec<Failure> = Vec::new();
            let first = active.load(Ordering::Relaxed);
            for index in (first..addresses.len()).chain(0..first) {
                let wait = match (optional, has_served.load(Ordering::Relaxed)) {
                    (true, _) => client.network.timeout.min(OPTIONAL_TIMEOUT),
                    (_, false) => client.network.timeout.min(FIRST_TIMEOUT),
                    (_, true) => client.network.timeout,
                };
                let outcome = step(Attempt { service: self.clone(), index, wait }).await;
                let failure = match outcome {
                    Err(failure) if failure.retry != Retry::Never => failure,
                    settled => {
                        active.store(index, Ordering::Relaxed);
                        has_served.store(true, Ordering::Relaxed);
                        return settled.map_err(|failure| failure.error);
                    }
                };
                if failure.retry == Retry::Briefly {
                    brief_tries += 1;
                    if optional || brief_tries == BRIEF_TRIES {
                        return Err(failure.error);
                    }
                    failures.clear();
                    break;
                }
                failures.push(failure);
            }
            let is_failing_over =
                addresses.len() > 1 && failures.iter().any(|it| it.retry == Retry::Standby);
            let patience = match is_failing_over || has_served.load(Ordering::Relaxed) {
                true => client.network.patience,
                false => FIRST_PATIENCE,
            };
            // A service that hangs is given the time to fail over only once that has shown.
            let away_since = match has_served.load(Ordering::Relaxed) || is_failing_over {
                true => *away_since.get_or_insert_with(Instant::now),
                false => started,
            };
            if !failures.is_empty() && (optional || away_since.elapsed() >= patience) {
                let message = failures.iter().map(|failure| &failure.error).join("; ");
                return Err(HttpError { message, ..failures.swap_remove(0).error });
            }
            tokio::time::sleep(pauses.next().unwrap_or_default()).await;
        }
    }
}

/// One try at one address of a service.
pub struct Attempt {
    service: Service,
    index: usize,
    wait: Duration,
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
    async fn fetch(&self, request: &Request) -> Result<Response, Failure> {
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

    fn address(&self) -> &Address {
        &self.service.0.addresses[self.index]
    }
}

/// Reads a service's address, as people copy it from a browser or a script. The error completes a
/// sentence about the address, and never quotes a password.
pub fn base_url(written: &str, default_scheme: &str) -> Result<Url, String> {
    let written = written.trim();
    let (scheme, rest) = written.split_once("://").unwrap_or((default_scheme, written));
    if rest.contains('@') {
        return Err("holds a user name, which belongs in `user` and `password`".to_owned());
    }
    let scheme = match scheme.to_ascii_lowercase().as_str() {
        "http" | "webhdfs" => "http",
        "https" | "swebhdfs" => "https",
        _ => return Err(format!("is `{written}`, but must be the http:// or https:// address")),
    };
    let mut url = Url::parse(&format!("{scheme}://{rest}"))
        .map_err(|error| format!("is `{written}`, which is not a URL: {error}"))?;
    let path = url.path().trim_end_matches('/');
    let pages = ["/webhdfs/v1", "/ws/v1/cluster", "/ws/v1/history", "/ws/v1", "/ws"];
    let prefix = match path {
        "/cluster" | "/cluster/apps" | "/jobhistory" | "/dfshealth.html" => "",
        _ => pages.iter().find_map(|page| path.strip_suffix(page)).unwrap_or(path),
    }
    .to_owned();
    url.set_path(&prefix);
    url.set_query(None);
    url.set_fragment(None);
    Ok(url)
}

fn shown(base: &Url) -> &str {
    base.as_str().trim_end_matches('/')
}
