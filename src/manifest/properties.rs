//! Tables of Hadoop properties.

use std::collections::{BTreeMap, HashMap};

use super::model::Properties;
use super::syntax::duplicate_key;
use super::tree::{Entry, Node};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::catalogue;

/// A job or target whose `properties` have no nested tables, but dotted names.
pub(super) fn flattened(owner: &Node) -> Node {
    if !owner.entries().iter().any(is_nested) {
        return owner.clone();
    }
    let entries = owner.entries().iter().map(|entry| {
        if !is_nested(entry) {
            return entry.clone();
        }
        let mut flat = Vec::new();
        flatten("", &entry.node, &mut flat);
        entry.holding(Node::table(flat, &entry.node.span))
    });
    Node::table(entries.collect::<Vec<_>>(), &owner.span)
}

fn is_nested(entry: &Entry) -> bool {
    &*entry.key == "properties" && entry.node.entries().iter().any(|inner| inner.node.is_table())
}

fn flatten(prefix: &str, table: &Node, flat: &mut Vec<Entry>) {
    for entry in table.entries() {
        if entry.node.is_table() {
            flatten(&format!("{prefix}{}.", entry.key), &entry.node, flat);
        } else {
            flat.push(Entry { key: format!("{prefix}{}", entry.key).into(), ..entry.clone() });
        }
    }
}

/// The values of the flat `properties` of `owner`. Reports names that a manifest may not use,
/// unless they are `allowed` here.
pub(super) fn resolve(
    decoded: Option<Properties>,
    owner: &Node,
    allowed: &[&str],
    errors: &mut Vec<Diagnostic>,
) -> BTreeMap<String, String> {
    let mut seen = HashMap::<&str, &Span>::new();
    for Entry { key, key_span, .. } in owner.entries_at("properties") {
        let name = catalogue::current_name(key);
        if let Some(first) = seen.insert(name, key_span) {
            errors.push(duplicate_key(name, first, key_span));
        } else if catalogue::is_owned_by_rjob(name) && !allowed.contains(&name) {
            errors.push(
                Diagnostic::error("reserved-property", format!("rjob sets `{key}` for each run"))
                    .at(key_span)
                    .with_help(
                        "remove it: paths come from `input`, `output`, `jar`, `files`, `libjars` \
                         and `archives`",
                    ),
            );
        } else if key.is_empty() || key.contains(|c: char| c.is_whitespace() || c.is_control()) {
            let message = format!("the property name {key:?} is empty or holds white space");
            errors.push(super::decode::invalid(message, key_span));
        }
    }
    decoded.into_iter().flatten().map(|(name, value)| (name, value.0)).collect()
}
