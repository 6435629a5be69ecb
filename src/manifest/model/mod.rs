//! What a manifest may say. The doc comments on keys are the descriptions in the schema and the
//! reference.

mod job;
mod scalar;
mod shape;

use std::collections::BTreeMap;

pub(super) use job::*;
pub(super) use scalar::*;
use schemars::JsonSchema;
use serde::Deserialize;
pub(super) use shape::*;

/// An rjob manifest, or a file that one includes.
#[derive(JsonSchema)]
#[schemars(title = "rjob manifest", rename_all = "kebab-case", deny_unknown_fields)]
#[expect(dead_code, reason = "its parts are merged as trees before they are decoded")]
pub(super) struct Manifest {
    /// The schema, for editors. rjob ignores it.
    #[schemars(rename = "$schema")]
    schema: Option<String>,
    /// The name that owns the outputs and tags the applications. Required in the main manifest.
    #[schemars(
        pattern("^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"),
        extend("errorMessage" = "a name of up to 64 ASCII letters, digits, `.`, `_` and `-`")
    )]
    project: Option<String>,
    /// Files or globs that add `jobs`, `templates` and `vars`.
    include: Option<List<String>>,
    /// Variables for `{{ }}`.
    vars: Option<Variables>,
    /// Job keys that every job starts from.
    defaults: Option<JobLayer>,
    /// Named sets of job keys, for `extends`.
    templates: Option<BTreeMap<String, JobLayer>>,
    /// The places where jobs can run, by name.
    targets: Option<BTreeMap<String, TargetTable>>,
    /// The jobs, by name.
    jobs: Option<BTreeMap<String, JobLayer>>,
}

/// A place where jobs can run.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Target")]
pub(super) struct TargetTable {
    /// Run jobs on this machine, with paths that start at the project folder.
    pub local: Option<Flag>,
    /// Use this target when none is named.
    #[serde(rename = "default")]
    _default: Option<Unread<Flag>>,
    /// The folder of site files, such as core-site.xml.
    pub hadoop_conf: Option<Text>,
    /// The base URL of the NameNode, HttpFS or a gateway. List each NameNode for high availability.
    pub webhdfs: Option<List<String>>,
    /// The base URL of the ResourceManager. List each one for high availability.
    pub resource_manager: Option<List<String>>,
    /// The base URL of the job history server.
    pub history_server: Option<String>,
    /// The user that jobs run as.
    pub user: Option<Text>,
    /// How to authenticate: `simple`, `kerberos` or `basic`. By default, as the site files say.
    pub auth: Option<AuthName>,
    /// A Kerberos keytab to log in from.
    pub keytab: Option<String>,
    /// Where the password for `basic` authentication is read from: `{ env }` or `{ file }`.
    pub password: Option<Secret>,
    /// A PEM file of certificates to trust.
    pub ca_cert: Option<String>,
    /// Hadoop properties laid over the site files.
    pub properties: Option<Properties>,
    /// How many jobs run on the target at once.
    pub parallel: Option<Whole<1>>,
    /// A Hadoop installation, for Java that runs on this machine. By default, `HADOOP_HOME`.
    pub hadoop_home: Option<String>,
    /// Classpath entries to use in place of an installation's.
    pub classpath: Option<List<String>>,
    /// Variables that replace the project's on this target.
    #[serde(rename = "vars")]
    _vars: Option<Unread<Variables>>,
    /// Job keys for every job on this target. They win over templates, and a job's own keys win over them.
    #[serde(rename = "defaults")]
    _defaults: Option<Unread<JobLayer>>,
    /// Job keys for single jobs on this target, by job name. They win over all others.
    #[serde(rename = "jobs")]
    _jobs: Option<Unread<BTreeMap<String, JobLayer>>>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(super) enum AuthName {
    Simple,
    Kerberos,
    Basic,
}

/// Where a secret is read from.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("errorMessage" = "a table with `env` or `file`, never the secret itself"))]
pub(super) struct Secret {
    /// The environment variable that holds it.
    pub env: Option<String>,
    /// The file that holds it.
    pub file: Option<String>,
}

pub(super) type Variables = BTreeMap<String, Anything>;

pub(super) type Properties = BTreeMap<String, Property>;
