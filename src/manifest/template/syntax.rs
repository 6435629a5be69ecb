//! Finds the expressions in a string, and looks at their tokens before minijinja does.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::filters::{AS_NUMBER, IF_NUMBER};

/// minijinja recurses once for each operator of a chain, and sets no limit of its own.
const MAX_OPERATIONS: usize = 500;

const ORDERINGS: [&str; 4] = ["<", "<=", ">", ">="];

/// What binds less tightly than a comparison, and so ends its operands.
const LOOSER: [&str; 6] = [",", "and", "or", "not", "if", "else"];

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

/// The expression with a conversion after what it compares with a number, and after two variables
/// that it orders.
///
/// `08` and `1.50` are text, so that they print as written, and to minijinja any text is greater than
/// any number. Left alone, `hour < 12` would hold for 10 and 11 only.
pub(super) fn comparing_numbers(expression: &str) -> String {
    let tokens: Vec<_> = tokens(expression).collect();
    let token = |at: usize, by: isize| {
        at.checked_add_signed(by).and_then(|at| tokens.get(at)).map_or("", Match::as_str)
    };
    let compares = |token: &str| ORDERINGS.contains(&token) || matches!(token, "==" | "!=");
    let is_edge = |token: &str| token.is_empty() || LOOSER.contains(&token) || compares(token);
    let mut conversions = Vec::new();
    for at in (1..tokens.len()).filter(|&at| compares(token(at, 0))) {
        let is_ordering = ORDERINGS.contains(&token(at, 0));
        // Each operand, if it is a single token.
        let left = Some(token(at, -1)).filter(|_| is_edge(token(at, -2)) || token(at, -2) == "(");
        let right = Some(token(at, 1)).filter(|_| is_edge(token(at, 2)) || token(at, 2) == ")");
        let (left, right) = (left.unwrap_or_default(), right.unwrap_or_default());
        let filter = if is_ordering { AS_NUMBER } else { IF_NUMBER };
        if is_number(right) {
            conversions.push((at - 1, filter));
        } else if is_name(right) && is_number(left) {
            conversions.push((at + 1, filter));
        } else if is_name(right) && is_name(left) && is_ordering {
            conversions.extend([(at - 1, IF_NUMBER), (at + 1, IF_NUMBER)]);
        }
    }
    let mut rewritten = expression.to_owned();
    for (at, filter) in conversions.into_iter().rev() {
        rewritten.insert_str(tokens[at].end(), &format!("|{filter} "));
    }
    rewritten
}
