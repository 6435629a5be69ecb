//! One exchange with one server: connections, TLS, proxies, credentials and the time-out.

use std::collections::HashSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::{StreamExt as _, TryStreamExt as _, stream};
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, COOKIE, WWW_AUTHENTICATE};
use reqwest::{Body, Certificate, Method, NoProxy, Proxy, RequestBuilder, Response, redirect};
use tokio_util::io::ReaderStream;
use url::{Origin, Url};

use super::{Credentials, Failure, HttpError, Kind, Retry};
use crate::diagnostic::Diagnostic;
use crate::hadoop::environment::Environment;
use crate::hadoop::fs::Content;
use crate::hadoop::site::Site;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);
const UPLOAD_CHUNK: usize = 128 << 10;
const BINARY: &str = "application/octet-stream";

/// How this machine gets to a cluster, and how long it waits for it.
#[derive(Clone)]
pub struct Network {
    /// The longest silence that a request bears.
    pub timeout: Duration,
    /// How long a service that has served before may stay away.
    pub patience: Duration,
    authorities: Option<Vec<Certificate>>,
    proxies: Vec<Proxy>,
}

impl Network {
    /// Reads the proxy variables, the authorities to trust and the `rjob.http.*` properties.
    pub fn new(
        site: &Site,
        ca_cert: Option<&Path>,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        let seconds = |name: &str| {
            let written = site.trimmed(name).unwrap_or_else(|| "60".to_owned());
            written.parse().map(|n: u16| Duration::from_secs(n.max(1).into())).map_err(|_| {
                let message = format!("{name} is `{written}`, which is not a number of seconds");
                Diagnostic::error("invalid-target", message)
                    .with_help("write a whole number, such as 60")
            })
        };
        Ok(Self {
            timeout: seconds("rjob.http.timeout-seconds")?,
            patience: seconds("rjob.http.retry-seconds")?,
            authorities: ca_cert.map(read_authorities).transpose()?,
            proxies: proxies(environment)?,
        })
    }

    fn build(&self, tls: bool) -> reqwest::Result<reqwest::Client> {
        #[expect(deprecated, reason = "ring lacks only post-quantum key exchange, as Java does")]
        let provider = rustls::crypto::ring::default_provider();
        // This fails only if a provider is installed already.
        let _ = provider.install_default();
        let builder = reqwest::Client::builder()
            .user_agent(concat!("rjob/", env!("CARGO_PKG_VERSION")))
            .redirect(redirect::Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_idle_timeout(Duration::from_secs(30))
            .no_proxy();
        let builder = self.proxies.iter().cloned().fold(builder, reqwest::ClientBuilder::proxy);
        match &self.authorities {
            Some(authorities) => builder.tls_certs_only(authorities.clone()),
            None if tls => builder,
            None => builder.tls_certs_only([]),
        }
        .build()
    }
}

fn read_authorities(path: &Path) -> Result<Vec<Certificate>, Diagnostic> {
    let unusable = |problem: String| {
        let message = format!("cannot use {} as `ca-cert`: {problem}", path.display());
        Diagnostic::error("invalid-target", message)
            .with_help("name a PEM file; `keytool -exportcert -rfc` writes one from a truststore")
    };
    let pem = std::fs::read(path).map_err(|error| unusable(error.to_string()))?;
    let pem = encoding_rs::UTF_8.decode(&pem).0;
    let authorities = Certificate::from_pem_bundle(pem.as_bytes()).ok();
    authorities.filter(|all| !all.is_empty()).ok_or_else(|| unusable("it is not PEM".to_owned()))
}

fn proxies(environment: &Environment) -> Result<Vec<Proxy>, Diagnostic> {
    let get = |name: &str| environment.get(name).or_else(|| environment.get(&name.to_uppercase()));
    let exceptions = get("no_proxy").and_then(NoProxy::from_string);
    let mut proxies = Vec::new();
    for name in ["http_proxy", "https_proxy", "all_proxy"] {
        let Some(url) = get(name) else { continue };
        let proxy = match name {
            "http_proxy" => Proxy::http(url),
            "https_proxy" => Proxy::https(url),
            _ => Proxy::all(url),
        };
        // The value is not quoted, as it may hold a password.
        let invalid = |_| {
            Diagnostic::error("invalid-target", format!("${name} is not a URL"))
                .with_help("write it as http://host:port, or unset it")
        };
        proxies.push(proxy.map_err(invalid)?.no_proxy(exceptions.clone()));
    }
    Ok(proxies)
}

/// A request's body.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    /// None.
    Empty,
    /// A document.
    Json(&'a serde_json::Value),
    /// A file's content.
    Upload(&'a Content),
    /// A file's content, whose end is told only this long after its last byte.
    Lingering(&'a Bytes, Duration),
}

/// One request to one server.
pub(super) struct Exchange<'a> {
    pub method: Method,
    pub url: Url,
    pub payload: Payload<'a>,
    pub kind: Kind,
    /// What errors call the server.
    pub peer: &'a str,
    /// The longest silence to bear.
    pub wait: Duration,
}

/// What all the services of one cluster share.
pub struct Client {
    /// How the cluster is reached.
    pub network: Network,
    /// Who asks.
    pub credentials: Credentials,
    /// The servers that may see credentials: the cluster's own services.
    trusted: RwLock<HashSet<Origin>>,
    /// For HTTP and for HTTPS, so that the system's roots are loaded only where they are needed.
    pools: [OnceLock<reqwest::Result<reqwest::Client>>; 2],
}

impl Client {
    /// Contacts nothing.
    pub fn new(network: Network, credentials: Credentials) -> Arc<Self> {
        let pools = [OnceLock::new(), OnceLock::new()];
        Arc::new(Self { network, credentials, trusted: RwLock::default(), pools })
    }

    /// Lets the server of `url` see credentials.
    pub fn trust(&self, url: &Url) {
        self.trusted.write().unwrap_or_else(PoisonError::into_inner).insert(url.origin());
    }

    pub(super) fn trusts(&self, url: &Url) -> bool {
        self.trusted.read().unwrap_or_else(PoisonError::into_inner).contains(&url.origin())
    }

    /// Gives the head of any reply whose status is below 400.
    pub(super) async fn exchange(&self, exchange: &Exchange<'_>) -> Result<Response, Failure> {
        let Exchange { url, peer, wait, .. } = exchange;
        let mut may_log_in_again = true;
        loop {
            let mut request = self.request(exchange)?;
            let mut sent_cookie = false;
            if self.trusts(url)
                && let Some((name, value)) = self.credentials.header(exchange.kind, url).await?
            {
                sent_cookie = name == COOKIE;
                request = request.header(name, value);
            }
            let started = Instant::now();
            let sent = send(request, exchange).await;
            log(exchange, &sent, started.elapsed());
            let response = sent?;
            self.credentials.remember(url, response.headers());
            let status = response.status().as_u16();
            if status < 400 {
                return Ok(response);
            }
            let challenge = response.headers().get(WWW_AUTHENTICATE).and_then(|v| v.to_str().ok());
            let advice = self.credentials.advice(challenge.unwrap_or_default());
            let body = tokio::time::timeout(*wait, response.text()).await;
            let body = body.map_err(|_| Failure::silence(peer, *wait))?;
            // A cut body could hide the exception that tells "absent" from "not now".
            let body = body.map_err(|error| Failure::transport(peer, &error))?;
            let mut failure = Failure::refusal(peer, status, &body);
            let from_filter = status == 401 || status == 403 && failure.error.exception.is_none();
            if from_filter && sent_cookie && std::mem::take(&mut may_log_in_again) {
                self.credentials.forget(url);
                continue;
            }
            if status == 403
                && failure.error.message.contains("InvalidToken")
                && failure.retry == Retry::Never
            {
                failure.error.status = Some(401);
                // A ResourceManager knows no token until it is active, and says only that.
                if exchange.kind == Kind::Yarn {
                    failure.retry = Retry::Standby;
                }
            }
            if failure.error.is_unauthenticated() {
                failure.error.help = Some(advice.to_owned());
            }
            return Err(failure);
        }
    }

    fn request(&self, exchange: &Exchange<'_>) -> Result<RequestBuilder, Failure> {
        let tls = exchange.url.scheme() == "https";
        let pool = self.pools[usize::from(tls)].get_or_init(|| self.network.build(tls));
        let pool = pool.as_ref().map_err(|error| Failure::transport(exchange.peer, error).error)?;
        // Unless told, YARN's services answer in XML, and `/conf` in JSON expands `${user.name}`.
        let accept = match exchange.url.path() {
            path if path.contains("/webhdfs/") => "*/*",
            path if path.ends_with("/conf") && !path.contains("/ws/") => "text/xml",
            _ => "application/json, */*;q=0.5",
        };
        Ok(pool.request(exchange.method.clone(), exchange.url.clone()).header(ACCEPT, accept))
    }
}

/// Sends the body, for as long as it keeps moving, and waits for the reply's head.
async fn send(request: RequestBuilder, exchange: &Exchange<'_>) -> Result<Response, Failure> {
    let moved = Arc::new(AtomicBool::new(false));
    let binary = |request: RequestBuilder, length: u64| {
        request.header(CONTENT_TYPE, BINARY).header(CONTENT_LENGTH, length)
    };
    let request = match exchange.payload {
        Payload::Empty if exchange.kind == Kind::Hdfs && exchange.method == Method::GET => request,
        // Unlike a file, these bodies may be read with no time-out of the reader's own.
        Payload::Empty if exchange.method == Method::GET => request.timeout(exchange.wait * 10),
        Payload::Empty => request.header(CONTENT_LENGTH, 0).timeout(exchange.wait * 10),
        Payload::Json(json) => request.json(json).timeout(exchange.wait * 10),
        Payload::Upload(Content::Bytes(bytes)) => {
            binary(request, bytes.len() as u64).body(bytes.clone())
        }
        Payload::Lingering(bytes, pause) => {
            // In pieces, so that the pause starts once the network has taken the last.
            let pieces: Vec<_> = bytes.chunks(UPLOAD_CHUNK).map(|it| bytes.slice_ref(it)).collect();
            let end = stream::once(async move {
                tokio::time::sleep(pause).await;
                Bytes::new()
            });
            let body = stream::iter(pieces).chain(end).map(Ok::<_, std::convert::Infallible>);
            request.header(CONTENT_TYPE, BINARY).body(Body::wrap_stream(body))
        }
        Payload::Upload(Content::LocalFile(path)) => {
            let unreadable =
                |error| HttpError::new(format!("cannot read {}: {error}", path.display()));
            let file = tokio::fs::File::open(path).await.map_err(unreadable)?;
            let length = file.metadata().await.map_err(unreadable)?.len();
            let moved = Arc::clone(&moved);
            let chunks = ReaderStream::with_capacity(file, UPLOAD_CHUNK)
                .inspect_ok(move |_| moved.store(true, Ordering::Relaxed));
            binary(request, length).body(Body::wrap_stream(chunks))
        }
    };
    let mut reply = std::pin::pin!(request.send());
    loop {
        match tokio::time::timeout(exchange.wait, &mut reply).await {
            Ok(reply) => return reply.map_err(|error| Failure::transport(exchange.peer, &error)),
            Err(_) if moved.swap(false, Ordering::Relaxed) => {}
            Err(_) => return Err(Failure::silence(exchange.peer, exchange.wait)),
        }
    }
}

/// Of the query, which may hold a token, only the operation is logged.
fn log(exchange: &Exchange<'_>, sent: &Result<Response, Failure>, took: Duration) {
    let Exchange { method, url, .. } = exchange;
    tracing::debug!(
        "{method} {}{}{} -> {} in {} ms",
        url.origin().ascii_serialization(),
        url.path(),
        url.query_pairs()
            .find(|(name, _)| name == "op")
            .map_or(String::new(), |(_, op)| format!("?op={op}")),
        match sent {
            Ok(response) => response.status().as_str().to_owned(),
            Err(failure) => failure.error.message.clone(),
        },
        took.as_millis(),
    );
}
