//! Values that may be written in more than one shape.
//!
//! Both the decoder and the schema choose an alternative by the shape that they find, so that an
//! error speaks of the one that was meant. Untagged enums and `anyOf` try each in turn and cannot.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserialize, Deserializer, IgnoredAny};

use super::Text;

/// A table `T`, or else `P`.
pub(crate) enum OrTable<P, T> {
    Plain(P),
    Table(T),
}

/// A list of `T`, or else `P`.
pub(crate) enum OrList<P, T> {
    Plain(P),
    List(Vec<T>),
}

/// A list, where one item may stand alone.
pub(crate) type List<T> = OrList<T, T>;

/// The items of a list that may be left out.
pub(crate) fn items<T>(list: Option<List<T>>) -> Vec<T> {
    match list {
        None => Vec::new(),
        Some(OrList::Plain(item)) => vec![item],
        Some(OrList::List(items)) => items,
    }
}

#[derive(PartialEq)]
enum Shape {
    Scalar,
    List,
    Table,
}

trait Shaped<'de>: Sized {
    fn read<D: Deserializer<'de>>(shape: Shape, value: D) -> Result<Self, D::Error>;
}

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> Shaped<'de> for OrTable<P, T> {
    fn read<D: Deserializer<'de>>(shape: Shape, value: D) -> Result<Self, D::Error> {
        match shape {
            Shape::Table => T::deserialize(value).map(Self::Table),
            _ => P::deserialize(value).map(Self::Plain),
        }
    }
}

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> Shaped<'de> for OrList<P, T> {
    fn read<D: Deserializer<'de>>(shape: Shape, value: D) -> Result<Self, D::Error> {
        match shape {
            Shape::List => Vec::deserialize(value).map(Self::List),
            _ => P::deserialize(value).map(Self::Plain),
        }
    }
}

struct ByShape<S>(PhantomData<S>);

impl<'de, S: Shaped<'de>> de::Visitor<'de> for ByShape<S> {
    type Value = S;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<S, E> {
        S::read(Shape::Scalar, StrDeserializer::new(text))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, list: A) -> Result<S, A::Error> {
        S::read(Shape::List, SeqAccessDeserializer::new(list))
    }

    fn visit_map<A: de::MapAccess<'de>>(self, table: A) -> Result<S, A::Error> {
        S::read(Shape::Table, MapAccessDeserializer::new(table))
    }
}

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for OrTable<P, T> {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        value.deserialize_any(ByShape(PhantomData))
    }
}

impl<'de, P: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for OrList<P, T> {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        value.deserialize_any(ByShape(PhantomData))
    }
}

fn by_type<Then: JsonSchema, Else: JsonSchema>(kind: &str, all: &mut SchemaGenerator) -> Schema {
    json_schema!({
        "if": { "type": kind },
        "then": all.subschema_for::<Then>(),
        "else": all.subschema_for::<Else>(),
    })
}

impl<P: JsonSchema, T: JsonSchema> JsonSchema for OrTable<P, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}OrTable{}", P::schema_name(), T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        by_type::<T, P>("object", generator)
    }
}

impl<P: JsonSchema, T: JsonSchema> JsonSchema for OrList<P, T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("{}OrList{}", P::schema_name(), T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        by_type::<Vec<T>, P>("array", generator)
    }
}

/// A key that has the schema of `T`, but is taken from the tree before the rest is decoded.
pub(crate) struct Unread<T>(PhantomData<T>);

impl<T: JsonSchema> JsonSchema for Unread<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Unread{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

impl<'de, T> Deserialize<'de> for Unread<T> {
    fn deserialize<D: Deserializer<'de>>(value: D) -> Result<Self, D::Error> {
        IgnoredAny::deserialize(value).map(|_| Self(PhantomData))
    }
}

/// A scalar, or a list or table of further values.
#[derive(JsonSchema)]
#[schemars(rename = "Value")]
#[expect(dead_code, reason = "variables are used as trees")]
pub(crate) struct Anything(OrTable<OrList<Text, Anything>, super::Variables>);

/// A property's value. A list is joined with commas, and a table adds its keys to the name.
#[derive(serde::Deserialize, JsonSchema)]
#[serde(from = "List<Text>")]
#[schemars(!from, with = "OrTable<List<Text>, super::Properties>")]
pub(crate) struct Property(pub String);

impl From<List<Text>> for Property {
    fn from(list: List<Text>) -> Self {
        Self(match list {
            OrList::Plain(text) => text.0,
            OrList::List(texts) => itertools::join(texts.iter().map(|text| &text.0), ","),
        })
    }
}
