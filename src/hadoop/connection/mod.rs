//! From what a manifest says of a target to live clients for it.

mod addresses;
mod connect;
mod load;
mod tokens;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use secrecy::{ExposeSecret as _, SecretSlice, SecretString};

use super::environment::Environment;
use super::fs::WriteFs;
use super::path::Namespace;
use super::site::Site;
use super::webhdfs::WebHdfs;
use super::yarn::Yarn;
use crate::diagnostic::{Diagnostic, Source, Span};

/// Where a secret is read from when it is needed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SecretRef {
    /// An environment variable.
    Env(String),
    /// A file, by absolute path.
    File(PathBuf),
}

impl SecretRef {
    /// Reads the secret's bytes. The error says where they were sought.
    pub fn read(&self, environment: &Environment) -> Result<SecretSlice<u8>, String> {
        let bytes = match self {
            Self::Env(name) => environment
                .get(name)
                .map(|value| value.as_bytes().to_vec())
                .ok_or_else(|| format!("the variable {name} is not set")),
            Self::File(path) => {
                std::fs::read(path).map_err(|error| format!("{}: {error}", path.display()))
            }
        };
        bytes.map(SecretSlice::from)
    }

    /// Reads a password. As in Hadoop, a file's is trimmed, since editors add spaces and line breaks.
    pub fn read_password(&self, environment: &Environment) -> Result<SecretString, String> {
        let bytes = self.read(environment)?;
        let source = Source::decode("", bytes.expose_secret()).map_err(|it| it.to_string())?;
        let (password, place) = match self {
            Self::Env(name) => (source.text().trim_end_matches(['\r', '\n']), name.clone()),
            Self::File(path) => (source.text().trim(), path.display().to_string()),
        };
        // A gateway would count either as a failed login, and may lock the account.
        match password {
            "" => Err(format!("{place} is empty")),
            _ if password.contains(['\r', '\n']) => Err(format!("{place} holds several lines")),
            _ => Ok(password.into()),
        }
    }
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

impl ClusterSpec {
    /// The user, if that is written as a whole Kerberos principal.
    pub fn principal(&self) -> Option<&str> {
        self.user.as_deref().filter(|user| user.contains(['/', '@']))
    }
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
    /// Where tokens come from, if jobs need any.
    issuer: Option<tokens::Issuer>,
}

/// A delegation token as YARN's submission takes it.
pub struct JobToken {
    /// The token's key in the job's credentials.
    pub alias: String,
    /// The token in Hadoop's URL-safe encoding.
    pub encoded: SecretString,
}

impl Cluster {
    /// The tokens that a job needs; none on a cluster without Kerberos. A job that `submits_jobs`
    /// also gets those of the ResourceManager and the history server.
    pub async fn job_tokens(&self, submits_jobs: bool) -> Result<Vec<JobToken>, Diagnostic> {
        match &self.issuer {
            Some(issuer) => issuer.job_tokens(&self.hdfs, submits_jobs).await,
            None => Ok(Vec::new()),
        }
    }

    /// Whether [`Self::job_tokens`] passes on tokens that rjob was given. Others go on using those,
    /// so they must not be cancelled when the job ends.
    pub fn borrows_tokens(&self) -> bool {
        self.issuer.as_ref().is_some_and(|issuer| issuer.token_file.is_some())
    }
}
