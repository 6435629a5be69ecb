//! One service at one or more addresses: finding the active one, and trying again.

mod attempt;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use backon::{BackoffBuilder as _, ExponentialBuilder};
use itertools::Itertools as _;
use reqwest::{Method, Response};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;
use url::Url;

pub use self::attempt::Attempt;
use super::base_url::{base_url, shown};
use super::{Client, Credentials, Failure, HttpError, Request, Retry};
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
