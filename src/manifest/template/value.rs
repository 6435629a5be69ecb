//! Between the tree and the values that expressions work on.

use std::sync::Arc;

use minijinja::Value;
use minijinja::value::{Enumerator, Object, ValueKind};

use super::{engine_error, runaway, template_error};
use crate::diagnostic::{Diagnostic, Span};
use crate::manifest::syntax::MAX_DEPTH;
use crate::manifest::tree::{self, Entry, Node, ScalarKind};

/// How much one expression or one string may give, in bytes.
const MAX_RESULT_SIZE: usize = 16 << 20;

/// A value for expressions. A number that would print otherwise than it was written stays text.
pub(in crate::manifest) fn to_value(node: &Node) -> Value {
    match &node.value {
        tree::Value::Null => Value::from(()),
        tree::Value::Scalar(ScalarKind::Text, text) => Arc::clone(text).into(),
        tree::Value::Scalar(ScalarKind::Boolean, text) => text.eq_ignore_ascii_case("true").into(),
        tree::Value::Scalar(ScalarKind::Number, text) => number(text)
            .filter(|it| it.to_string() == **text)
            .unwrap_or_else(|| Arc::clone(text).into()),
        tree::Value::List(items) => items.iter().map(to_value).collect(),
        tree::Value::Table(entries) => {
            Value::from_pairs(entries.iter().map(|it| (Arc::clone(&it.key), to_value(&it.node))))
        }
    }
}

/// The number that a text spells.
pub(super) fn number(text: &str) -> Option<Value> {
    let fraction = || text.parse().ok().filter(|it| f64::is_finite(*it)).map(Value::from);
    text.parse::<i64>().map(Value::from).ok().or_else(fraction)
}

/// Refuses a result of `size` bytes if it is past the limit.
pub(super) fn check_size(size: usize, span: &Span) -> Result<(), Diagnostic> {
    if size > MAX_RESULT_SIZE {
        return Err(runaway(&format!("gives more than {} MB", MAX_RESULT_SIZE >> 20), span));
    }
    Ok(())
}

/// The result of an expression, as if it had been written at `span`. `missing` gives the error for
/// a part that is undefined.
pub(super) fn to_node(
    value: &Value,
    span: &Span,
    missing: &dyn Fn() -> Diagnostic,
) -> Result<Node, Diagnostic> {
    Converter { span, missing, size: 0 }.convert(value, 0)
}

struct Converter<'a> {
    span: &'a Span,
    missing: &'a dyn Fn() -> Diagnostic,
    size: usize,
}

impl Converter<'_> {
    fn convert(&mut self, value: &Value, depth: usize) -> Result<Node, Diagnostic> {
        let span = self.span;
        self.size += Node::OVERHEAD + value.as_str().map_or(0, str::len);
        check_size(self.size, span)?;
        if depth > MAX_DEPTH {
            return Err(runaway(&format!("nests more than {MAX_DEPTH} levels deep"), span));
        }
        let failed = |cause| engine_error(&cause, span);
        Ok(match value.kind() {
            ValueKind::String => Node::scalar(ScalarKind::Text, value.as_str().unwrap_or(""), span),
            ValueKind::Number => Node::scalar(ScalarKind::Number, &value.to_string(), span),
            ValueKind::Bool => {
                Node::scalar(ScalarKind::Boolean, &value.is_true().to_string(), span)
            }
            ValueKind::Seq | ValueKind::Iterable => {
                let items = value.try_iter().map_err(failed)?.checked();
                let items = items.map(|item| self.convert(&item.map_err(failed)?, depth + 1));
                Node::list(items.collect::<Result<Vec<_>, _>>()?, span)
            }
            ValueKind::Map => {
                let entries = value.try_iter().map_err(failed)?.map(|key| {
                    let node = self.convert(&value.get_item(&key).map_err(failed)?, depth + 1)?;
                    let key: Arc<str> = key.to_string().into();
                    self.size += key.len();
                    Ok(Entry { key, key_span: span.clone(), node })
                });
                Node::table(entries.collect::<Result<Vec<_>, Diagnostic>>()?, span)
            }
            ValueKind::Undefined => return Err((self.missing)()),
            kind => return Err(template_error(format!("the expression gives {kind}"), span)),
        })
    }
}

/// A row of a CSV file. Its columns are found however they are capitalised or spaced.
#[derive(Debug)]
pub(in crate::manifest) struct Row(pub Node);

impl Row {
    /// The name under which a header is known: `Customer ID` is `customer_id`.
    pub fn column_name(header: &str) -> String {
        let words = header.split(|c: char| c.is_whitespace() || c == '-');
        itertools::join(words.filter(|word| !word.is_empty()), "_").to_lowercase()
    }
}

impl Object for Row {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let key = key.as_str()?;
        self.0.get(key).or_else(|| self.0.get(&Self::column_name(key))).map(to_value)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.0.entries().iter().map(|it| Arc::clone(&it.key).into()).collect())
    }
}
