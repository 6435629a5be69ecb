//! Hadoop's path globs.

use super::path::FsPath;

/// A malformed glob.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct GlobError(String);

/// One path component of a glob.
#[derive(Clone, Debug)]
pub struct Segment {}

impl Segment {
    /// The name, with escapes removed, if the segment matches only that.
    pub fn literal(&self) -> Option<&str> {
        todo!()
    }

    /// Whether a name matches.
    pub fn matches(&self, _name: &str) -> bool {
        todo!()
    }
}

/// A parsed glob.
#[derive(Clone, Debug)]
pub struct Glob {}

impl Glob {
    /// Parses a pattern from [`Namespace::resolve_pattern`](super::path::Namespace::resolve_pattern).
    pub fn parse(_pattern: &FsPath) -> Result<Self, GlobError> {
        todo!()
    }

    /// The segments of each path that the braces expand to.
    pub fn alternatives(&self) -> &[Vec<Segment>] {
        todo!()
    }
}

/// Escapes `text` so that, as a glob, it matches only itself.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if r"\*?[]{}".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
