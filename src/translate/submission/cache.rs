//! The distributed cache, which is told twice: in job.xml for tasks, and to YARN for the master.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::artifact::Role;
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::path::{FsPath, Namespace};
use crate::hadoop::site::Effective;
use crate::hadoop::yarn::{LocalResource, ResourceKind, Visibility};

/// The property that names the [`Framework`].
pub const FRAMEWORK_PATH: &str = "mapreduce.application.framework.path";

/// A file on the cluster that is linked into each container.
#[derive(Clone, Debug)]
pub struct CacheEntry {
    /// How it is used.
    pub role: Role,
    /// Its name in the container.
    pub link: String,
    /// The stored file.
    pub file: FileStatus,
    /// For a job's jar, whether it may hold classes or jars that count only once unpacked.
    pub nests_classes: bool,
}

impl CacheEntry {
    /// The entry's link and resource in the master's container.
    pub(super) fn for_master(&self, namespace: &Namespace) -> (String, LocalResource) {
        let (link, kind) = match self.role {
            // REST drops the pattern, so a PATTERN jar is unpacked whole: avoid it where possible.
            Role::Jar if self.nests_classes => ("job.jar".to_owned(), ResourceKind::Pattern),
            Role::Jar => ("job.jar/job.jar".to_owned(), ResourceKind::File),
            Role::Archive => (script_safe(&self.link), ResourceKind::Archive),
            _ => (script_safe(&self.link), ResourceKind::File),
        };
        (link, resource(namespace, &self.file, kind, Visibility::Private))
    }

    pub(super) fn is_on_classpath(&self) -> bool {
        matches!(self.role, Role::Libjar | Role::StreamingJar)
    }

    fn uri(&self, namespace: &Namespace) -> String {
        let uri = encode_uri(&namespace.qualify(&self.file.path));
        if self.link == self.file.path.name() && self.link == script_safe(&self.link) {
            return uri;
        }
        format!("{uri}#{}", encode_uri(&script_safe(&self.link)))
    }
}

/// The archive of MapReduce itself, on a site that keeps it in HDFS rather than on the nodes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Framework {
    /// The archive.
    pub path: FsPath,
    /// Its name in each container.
    pub link: String,
}

impl Framework {
    /// The archive that `conf` names, if any.
    pub fn of(conf: Effective<'_>, namespace: &Namespace) -> Result<Option<Self>, Diagnostic> {
        let Some(uri) = super::text(conf, FRAMEWORK_PATH) else {
            return Ok(None);
        };
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (written, link) = uri.split_once('#').map_or((&*uri, None), |(a, b)| (a, Some(b)));
        let path = namespace.resolve(&decode(written)).map_err(|error| {
            Diagnostic::error("framework-path", format!("cannot use `{FRAMEWORK_PATH}`: {error}"))
                .with_help("set it, in the target's `properties`, to a copy on this file system")
        })?;
        let link = link.map_or_else(|| path.name().to_owned(), decode);
        Ok(Some(Self { path, link }))
    }

    pub(super) fn is_set(conf: Effective<'_>) -> bool {
        super::text(conf, FRAMEWORK_PATH).is_some()
    }
}

/// Percent-encodes a qualified path. Commas go too, since they separate the entries of a list.
pub fn encode_uri(uri: &str) -> String {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b':').remove(b'.').remove(b'-').remove(b'_');
    utf8_percent_encode(uri, RESERVED).to_string()
}

/// Escapes text that goes between double quotes in a shell script, as a link's name does on a node.
pub fn script_safe(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if matches!(c, '$' | '`' | '"' | '\\') {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

pub(super) fn resource(
    namespace: &Namespace,
    file: &FileStatus,
    kind: ResourceKind,
    visibility: Visibility,
) -> LocalResource {
    let uri = encode_uri(&namespace.qualify(&file.path));
    LocalResource { uri, kind, visibility, size: file.length, timestamp: file.modified }
}

/// Writes the job's jar and the parallel lists that tasks get their files from.
pub(super) fn add_lists(conf: &mut JobConf, namespace: &Namespace, cache: &[CacheEntry]) {
    let (mut files, mut archives) = (Vec::new(), Vec::new());
    for entry in cache {
        match entry.role {
            Role::Jar => conf.set("mapreduce.job.jar", namespace.qualify(&entry.file.path)),
            Role::Archive => archives.push(entry),
            _ => files.push(entry),
        }
    }
    let mut set_list =
        |name: &str, entries: &[&CacheEntry], item: &dyn Fn(&CacheEntry) -> String| {
            if !entries.is_empty() {
                conf.set(name, itertools::join(entries.iter().map(|entry| item(entry)), ","));
            }
        };
    for (kind, entries) in [("files", &files), ("archives", &archives)] {
        let name = format!("mapreduce.job.cache.{kind}");
        set_list(&name, entries, &|entry| entry.uri(namespace));
        set_list(&format!("{name}.filesizes"), entries, &|entry| entry.file.length.to_string());
        set_list(&format!("{name}.timestamps"), entries, &|entry| entry.file.modified.to_string());
        set_list(&format!("{name}.visibilities"), entries, &|_| "false".to_owned());
    }
    files.retain(|entry| entry.is_on_classpath());
    set_list("mapreduce.job.classpath.files", &files, &|entry| entry.file.path.to_string());
}
