//! Where a site's configuration says that its services are.

use url::Url;

use crate::diagnostic::Diagnostic;
use crate::hadoop::http::base_url;
use crate::hadoop::site::Site;

/// A base URL, and where it came from.
pub(super) type Address = (Url, String);

const WILDCARD: &str = "0.0.0.0";

/// Reads addresses from a site.
pub(super) struct Addresses<'a> {
    pub site: &'a Site,
    /// Whether to use HTTPS where HDFS offers both.
    pub prefers_tls: bool,
}

impl Addresses<'_> {
    /// The web addresses of the NameNodes that serve `hdfs://authority`.
    pub(super) fn name_nodes(&self, authority: &str) -> Result<Vec<Address>, Diagnostic> {
        let policy = "dfs.http.policy";
        let tls = self.site.is(policy, "HTTPS_ONLY")
            || self.prefers_tls && self.site.is(policy, "HTTP_AND_HTTPS");
        let (scheme, port) = if tls { ("https", 9871) } else { ("http", 9870) };
        let key = format!("dfs.namenode.{scheme}-address");
        let suffixes = name_node_suffixes(self.site, authority);
        let address = |suffix: &String| {
            let keys = [format!("{key}{suffix}"), key.clone()];
            let rpc = format!("dfs.namenode.rpc-address{suffix}");
            // Of a pair, each has a host of its own, whatever the plain key says.
            let hosts = match suffixes.len() {
                1 => [keys[0].as_str(), &keys[1], &rpc, "fs.defaultFS"],
                _ => [keys[0].as_str(), &rpc, &keys[1], "fs.defaultFS"],
            };
            self.web_address(scheme, &hosts, &keys, port)
        };
        suffixes.iter().map(address).collect()
    }

    /// The web addresses of the ResourceManagers.
    pub(super) fn resource_managers(&self) -> Result<Vec<Address>, Diagnostic> {
        let (scheme, webapp, port) = match self.site.is("yarn.http.policy", "HTTPS_ONLY") {
            true => ("https", "webapp.https", 8090),
            false => ("http", "webapp", 8088),
        };
        let address = |suffix: &String| {
            let key = |part: &str| format!("yarn.resourcemanager.{part}{suffix}");
            let web = key(&format!("{webapp}.address"));
            let hosts = [web.as_str(), &key("hostname"), &key("address"), "fs.defaultFS"];
            self.web_address(scheme, &hosts, std::slice::from_ref(&web), port)
        };
        resource_manager_suffixes(self.site).iter().map(address).collect()
    }

    /// The web address of the history server, which small sites run beside the other masters.
    pub(super) fn history_server(&self) -> Result<Address, Diagnostic> {
        let (scheme, web, port) =
            match self.site.is("mapreduce.jobhistory.http.policy", "HTTPS_ONLY") {
                true => ("https", "mapreduce.jobhistory.webapp.https.address", 19890),
                false => ("http", "mapreduce.jobhistory.webapp.address", 19888),
            };
        let hosts = [
            web,
            "mapreduce.jobhistory.address",
            "yarn.resourcemanager.hostname",
            "yarn.resourcemanager.address",
            "fs.defaultFS",
        ];
        self.web_address(scheme, &hosts, &[web.to_owned()], port)
    }

    /// Takes the host from the first of `host_keys` that names one, and likewise the port.
    fn web_address(
        &self,
        scheme: &str,
        host_keys: &[&str],
        port_keys: &[String],
        default_port: u16,
    ) -> Result<Address, Diagnostic> {
        let named = host_keys.iter().find_map(|key| Some((*key, host(self.site, key)?)));
        let port = port_keys.iter().find_map(|key| port(self.site, key));
        let mut origin = match &named {
            Some((key, _)) => format!("{key} in {}", self.site.origin(key).unwrap_or_default()),
            None => format!("Hadoop's default, as {} names no host", host_keys[0]),
        };
        if port.is_none() && named.is_some() {
            origin.push_str(", with Hadoop's default port");
        }
        let host = named.map_or_else(|| "localhost".to_owned(), |(_, host)| host);
        let written = format!("{host}:{}", port.unwrap_or_else(|| default_port.to_string()));
        match base_url(&written, scheme) {
            Ok(url) if !host.contains(['$', '{']) => Ok((url, origin)),
            _ => {
                let message = format!("`{written}` (from {origin}) is not a host and a port");
                Err(Diagnostic::error("invalid-target", message).with_help(
                    "correct the site file, or set what it lacks in the target's `properties`",
                ))
            }
        }
    }
}

/// What follows a NameNode's keys: `.service.id` for each of a pair, `.service`, or nothing.
pub(super) fn name_node_suffixes(site: &Site, authority: &str) -> Vec<String> {
    let wanted = split_port(authority);
    for service in site.list("dfs.nameservices") {
        let ids = site.list(&format!("dfs.ha.namenodes.{service}"));
        let suffixes: Vec<String> = match ids.is_empty() {
            true => vec![format!(".{service}")],
            false => ids.iter().map(|id| format!(".{service}.{id}")).collect(),
        };
        let is_member = |suffix: &String| {
            let key = format!("dfs.namenode.rpc-address{suffix}");
            host(site, &key).is_some_and(|host| host.eq_ignore_ascii_case(wanted.0))
                && port(site, &key).as_deref().unwrap_or("8020") == wanted.1.unwrap_or("8020")
        };
        if service == wanted.0 || suffixes.iter().any(is_member) {
            return suffixes;
        }
    }
    vec![String::new()]
}

/// What follows a ResourceManager's keys: `.id` for each of a pair, or nothing.
pub(super) fn resource_manager_suffixes(site: &Site) -> Vec<String> {
    let ids = site.list("yarn.resourcemanager.ha.rm-ids");
    if ids.is_empty() || !site.is("yarn.resourcemanager.ha.enabled", "true") {
        return vec![String::new()];
    }
    ids.iter().map(|id| format!(".{id}")).collect()
}

/// The host in a property, unless that is every interface.
pub(super) fn host(site: &Site, key: &str) -> Option<String> {
    let value = site.trimmed(key)?;
    Some(split_port(&value).0.to_owned()).filter(|host| !host.is_empty() && host != WILDCARD)
}

/// The port in a property.
pub(super) fn port(site: &Site, key: &str) -> Option<String> {
    split_port(&site.trimmed(key)?).1.map(str::to_owned)
}

/// The host and port of `host`, `host:port` or a URI.
pub(super) fn split_port(address: &str) -> (&str, Option<&str>) {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split('/').next().unwrap_or_default();
    match authority.rsplit_once(':') {
        Some((host, port)) if !port.contains(']') => (host, Some(port)),
        _ => (authority, None),
    }
}
