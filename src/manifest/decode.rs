//! Reads a tree into the types of the model, keeping the place of an error.

use std::fmt;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{self, DeserializeOwned, IntoDeserializer, Unexpected, Visitor};

use super::tree::{Node, Value};
use crate::diagnostic::{Diagnostic, Span, nearest};

/// Decodes `node`. Every scalar is offered as its written text.
pub(super) fn decode<T: DeserializeOwned>(node: &Node) -> Result<T, Diagnostic> {
    T::deserialize(node).map_err(|DecodeError(error)| placed(error, &node.span))
}

/// The error for a value that has the right shape but cannot be used.
pub(super) fn invalid(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("invalid-value", message).at(span)
}

/// A suggestion for a name that is none of `known`, which is listed if it is short.
pub(super) fn suggest<'a>(
    written: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    let known: Vec<_> = known.into_iter().collect();
    match nearest(written, known.iter().copied()) {
        Some(name) => Some(format!("did you mean `{name}`?")),
        None if (1..=16).contains(&known.len()) => {
            Some(format!("expected one of `{}`", known.join("`, `")))
        }
        None => None,
    }
}

/// The error for a name at `span` that is none of `known`.
pub(super) fn unknown<'a>(
    code: &'static str,
    written: &str,
    span: &Span,
    known: impl IntoIterator<Item = &'a str>,
) -> Diagnostic {
    let message = format!("{} `{written}`", code.replace('-', " "));
    let mut error = Diagnostic::error(code, message).at(span);
    error.help = suggest(written, known);
    error
}

fn placed(mut error: Diagnostic, span: &Span) -> Diagnostic {
    error.span.get_or_insert_with(|| span.clone());
    error
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub(super) struct DecodeError(Diagnostic);

impl de::Error for DecodeError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(Diagnostic::error("invalid-value", message.to_string()))
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let found = match found {
            Unexpected::Str(text) => format!("`{text}`"),
            Unexpected::Seq => "a list".to_owned(),
            Unexpected::Map => "a table".to_owned(),
            _ => "no value".to_owned(),
        };
        let expected = expected.to_string();
        let is_table = expected.starts_with("struct") || expected == "a map";
        let expected = if is_table { "a table" } else { &expected };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        let mut error = Diagnostic::error("unknown-key", format!("unknown key `{field}`"));
        error.help = suggest(field, expected.iter().copied());
        Self(error)
    }
}

impl<'de> IntoDeserializer<'de, DecodeError> for &'de Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl Node {
    fn locate<T>(&self, result: Result<T, DecodeError>) -> Result<T, DecodeError> {
        result.map_err(|DecodeError(error)| DecodeError(placed(error, &self.span)))
    }
}

impl<'de> de::Deserializer<'de> for &'de Node {
    type Error = DecodeError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.locate(match &self.value {
            Value::Null => visitor.visit_unit(),
            Value::Scalar(_, text) => visitor.visit_borrowed_str(text),
            Value::List(items) => visitor.visit_seq(SeqDeserializer::new(items.iter())),
            Value::Table(entries) => {
                let pairs = entries.iter().map(|entry| (&*entry.key, &entry.node));
                visitor.visit_map(MapDeserializer::new(pairs))
            }
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        self.locate(visitor.visit_some(self))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, DecodeError> {
        self.locate(visitor.visit_enum(self.text().unwrap_or_default().into_deserializer()))
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, DecodeError> {
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        newtype_struct seq tuple tuple_struct map struct identifier
    }
}
