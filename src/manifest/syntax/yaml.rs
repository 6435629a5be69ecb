//! YAML and JSON, with anchors and merge keys.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, Tag};
use indexmap::IndexMap;
use regex::Regex;

use super::{MAX_DEPTH, duplicate_key, help_for_line, too_deep};
use crate::diagnostic::{Diagnostic, Diagnostics, Source, Span};
use crate::manifest::tree::{Entry, Node, ScalarKind, Value};

/// How many values aliases may add to a file, besides one for each of its bytes.
const ALIAS_ALLOWANCE: usize = 1_000_000;

/// A long scalar counts as one value for each stretch of this many bytes.
const BYTES_PER_VALUE: usize = 64;

const QUOTE_TEMPLATE: &str = "put a value that starts with {{ in quotes";

pub(super) fn parse(source: &Arc<Source>) -> Result<Node, Diagnostics> {
    if let Some(comment) = json_comment(source) {
        let error = Diagnostic::error("syntax", "invalid JSON: it has no comments").at(&comment);
        return Err(error.with_help("remove the comment, or write the file in YAML").into());
    }
    let mut reader = Reader {
        source,
        parser: Parser::new_from_str(source.text()),
        anchors: HashMap::new(),
        alias_budget: ALIAS_ALLOWANCE + source.text().len(),
        errors: Diagnostics::default(),
    };
    match reader.document() {
        Ok(root) if reader.errors.is_empty() => Ok(root),
        result => {
            reader.errors.extend(result.err());
            Err(reader.errors)
        }
    }
}

fn is_json(source: &Source) -> bool {
    source.name().to_ascii_lowercase().ends_with(".json")
}

/// Where a JSON file has `//` or `/*`, which YAML would take for part of a key or a value.
fn json_comment(source: &Arc<Source>) -> Option<Span> {
    static STRING_OR_COMMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""(?:[^"\\]|\\.)*"|'[^']*'|/[/*]"#).expect("the pattern is fixed")
    });
    let text = is_json(source).then(|| source.text())?;
    let comment = STRING_OR_COMMENT.find_iter(text).find(|it| it.as_str().starts_with('/'))?;
    Some(source.span(comment.range()))
}

/// A node with the size that it would have if its aliases were written out.
#[derive(Clone)]
struct Measured {
    node: Node,
    values: usize,
    height: usize,
}

struct Reader<'a> {
    source: &'a Arc<Source>,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Measured>,
    alias_budget: usize,
    /// Errors that do not stop the reading.
    errors: Diagnostics,
}

impl<'a> Reader<'a> {
    fn document(&mut self) -> Result<Node, Diagnostic> {
        let mut root = None;
        loop {
            let (event, span) = self.next()?;
            if matches!(event, Event::StreamEnd { .. }) {
                return Ok(root.unwrap_or_else(|| Node::table([], &self.source.span(0..0))));
            }
            if !event.is_node() {
                continue;
            }
            let node = self.node(event, span.clone(), 0)?.node;
            if !matches!(node.value, Value::Null) && root.replace(node).is_some() {
                return Err(Diagnostic::error("syntax", "the file holds a second YAML document")
                    .at(&span)
                    .with_help("remove the `---` line, or move what follows to an included file"));
            }
        }
    }

    fn next(&mut self) -> Result<(Event<'a>, Span), Diagnostic> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => {
                Ok((event, self.source.span(span.byte_range().unwrap_or_default())))
            }
            Some(Err(error)) => Err(explain(&error, self.source)),
            None => {
                Err(Diagnostic::error("syntax", format!("{} ends too early", self.source.name()))
                    .with_help("close the last quote, list or table"))
            }
        }
    }

    fn node(&mut self, event: Event<'a>, span: Span, depth: usize) -> Result<Measured, Diagnostic> {
        if depth > MAX_DEPTH {
            return Err(too_deep(&span));
        }
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            self.errors.push(
                Diagnostic::error("syntax", format!("unknown YAML tag `{}`", tag.original()))
                    .at(&span)
                    .with_help("put a value that starts with ! in quotes"),
            );
        }
        let measured = match &event {
            Event::Alias { anchor_id, .. } => return self.alias(*anchor_id, &span, depth),
            Event::Scalar { value, style, tag, .. } => Measured {
                node: Node { value: scalar(value, *style, tag.as_deref()), span },
                values: 1 + value.len() / BYTES_PER_VALUE,
                height: 0,
            },
            Event::SequenceStart { .. } => {
                self.collection(span, depth, |_, items, span| Ok(Node::list(items, span)))?
            }
            _ => self.collection(span, depth, Self::table)?,
        };
        if let Some(id) = event.anchor_id() {
            self.anchors.insert(id, measured.clone());
        }
        Ok(measured)
    }

    fn alias(&mut self, id: usize, span: &Span, depth: usize) -> Result<Measured, Diagnostic> {
        let Some(anchored) = self.anchors.get(&id) else {
            let message = "an alias stands inside the value that it refers to";
            return Err(Diagnostic::error("syntax", message).at(span).with_help("move it out"));
        };
        if depth + anchored.height > MAX_DEPTH {
            return Err(too_deep(span));
        }
        self.alias_budget = self.alias_budget.checked_sub(anchored.values).ok_or_else(|| {
            Diagnostic::error("limit", "aliases expand to more than a million values")
                .at(span)
                .with_help("share settings through `templates`, and repeat a job with `for-each`")
        })?;
        Ok(anchored.clone())
    }

    /// Reads the items of a list, or the alternating keys and values of a table.
    fn collection(
        &mut self,
        span: Span,
        depth: usize,
        build: impl FnOnce(&mut Self, Vec<Node>, &Span) -> Result<Node, Diagnostic>,
    ) -> Result<Measured, Diagnostic> {
        let (mut children, mut values, mut height) = (Vec::new(), 1, 0);
        loop {
            let (event, child_span) = self.next()?;
            if !event.is_node() {
                break;
            }
            let child = self.node(event, child_span, depth + 1)?;
            values += child.values;
            height = height.max(child.height + 1);
            children.push(child.node);
        }
        Ok(Measured { node: build(self, children, &span)?, values, height })
    }

    fn table(&mut self, children: Vec<Node>, span: &Span) -> Result<Node, Diagnostic> {
        let mut entries = IndexMap::<Arc<str>, Entry>::with_capacity(children.len() / 2);
        let mut merged = Vec::new();
        for (key, node) in itertools::Itertools::tuples(children.into_iter()) {
            let text = match key.value {
                Value::Scalar(_, text) => text,
                Value::Null => key.span.text().into(),
                _ => {
                    let message = "a key must be a name, not a list or a table";
                    let error = Diagnostic::error("syntax", message).at(&key.span);
                    return Err(error.with_help(QUOTE_TEMPLATE));
                }
            };
            if key.span.text() == "<<" {
                merged.push(node);
            } else if let Some(first) = entries.get(&text) {
                self.errors.push(duplicate_key(&text, &first.key_span, &key.span));
            } else {
                entries.insert(Arc::clone(&text), Entry { key: text, key_span: key.span, node });
            }
        }
        for table in merged.iter().flat_map(Node::items) {
            if !table.is_table() {
                let message = "`<<` takes a table or a list of tables";
                self.errors.push(Diagnostic::error("syntax", message).at(&table.span));
            }
            for entry in table.entries() {
                entries.entry(Arc::clone(&entry.key)).or_insert_with(|| entry.clone());
            }
        }
        Ok(Node::table(entries.into_values().collect::<Vec<_>>(), span))
    }
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    if !style.is_plain() || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) {
        Value::Scalar(ScalarKind::Text, text.into())
    } else if style.is_omitted() || matches!(text, "" | "~" | "null" | "Null" | "NULL") {
        Value::Null
    } else {
        Value::Scalar(ScalarKind::of_bare(text), text.into())
    }
}

fn explain(error: &ScanError, source: &Arc<Source>) -> Diagnostic {
    let start = error.marker().byte_offset().unwrap_or_default();
    let span = source.span(start..start + 1);
    let line = source.line(span.line());
    let (line, info) = (line.text(), error.info());
    if info.contains("recursion") || info.contains("nesting") {
        return too_deep(&span);
    }
    // A key with no plain space after its colon runs on, and fails only at the next key.
    let runs_on = source.text()[..span.range().start].contains(":\u{a0}");
    let help = help_for_line(line).or(if runs_on {
        Some("a colon further up is followed by a no-break space: type the space again")
    } else if line.contains(": {{") || line.contains("- {{") {
        Some(QUOTE_TEMPLATE)
    } else if line.trim_start_matches(' ').starts_with('\t') {
        Some("indent with spaces, not tabs")
    } else if line.contains(": *") || line.contains("- *") {
        Some("put a value that starts with * in quotes")
    } else if line.matches(": ").count() > 1 {
        Some("put a value that holds `: ` in quotes")
    } else {
        None
    });
    let format = if is_json(source) { "JSON" } else { "YAML" };
    let mut finding = Diagnostic::error("syntax", format!("invalid {format}: {info}")).at(&span);
    finding.help = help.map(str::to_owned);
    finding
}
