//! Paths on a target's file system, and how written paths resolve to them.

use std::fmt;

use crate::diagnostic::Diagnostic;

/// An absolute path with no scheme, no `.` or `..`, and no empty component.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
pub struct FsPath(String);

impl FsPath {
    /// The root folder.
    pub fn root() -> Self {
        Self("/".to_owned())
    }

    /// Normalizes `path`, starting at the root.
    pub fn new(path: &str) -> Self {
        Self::root().join(path)
    }

    /// Appends one or more components. As in Hadoop, `..` is resolved without asking the file system.
    pub fn join(&self, relative: &str) -> Self {
        let mut path = String::with_capacity(self.0.len() + relative.len() + 1);
        path.push_str(self.0.trim_end_matches('/'));
        for component in relative.split('/') {
            match component {
                "" | "." => {}
                ".." => path.truncate(path.rfind('/').unwrap_or(0)),
                name => path.extend(["/", name]),
            }
        }
        if path.is_empty() { Self::root() } else { Self(path) }
    }

    /// The path as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folder that holds this path; the root has none.
    pub fn parent(&self) -> Option<Self> {
        (self.0 != "/").then(|| self.join(".."))
    }

    /// The last component; empty for the root.
    pub fn name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// The components, from the top.
    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|component| !component.is_empty())
    }

    /// What follows `ancestor`, without a leading slash; empty if both are the same path.
    pub fn relative_to(&self, ancestor: &Self) -> Option<&str> {
        match self.0.strip_prefix(ancestor.0.trim_end_matches('/'))? {
            "" => Some(""),
            rest => rest.strip_prefix('/'),
        }
    }
}

impl fmt::Display for FsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for FsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl AsRef<std::path::Path> for FsPath {
    fn as_ref(&self) -> &std::path::Path {
        self.0.as_ref()
    }
}

/// Why a written path names nothing on the target.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    /// The path is on a file system other than the target's.
    #[error(
        "`{path}` is not on the target's file system ({filesystem}), the only one that rjob can list and rename in"
    )]
    OtherFilesystem {
        /// The path as written.
        path: String,
        /// The target's file system.
        filesystem: String,
    },
    /// HDFS refuses a colon in a name.
    #[error("`{0}` holds a colon, which HDFS does not allow in a name")]
    Colon(String),
    /// Nothing was written.
    #[error("the path is empty")]
    Empty,
}

impl PathError {
    /// The error as a finding.
    pub fn finding(&self, code: &'static str) -> Diagnostic {
        Diagnostic::error(code, self.to_string())
            .with_help("write a path on the target's file system, such as /data/in")
    }
}

/// A target's file system, and the folder that relative paths start from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace {
    /// `hdfs://authority`, or `file://`. Just `hdfs://` for a cluster known only by its URLs, until
    /// it has been asked.
    pub filesystem: String,
    /// The user's home on a cluster; the project folder on a local target.
    pub home: FsPath,
}

impl Namespace {
    /// Whether paths are this machine's.
    pub fn is_local(&self) -> bool {
        self.filesystem.starts_with("file:")
    }

    /// Resolves a path as a manifest writes it: absolute, relative to the home, or a URI.
    pub fn resolve(&self, written: &str) -> Result<FsPath, PathError> {
        self.resolve_from(&self.home, written)
    }

    /// Resolves a glob. Glob characters in the home folder's own name are escaped.
    pub fn resolve_pattern(&self, written: &str) -> Result<FsPath, PathError> {
        self.resolve_from(&FsPath(super::glob::escape(self.home.as_str())), written)
    }

    /// The URI that Hadoop would print for `path`: qualified, and not percent-encoded.
    pub fn qualify(&self, path: &FsPath) -> String {
        if self.is_local() { format!("file:{path}") } else { format!("{}{path}", self.filesystem) }
    }

    /// How records spell `path`: a local project's own paths are relative, so that it can be moved.
    pub fn portable<'a>(&self, path: &'a FsPath) -> &'a str {
        path.relative_to(&self.home).filter(|_| self.is_local()).unwrap_or(path.as_str())
    }

    /// The path that [`portable`](Self::portable) spells so.
    pub fn locate(&self, portable: &str) -> FsPath {
        if portable.starts_with('/') { FsPath::new(portable) } else { self.home.join(portable) }
    }

    fn resolve_from(&self, home: &FsPath, written: &str) -> Result<FsPath, PathError> {
        let path = match split_uri(written) {
            Some((scheme, authority, path)) if self.is_named(scheme, authority) => path,
            Some(_) => {
                let filesystem = self.filesystem.clone();
                return Err(PathError::OtherFilesystem { path: written.to_owned(), filesystem });
            }
            None if written.is_empty() => return Err(PathError::Empty),
            None => written,
        };
        if path.contains(':') && !self.is_local() {
            return Err(PathError::Colon(written.to_owned()));
        }
        Ok(if path.starts_with('/') || path.is_empty() {
            FsPath::new(path)
        } else {
            home.join(path)
        })
    }

    fn is_named(&self, scheme: &str, authority: &str) -> bool {
        let (own_scheme, own_authority) = self.filesystem.split_once("://").unwrap_or_default();
        let without_default_port =
            |authority: &str| authority.trim_end_matches(":8020").to_lowercase();
        let unasked = own_authority.is_empty() && !self.is_local();
        scheme.eq_ignore_ascii_case(own_scheme)
            && (unasked
                || authority.is_empty()
                || without_default_port(authority) == without_default_port(own_authority))
    }
}

/// Splits `scheme://authority/path` or `scheme:/path`.
fn split_uri(written: &str) -> Option<(&str, &str, &str)> {
    let (scheme, rest) = written.split_once(':')?;
    let is_scheme = scheme.starts_with(|c: char| c.is_ascii_alphabetic())
        && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
    if !is_scheme || !rest.starts_with('/') {
        return None;
    }
    let Some(rest) = rest.strip_prefix("//") else {
        return Some((scheme, "", rest));
    };
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    Some((scheme, authority, path))
}
