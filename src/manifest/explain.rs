//! Shows jobs as their layers and templates leave them, with the place of every value.

use std::collections::HashMap;
use std::fmt::Write as _;
use std::path::Path;

use itertools::Itertools as _;

use super::load::with_fleets;
use super::tree::{Node, ScalarKind, Value};
use super::{LoadOptions, placeholder, template};
use crate::diagnostic::{Diagnostics, Span};
use crate::job::mask;

/// Comments line up no further out than this, so that one long value does not push them all away.
const COMMENT_COLUMN: usize = 64;

/// The named jobs as TOML, in the order given. Each value has its file and line in a comment, and
/// those that look like secrets are masked.
pub fn explain(
    file: &Path,
    options: &LoadOptions<'_>,
    names: &[&str],
) -> Result<String, Diagnostics> {
    let mut tables: HashMap<&str, String> = names.iter().map(|it| (*it, String::new())).collect();
    with_fleets(file, options, |expander, fleets, errors| {
        for fleet in fleets {
            for instance in &fleet.instances {
                let name = fleet.name_of(instance);
                let Some(text) = tables.get_mut(name.as_str()) else { continue };
                match expander.keys(fleet, instance) {
                    Ok(keys) => text.extend(keys.map(|keys| table(&name, &keys))),
                    Err(found) => errors.extend(found),
                }
            }
        }
    })?;
    Ok(names.iter().map(|name| &tables[name]).join("\n"))
}

fn table(name: &str, keys: &Node) -> String {
    let mut lines = Vec::new();
    write_entries("", keys, &mut lines);
    let width = |line: &str| line.chars().count();
    let widths = lines.iter().map(|(line, _)| width(line));
    let column = widths.filter(|width| *width <= COMMENT_COLUMN).max().unwrap_or_default();
    let mut text = format!("[jobs.{}]\n", key(name));
    for (line, origin) in lines {
        let _ = match origin {
            Some(span) => writeln!(text, "{line:column$}  # {}", span.to_string().escape_debug()),
            None => writeln!(text, "{line}"),
        };
    }
    text
}

fn write_entries<'a>(prefix: &str, table: &'a Node, lines: &mut Vec<(String, Option<&'a Span>)>) {
    for entry in table.entries() {
        let (path, node) = (format!("{prefix}{}", key(&entry.key)), &entry.node);
        // `secrets` holds only references.
        let name = if prefix.starts_with("secrets") || prefix.is_empty() { "" } else { &entry.key };
        match &node.value {
            Value::Table(entries) if !entries.is_empty() => {
                write_entries(&format!("{path}."), node, lines);
            }
            Value::List(items) if !items.iter().map(|item| item.span.to_string()).all_equal() => {
                lines.push((format!("{path} = ["), None));
                let values = list_items(name, items).into_iter().zip(items.iter());
                lines.extend(values.map(|(value, item)| (format!("  {value},"), Some(&item.span))));
                lines.push(("]".to_owned(), None));
            }
            _ => lines.push((format!("{path} = {}", inline(name, node)), Some(&node.span))),
        }
    }
}

fn inline(name: &str, node: &Node) -> String {
    match &node.value {
        Value::Null => string(""),
        Value::Scalar(kind, text) => match mask::value(name, &written(text)) {
            shown if *kind != ScalarKind::Text && shown.parse::<toml_edit::Value>().is_ok() => {
                shown.into_owned()
            }
            shown => string(&shown),
        },
        Value::List(items) => format!("[{}]", list_items(name, items).join(", ")),
        Value::Table(entries) if entries.is_empty() => "{}".to_owned(),
        Value::Table(entries) => {
            let pairs = entries
                .iter()
                .map(|it| format!("{} = {}", key(&it.key), inline(&it.key, &it.node)));
            format!("{{ {} }}", pairs.format(", "))
        }
    }
}

/// The items of a list, which may be a command in which a secret follows its flag.
fn list_items(name: &str, items: &[Node]) -> Vec<String> {
    let words = items.iter().map(|item| written(item.text().unwrap_or_default())).collect_vec();
    let shown = mask::words(&words).into_iter().zip(&words).zip(items);
    shown
        .map(|((shown, word), item)| match shown == *word || mask::is_sensitive_name(name) {
            true => inline(name, item),
            false => string(&shown),
        })
        .collect()
}

/// A rendered string as a manifest would write it, with its placeholders.
fn written(text: &str) -> String {
    let escaped = template::escape(text);
    placeholder::parse_word(&escaped).map_or(escaped, |word| word.to_string())
}

fn key(name: &str) -> String {
    toml_edit::Key::new(name).to_string()
}

/// A string on one line. JSON's escapes are TOML's too.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{7f}', "\\u007F")
}
