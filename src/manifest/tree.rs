//! What a file says, whatever its format, with the place of every key and value.

use std::sync::Arc;

use crate::diagnostic::Span;

/// A value and where it was written. Cheap to clone.
#[derive(Clone, Debug)]
pub(super) struct Node {
    pub value: Value,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Null,
    /// Scalars keep their written text, so that `022` and `1.10` reach Hadoop as they are.
    Scalar(ScalarKind, Arc<str>),
    List(Arc<[Node]>),
    Table(Arc<[Entry]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ScalarKind {
    Text,
    Number,
    Boolean,
}

/// A key of a table, with its value.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub key: Arc<str>,
    pub key_span: Span,
    pub node: Node,
}

impl Entry {
    /// The same key with another value.
    pub fn holding(&self, node: Node) -> Self {
        Self { key: Arc::clone(&self.key), key_span: self.key_span.clone(), node }
    }
}

impl Node {
    /// About how many bytes a value takes besides its text.
    pub const OVERHEAD: usize = 64;

    pub fn table(entries: impl Into<Arc<[Entry]>>, span: &Span) -> Self {
        Self { value: Value::Table(entries.into()), span: span.clone() }
    }

    pub fn list(items: impl Into<Arc<[Node]>>, span: &Span) -> Self {
        Self { value: Value::List(items.into()), span: span.clone() }
    }

    pub fn scalar(kind: ScalarKind, text: &str, span: &Span) -> Self {
        Self { value: Value::Scalar(kind, text.into()), span: span.clone() }
    }

    /// A scalar's text.
    pub fn text(&self) -> Option<&str> {
        match &self.value {
            Value::Scalar(_, text) => Some(text),
            _ => None,
        }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    /// A table's entries; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        match &self.value {
            Value::Table(entries) => entries,
            _ => &[],
        }
    }

    /// A list's items. Anything else is a list of one.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| &*entry.key == key)
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The value at `key`, or this node if it has none: the nearest place to point at.
    pub fn at(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(self)
    }

    /// The entries of the table at `key`.
    pub fn entries_at(&self, key: &str) -> &[Entry] {
        self.get(key).map_or(&[], Node::entries)
    }

    /// The items of the list at `key`.
    pub fn items_at(&self, key: &str) -> &[Node] {
        self.get(key).map_or(&[], Node::items)
    }

    /// The items of a list, or the values of a table.
    pub fn children(&self) -> impl Iterator<Item = &Node> {
        let items = if let Value::List(items) = &self.value { &items[..] } else { &[] };
        items.iter().chain(self.entries().iter().map(|entry| &entry.node))
    }

    /// About how many bytes it takes, for limits.
    pub fn size(&self) -> usize {
        let keys = self.entries().iter().map(|entry| entry.key.len());
        let parts = self.children().map(Node::size).chain(keys).sum::<usize>();
        Self::OVERHEAD + self.text().map_or(0, str::len) + parts
    }

    /// This table without some of its keys.
    pub fn without(&self, keys: &[&str]) -> Self {
        let kept = self.entries().iter().filter(|entry| !keys.contains(&&*entry.key));
        Self::table(kept.cloned().collect::<Vec<_>>(), &self.span)
    }

    /// The value as the schema sees it.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null => serde_json::Value::Null,
            Value::Scalar(ScalarKind::Text, text) => (**text).into(),
            Value::Scalar(ScalarKind::Boolean, text) => text.eq_ignore_ascii_case("true").into(),
            Value::Scalar(ScalarKind::Number, text) => match (text.parse::<i64>(), text.parse()) {
                (Ok(integer), _) => integer.into(),
                (_, Ok(float)) if f64::is_finite(float) => serde_json::Value::from(float),
                _ => (**text).into(),
            },
            Value::List(items) => items.iter().map(Node::to_json).collect(),
            Value::Table(entries) => {
                entries.iter().map(|entry| (&*entry.key, entry.node.to_json())).collect()
            }
        }
    }
}

impl ScalarKind {
    /// The kind of a scalar that was written without quotes.
    pub fn of_bare(text: &str) -> Self {
        let is_numeric = |c: char| c.is_ascii_digit() || "+-.eE".contains(c);
        match text {
            "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => Self::Boolean,
            _ if text.chars().all(is_numeric) && text.parse::<f64>().is_ok() => Self::Number,
            _ => Self::Text,
        }
    }
}
