//! Comparisons that take text for the number that it spells.
//!
//! `08` and `1.50` are text, so that they print as written, and to minijinja any text is greater than
//! any number. Left to it, `hour < 12` would hold for 10 and 11 only.

use std::cmp::Ordering;

use minijinja::value::ValueKind;
use minijinja::{Error, ErrorKind, State, Value};

use super::filters::failure;
use super::value::number;

/// The name of [`compare`] as a filter.
pub(super) const FILTER: &str = "_compare";

/// The operators that are one token.
pub(super) const SIGNS: [&str; 7] = ["<", "<=", ">", ">=", "==", "!=", "in"];

/// Whether a chain of operands, with an operator between each two, holds.
///
/// `1.10` may be a version, so it equals 1.1 only if the comparison `has_number` written out.
pub(super) fn compare(state: &State, chain: Vec<Value>, has_number: bool) -> Result<bool, Error> {
    let equals = |a: &Value, b: &Value| {
        let spells = |text: &Value, other: &Value| {
            let read = other.is_number().then(|| spelt(text)).flatten();
            read.is_some_and(|it| it == *other && (has_number || it.is_integer()))
        };
        a == b || spells(a, b) || spells(b, a)
    };
    let contains = |all: &Value, item: &Value| match all.kind() {
        ValueKind::Seq | ValueKind::Iterable => Ok(all.try_iter()?.any(|it| equals(&it, item))),
        ValueKind::String | ValueKind::Map => minijinja::tests::is_in(state, item, all),
        kind => Err(failure(format!("`in` takes a list, a table or text, not a {kind}"))),
    };
    for link in chain.windows(3).step_by(2) {
        let (left, right) = (&link[0], &link[2]);
        if left.is_undefined() || right.is_undefined() {
            return Err(ErrorKind::UndefinedError.into());
        }
        let holds = match link[1].as_str().unwrap_or_default() {
            "==" => equals(left, right),
            "!=" => !equals(left, right),
            "in" => contains(right, left)?,
            "not in" => !contains(right, left)?,
            "<" => order(left, right)?.is_lt(),
            "<=" => order(left, right)?.is_le(),
            ">" => order(left, right)?.is_gt(),
            _ => order(left, right)?.is_ge(),
        };
        if !holds {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Two texts are numbers only if both spell one, so that `2026` still sorts among days.
fn order(left: &Value, right: &Value) -> Result<Ordering, Error> {
    let read = |value: &Value| if value.is_number() { Some(value.clone()) } else { spelt(value) };
    if let (Some(left), Some(right)) = (read(left), read(right)) {
        return Ok(left.cmp(&right));
    }
    match left.as_str().or(right.as_str()).filter(|_| left.is_number() || right.is_number()) {
        Some(text) => Err(failure(format!(
            "{text:?} is compared with a number, but is none such as 1200 or 0.5"
        ))),
        None => Ok(left.cmp(right)),
    }
}

/// The number that text spells in plain decimals. `1e5` is more likely an id.
fn spelt(value: &Value) -> Option<Value> {
    value.as_str().filter(|text| !text.contains(['e', 'E'])).and_then(number)
}
