//! Merges defaults, templates, a job and its target's overrides into one table.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::decode::unknown;
use super::tree::{Entry, Node};
use super::{properties, schema};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::catalogue;

/// How many templates may extend each other in a row.
const MAX_ANCESTORS: usize = 64;

/// Lists to which each layer adds.
const ADDED_UP: [&str; 4] = ["files", "libjars", "archives", "tags"];

/// Tables that one expression may give whole, and that can then be merged only once it is rendered.
const OPEN_TABLES: [&str; 3] = ["properties", "env", "secrets"];

/// The layers that a project's jobs share on one target.
pub(super) struct Layers<'a> {
    templates: IndexMap<&'a str, &'a Node>,
    defaults: Option<&'a Node>,
    target_defaults: Option<&'a Node>,
    target_jobs: HashMap<&'a str, &'a Node>,
}

impl<'a> Layers<'a> {
    pub fn new(defaults: Option<&'a Node>, templates: &'a [Entry], target: &'a Node) -> Self {
        let by_name = |entry: &'a Entry| (&*entry.key, &entry.node);
        Self {
            templates: templates.iter().map(by_name).collect(),
            defaults,
            target_defaults: target.get("defaults"),
            target_jobs: target.entries_at("jobs").iter().map(by_name).collect(),
        }
    }

    /// Checks the `extends` and `unset` of a layer, whether or not a job uses it.
    pub fn check(&self, layer: &'a Node, errors: &mut Diagnostics) {
        errors.extend(self.ancestors(layer).err());
        for item in layer.items_at("unset") {
            let path = item.text().unwrap_or_default();
            let (key, inner) = path.split_once('.').unwrap_or((path, ""));
            if !schema::keys_of("Job").any(|known| known == key) {
                errors.push(unknown("unknown-key", key, &item.span, schema::keys_of("Job")));
            } else if let Some(table) = schema::table_at(key).filter(|_| !inner.is_empty())
                && !schema::keys_of(table).any(|known| known == inner)
            {
                errors.push(unknown("unknown-key", inner, &item.span, schema::keys_of(table)));
            }
        }
    }

    /// The keys of a job after all layers, without `extends` and `unset`.
    pub fn merged(&self, job: &'a Entry) -> Result<Node, Diagnostic> {
        let with_ancestors = |layer: Option<&'a Node>| match layer {
            Some(layer) => self.ancestors(layer).map(|all| [all, vec![layer]].concat()),
            None => Ok(Vec::new()),
        };
        let layers = [
            with_ancestors(self.defaults)?,
            self.ancestors(&job.node)?,
            with_ancestors(self.target_defaults)?,
            vec![&job.node],
            with_ancestors(self.target_jobs.get(&*job.key).copied())?,
        ];
        let mut keys = Vec::new();
        for layer in layers.into_iter().flatten() {
            for path in layer.items_at("unset").iter().filter_map(Node::text) {
                unset(&mut keys, path);
            }
            let layer = properties::flattened(layer);
            let entries = layer.entries().iter();
            for entry in entries.filter(|entry| !matches!(&*entry.key, "extends" | "unset")) {
                lay(&mut keys, entry);
            }
        }
        Ok(Node::table(keys, &job.node.span))
    }

    /// The templates that a layer extends, each once and after those that it extends itself.
    fn ancestors(&self, layer: &'a Node) -> Result<Vec<&'a Node>, Diagnostic> {
        let mut found = Vec::new();
        self.collect(layer, &mut Vec::new(), &mut HashSet::new(), &mut found).map(|()| found)
    }

    fn collect(
        &self,
        layer: &'a Node,
        trail: &mut Vec<&'a str>,
        seen: &mut HashSet<&'a str>,
        found: &mut Vec<&'a Node>,
    ) -> Result<(), Diagnostic> {
        for item in layer.items_at("extends") {
            let name = item.text().unwrap_or_default();
            let Some(&template) = self.templates.get(name) else {
                let names = self.templates.keys().copied();
                return Err(unknown("unknown-template", name, &item.span, names));
            };
            if let Some(start) = trail.iter().position(|earlier| *earlier == name) {
                let cycle = trail[start..].join(" -> ");
                let message = format!("templates extend each other in a cycle: {cycle} -> {name}");
                return Err(Diagnostic::error("cycle", message)
                    .at(&item.span)
                    .with_help("remove one of these `extends`"));
            }
            if trail.len() >= MAX_ANCESTORS {
                let message = format!("templates extend each other more than {MAX_ANCESTORS} deep");
                return Err(Diagnostic::error("limit", message)
                    .at(&item.span)
                    .with_help("merge some of them"));
            }
            if seen.insert(name) {
                trail.push(name);
                self.collect(template, trail, seen, found)?;
                trail.pop();
                found.push(template);
            }
        }
        Ok(())
    }
}

/// Finishes the merge once the templates in `keys` are filled in.
pub(super) fn settle(keys: &Node) -> Node {
    let keys = properties::flattened(keys);
    let mut settled = Vec::with_capacity(keys.entries().len());
    keys.entries().iter().for_each(|entry| lay(&mut settled, entry));
    Node::table(settled, &keys.span)
}

/// `upper` over `lower`: tables merge by key, and anything else is replaced.
pub(super) fn merge(lower: &Node, upper: &Node) -> Node {
    if !(lower.is_table() && upper.is_table()) {
        return upper.clone();
    }
    let mut all: IndexMap<_, _> = lower.entries().iter().map(|it| (&it.key, it.clone())).collect();
    for entry in upper.entries() {
        let below = all.get(&entry.key);
        let node =
            below.map_or_else(|| entry.node.clone(), |below| merge(&below.node, &entry.node));
        all.insert(&entry.key, entry.holding(node));
    }
    Node::table(all.into_values().collect::<Vec<_>>(), &upper.span)
}

/// Lays one key of a job over those of earlier layers.
fn lay(keys: &mut Vec<Entry>, upper: &Entry) {
    let (key, node) = (&*upper.key, &upper.node);
    let Some(lower) = keys.iter_mut().rfind(|lower| lower.key == upper.key) else {
        return keys.push(upper.clone());
    };
    *lower = upper.holding(if ADDED_UP.contains(&key) {
        Node::list([lower.node.items(), node.items()].concat(), &node.span)
    } else if OPEN_TABLES.contains(&key) && !(lower.node.is_table() && node.is_table()) {
        return keys.push(upper.clone());
    } else if key == "properties" {
        let names: HashSet<_> =
            node.entries().iter().map(|it| catalogue::current_name(&it.key)).collect();
        let kept = lower.node.entries().iter();
        let kept = kept.filter(|it| !names.contains(catalogue::current_name(&it.key)));
        Node::table(kept.chain(node.entries()).cloned().collect::<Vec<_>>(), &node.span)
    } else if key == "secrets" {
        // A secret has one source, so a later one replaces it whole.
        let names: Vec<_> = node.entries().iter().map(|entry| &*entry.key).collect();
        merge(&lower.node.without(&names), node)
    } else if lower.node.is_table() || node.is_table() {
        merge(&by_process(lower), &by_process(upper))
    } else {
        node.clone()
    });
}

/// A size that stands for several processes, as a table of them. Any other value as it is.
fn by_process(entry: &Entry) -> Node {
    let processes: &[&str] = match &*entry.key {
        _ if entry.node.is_table() => return entry.node.clone(),
        "heapsize" => &["client", "map", "reduce"],
        "memory" | "vcores" => &["map", "reduce"],
        _ => return entry.node.clone(),
    };
    let entries = processes.iter().map(|&process| Entry { key: process.into(), ..entry.clone() });
    Node::table(entries.collect::<Vec<_>>(), &entry.node.span)
}

fn unset(keys: &mut Vec<Entry>, path: &str) {
    let Some((key, inner)) = path.split_once('.') else {
        return keys.retain(|entry| &*entry.key != path);
    };
    let is_named = |name: &str| match key {
        "properties" => catalogue::current_name(name) == catalogue::current_name(inner),
        _ => name == inner,
    };
    for entry in keys.iter_mut().filter(|entry| &*entry.key == key) {
        let table = by_process(entry);
        if table.is_table() {
            let kept = table.entries().iter().filter(|it| !is_named(&it.key)).cloned();
            entry.node = Node::table(kept.collect::<Vec<_>>(), &table.span);
        }
    }
}
