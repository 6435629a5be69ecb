//! A loopback proxy in front of a real cluster, which records requests and injects faults.

use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::{BodyExt as _, Full};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::runtime::Runtime;

use super::{Cluster, Reply};

/// Headers that belong to one connection.
const HOP_HEADERS: [&str; 5] =
    ["host", "connection", "content-length", "transfer-encoding", "expect"];

/// A daemon with a web service.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Daemon {
    NameNode,
    DataNode,
    ResourceManager,
    NodeManager,
    History,
}

const DAEMONS: [Daemon; 5] = {
    use Daemon::*;
    [NameNode, DataNode, ResourceManager, NodeManager, History]
};

/// A request that reached the proxy.
#[derive(Clone, Debug)]
pub struct Seen {
    pub daemon: Daemon,
    pub method: String,
    /// The path and query, as sent.
    pub target: String,
    pub headers: Vec<(String, String)>,
    pub body: Bytes,
    pub at: Instant,
}

impl Seen {
    /// The path, still encoded.
    pub fn path(&self) -> &str {
        self.target.split('?').next().unwrap()
    }

    /// A query parameter, decoded.
    pub fn parameter(&self, name: &str) -> Option<String> {
        let mut pairs = url::form_urlencoded::parse(self.target.split_once('?')?.1.as_bytes());
        pairs.find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }

    /// Whether this is a WebHDFS call such as `RENAME`.
    pub fn is_op(&self, op: &str) -> bool {
        self.parameter("op").as_deref() == Some(op)
    }

    /// Whether this submits an application.
    pub fn is_submit(&self) -> bool {
        self.method == "POST" && self.path() == "/ws/v1/cluster/apps"
    }
}

/// What becomes of a request.
pub enum Action {
    /// It is passed on.
    Pass,
    /// It is passed on later, even if its sender is gone by then.
    Delay(Duration),
    /// It never arrives, and its connection is closed.
    Drop,
    /// It takes effect, but its connection is closed in place of a reply.
    LoseReply,
    /// It never arrives, and gets this reply.
    Answer(Reply),
    /// It takes effect, and this runs before the reply goes back.
    Edit(Box<dyn FnOnce(&mut Reply) + Send>),
}

impl Action {
    /// Changes a JSON reply of status 200.
    pub fn edit_json(edit: impl FnOnce(&mut serde_json::Value) + Send + 'static) -> Self {
        Self::Edit(Box::new(|reply| {
            if reply.status == 200 {
                let mut json = reply.json();
                edit(&mut json);
                reply.body = json.to_string().into();
            }
        }))
    }
}

type Rule = Arc<dyn Fn(&Seen) -> Action + Send + Sync>;

/// A port for each daemon. Redirects to the DataNode, and the NodeManager's web address in replies,
/// are turned to their ports here. Stopped on drop.
pub struct Proxy {
    shared: Arc<Shared>,
    runtime: Option<Runtime>,
}

struct Shared {
    cluster: Cluster,
    addresses: [String; DAEMONS.len()],
    rule: Mutex<Rule>,
    seen: Mutex<Vec<Seen>>,
}

impl Proxy {
    pub fn start(cluster: &Cluster) -> Self {
        let listeners = DAEMONS.map(|_| std::net::TcpListener::bind("127.0.0.1:0").unwrap());
        let shared = Arc::new(Shared {
            cluster: cluster.clone(),
            addresses: listeners.each_ref().map(|it| it.local_addr().unwrap().to_string()),
            rule: Mutex::new(Arc::new(|_| Action::Pass)),
            seen: Mutex::default(),
        });
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(1).enable_all().build().unwrap();
        for (daemon, listener) in DAEMONS.into_iter().zip(listeners) {
            runtime.spawn(serve(shared.clone(), daemon, listener));
        }
        Self { shared, runtime: Some(runtime) }
    }

    pub fn url(&self, daemon: Daemon) -> String {
        format!("http://{}", self.shared.addresses[daemon as usize])
    }

    /// TOML for a default target `test` that goes through this proxy. More keys may follow it.
    pub fn target(&self) -> String {
        self.shared.cluster.target_at(|daemon| self.url(daemon))
    }

    /// Replaces the rule. It runs on a thread per request, and may block to hold one back.
    pub fn rule(&self, rule: impl Fn(&Seen) -> Action + Send + Sync + 'static) {
        *self.shared.rule.lock().unwrap() = Arc::new(rule);
    }

    /// Replaces the rule with one that acts on the first request that `matches`, and passes the rest.
    pub fn once(&self, matches: impl Fn(&Seen) -> bool + Send + Sync + 'static, action: Action) {
        let action = Mutex::new(Some(action));
        self.rule(move |seen| {
            matches(seen).then(|| action.lock().unwrap().take()).flatten().unwrap_or(Action::Pass)
        });
    }

    /// Passes everything on again.
    pub fn heal(&self) {
        self.rule(|_| Action::Pass);
    }

    /// The requests so far, in order of arrival.
    pub fn requests(&self) -> Vec<Seen> {
        self.shared.seen.lock().unwrap().clone()
    }

    /// The requests so far, which are then forgotten.
    pub fn take_requests(&self) -> Vec<Seen> {
        std::mem::take(&mut self.shared.seen.lock().unwrap())
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

async fn serve(shared: Arc<Shared>, daemon: Daemon, listener: std::net::TcpListener) {
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::TcpListener::from_std(listener).unwrap();
    loop {
        let Ok((stream, _)) = listener.accept().await else { continue };
        stream.set_nodelay(true).ok();
        let shared = shared.clone();
        let service = service_fn(move |request| answer(shared.clone(), daemon, request));
        tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
    }
}

/// An error closes the connection.
async fn answer(
    shared: Arc<Shared>,
    daemon: Daemon,
    request: hyper::Request<Incoming>,
) -> io::Result<hyper::Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let headers = head.headers.iter().filter(|(name, _)| !HOP_HEADERS.contains(&name.as_str()));
    let seen = Seen {
        daemon,
        method: head.method.to_string(),
        target: head.uri.to_string(),
        headers: headers
            .map(|(name, it)| (name.to_string(), it.to_str().unwrap().into()))
            .collect(),
        body: body.collect().await.map_err(io::Error::other)?.to_bytes(),
        at: Instant::now(),
    };
    shared.seen.lock().unwrap().push(seen.clone());
    let reply = tokio::task::spawn_blocking(move || shared.act(&seen)).await??;
    let mut response = hyper::Response::builder().status(reply.status);
    for (name, value) in &reply.headers {
        if !HOP_HEADERS.contains(&name.as_str()) {
            response = response.header(name, value.as_bytes());
        }
    }
    response.body(Full::new(reply.body.into())).map_err(io::Error::other)
}

impl Shared {
    fn act(&self, seen: &Seen) -> io::Result<Reply> {
        let rule = self.rule.lock().unwrap().clone();
        match rule(seen) {
            Action::Pass => self.pass(seen),
            Action::Delay(delay) => {
                std::thread::sleep(delay);
                self.pass(seen)
            }
            Action::Drop => Err(io::Error::other("dropped")),
            Action::LoseReply => self.pass(seen).and(Err(io::Error::other("lost"))),
            Action::Answer(reply) => Ok(reply),
            Action::Edit(edit) => {
                let mut reply = self.pass(seen)?;
                edit(&mut reply);
                Ok(reply)
            }
        }
    }

    fn pass(&self, seen: &Seen) -> io::Result<Reply> {
        let Seen { daemon, method, target, headers, body, .. } = seen;
        let mut reply =
            super::http::exchange(self.cluster.address(*daemon), method, target, headers, body)?;
        let turn = |text: &str| {
            [Daemon::DataNode, Daemon::NodeManager].iter().fold(text.to_owned(), |text, node| {
                text.replace(self.cluster.address(*node), &self.addresses[*node as usize])
            })
        };
        for (_, value) in reply.headers.iter_mut().filter(|(name, _)| name == "location") {
            *value = turn(value);
        }
        if reply.header("content-type").is_some_and(|kind| kind.contains("json")) {
            reply.body = turn(&reply.text()).into();
        }
        Ok(reply)
    }
}
