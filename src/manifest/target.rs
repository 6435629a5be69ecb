//! Chooses a target, and reads what the manifest says of it.

use super::decode::{decode, invalid, suggest};
use super::files::Files;
use super::model::{AuthName, Flag, Secret, TargetTable, items};
use super::properties;
use super::tree::{Entry, Node};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::hadoop::connection::{Auth, ClusterSpec, Place, SecretRef, TargetSpec};
use crate::job::Target;

/// The target that exists without being declared.
const LOCAL: &str = "local";

/// What the target is called where the manifest declares none.
const AMBIENT: &str = "default";

const CLUSTER_KEYS: [&str; 8] = [
    "hadoop-conf",
    "webhdfs",
    "resource-manager",
    "history-server",
    "auth",
    "keytab",
    "password",
    "ca-cert",
];

/// The name of the target to use, and its table, which is empty unless it is declared.
pub(super) fn choose(manifest: &Node, wanted: Option<&str>) -> Result<(String, Node), Diagnostic> {
    let declared = manifest.entries_at("targets");
    let is_default = |target: &&Entry| {
        target.node.get("default").is_some_and(|flag| matches!(decode(flag), Ok(Flag(true))))
    };
    let mut defaults = declared.iter().filter(is_default);
    let default = defaults.next();
    if let (Some(first), Some(second)) = (default, defaults.next()) {
        let message = format!("both `{}` and `{}` are the default target", first.key, second.key);
        return Err(invalid(message, &second.node.at("default").span).with_help("keep one"));
    }
    let names = || declared.iter().map(|target| &*target.key);
    let name = match (wanted, default, declared) {
        (Some(name), ..) => name,
        (None, Some(target), _) | (None, None, [target]) => &target.key,
        (None, None, []) => AMBIENT,
        (None, None, _) => {
            let message = format!("choose one of the targets {}", itertools::join(names(), ", "));
            return Err(Diagnostic::error("no-target", message)
                .with_help("pass -t NAME, set RJOB_TARGET, or give one target `default = true`"));
        }
    };
    match declared.iter().find(|target| &*target.key == name) {
        Some(target) => Ok((name.to_owned(), target.node.clone())),
        None if name == LOCAL || (name == AMBIENT && declared.is_empty()) => {
            Ok((name.to_owned(), Node::table([], &manifest.span)))
        }
        None => {
            let mut error = Diagnostic::error("unknown-target", format!("unknown target `{name}`"));
            error.help = suggest(name, names().filter(|name| *name != LOCAL).chain([LOCAL]));
            Err(error)
        }
    }
}

/// Reads a target's table, once its templates are filled in.
pub(super) fn resolve(name: &str, node: &Node, files: &Files) -> Result<Target, Diagnostics> {
    let node = &properties::flattened(node);
    let table: TargetTable = decode(node)?;
    let mut errors = Vec::new();
    let path = |written: String| files.project_dir().join(written);
    let cluster_key = CLUSTER_KEYS.iter().find_map(|key| node.entry(key));
    let place = if table.local.map_or(name == LOCAL, |local| local.0) {
        errors.extend(cluster_key.map(|entry| {
            let message = format!("a local target takes no `{}`", entry.key);
            Diagnostic::error("conflicting-keys", message)
                .at(&entry.key_span)
                .with_help("declare the cluster as a target of its own")
        }));
        Place::Local
    } else if name == AMBIENT && node.entries().is_empty() {
        Place::Ambient
    } else {
        let password = table.password.map(|table| secret(table, &node.at("password").span, files));
        Place::Cluster(Box::new(ClusterSpec {
            hadoop_conf: table.hadoop_conf.map(|dir| path(dir.0)),
            webhdfs: items(table.webhdfs),
            resource_manager: items(table.resource_manager),
            history_server: table.history_server,
            user: table.user.map(|user| user.0),
            auth: table.auth.map(|auth| match auth {
                AuthName::Simple => Auth::Simple,
                AuthName::Kerberos => Auth::Kerberos,
                AuthName::Basic => Auth::Basic,
            }),
            keytab: table.keytab.map(path),
            password: password.transpose()?,
            ca_cert: table.ca_cert.map(path),
        }))
    };
    let origin =
        |prefix: &str, entry: &Entry| (format!("{prefix}{}", entry.key), entry.node.span.clone());
    let keys = node.entries().iter().map(|entry| origin("", entry));
    let property_keys = node.entries_at("properties").iter().map(|it| origin("properties.", it));
    let spec = TargetSpec {
        place,
        project_dir: files.project_dir().to_owned(),
        // A gateway or a ViewFS site leaves no other way to name the file system.
        properties: properties::resolve(table.properties, node, &["fs.defaultFS"], &mut errors),
        hadoop_home: table.hadoop_home.map(path),
        classpath: items(table.classpath),
        origins: keys.chain(property_keys).collect(),
    };
    if !errors.is_empty() {
        return Err(errors.into_iter().collect());
    }
    Ok(Target { name: name.to_owned(), spec, parallel: table.parallel.map(|n| n.0 as usize) })
}

/// Reads a reference to a secret.
pub(super) fn secret(table: Secret, span: &Span, files: &Files) -> Result<SecretRef, Diagnostic> {
    match (table.env, table.file) {
        (Some(variable), None) => Ok(SecretRef::Env(variable)),
        (None, Some(file)) => Ok(SecretRef::File(files.local_path(&file, span).absolute())),
        _ => Err(invalid("a secret takes exactly one of `env` and `file`", span)),
    }
}
