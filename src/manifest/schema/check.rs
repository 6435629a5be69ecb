//! Checks a file against the schema, and words the errors for people.

use std::sync::LazyLock;

use itertools::Itertools as _;
use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use rayon::prelude::*;
use serde_json::Value as Json;

use super::{SCHEMA, key_names};
use crate::diagnostic::{Diagnostic, Span};
use crate::manifest::decode::{invalid, unknown};
use crate::manifest::tree::{Entry, Node, Value};

/// Jobs are checked in batches, in parallel, so that a large file is never copied whole.
const BATCH: usize = 256;

/// Names from other tools, and the keys that do their work here.
const SYNONYMS: [(&str, &str); 16] = [
    ("inputs", "input"),
    ("outputs", "output"),
    ("heap", "heapsize"),
    ("numReduceTasks", "reducers"),
    ("reduces", "reducers"),
    ("conf", "properties"),
    ("config", "properties"),
    ("configuration", "properties"),
    ("environment", "env"),
    ("cmdenv", "env"),
    ("depends-on", "after"),
    ("depends_on", "after"),
    ("needs", "after"),
    ("matrix", "for-each"),
    ("variables", "vars"),
    ("main-class", "main"),
];

static VALIDATOR: LazyLock<Validator> = LazyLock::new(|| {
    jsonschema::validator_for(&SCHEMA).expect("the schema is fixed, and a test compiles it")
});

/// All that the schema has against a file, in written order.
pub(in crate::manifest) fn check(file: &Node) -> Vec<Diagnostic> {
    let mut errors = match file.entry("jobs").filter(|jobs| jobs.node.entries().len() > BATCH) {
        None => check_part(file),
        Some(jobs) => {
            let batches = jobs.node.entries().par_chunks(BATCH).flat_map_iter(|batch| {
                let jobs = jobs.holding(Node::table(batch, &jobs.node.span));
                check_part(&Node::table([jobs], &file.span))
            });
            batches.chain(check_part(&file.without(&["jobs"]))).collect()
        }
    };
    errors.sort_by_key(|error| error.span.as_ref().map(|span| span.range().start));
    errors
}

/// All that the schema has against a file of variables.
pub(in crate::manifest) fn check_variables(file: &Node) -> Vec<Diagnostic> {
    let vars = Entry { key: "vars".into(), key_span: file.span.clone(), node: file.clone() };
    check_part(&Node::table([vars], &file.span))
}

fn check_part(part: &Node) -> Vec<Diagnostic> {
    let json = part.to_json();
    if VALIDATOR.is_valid(&json) {
        return Vec::new();
    }
    VALIDATOR.iter_errors(&json).flat_map(|error| explain(&error, part)).collect()
}

fn explain(error: &ValidationError<'_>, root: &Node) -> Vec<Diagnostic> {
    let (node, entry) = follow(root, error.instance_path().as_str());
    let (pointer, _keyword) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
    let rule = SCHEMA.pointer(pointer).unwrap_or(&Json::Null);
    // A block of YAML, or a value that is left out, covers no text of its own.
    let span = match entry {
        Some(entry) if node.span.text().is_empty() => &entry.key_span,
        _ => &node.span,
    };
    match error.kind() {
        ValidationErrorKind::AdditionalProperties { unexpected } => {
            let entries = unexpected.iter().filter_map(|key| node.entry(key));
            entries.map(|entry| unknown_key(entry, rule)).collect()
        }
        ValidationErrorKind::Required { property } => {
            let key = property.as_str().unwrap_or_default();
            vec![
                Diagnostic::error("missing-key", format!("`{key}` is missing"))
                    .at(span)
                    .with_help("add it to this table"),
            ]
        }
        _ => vec![wrong_value(node, entry.map_or("", |entry| &entry.key), span, rule)],
    }
}

/// The node at a JSON pointer, and the last key on the way to it.
fn follow<'a>(mut node: &'a Node, pointer: &str) -> (&'a Node, Option<&'a Entry>) {
    let mut last = None;
    for step in pointer.split('/').skip(1) {
        if let Some(entry) = node.entry(&step.replace("~1", "/").replace("~0", "~")) {
            (node, last) = (&entry.node, Some(entry));
        } else if let Some(item) = step.parse().ok().and_then(|at: usize| node.items().get(at)) {
            node = item;
        }
    }
    (node, last)
}

fn unknown_key(entry: &Entry, table: &Json) -> Diagnostic {
    let key = &*entry.key;
    let has_key = |table: &Json, key: &str| table["properties"].get(key).is_some();
    let error = unknown("unknown-key", key, &entry.key_span, key_names(table));
    if let Some((_, own)) =
        SYNONYMS.iter().find(|(other, own)| *other == key && has_key(table, own))
    {
        return error.with_help(format!("did you mean `{own}`?"));
    }
    let homes = [
        ("Streaming", "`streaming`"),
        ("Classes", "`classes`"),
        ("Driver", "`driver`"),
        ("Job", "a job"),
        ("Target", "a target"),
    ];
    let homes = homes.iter().filter(|(name, _)| has_key(&SCHEMA["definitions"][name], key));
    let homes = homes.map(|(_, home)| home).join(" or ");
    if !homes.is_empty() {
        error.with_help(format!("`{key}` is a key of {homes}: move it there"))
    } else if has_key(&SCHEMA, key) {
        error.with_help(format!("`{key}` belongs at the top of the file, outside every table"))
    } else if has_key(table, "properties") && (key.contains('.') || key.starts_with("mapred")) {
        error.with_help("Hadoop properties go below `properties`")
    } else if error.help.is_none() {
        error.with_help("`rjob schema` lists every key")
    } else {
        error
    }
}

fn wrong_value(node: &Node, key: &str, span: &Span, rule: &Json) -> Diagnostic {
    let options = rule["enum"].as_array().map(|options| options.iter().join(", "));
    let expected = match (rule["errorMessage"].as_str(), options, rule["type"].as_str()) {
        (Some(message), ..) => message.to_owned(),
        (_, Some(options), _) => format!("one of {options}"),
        (.., Some("object")) => "a table".to_owned(),
        (.., kind) => format!("a {}", kind.unwrap_or("different value")),
    };
    let message = format!("`{key}` must be {expected}");
    match &node.value {
        Value::Null => invalid(format!("`{key}` has no value"), span)
            .with_help(format!("give it {expected}, or remove the key")),
        // A secret written in place of its reference is not repeated in a log.
        Value::Scalar(..) if rule["properties"].get("file").is_some() => {
            Diagnostic::error("invalid-value", format!("{span}: {message}"))
        }
        Value::Scalar(_, text)
            if matches!(rule["type"].as_str(), Some("integer" | "boolean"))
                && span.text().starts_with(['"', '\''])
                && (text.parse::<u32>().is_ok() || text.parse::<bool>().is_ok()) =>
        {
            invalid(message, span).with_help("remove the quotes")
        }
        Value::Scalar(_, text) if key == "when" => {
            invalid(message, span).with_help(format!("for a condition, write \"{{{{ {text} }}}}\""))
        }
        _ => invalid(message, span),
    }
}
