//! Builds a target's clients, and asks the daemons for what no site file says.

use std::sync::Arc;

use super::addresses::{Address, Addresses};
use super::load::{self, UNNAMED};
use super::tokens::{Issuer, TokenFile};
use super::{Auth, Cluster, ClusterSpec, Connection, Place, Setup};
use crate::diagnostic::Diagnostic;
use crate::hadoop::environment::Environment;
use crate::hadoop::http::{Client, Credentials, HttpError, Kerberos, Kind, Network, Service};
use crate::hadoop::local::LocalFs;
use crate::hadoop::site::Site;
use crate::hadoop::webhdfs::WebHdfs;
use crate::hadoop::xml::Property;
use crate::hadoop::yarn::Yarn;

/// The two services that every cluster target has.
struct Masters {
    auth: Auth,
    client: Arc<Client>,
    name_node: Service,
    resource_manager: Service,
    token_file: Option<TokenFile>,
}

impl Setup {
    /// Builds the clients, and asks the daemons for what the site files do not say. Sends only GETs.
    pub async fn connect(mut self, environment: &Environment) -> Result<Connection, Diagnostic> {
        if self.namespace.is_local() {
            let fs = Arc::new(LocalFs::new());
            return Ok(Connection { setup: Arc::new(self), fs, cluster: None });
        }
        let spec = match &self.spec.place {
            Place::Cluster(spec) => (**spec).clone(),
            _ => ClusterSpec::default(),
        };
        let mut masters = self.masters(&spec, load::auth(&spec, &self.site), environment)?;
        if self.conf_dir.is_none() || self.namespace.filesystem == UNNAMED {
            masters = self.ask_daemons(&spec, masters, environment).await?;
        }
        let Masters { auth, client, name_node, resource_manager, token_file } = masters;
        let hdfs = WebHdfs::new(name_node, umask(&self.site)?, spec.webhdfs.is_empty());
        if auth == Auth::Kerberos {
            self.identify(&spec, &hdfs).await?;
        }
        let history_server = self.history_server(&spec, auth, &client)?;
        let setup = Arc::new(self);
        let needs_tokens = auth == Auth::Kerberos || load::is_secure(&setup.site);
        let issuer = needs_tokens.then(|| Issuer {
            setup: Arc::clone(&setup),
            client,
            resource_manager: resource_manager.clone(),
            token_file,
        });
        let (hdfs, yarn) = (Arc::new(hdfs), Yarn::new(resource_manager, history_server));
        let cluster = Cluster { hdfs: Arc::clone(&hdfs), yarn, auth, issuer };
        Ok(Connection { setup, fs: hdfs, cluster: Some(Arc::new(cluster)) })
    }

    /// The base URLs of WebHDFS, of the ResourceManagers and of the history server, as far as they
    /// are known without asking.
    pub fn addresses(&self) -> Result<[Vec<String>; 3], Diagnostic> {
        let spec = match &self.spec.place {
            Place::Cluster(spec) => spec,
            _ => &ClusterSpec::default(),
        };
        let all = [self.name_nodes(spec)?, self.resource_managers(spec)?, self.history(spec)?];
        let shown = |(url, _): Address| url.as_str().trim_end_matches('/').to_owned();
        Ok(all.map(|addresses| addresses.into_iter().map(shown).collect()))
    }

    fn masters(
        &self,
        spec: &ClusterSpec,
        auth: Auth,
        environment: &Environment,
    ) -> Result<Masters, Diagnostic> {
        let network = Network::new(&self.site, spec.ca_cert.as_deref(), environment)?;
        let mut token_file = None;
        let user = self.user.clone();
        let credentials = match auth {
            Auth::Simple => Credentials::Simple { user },
            Auth::Basic => {
                let Some(password) = &spec.password else {
                    return Err(self
                        .spec
                        .invalid("auth", "basic authentication needs a password")
                        .with_help("add `password = { env = \"NAME\" }` to the target"));
                };
                let password = password.read_password(environment).map_err(|problem| {
                    self.spec
                        .invalid("password", format!("cannot read the password: {problem}"))
                        .with_help("put the password there, alone and on one line")
                })?;
                Credentials::Basic { user, password }
            }
            Auth::Kerberos => {
                if spec.keytab.is_none() {
                    token_file = TokenFile::read(environment)?;
                }
                Credentials::Kerberos(self.kerberos(spec, token_file.as_ref(), environment)?)
            }
        };
        let client = Client::new(network, credentials);
        let name = if spec.webhdfs.is_empty() { "NameNode" } else { "WebHDFS service" };
        let name_node = trusted(&client, Kind::Hdfs, name, self.name_nodes(spec)?);
        let resource_manager =
            trusted(&client, Kind::Yarn, "ResourceManager", self.resource_managers(spec)?);
        Ok(Masters { auth, client, name_node, resource_manager, token_file })
    }

    fn kerberos(
        &self,
        spec: &ClusterSpec,
        token_file: Option<&TokenFile>,
        environment: &Environment,
    ) -> Result<Kerberos, Diagnostic> {
        if environment.get("HADOOP_PROXY_USER").is_some() {
            let message = "HADOOP_PROXY_USER is set, but under Kerberos rjob cannot impersonate";
            return Err(Diagnostic::error("invalid-target", message)
                .with_help("unset it, and log in as the user that the jobs should run as"));
        }
        let mut kerberos = Kerberos::default();
        if let Some(keytab) = &spec.keytab {
            std::fs::File::open(keytab).map_err(|error| {
                self.spec.invalid("keytab", format!("cannot read {}: {error}", keytab.display()))
            })?;
            kerberos.use_keytab(keytab, spec.principal());
        }
        if let Some(file) = token_file {
            kerberos.hdfs_token = file.for_hdfs(self);
            kerberos.yarn_token = file.for_yarn();
        }
        Ok(kerberos)
    }

    /// Completes the site from the daemons' `/conf`, and logs in if they turn out to want Kerberos.
    async fn ask_daemons(
        &mut self,
        spec: &ClusterSpec,
        mut masters: Masters,
        environment: &Environment,
    ) -> Result<Masters, Diagnostic> {
        loop {
            // The ResourceManager's word counts first: a NameNode calls itself the file system.
            let replies =
                futures::join!(ask_conf(&masters.resource_manager), ask_conf(&masters.name_node));
            let mut refusal = None;
            for reply in <[_; 2]>::from(replies) {
                match reply {
                    Ok(properties) => self.site.learn(properties),
                    Err(error) if error.is_unauthenticated() => refusal = Some(error),
                    Err(error) => return Err(error.into()),
                }
            }
            let asks_for_ticket = refusal.as_ref().is_some_and(HttpError::asks_for_kerberos);
            let may_switch = masters.auth == Auth::Simple && spec.auth.is_none();
            if may_switch && (asks_for_ticket || load::is_secure(&self.site)) {
                masters = self.masters(spec, Auth::Kerberos, environment)?;
            } else if let Some(error) = refusal.filter(|_| masters.token_file.is_none()) {
                return Err(error.into());
            } else {
                break;
            }
        }
        self.namespace.filesystem = load::filesystem(&self.site)?.ok_or_else(|| {
            self.spec
                .invalid("webhdfs", "the cluster does not tell the name of its file system")
                .with_help(
                    "set fs.defaultFS to its hdfs:// URI in the target's `properties`, or give \
                     the target `hadoop-conf`",
                )
        })?;
        self.set_user(self.user.clone());
        // A standby redirects to its partner, which the target need not have named.
        if masters.auth != Auth::Basic {
            for (url, _) in self.site_addresses(spec).resource_managers().unwrap_or_default() {
                masters.client.trust(&url);
            }
        }
        Ok(masters)
    }

    /// Learns which user the cluster takes the Kerberos principal for.
    async fn identify(&mut self, spec: &ClusterSpec, hdfs: &WebHdfs) -> Result<(), Diagnostic> {
        let home = hdfs.home().await?;
        let user = home.name();
        if let Some(wanted) =
            spec.user.as_deref().filter(|it| *it != user && spec.principal().is_none())
        {
            let message = format!("the target's user is {wanted}, but the login is {user}'s");
            return Err(self.spec.invalid("user", message).with_help(match spec.keytab {
                Some(_) => "write `user` as the whole principal, as `klist -k` shows it".to_owned(),
                None => format!("run `kinit {wanted}`"),
            }));
        }
        self.set_user(user.to_owned());
        Ok(())
    }

    fn history_server(
        &self,
        spec: &ClusterSpec,
        auth: Auth,
        client: &Arc<Client>,
    ) -> Result<Option<Service>, Diagnostic> {
        // What the site names lies behind the gateway, and must not see its password.
        if auth == Auth::Basic && spec.history_server.is_none() {
            return Ok(None);
        }
        Ok(Some(trusted(client, Kind::Other, "history server", self.history(spec)?)))
    }

    fn name_nodes(&self, spec: &ClusterSpec) -> Result<Vec<Address>, Diagnostic> {
        if spec.webhdfs.is_empty() {
            return self.site_addresses(spec).name_nodes(&self.namespace.filesystem);
        }
        self.spec.urls("webhdfs", &spec.webhdfs)
    }

    fn resource_managers(&self, spec: &ClusterSpec) -> Result<Vec<Address>, Diagnostic> {
        if spec.resource_manager.is_empty() {
            return self.site_addresses(spec).resource_managers();
        }
        self.spec.urls("resource-manager", &spec.resource_manager)
    }

    fn history(&self, spec: &ClusterSpec) -> Result<Vec<Address>, Diagnostic> {
        if spec.history_server.is_none() {
            return Ok(vec![self.site_addresses(spec).history_server()?]);
        }
        self.spec.urls("history-server", spec.history_server.as_slice())
    }

    fn site_addresses(&self, spec: &ClusterSpec) -> Addresses<'_> {
        Addresses { site: &self.site, prefers_tls: spec.ca_cert.is_some() }
    }
}

fn trusted(client: &Arc<Client>, kind: Kind, name: &str, addresses: Vec<Address>) -> Service {
    addresses.iter().for_each(|(url, _)| client.trust(url));
    Service::new(client, kind, name, addresses)
}

/// A daemon's configuration; nothing if the daemon keeps it to administrators, or is a gateway.
async fn ask_conf(service: &Service) -> Result<Vec<Property>, HttpError> {
    match service.conf(false).await {
        Err(error) if error.is_unavailable() || error.is_unauthenticated() => Err(error),
        other => Ok(other.unwrap_or_default()),
    }
}

/// The bits that new files and folders lack, which a site gives in octal or as `u=rwx,g=rx,o=`.
fn umask(site: &Site) -> Result<u16, Diagnostic> {
    const KEY: &str = "fs.permissions.umask-mode";
    let Some(written) = site.trimmed(KEY) else { return Ok(0o022) };
    let symbolic = || {
        let granted = written.split(',').try_fold(0, |granted, clause| {
            let (classes, rights) = clause.trim().split_once(['=', '+'])?;
            let bits = |letters: &str, table: &[(char, u16)]| {
                let bit = |letter| table.iter().find(|(it, _)| *it == letter).map(|(_, bit)| *bit);
                letters.chars().try_fold(0, |all, letter| Some(all | bit(letter)?))
            };
            let classes = bits(classes, &[('u', 0o100), ('g', 0o10), ('o', 1), ('a', 0o111)])?;
            Some(granted | (classes * bits(rights, &[('r', 4), ('w', 2), ('x', 1)])?))
        })?;
        Some(0o777 & !granted)
    };
    u16::from_str_radix(&written, 8).ok().filter(|it| *it <= 0o777).or_else(symbolic).ok_or_else(
        || {
            let origin = site.origin(KEY).unwrap_or_default();
            Diagnostic::error("invalid-target", format!("{KEY} is `{written}` in {origin}"))
                .with_help("write it in octal, such as 022")
        },
    )
}
