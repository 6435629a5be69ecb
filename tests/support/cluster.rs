//! Real Hadoop: the cluster that all tests share, or one of a test's own.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Daemon, Folder, Outcome, Reply, encode, request};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/hadoop-cluster");

/// A cluster that `tests/hadoop-cluster` started. The HTTP calls need one without Kerberos or TLS,
/// and go to its first NameNode and ResourceManager.
#[derive(Clone)]
pub struct Cluster {
    /// The folder that it was started in.
    pub dir: PathBuf,
    /// What its `env.sh` exports, but for PATH.
    pub variables: BTreeMap<String, String>,
    /// What its site files set.
    pub properties: BTreeMap<String, String>,
    /// The user that the calls here, and the targets, act as: by default HDFS's superuser.
    pub user: String,
}

impl Cluster {
    /// The cluster that all tests share. Never stop or reconfigure it.
    pub fn shared() -> &'static Self {
        static SHARED: LazyLock<Option<Cluster>> = LazyLock::new(|| {
            std::env::var_os("RJOB_TEST_CLUSTER").map(|dir| Cluster::at(Path::new(&dir)))
        });
        SHARED.as_ref().expect(
            "this test needs Hadoop: use tests/run, or start a cluster with \
             `tests/hadoop-cluster up DIR` and set RJOB_TEST_CLUSTER=DIR",
        )
    }

    fn at(dir: &Path) -> Self {
        let exports = fs::read_to_string(dir.join("env.sh"))
            .unwrap_or_else(|error| panic!("no cluster in {}: {error}", dir.display()));
        let variables = (shlex::split(&exports).unwrap().iter())
            .filter_map(|word| word.split_once('=').filter(|(name, _)| *name != "PATH"))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        let mut properties = BTreeMap::new();
        for part in ["core", "hdfs", "yarn", "mapred"] {
            let text = fs::read_to_string(dir.join(format!("conf/{part}-site.xml"))).unwrap();
            for property in roxmltree::Document::parse(&text).unwrap().root_element().children() {
                let field = |tag| property.children().find(|it| it.has_tag_name(tag))?.text();
                if let Some((name, value)) = field("name").zip(field("value")) {
                    properties.insert(name.to_owned(), value.to_owned());
                }
            }
        }
        Self { dir: dir.to_owned(), variables, properties, user: super::sandbox::USER.clone() }
    }

    /// The same cluster, as another user.
    pub fn as_user(&self, user: &str) -> Self {
        Self { user: user.to_owned(), ..self.clone() }
    }

    pub fn conf_dir(&self) -> PathBuf {
        self.dir.join("conf")
    }

    pub fn hadoop_home(&self) -> PathBuf {
        self.variables["HADOOP_HOME"].clone().into()
    }

    pub fn examples_jar(&self) -> PathBuf {
        self.jar("mapreduce/hadoop-mapreduce-examples")
    }

    pub fn streaming_jar(&self) -> PathBuf {
        self.jar("tools/lib/hadoop-streaming")
    }

    fn jar(&self, stem: &str) -> PathBuf {
        let pattern = format!("{}/share/hadoop/{stem}-*.jar", self.variables["HADOOP_HOME"]);
        glob::glob(&pattern).unwrap().next().expect(&pattern).unwrap()
    }

    /// A daemon's web address, as `host:port`.
    pub fn address(&self, daemon: Daemon) -> &str {
        let key = match daemon {
            Daemon::NameNode => "dfs.namenode.http",
            Daemon::DataNode => "dfs.datanode.http",
            Daemon::ResourceManager => "yarn.resourcemanager.webapp.",
            Daemon::NodeManager => "yarn.nodemanager.webapp.",
            Daemon::History => "mapreduce.jobhistory.webapp.",
        };
        let mut found = self.properties.iter();
        found.find(|(name, _)| name.starts_with(key) && name.contains("address")).expect(key).1
    }

    pub fn url(&self, daemon: Daemon) -> String {
        format!("http://{}", self.address(daemon))
    }

    /// TOML for a default target `test` that reads the site files. More keys may follow it.
    pub fn target(&self) -> String {
        let (user, conf) = (&self.user, self.conf_dir());
        format!("[targets.test]\ndefault = true\nuser = {user:?}\nhadoop-conf = {conf:?}\n")
    }

    /// TOML for a default target `test` that is known by its URLs. More keys may follow it.
    pub fn target_by_urls(&self) -> String {
        self.target_at(|daemon| self.url(daemon))
    }

    pub(super) fn target_at(&self, url: impl Fn(Daemon) -> String) -> String {
        format!(
            "[targets.test]\ndefault = true\nuser = {:?}\n\
             webhdfs = {:?}\nresource-manager = {:?}\nhistory-server = {:?}\n",
            self.user,
            url(Daemon::NameNode),
            url(Daemon::ResourceManager),
            url(Daemon::History),
        )
    }

    /// A fresh, empty folder in HDFS.
    pub fn folder(&self) -> Folder {
        Folder::create(self)
    }

    /// One WebHDFS call, such as `("PUT", "/a b", "op=MKDIRS&permission=700")`.
    #[track_caller]
    pub fn webhdfs(&self, method: &str, path: &str, query: &str) -> Reply {
        self.call(Daemon::NameNode, method, &format!("/webhdfs/v1{}?{query}", encode(path)), b"")
    }

    /// One call to a daemon, such as `(ResourceManager, "GET", "/ws/v1/cluster/nodes", b"")`.
    #[track_caller]
    pub fn call(&self, daemon: Daemon, method: &str, target: &str, body: &[u8]) -> Reply {
        let joint = if target.contains('?') { '&' } else { '?' };
        request(
            method,
            &format!("{}{target}{joint}user.name={}", self.url(daemon), self.user),
            body,
        )
    }

    /// The applications that pass `query`, such as `states=RUNNING`, oldest first.
    pub fn applications(&self, query: &str) -> Vec<Value> {
        let target = format!("/ws/v1/cluster/apps?deSelects=resourceRequests&{query}");
        let reply = self.call(Daemon::ResourceManager, "GET", &target, b"").success().json();
        let mut found = reply["apps"]["app"].as_array().cloned().unwrap_or_default();
        found.sort_by_key(|application| application["startedTime"].as_i64());
        found
    }

    /// Every application of this name, ended or not.
    pub fn applications_named(&self, name: &str) -> Vec<Value> {
        self.applications("").into_iter().filter(|found| found["name"] == name).collect()
    }

    /// Every application with this tag, ended or not.
    pub fn applications_tagged(&self, tag: &str) -> Vec<Value> {
        self.applications(&format!("applicationTags={}", encode(&tag.to_lowercase())))
    }

    #[track_caller]
    pub fn application(&self, id: &str) -> Value {
        let target = format!("/ws/v1/cluster/apps/{id}");
        self.call(Daemon::ResourceManager, "GET", &target, b"").success().json()["app"].take()
    }

    /// Waits for an application's end, and gives its final status, such as `SUCCEEDED`.
    #[track_caller]
    pub fn wait_for_end(&self, id: &str) -> String {
        super::wait_for(id, || {
            let status = self.application(id)["finalStatus"].as_str().unwrap().to_owned();
            (status != "UNDEFINED").then_some(status)
        })
    }

    pub fn new_id(&self) -> String {
        let path = "/ws/v1/cluster/apps/new-application";
        let reply = self.call(Daemon::ResourceManager, "POST", path, b"").success().json();
        reply["application-id"].as_str().unwrap().to_owned()
    }

    /// Submits a real application that costs no container: YARN waits for a master that never comes.
    pub fn submit_idle(&self, id: &str, queue: &str, tags: &[&str]) {
        let body = json!({
            "application-id": id,
            "application-name": "idle",
            "queue": queue,
            "unmanaged-AM": true,
            "application-tags": { "tag": tags },
            "am-container-spec": { "commands": { "command": "true" } },
            "resource": { "memory": 256, "vCores": 1 },
        });
        let (path, body) = ("/ws/v1/cluster/apps", body.to_string());
        self.call(Daemon::ResourceManager, "POST", path, body.as_bytes()).success();
    }

    pub fn idle_application(&self, tags: &[&str]) -> String {
        let id = self.new_id();
        self.submit_idle(&id, "default", tags);
        id
    }

    #[track_caller]
    pub fn kill(&self, id: &str) {
        let target = format!("/ws/v1/cluster/apps/{id}/state");
        self.call(Daemon::ResourceManager, "PUT", &target, br#"{"state":"KILLED"}"#).success();
    }

    /// Hadoop's own `hadoop`, `mapred`, `hdfs` or `yarn`, set up for this cluster.
    pub fn client(&self, name: &str) -> Command {
        let mut command = Command::new(self.hadoop_home().join("bin").join(name));
        let path = std::env::var("PATH").unwrap_or_default();
        command.envs(&self.variables);
        command.env("PATH", format!("{}/bin:{path}", self.variables["HADOOP_HOME"]));
        command.env("HADOOP_CLIENT_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC");
        if self.user != *super::sandbox::USER {
            command.env("HADOOP_USER_NAME", &self.user);
        }
        command
    }

    /// Runs Hadoop's own client, such as `["jar", ..]`.
    #[track_caller]
    pub fn hadoop(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(self.client("hadoop").args(arguments))
    }

    /// Runs Hadoop's own client, such as `["streaming", ..]` or `["job", "-submit", ..]`.
    #[track_caller]
    pub fn mapred(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Outcome {
        Outcome::of(self.client("mapred").args(arguments))
    }
}

/// A cluster of one test's own, stopped on drop.
pub struct OwnCluster {
    cluster: Cluster,
    _guard: Guard,
}

/// Also stops the daemons of a cluster that came only half up.
struct Guard(TempDir);

impl OwnCluster {
    /// Starts a cluster on the 40 ports from `port` on, with flags such as `--ha`.
    #[track_caller]
    pub fn start(port: u16, flags: &[&str]) -> Self {
        let guard = Guard(tempfile::Builder::new().prefix("rjob-cluster-").tempdir().unwrap());
        let dir = guard.0.path().join("cluster");
        Outcome::of(script("up", &dir).arg("--port").arg(port.to_string()).args(flags)).success();
        Self { cluster: Cluster::at(&dir), _guard: guard }
    }

    /// Kills a daemon, such as `nn1` or `history`.
    #[track_caller]
    pub fn stop_daemon(&self, daemon: &str) {
        Outcome::of(script("stop", &self.dir).arg(daemon)).success();
    }

    #[track_caller]
    pub fn start_daemon(&self, daemon: &str) {
        Outcome::of(script("start", &self.dir).arg(daemon)).success();
    }
}

impl Deref for OwnCluster {
    type Target = Cluster;

    fn deref(&self) -> &Cluster {
        &self.cluster
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        script("down", &self.0.path().join("cluster")).output().ok();
    }
}

fn script(action: &str, dir: &Path) -> Command {
    let mut command = Command::new(SCRIPT);
    command.arg(action).arg(dir);
    command
}
