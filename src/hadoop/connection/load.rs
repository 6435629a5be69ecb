//! What can be known of a target offline: its site files, its file system and its user.

use std::path::{Path, PathBuf};

use hadoop_native::security::user::User;

use super::addresses::Address;
use super::{Auth, ClusterSpec, Place, Setup, TargetSpec};
use crate::diagnostic::Diagnostic;
use crate::hadoop::environment::Environment;
use crate::hadoop::http::base_url;
use crate::hadoop::path::{FsPath, Namespace};
use crate::hadoop::site::Site;

/// The file system of a cluster that has not been asked for its name yet.
pub(super) const UNNAMED: &str = "hdfs://";

impl Setup {
    /// Reads the site files. Contacts nothing.
    pub fn load(spec: &TargetSpec, environment: &Environment) -> Result<Self, Diagnostic> {
        let cluster = match &spec.place {
            Place::Local => return Ok(Self::local(spec, environment)),
            Place::Ambient => &ClusterSpec::default(),
            Place::Cluster(cluster) => cluster,
        };
        let has_urls = !spec.urls("webhdfs", &cluster.webhdfs)?.is_empty()
            & !spec.urls("resource-manager", &cluster.resource_manager)?.is_empty();
        spec.urls("history-server", cluster.history_server.as_slice())?;
        let conf_dir = match &cluster.hadoop_conf {
            Some(folder) if folder.is_dir() => Some(folder.clone()),
            Some(folder) => {
                let message = format!("{} is not a folder", folder.display());
                return Err(spec
                    .invalid("hadoop-conf", message)
                    .with_help("name the folder that holds core-site.xml and yarn-site.xml"));
            }
            None if has_urls => None,
            None => ambient_conf_dir(spec, environment)?,
        };
        let mut site = Site::new(environment);
        if let Some(folder) = &conf_dir {
            site.read_folder(folder, folder.strip_prefix(&spec.project_dir).unwrap_or(folder))?;
        }
        spec.lay_properties_on(&mut site);
        let filesystem = match filesystem(&site)? {
            Some(filesystem) => filesystem,
            None if has_urls => UNNAMED.to_owned(),
            None if matches!(spec.place, Place::Ambient) => {
                return Ok(Self::local(spec, environment));
            }
            None => return Err(names_no_cluster(spec, conf_dir.as_deref())),
        };
        let user = user(cluster, auth(cluster, &site), environment);
        let namespace = Namespace { filesystem, home: FsPath::root() };
        let mut setup = Self { spec: spec.clone(), conf_dir, site, namespace, user: String::new() };
        setup.set_user(user);
        Ok(setup)
    }

    /// Takes `user` for the one that jobs run as, whose home follows from the site.
    pub(super) fn set_user(&mut self, user: String) {
        self.site.set_user(&user);
        let homes = self.site.trimmed("dfs.user.home.dir.prefix");
        self.namespace.home = FsPath::new(homes.as_deref().unwrap_or("/user")).join(&user);
        self.user = user;
    }

    fn local(spec: &TargetSpec, environment: &Environment) -> Self {
        let mut site = Site::new(environment);
        spec.lay_properties_on(&mut site);
        let home = FsPath::new(&spec.project_dir.to_string_lossy());
        let namespace = Namespace { filesystem: "file://".to_owned(), home };
        let user = environment.os_user.clone();
        Self { spec: spec.clone(), conf_dir: None, site, namespace, user }
    }
}

impl TargetSpec {
    /// The URLs written under `key`.
    pub(super) fn urls(&self, key: &str, written: &[String]) -> Result<Vec<Address>, Diagnostic> {
        let origin = match self.origins.get(key) {
            Some(span) => format!("`{key}` in {span}"),
            None => format!("the target's `{key}`"),
        };
        let parse = |written: &String| match base_url(written, "http") {
            Ok(url) => Ok((url, origin.clone())),
            // Pointing at the line would print the password.
            Err(problem) if written.contains('@') => {
                Err(Diagnostic::error("invalid-target", format!("{origin} {problem}"))
                    .with_help("leave the login out of the URL, and use `user` and `password`"))
            }
            Err(problem) => Err(self.invalid(key, format!("`{key}` {problem}"))),
        };
        written.iter().map(parse).collect()
    }

    /// An error at one of the target's keys.
    pub(super) fn invalid(&self, key: &str, message: impl Into<String>) -> Diagnostic {
        let mut error = Diagnostic::error("invalid-target", message);
        error.span = self.origins.get(key).cloned();
        error
    }

    fn lay_properties_on(&self, site: &mut Site) {
        for (name, value) in &self.properties {
            let span = self.origins.get(&format!("properties.{name}"));
            let origin = span.map_or("the target's properties".to_owned(), ToString::to_string);
            site.set(name, value, &origin);
        }
    }
}

/// The folder that `hadoop` would read here.
fn ambient_conf_dir(
    spec: &TargetSpec,
    environment: &Environment,
) -> Result<Option<PathBuf>, Diagnostic> {
    let variable = |name| environment.get(name).map(|path| environment.current_dir.join(path));
    if let Some(folder) = variable("HADOOP_CONF_DIR") {
        if folder.is_dir() {
            return Ok(Some(folder));
        }
        let message = format!("HADOOP_CONF_DIR is {}, which is not a folder", folder.display());
        return Err(Diagnostic::error("invalid-target", message)
            .with_help("correct or unset it, or choose a target with `-t`"));
    }
    let Some(home) = spec.hadoop_home.clone().or_else(|| variable("HADOOP_HOME")) else {
        return Ok(None);
    };
    Ok(["etc/hadoop", "conf"].iter().map(|name| home.join(name)).find(|folder| folder.is_dir()))
}

/// `hdfs://authority`, or `None` if the site's default file system is the local one.
pub(super) fn filesystem(site: &Site) -> Result<Option<String>, Diagnostic> {
    let Some(uri) = site.trimmed("fs.defaultFS") else { return Ok(None) };
    if uri == "local" || uri.starts_with("file:") {
        return Ok(None);
    }
    // Hadoop still reads a bare `host:port` as HDFS.
    let (scheme, rest) = uri.split_once("://").unwrap_or(("hdfs", &uri));
    let authority = rest.split('/').next().unwrap_or_default();
    let problem = if !scheme.eq_ignore_ascii_case("hdfs") {
        "but rjob needs HDFS, to list inputs and to rename outputs atomically"
    } else if authority.is_empty() || authority.contains(['$', '{', '<', ' ']) {
        "which names no NameNode"
    } else {
        return Ok(Some(format!("hdfs://{authority}")));
    };
    let origin = site.origin("fs.defaultFS").unwrap_or_default();
    let message = format!("fs.defaultFS is `{uri}` in {origin}, {problem}");
    Err(Diagnostic::error("unsupported-filesystem", message)
        .with_help("set fs.defaultFS to the cluster's hdfs:// URI in the target's `properties`"))
}

fn names_no_cluster(spec: &TargetSpec, conf_dir: Option<&Path>) -> Diagnostic {
    let message = match conf_dir {
        Some(folder) => format!("no site file in {} sets fs.defaultFS to HDFS", folder.display()),
        None => "the target names no cluster".to_owned(),
    };
    spec.invalid("hadoop-conf", message).with_help(
        "give the target a `hadoop-conf` folder with the cluster's site files, or both `webhdfs` \
         and `resource-manager`",
    )
}

/// How to authenticate, as far as the target and `site` tell.
pub(super) fn auth(cluster: &ClusterSpec, site: &Site) -> Auth {
    match cluster.auth {
        Some(auth) => auth,
        None if cluster.password.is_some() => Auth::Basic,
        None if cluster.keytab.is_some() || is_secure(site) => Auth::Kerberos,
        None => Auth::Simple,
    }
}

/// Whether the cluster's daemons demand Kerberos of each other, and so of jobs.
pub(super) fn is_secure(site: &Site) -> bool {
    site.is("hadoop.security.authentication", "kerberos")
}

/// Under Kerberos this is a guess, which the cluster corrects: it maps principals to users.
fn user(cluster: &ClusterSpec, auth: Auth, environment: &Environment) -> String {
    let named = match (&cluster.user, auth) {
        (Some(principal), Auth::Kerberos) => principal.split(['/', '@']).next().map(str::to_owned),
        (Some(user), _) => Some(user.clone()),
        (None, Auth::Kerberos) if cluster.keytab.is_some() => None,
        (None, Auth::Kerberos) => User::get_user_info(None, true).real_user,
        (None, _) => ["HADOOP_PROXY_USER", "HADOOP_USER_NAME"]
            .iter()
            .find_map(|name| environment.get(name).map(str::to_owned)),
    };
    named.unwrap_or_else(|| environment.os_user.clone())
}
