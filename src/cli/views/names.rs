//! Many job names in a few words, spelled as the selectors that name them.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools as _;
use jiff::ToSpan as _;
use jiff::civil::{Date, DateTime};

use crate::cli::text::one_line;
use crate::cli::units;
use crate::hadoop::glob;

/// More jobs than this of which a table says the same share one row.
pub const MOST_LISTED: usize = 10;
/// A longer list of values shows only its ends.
const LONGEST_LIST: usize = 48;
/// Further patterns are counted.
const MOST_PATTERNS: usize = 3;

/// `sessions/2026-12-{01..31}/{eu,us}`. Names that are too irregular for a line are cut short with
/// `…` or `and 5 more`; otherwise the words select exactly the jobs named.
pub fn collapse<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let single = |component| BTreeSet::from([component]);
    let mut patterns: Vec<Vec<_>> =
        names.into_iter().map(|name| name.split('/').map(single).collect()).collect();
    if let [only] = &patterns[..] {
        return one_line(&only.iter().flatten().join("/"));
    }
    // Patterns that differ in one component only are merged, from the last component to the first.
    for axis in (0..patterns.iter().map(Vec::len).max().unwrap_or(0)).rev() {
        let mut merged: IndexMap<_, BTreeSet<_>> = IndexMap::new();
        for mut pattern in patterns {
            let values = pattern.get_mut(axis).map(std::mem::take).unwrap_or_default();
            merged.entry(pattern).or_default().extend(values);
        }
        let refill = |(mut pattern, values): (Vec<_>, _)| {
            if let Some(emptied) = pattern.get_mut(axis) {
                *emptied = values;
            }
            pattern
        };
        patterns = merged.into_iter().map(refill).collect();
    }
    let rest = patterns.split_off(patterns.len().min(MOST_PATTERNS));
    let shown = patterns.iter().map(|pattern| pattern.iter().map(spell).join("/")).join(" ");
    let size = |pattern: &Vec<BTreeSet<_>>| pattern.iter().map(BTreeSet::len).product::<usize>();
    match rest.iter().map(size).sum() {
        0_usize => one_line(&shown),
        more => format!("{} and {} more", one_line(&shown), units::number(more)),
    }
}

/// One component of a pattern: `eu`, `{eu,us}`, `2026-12-{01..05,09}` or `{2026-11..2027-02}`.
fn spell(values: &BTreeSet<&str>) -> String {
    let values = values.iter().copied().sorted_by_key(|value| {
        let (stem, digits) = split_number(value);
        (stem, digits.len(), digits)
    });
    let values = values.collect_vec();
    let stem = split_number(values[0]).0;
    let is_numbered = |value: &&str| matches!(split_number(value), (own, digits) if own == stem && !digits.is_empty());
    let stem = match values[..] {
        [only] => return glob::escape(only),
        _ if values.iter().all(is_numbered) => widen(stem, &values),
        _ => "",
    };
    let escape = |value: &str| glob::escape(&value[stem.len()..]).replace(',', "\\,");
    let mut items = Vec::new();
    for run in values.chunk_by(|value, next| successor(value).as_deref() == Some(next)) {
        match *run {
            [first, _, .., last]
                if !stem.is_empty()
                    || next_time(first).is_some()
                    || split_number(first).0.is_empty() =>
            {
                items.push(format!("{}..{}", escape(first), escape(last)));
            }
            [first, _, .., last] => {
                let (own_stem, from) = split_number(first);
                items.push(format!("{}{{{from}..{}}}", escape(own_stem), split_number(last).1));
            }
            _ => items.extend(run.iter().copied().map(escape)),
        }
    }
    if items.len() > 4 && items.iter().map(|item| item.len() + 1).sum::<usize>() > LONGEST_LIST {
        items.splice(2..items.len() - 1, ["…".to_owned()]);
    }
    format!("{}{{{}}}", glob::escape(stem), items.join(","))
}

/// A stem that ends inside a long number takes in the digits that all share: `202612{01..31}`.
fn widen<'a>(stem: &'a str, sorted: &[&'a str]) -> &'a str {
    let (first, last) = (sorted[0], sorted[sorted.len() - 1]);
    if !stem.ends_with(|c: char| c.is_ascii_digit()) {
        return stem;
    }
    let shared = first.bytes().zip(last.bytes()).take_while(|(a, b)| a == b).count();
    &first[..shared.min(first.len() - 2)]
}

/// A value's stem and final number. Selectors take ranges of up to five digits.
fn split_number(value: &str) -> (&str, &str) {
    let digits = value.bytes().rev().take_while(u8::is_ascii_digit).take(5).count();
    value.split_at(value.len() - digits)
}

fn successor(value: &str) -> Option<String> {
    next_time(value).or_else(|| {
        let (stem, digits) = split_number(value);
        let next = digits.parse::<u32>().ok().filter(|number| *number < 99_999)? + 1;
        Some(format!("{stem}{next:0width$}", width = digits.len()))
    })
}

/// The month, day or hour that follows the one named.
fn next_time(value: &str) -> Option<String> {
    let shape: String = value.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    let next = match shape.as_str() {
        "0000-00" => {
            format!("{value}-01").parse::<Date>().ok()?.checked_add(1.month()).ok()?.into()
        }
        "0000-00-00" => value.parse::<DateTime>().ok()?.checked_add(1.day()).ok()?,
        "0000-00-00T00" => value.parse::<DateTime>().ok()?.checked_add(1.hour()).ok()?,
        _ => return None,
    };
    DateTime::to_string(&next).get(..value.len()).map(str::to_owned)
}
