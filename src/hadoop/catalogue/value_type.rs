//! The ways in which Hadoop's `Configuration` parses a value.

/// The getter that Hadoop reads a property with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// Anything.
    Text,
    /// A class name.
    Class,
    /// `true` or `false`. Hadoop takes anything else for the default, where other types throw.
    Boolean,
    /// A 32-bit number.
    Integer,
    /// A 64-bit number.
    Long,
    /// A number with a fraction.
    Float,
    /// Bytes, with an optional unit such as `m`.
    Size,
    /// A number with an optional unit such as `ms`.
    Duration,
}

impl ValueType {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "class" => Self::Class,
            "boolean" => Self::Boolean,
            "integer" => Self::Integer,
            "long" => Self::Long,
            "float" => Self::Float,
            "size" => Self::Size,
            "duration" => Self::Duration,
            _ => Self::Text,
        }
    }

    /// Whether Hadoop can parse `value`. One that holds `${..}` is known only later, and passes; so
    /// does an empty one, which job.xml drops.
    pub fn accepts(self, value: &str) -> bool {
        if value.is_empty() || value.contains("${") {
            return true;
        }
        let value = value.trim().to_lowercase();
        let is_count_of = |units: &[&str]| {
            let count = units.iter().find_map(|unit| value.strip_suffix(unit));
            count.unwrap_or(&value).parse::<i64>().is_ok()
        };
        match self {
            Self::Text => true,
            Self::Class => {
                !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "._$".contains(c))
            }
            Self::Boolean => value == "true" || value == "false",
            Self::Integer => whole_number(&value).is_some_and(|n| i32::try_from(n).is_ok()),
            Self::Long => whole_number(&value).is_some(),
            Self::Float => value.strip_suffix(['f', 'd']).unwrap_or(&value).parse::<f64>().is_ok(),
            Self::Size => is_count_of(&["k", "m", "g", "t", "p", "e"]),
            Self::Duration => is_count_of(&["ns", "us", "ms", "s", "m", "h", "d"]),
        }
    }

    /// What a value must be, to follow "expects".
    pub fn expected(self) -> &'static str {
        match self {
            Self::Text => "text",
            Self::Class => "a class name",
            Self::Boolean => "true or false",
            Self::Integer => "a whole number up to 2147483647, with no unit",
            Self::Long => "a whole number with no unit",
            Self::Float => "a number",
            Self::Size => "a size such as 134217728 or 128m",
            Self::Duration => "a duration such as 500ms or 30s",
        }
    }
}

/// A number as Hadoop reads it: trimmed, and decimal or hexadecimal.
pub fn whole_number(value: &str) -> Option<i64> {
    let value = value.trim().to_ascii_lowercase();
    match value.split_once("0x") {
        Some((sign @ ("" | "-"), digits)) => i64::from_str_radix(&[sign, digits].concat(), 16).ok(),
        _ => value.parse().ok(),
    }
}
