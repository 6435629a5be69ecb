//! Reads TOML, YAML and JSON into one tree, within limits.

mod toml;
mod yaml;

use std::path::Path;
use std::sync::Arc;

use super::tree::Node;
use crate::diagnostic::{Diagnostic, Diagnostics, Source, Span};

/// The largest file that is read, in bytes: room for 100,000 jobs written out.
pub(super) const MAX_FILE_SIZE: u64 = 64 << 20;

/// How deep lists and tables may nest. Unquoted Hadoop keys take a level for each dot.
pub(super) const MAX_DEPTH: usize = 64;

/// Parses a file by the format that its name gives. The result is a table.
pub(super) fn parse(source: &Arc<Source>) -> Result<Node, Diagnostics> {
    let extension = Path::new(source.name()).extension().unwrap_or_default().to_ascii_lowercase();
    let root = match extension.to_str() {
        Some("toml") => toml::parse(source)?,
        // JSON is a subset of YAML.
        Some("yaml" | "yml" | "json") => yaml::parse(source)?,
        _ => {
            let message = format!("cannot tell the format of {}", source.name());
            let help = "end its name in .toml, .yaml, .yml or .json";
            return Err(Diagnostic::error("syntax", message).with_help(help).into());
        }
    };
    if !root.is_table() {
        let message = "the file must hold keys and their values";
        return Err(Diagnostic::error("syntax", message)
            .at(&root.span)
            .with_help("write each as `name: value`")
            .into());
    }
    Ok(root)
}

fn too_deep(span: &Span) -> Diagnostic {
    Diagnostic::error("limit", format!("lists and tables nest more than {MAX_DEPTH} levels deep"))
        .at(span)
        .with_help("flatten them, and put the whole name of a Hadoop property in quotes")
}

/// The error for a key at `again` that was already written at `first`.
pub(super) fn duplicate_key(key: &str, first: &Span, again: &Span) -> Diagnostic {
    Diagnostic::error("duplicate-key", format!("duplicate key `{key}`"))
        .at(again)
        .with_help(format!("it is also set at {first}: keep one of the two"))
}

/// A fix for slips that look the same in every format, given the line of a syntax error.
fn help_for_line(line: &str) -> Option<&'static str> {
    if line.contains(['“', '”', '‘', '’']) {
        Some("replace the curly quotes with straight ones")
    } else if line.contains(['\u{a0}', '\u{200b}', '\u{feff}']) {
        Some("the line holds an invisible character, such as a no-break space: type it again")
    } else if line.starts_with("```") {
        Some("remove the Markdown fence")
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        Some("resolve the merge conflict")
    } else {
        None
    }
}
