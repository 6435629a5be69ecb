//! Finds the expressions in a string, and looks at their tokens before minijinja does.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Match, Regex};

use super::compare::{FILTER, SIGNS};

/// minijinja recurses once for each operator of a chain, and sets no limit of its own.
const MAX_OPERATIONS: usize = 500;

/// What binds less tightly than a comparison, and so ends its operands.
const LOOSER: [&str; 8] = [",", ":", "=", "and", "or", "not", "if", "else"];

#[derive(Clone, Copy)]
pub(super) enum Piece<'a> {
    Text(&'a str),
    /// What stands between the braces, trimmed.
    Expression(&'a str),
    Unclosed,
}

pub(super) fn pieces(mut rest: &str) -> impl Iterator<Item = Piece<'_>> {
    std::iter::from_fn(move || {
        // In Hadoop's glob `{{{ a }},b}` the expression starts at the second brace.
        let opens = |at: &usize| rest[*at..].starts_with("{{") && !rest[*at..].starts_with("{{{");
        let start = memchr::memchr_iter(b'{', rest.as_bytes()).find(opens).unwrap_or(rest.len());
        let (piece, length) = match start {
            0 if rest.is_empty() => return None,
            0 => match expression_length(&rest[2..]) {
                Some(length) => (Piece::Expression(rest[2..2 + length].trim()), length + 4),
                None => (Piece::Unclosed, rest.len()),
            },
            _ => (Piece::Text(&rest[..start]), start),
        };
        rest = &rest[length..];
        Some(piece)
    })
}

/// How far it is to the `}}` that lies outside all quotes and inner braces.
fn expression_length(text: &str) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0_usize);
    let mut bytes = text.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (quote, byte) {
            (Some(_), b'\\') => _ = bytes.next(),
            (Some(open), _) if open == byte => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            (None, b'{') => depth += 1,
            (None, b'}') if depth == 0 && text[at..].starts_with("}}") => return Some(at),
            (None, b'}') => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    None
}

/// Strings, numbers, dotted names and operators.
fn tokens(expression: &str) -> impl Iterator<Item = Match<'_>> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let strings = r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*""#;
        Regex::new(&format!(r"(?s){strings}|-[0-9][0-9._]*|[\w.]+|[<>=!]=|\S"))
            .expect("the pattern is fixed")
    });
    TOKEN.find_iter(expression)
}

fn is_number(token: &str) -> bool {
    token.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
}

fn is_name(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_')
}

/// The first word of each dotted name that is not a filter's.
pub(super) fn names(expression: &str) -> impl Iterator<Item = &str> {
    let mut previous = "";
    tokens(expression).map(|token| token.as_str()).filter_map(move |token| {
        let is_filter = std::mem::replace(&mut previous, token) == "|";
        token.split('.').next().filter(|word| is_name(word) && !is_filter)
    })
}

/// Whether an expression could use up the stack. A list of literals may be of any length.
pub(super) fn is_too_long(expression: &str) -> bool {
    let mut previous = "";
    let operations = tokens(expression).map(|token| token.as_str()).map(|token| {
        let is_item = matches!(std::mem::replace(&mut previous, token), "," | ":");
        match token {
            "," | ":" => 0,
            _ if token.starts_with(['\'', '"']) => 0,
            _ if is_item && token.parse::<f64>().is_ok() => 0,
            _ => token.split('.').count(),
        }
    });
    operations.sum::<usize>() > MAX_OPERATIONS
}

/// A stretch of an expression that is a comparison if it turns out to have operators.
#[derive(Default)]
struct Chain {
    start: usize,
    operators: Vec<(Range<usize>, &'static str)>,
}

/// A well-formed expression with its comparisons handed to [`FILTER`], if it has any: `a < b + 1`
/// becomes `[a, '<', b + 1]|_compare(true)`. The argument tells whether a number is written out in it.
pub(super) fn with_own_comparisons(expression: &str) -> Option<String> {
    let tokens: Vec<_> = tokens(expression).collect();
    let mut edits = Vec::new();
    let mut last_number = None;
    let (mut chain, mut outer) = (Chain::default(), Vec::new());
    for at in 0..=tokens.len() {
        let near = |by: isize| {
            at.checked_add_signed(by).and_then(|at| tokens.get(at)).map_or("", Match::as_str)
        };
        let place = tokens.get(at).map_or(expression.len()..expression.len(), Match::range);
        let next = Chain { start: place.end, ..Chain::default() };
        let ended = match [near(-2), near(-1), near(0), near(1)] {
            // The name of a test or of an attribute.
            [_, "is" | ".", ..] | ["is", "not", ..] | [.., "not", "in"] => None,
            [_, "not", "in", _] => {
                chain.operators.push((tokens[at - 1].start()..place.end, "not in"));
                None
            }
            [.., "(" | "[" | "{", _] => {
                outer.push(std::mem::replace(&mut chain, next));
                None
            }
            [.., ")" | "]" | "}" | "", _] => {
                Some(std::mem::replace(&mut chain, outer.pop().unwrap_or_default()))
            }
            [.., token, _] if LOOSER.contains(&token) => Some(std::mem::replace(&mut chain, next)),
            [.., token, _] => {
                let sign = SIGNS.into_iter().find(|sign| *sign == token);
                chain.operators.extend(sign.map(|sign| (place.clone(), sign)));
                last_number = is_number(token).then_some(place.start).or(last_number);
                None
            }
        };
        if let Some(Chain { start, operators }) = ended.filter(|it| !it.operators.is_empty()) {
            let has_number = last_number >= Some(start);
            edits.push((start..start, " [".to_owned()));
            edits.extend(operators.into_iter().map(|(at, sign)| (at, format!(", '{sign}', "))));
            edits.push((place.start..place.start, format!("]|{FILTER}({has_number}) ")));
        }
    }
    edits.sort_by_key(|(place, _)| (place.start, place.end));
    let (mut rewritten, mut copied) = (String::new(), 0);
    for (place, text) in &edits {
        rewritten.extend([&expression[copied..place.start], text]);
        copied = place.end;
    }
    (!edits.is_empty()).then(|| rewritten + &expression[copied..])
}
