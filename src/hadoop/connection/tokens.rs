//! Delegation tokens: those that a job needs on a secure cluster, and those handed to rjob itself.

use std::sync::Arc;
use std::time::Duration;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use hadoop_native::HadoopError;
use hadoop_native::config::Configuration;
use hadoop_native::proto::common::{
    GetDelegationTokenRequestProto, GetDelegationTokenResponseProto, TokenProto,
};
use hadoop_native::rpc::{RpcConnection, RpcConnectionSettings};
use hadoop_native::security::KerberosServerPrincipal;
use hadoop_native::security::user::Token;
use itertools::Itertools as _;
use prost::Message as _;
use reqwest::Method;
use secrecy::SecretString;
use serde::Deserialize;

use super::addresses::{self, split_port};
use super::{JobToken, Setup};
use crate::diagnostic::Diagnostic;
use crate::hadoop::environment::Environment;
use crate::hadoop::http::{Client, Credentials, Kerberos, Request, Service};
use crate::hadoop::webhdfs::WebHdfs;
use crate::hadoop::writable::{read_bytes, write_bytes};

const HDFS: &str = "HDFS_DELEGATION_TOKEN";
const YARN: &str = "RM_DELEGATION_TOKEN";
const HISTORY: &str = "MR_DELEGATION_TOKEN";
const RPC_TIMEOUT: Duration = Duration::from_secs(30);

/// The tokens in the file that HADOOP_TOKEN_FILE_LOCATION names, as Oozie and YARN set it.
pub(super) struct TokenFile(Vec<Token>);

impl TokenFile {
    pub(super) fn read(environment: &Environment) -> Result<Option<Self>, Diagnostic> {
        let Some(paths) = environment.get("HADOOP_TOKEN_FILE_LOCATION") else { return Ok(None) };
        let mut tokens = Vec::new();
        for path in paths.split(',') {
            let read = Token::read_token_file(&environment.current_dir.join(path.trim()));
            tokens.extend(read.map_err(|error| {
                let message = format!("cannot read HADOOP_TOKEN_FILE_LOCATION ({path}): {error}");
                Diagnostic::error("not-authenticated", message)
                    .with_help("name a file that `hdfs fetchdt` wrote, or unset it and run `kinit`")
            })?);
        }
        // A container's file also holds tokens for its own application, which no other may have.
        tokens.retain(|token| {
            token.kind().to_lowercase().contains("delegation") || token.kind() == "kms-dt"
        });
        Ok(Some(Self(tokens)).filter(|file| !file.0.is_empty()))
    }

    /// The token of the target's file system, or else the first of any HDFS.
    pub(super) fn for_hdfs(&self, setup: &Setup) -> Option<SecretString> {
        let (name, _) = split_port(&setup.namespace.filesystem);
        let is_named = |token: &&Token| token.service().split(':').any(|part| part == name);
        let tokens = || self.0.iter().filter(|token| token.kind().contains("HDFS"));
        tokens().find(is_named).or_else(|| tokens().next()).map(encode)
    }

    pub(super) fn for_yarn(&self) -> Option<SecretString> {
        self.0.iter().find(|token| token.kind() == YARN).map(encode)
    }
}

/// Gets tokens from a secure cluster's services.
pub(super) struct Issuer {
    pub setup: Arc<Setup>,
    pub client: Arc<Client>,
    pub resource_manager: Service,
    pub token_file: Option<TokenFile>,
}

impl Issuer {
    pub(super) async fn job_tokens(
        &self,
        hdfs: &WebHdfs,
        submits_jobs: bool,
    ) -> Result<Vec<JobToken>, Diagnostic> {
        // A token cannot be had for a token, so those that rjob was given are passed on.
        let mut tokens = self.token_file.as_ref().map_or(Vec::new(), |file| file.0.clone());
        let lacks = |tokens: &[Token], kind| tokens.iter().all(|token| token.kind() != kind);
        if lacks(&tokens, HDFS) {
            let encoded = hdfs.delegation_token(HDFS, &self.renewer()).await?;
            tokens.push(decode(&encoded, HDFS, self.hdfs_service().await)?);
        }
        if submits_jobs && lacks(&tokens, YARN) {
            tokens.push(self.yarn_token().await?);
        }
        if submits_jobs && lacks(&tokens, HISTORY) {
            tokens.push(self.history_token().await?);
        }
        // A job's own client looks a token up by its service.
        let keyed = |it: &Token| JobToken { alias: it.service().to_owned(), encoded: encode(it) };
        Ok(tokens.iter().map(keyed).collect())
    }

    /// The ResourceManager's principal, so that it keeps a long job's tokens alive. An empty name
    /// tells it not to try.
    fn renewer(&self) -> String {
        let site = &self.setup.site;
        let principal = site.trimmed("yarn.resourcemanager.principal").unwrap_or_default();
        let (host, _) = &self.resource_manager_addresses()[0];
        principal.replace("_HOST", &host.to_lowercase())
    }

    fn resource_manager_addresses(&self) -> Vec<(String, String)> {
        let site = &self.setup.site;
        let address = |suffix: &String| {
            let key = format!("yarn.resourcemanager.address{suffix}");
            let host = addresses::host(site, &key)
                .or_else(|| {
                    addresses::host(site, &format!("yarn.resourcemanager.hostname{suffix}"))
                })
                .unwrap_or_else(|| split_port(&self.resource_manager.addresses()[0]).0.to_owned());
            (host, addresses::port(site, &key).unwrap_or_else(|| "8032".to_owned()))
        };
        addresses::resource_manager_suffixes(site).iter().map(address).collect()
    }

    async fn hdfs_service(&self) -> String {
        let (host, port) = split_port(&self.setup.namespace.filesystem);
        if self.setup.site.list(&format!("dfs.ha.namenodes.{host}")).is_empty() {
            self.service_name(host, port.unwrap_or("8020")).await
        } else {
            format!("ha-hdfs:{host}")
        }
    }

    /// What Hadoop's clients call the server at `host` and `port` when they look for its token.
    async fn service_name(&self, host: &str, port: &str) -> String {
        let address = format!("{}:{port}", host.to_lowercase());
        if self.setup.site.is("hadoop.security.token.service.use_ip", "false") {
            return address;
        }
        // Like Java, prefer IPv4.
        let found = tokio::net::lookup_host(&address).await.into_iter().flatten();
        let ip = found.min_by_key(|it| it.is_ipv6()).map(|it| it.to_string());
        ip.unwrap_or_else(|| address.clone())
    }

    async fn yarn_token(&self) -> Result<Token, Diagnostic> {
        #[derive(Deserialize)]
        struct Issued {
            token: String,
        }
        let mut request = Request::new(Method::POST, "/ws/v1/cluster/delegation-token");
        request.json = Some(serde_json::json!({ "renewer": self.renewer() }));
        let issued: Issued = self.resource_manager.json(&request).await?;
        let mut services = Vec::new();
        for (host, port) in self.resource_manager_addresses() {
            services.push(self.service_name(&host, &port).await);
        }
        decode(&issued.token, YARN, services.iter().join(","))
    }

    /// The history server issues tokens over Hadoop's RPC alone. Without one, a driver would read
    /// the counters of a finished job as 0.
    async fn history_token(&self) -> Result<Token, Diagnostic> {
        const KEY: &str = "mapreduce.jobhistory.address";
        let failed = |cause: String| {
            let message = format!("cannot get the history server's token for a driver: {cause}");
            Diagnostic::error("no-history-token", message).with_help(format!(
                "make {KEY} reachable from here, or set the driver's `run-on` to \"client\""
            ))
        };
        let site = &self.setup.site;
        let Credentials::Kerberos(kerberos) = &self.client.credentials else {
            return Err(failed("it is given only for a Kerberos ticket".to_owned()));
        };
        let host = addresses::host(site, KEY).ok_or_else(|| failed(format!("{KEY} is unset")))?;
        let port = addresses::port(site, KEY).unwrap_or_else(|| "10020".to_owned());
        let address = format!("{host}:{port}");
        let reply = tokio::time::timeout(RPC_TIMEOUT, self.ask_history_server(kerberos, &address));
        let reply = match reply.await.map_err(|_| failed(format!("{address} does not answer")))? {
            Ok(reply) => reply,
            Err(error @ HadoopError::GSSAPIError(..)) => {
                return Err(kerberos.failure("the history server", &error).into());
            }
            Err(error) => return Err(failed(format!("{address}: {error}"))),
        };
        let reply = GetDelegationTokenResponseProto::decode_length_delimited(reply);
        let Ok(Some(TokenProto { identifier, password, .. })) = reply.map(|it| it.token) else {
            return Err(failed(format!("{address} sent no token")));
        };
        Ok(Token::new(identifier, password, HISTORY, self.service_name(&host, &port).await))
    }

    async fn ask_history_server(
        &self,
        kerberos: &Kerberos,
        address: &str,
    ) -> Result<bytes::Bytes, HadoopError> {
        let site = &self.setup.site;
        let protection = site.trimmed("hadoop.rpc.protection");
        let settings = [("hadoop.security.authentication", "kerberos".to_owned())]
            .into_iter()
            .chain(protection.map(|level| ("hadoop.rpc.protection", level)))
            .map(|(name, value)| (name.to_owned(), value));
        // The path holds no site files, which keeps the crate from looking for some.
        let configuration =
            Configuration::new(Some("/dev/null".to_owned()), Some(settings.collect()))?;
        let principal = match site.trimmed("mapreduce.jobhistory.principal") {
            Some(principal) => KerberosServerPrincipal::Configured(principal),
            None => KerberosServerPrincipal::Pattern("*".to_owned()),
        };
        let options = RpcConnectionSettings {
            protocol: "org.apache.hadoop.mapreduce.v2.api.HSClientProtocolPB",
            token_kind: HISTORY,
            token_service: address,
            effective_user: None,
            auth: kerberos.keytab.clone(),
            token_service_aliases: &[],
            token: None,
            server_principal: Some(principal),
        };
        let runtime = tokio::runtime::Handle::current();
        let connection =
            RpcConnection::<()>::connect(address, options, None, &configuration, &runtime).await?;
        let request = GetDelegationTokenRequestProto { renewer: self.renewer() };
        let reply =
            connection.call("getDelegationToken", &request.encode_length_delimited_to_vec());
        reply.await.map_err(|error| error.into_error())
    }
}

fn encode(token: &Token) -> SecretString {
    let (kind, service) = (token.kind().as_bytes(), token.service().as_bytes());
    let mut bytes = Vec::new();
    for field in [token.identifier(), token.password(), kind, service] {
        write_bytes(&mut bytes, field);
    }
    URL_SAFE_NO_PAD.encode(bytes).into()
}

/// Reads a token that a web service issued, and makes it one for RPC with `service`.
fn decode(encoded: &str, kind: &str, service: String) -> Result<Token, Diagnostic> {
    let bytes = URL_SAFE_NO_PAD.decode(encoded.trim_end_matches('=')).unwrap_or_default();
    let mut rest = bytes.as_slice();
    match [(); 3].map(|()| read_bytes(&mut rest)) {
        [Some(identifier), Some(password), Some(issued)] if issued == kind.as_bytes() => {
            Ok(Token::new(identifier.to_vec(), password.to_vec(), kind, service))
        }
        _ => Err(Diagnostic::error("not-authenticated", format!("the cluster issued no {kind}"))
            .with_help(
                "the tokens of HttpFS are of no use to a job: point `webhdfs` at the NameNodes, or \
                 pass tokens in HADOOP_TOKEN_FILE_LOCATION",
            )),
    }
}
