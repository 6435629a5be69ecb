//! Hadoop's path globs.
//!
//! As in Hadoop, braces that hold a slash are expanded first, and each path that results is then
//! matched one component at a time.

mod segment;

pub use segment::Segment;

use super::path::FsPath;

/// The most paths that one glob's braces may stand for.
const MAX_ALTERNATIVES: usize = 100_000;
/// The most text that expanding them may produce, steps on the way included.
const MAX_EXPANDED_BYTES: usize = 32 << 20;

/// A malformed glob.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct GlobError(String);

/// A parsed glob.
#[derive(Clone, Debug)]
pub struct Glob {
    alternatives: Vec<Vec<Segment>>,
}

impl Glob {
    /// Parses a pattern from [`Namespace::resolve_pattern`](super::path::Namespace::resolve_pattern).
    pub fn parse(pattern: &FsPath) -> Result<Self, GlobError> {
        let paths = expand_braces(pattern.as_str(), false)?;
        let alternatives = paths
            .iter()
            .map(|path| path.components().map(Segment::parse).collect::<Result<_, _>>());
        Ok(Self { alternatives: alternatives.collect::<Result<_, _>>()? })
    }

    /// The segments of each path that the braces expand to.
    pub fn alternatives(&self) -> &[Vec<Segment>] {
        &self.alternatives
    }
}

/// The globs that the braces of `pattern` name one by one, as in `raw/{eu,us}/*`. Braces beside a
/// wildcard, as in `*.{gz,bz2}`, only widen it, and stay.
pub fn named_parts(pattern: &FsPath) -> Result<Vec<FsPath>, GlobError> {
    expand_braces(pattern.as_str(), true)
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

/// Expands the groups that hold a slash and, with `names`, those in a component with no wildcard.
fn expand_braces(pattern: &str, names: bool) -> Result<Vec<FsPath>, GlobError> {
    let mut expanded = Vec::new();
    let mut pending = vec![pattern.to_owned()];
    let mut bytes = 0;
    while let Some(pattern) = pending.pop() {
        let Some((prefix, choices, suffix)) = first_group(&pattern, names) else {
            expanded.push(FsPath::new(&pattern));
            continue;
        };
        for choice in choices.iter().rev() {
            bytes += prefix.len() + choice.len() + suffix.len();
            if bytes > MAX_EXPANDED_BYTES || expanded.len() + pending.len() >= MAX_ALTERNATIVES {
                return Err(GlobError(format!(
                    "the braces stand for more than {MAX_ALTERNATIVES} paths or {} MB of text; use \
                     wildcards, or name a folder",
                    MAX_EXPANDED_BYTES >> 20
                )));
            }
            pending.push([prefix, choice, suffix].concat());
        }
    }
    Ok(expanded)
}

/// The text before the group, its choices, and the text after it. Hadoop drops the backslashes
/// inside such a group, so that an escaped wildcard there is a wildcard again.
fn first_group(pattern: &str, names: bool) -> Option<(&str, Vec<String>, &str)> {
    let (mut start, mut depth, mut has_slash) = (0, 0_usize, false);
    let mut choices = Vec::new();
    let mut choice = String::new();
    let mut chars = pattern.char_indices();
    while let Some((index, c)) = chars.next() {
        match (c, depth) {
            ('\\', 0) => drop(chars.next()),
            ('\\', _) => choice.extend(chars.next().map(|(_, escaped)| escaped)),
            ('{', 0) => {
                (start, depth) = (index, 1);
                choices.clear();
            }
            (_, 0) => {}
            (',' | '}', 1) => {
                choices.push(std::mem::take(&mut choice));
                if c == '}' && (has_slash || names && is_in_plain_name(pattern, start)) {
                    return Some((&pattern[..start], choices, &pattern[index + 1..]));
                }
                depth -= usize::from(c == '}');
            }
            _ => {
                depth = depth + usize::from(c == '{') - usize::from(c == '}');
                has_slash |= c == '/';
                choice.push(c);
            }
        }
    }
    None
}

fn is_in_plain_name(pattern: &str, index: usize) -> bool {
    let (before, after) = pattern.split_at(index);
    let mut component = before.rsplit('/').take(1).chain(after.split('/').take(1));
    !component.any(|part| part.contains(['*', '?', '[', '\\']))
}
