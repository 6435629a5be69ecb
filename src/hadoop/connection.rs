//! From what a manifest says of a target to live clients for it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::environment::Environment;
use super::fs::WriteFs;
use super::path::Namespace;
use super::site::Site;
use super::webhdfs::WebHdfs;
use super::yarn::Yarn;
use crate::diagnostic::{Diagnostic, Span};

/// Where a secret is read from when it is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretRef {
    /// An environment variable.
    Env(String),
    /// A file, by absolute path.
    File(PathBuf),
}

/// How requests prove who sends them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Auth {
    /// By naming a user.
    Simple,
    /// By SPNEGO.
    Kerberos,
    /// By name and password, to a gateway.
    Basic,
}

/// How to reach a cluster, as the manifest says it. Local paths are absolute.
#[derive(Clone, Debug, Default)]
pub struct ClusterSpec {
    /// The folder of site files.
    pub hadoop_conf: Option<PathBuf>,
    /// Base URLs of the NameNodes, of HttpFS or of a gateway.
    pub webhdfs: Vec<String>,
    /// Base URLs of the ResourceManagers.
    pub resource_manager: Vec<String>,
    /// Base URL of the history server.
    pub history_server: Option<String>,
    /// The user to act as.
    pub user: Option<String>,
    /// How to authenticate; by default as the site files say.
    pub auth: Option<Auth>,
    /// A keytab to log in from.
    pub keytab: Option<PathBuf>,
    /// The password for basic authentication.
    pub password: Option<SecretRef>,
    /// A PEM file of certificates to trust.
    pub ca_cert: Option<PathBuf>,
}

/// Where a target's jobs run.
#[derive(Clone, Debug)]
pub enum Place {
    /// On this machine.
    Local,
    /// On a cluster.
    Cluster(Box<ClusterSpec>),
    /// No target is declared: on the cluster that `hadoop` would use here, or else locally.
    Ambient,
}

/// A target as the manifest describes it.
#[derive(Clone, Debug)]
pub struct TargetSpec {
    /// Where its jobs run.
    pub place: Place,
    /// The project's folder: the home of a local target.
    pub project_dir: PathBuf,
    /// Properties laid over the site files.
    pub properties: BTreeMap<String, String>,
    /// A Hadoop installation for Java that runs on this machine.
    pub hadoop_home: Option<PathBuf>,
    /// Classpath entries to use in place of an installation's.
    pub classpath: Vec<String>,
    /// Where each key, such as `webhdfs`, was written.
    pub origins: BTreeMap<String, Span>,
}

/// What is known of a target without contacting it.
#[derive(Clone, Debug)]
pub struct Setup {
    /// What the manifest says.
    pub spec: TargetSpec,
    /// The folder of site files in use, if any.
    pub conf_dir: Option<PathBuf>,
    /// Its configuration.
    pub site: Site,
    /// Its file system and home.
    pub namespace: Namespace,
    /// The user that jobs run as.
    pub user: String,
}

impl Setup {
    /// Reads the site files. Contacts nothing.
    pub fn load(_spec: &TargetSpec, _environment: &Environment) -> Result<Self, Diagnostic> {
        todo!()
    }

    /// Builds the clients, and asks the daemons for what the site files do not say. Sends only GETs.
    pub async fn connect(self, _environment: &Environment) -> Result<Connection, Diagnostic> {
        todo!()
    }
}

/// A target that can be used.
#[derive(Clone)]
pub struct Connection {
    /// What is known of it, now complete.
    pub setup: Arc<Setup>,
    /// Its file system.
    pub fs: Arc<dyn WriteFs>,
    /// Its services, unless it is local.
    pub cluster: Option<Arc<Cluster>>,
}

/// The services of a cluster.
pub struct Cluster {
    /// HDFS, for the calls that only it has.
    pub hdfs: Arc<WebHdfs>,
    /// The ResourceManager, application masters, NodeManagers and history server.
    pub yarn: Yarn,
    /// How requests are authenticated.
    pub auth: Auth,
}

/// A delegation token as YARN's submission takes it.
pub struct JobToken {
    /// The token's key in the job's credentials.
    pub alias: String,
    /// The token in Hadoop's URL-safe encoding.
    pub encoded: secrecy::SecretString,
}

impl Cluster {
    /// The tokens that a job needs; none on a cluster without Kerberos. A job that `submits_jobs`
    /// also gets those of the ResourceManager and the history server.
    pub async fn job_tokens(&self, _submits_jobs: bool) -> Result<Vec<JobToken>, Diagnostic> {
        Ok(Vec::new())
    }
}
