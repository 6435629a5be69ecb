//! Single values. Each is decoded from its written text, which a template may have produced.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

use crate::job::ReasonKind;

/// Hadoop reads its numbers as Java's `int`.
const MAX_INT: u32 = i32::MAX as u32;

/// The message for `text`, where `expected` is what the schema would have said.
fn refuse(expected: &str, text: &str) -> String {
    match text {
        "" => format!("expected {expected}, found an empty value"),
        _ => format!("expected {expected}, found `{text}`"),
    }
}

/// Gives a scalar type its schema, with `EXPECTED` as the message of editors and of rjob.
macro_rules! schema {
    ($name:ident, $($keyword:literal: $value:tt),*) => {
        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({ $($keyword: $value,)* "errorMessage": Self::EXPECTED })
            }
        }
    };
}

/// Any scalar, as written.
#[derive(Deserialize)]
#[serde(transparent)]
pub(crate) struct Text(pub String);

impl Text {
    const EXPECTED: &str = "a string, a number or a boolean";
}

schema!(Text, "type": ["string", "number", "boolean"]);

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Flag(pub bool);

impl Flag {
    const EXPECTED: &str = "`true` or `false`";
}

schema!(Flag, "type": "boolean");

impl TryFrom<String> for Flag {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.to_ascii_lowercase().parse().map(Self).map_err(|_| refuse(Self::EXPECTED, &text))
    }
}

/// A whole number of at least `MIN`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Whole<const MIN: u32>(pub u32);

impl<const MIN: u32> Whole<MIN> {
    fn expected() -> String {
        format!("a whole number from {MIN} to {MAX_INT}")
    }
}

impl<const MIN: u32> JsonSchema for Whole<MIN> {
    fn schema_name() -> Cow<'static, str> {
        format!("From{MIN}").into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let expected = Self::expected();
        json_schema!({
            "type": "integer", "minimum": MIN, "maximum": MAX_INT, "errorMessage": expected
        })
    }
}

impl<const MIN: u32> TryFrom<String> for Whole<MIN> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        // Spreadsheets and data frames write whole numbers so, and the schema takes them too.
        let digits = text.strip_suffix(".0").unwrap_or(&text);
        let number = digits.parse().ok().filter(|number| (MIN..=MAX_INT).contains(number));
        number.map(Self).ok_or_else(|| refuse(&Self::expected(), &text))
    }
}

impl<const MIN: u32> From<Whole<MIN>> for u32 {
    fn from(number: Whole<MIN>) -> Self {
        number.0
    }
}

/// An amount of memory, in MB.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Size(u32);

impl Size {
    const EXPECTED: &str = "megabytes such as 1000, or a size such as \"512m\" or \"2g\"";
}

schema!(Size, "type": ["integer", "string"], "minimum": 1, "maximum": MAX_INT,
    "pattern": r"^[0-9]+(\.[0-9]+)? ?([mMgGtT]i?[bB]?)?$");

impl TryFrom<String> for Size {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = text[..text.len() - unit.len()].parse().unwrap_or(0.0_f64);
        let megabytes = match unit.trim_start().to_ascii_lowercase().as_str() {
            "" if number.fract() == 0.0 => number,
            "m" | "mi" | "mb" | "mib" => number,
            "g" | "gi" | "gb" | "gib" => number * 1024.0,
            "t" | "ti" | "tb" | "tib" => number * 1024.0 * 1024.0,
            _ => 0.0,
        };
        if !(1.0..=f64::from(MAX_INT)).contains(&megabytes) {
            return Err(refuse(Self::EXPECTED, &text));
        }
        Ok(Self(megabytes.ceil() as u32))
    }
}

impl From<Size> for u32 {
    fn from(size: Size) -> Self {
        size.0
    }
}

/// A length of time, of which days and months follow the calendar.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Duration(pub jiff::Span);

impl Duration {
    const EXPECTED: &str = "a duration in s, m, h, d or mo, such as \"90m\" or \"7d\"";

    /// Parses a duration that may be zero or carry a sign.
    pub fn parse_signed(text: &str) -> Result<jiff::Span, String> {
        text.parse().map_err(|_| refuse(Self::EXPECTED, text))
    }
}

schema!(Duration, "type": "string", "pattern": "^([0-9]+(s|m|h|d|mo) ?)+$");

impl TryFrom<String> for Duration {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let span = Self::parse_signed(&text)?;
        if span.is_positive() {
            Ok(Self(span))
        } else {
            Err(refuse("a duration above zero", &text))
        }
    }
}

/// A priority, as Hadoop spells it.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Priority(pub String);

impl Priority {
    const EXPECTED: &str = "very-high, high, normal, low, very-low, default or a whole number";
}

schema!(Priority, "type": ["string", "integer"], "minimum": 0, "maximum": MAX_INT,
    "pattern": "^((very[-_])?(high|low)|normal|default|(VERY_)?(HIGH|LOW)|NORMAL|DEFAULT|[0-9]+)$");

impl TryFrom<String> for Priority {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let name = text.to_ascii_uppercase().replace('-', "_");
        let names = ["VERY_HIGH", "HIGH", "NORMAL", "LOW", "VERY_LOW", "DEFAULT"];
        if names.contains(&name.as_str()) || name.parse::<i32>().is_ok() {
            Ok(Self(name))
        } else {
            Err(refuse(Self::EXPECTED, &text))
        }
    }
}

/// One item of `rerun`.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(try_from = "String")]
pub(crate) enum RerunWord {
    Never,
    Always,
    On(ReasonKind),
}

impl RerunWord {
    const EXPECTED: &str = "never, always, or any of config, artifact, input and upstream";
}

schema!(RerunWord,
    "enum": ["never", "always", "config", "artifact", "input", "upstream", "forced"]);

impl TryFrom<String> for RerunWord {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "never" => Ok(Self::Never),
            "always" => Ok(Self::Always),
            kind => serde_json::from_value(kind.into())
                .map(Self::On)
                .map_err(|_| refuse(Self::EXPECTED, kind)),
        }
    }
}
