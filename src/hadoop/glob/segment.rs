//! One path component of a glob: parsing and matching.
//!
//! Hadoop rewrites a component as a regular expression, and some of that shows through, such as
//! `\d`. What would show through in ways that nobody intends is refused.

use std::iter::Peekable;
use std::ops::RangeInclusive;
use std::str::Chars;

use super::GlobError;

const MAX_BRACE_DEPTH: usize = 32;

/// One path component of a glob.
#[derive(Clone, Debug)]
pub struct Segment(Form);

#[derive(Clone, Debug)]
enum Form {
    Literal(String),
    Pattern(Vec<Token>),
}

#[derive(Clone, Debug)]
enum Token {
    Text(String),
    /// One character. `?` is the negation of no ranges.
    Set {
        negated: bool,
        ranges: Vec<RangeInclusive<char>>,
    },
    Star,
    Choice(Vec<Vec<Token>>),
}

impl Segment {
    pub(super) fn parse(text: &str) -> Result<Self, GlobError> {
        let form = match unescape_literal(text) {
            Some(name) => Ok(Form::Literal(name)),
            None => parse_sequence(&mut text.chars().peekable(), 0).map(Form::Pattern),
        };
        form.map(Self).map_err(|problem| GlobError(format!("`{text}` {problem}")))
    }

    /// The name, with escapes removed, if the segment matches only that.
    pub fn literal(&self) -> Option<&str> {
        match &self.0 {
            Form::Literal(name) => Some(name),
            Form::Pattern(_) => None,
        }
    }

    /// The text that every match starts with.
    pub fn prefix(&self) -> &str {
        match &self.0 {
            Form::Literal(name) => name,
            Form::Pattern(tokens) => match tokens.first() {
                Some(Token::Text(text)) => text,
                _ => "",
            },
        }
    }

    /// Whether a name matches.
    pub fn matches(&self, name: &str) -> bool {
        match &self.0 {
            Form::Literal(literal) => literal == name,
            Form::Pattern(tokens) => advance(tokens, name, vec![0]).last() == Some(&name.len()),
        }
    }
}

fn unescape_literal(text: &str) -> Option<String> {
    let mut name = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            '*' | '?' | '[' | '{' => return None,
            '\\' => name.push(chars.next()?),
            _ => name.push(c),
        }
    }
    Some(name)
}

type Input<'a> = Peekable<Chars<'a>>;

/// Parses to the end or, inside braces, up to the next `,` or `}`.
fn parse_sequence(input: &mut Input<'_>, depth: usize) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    while let Some(c) = input.next_if(|c| depth == 0 || !matches!(c, ',' | '}')) {
        let token = match c {
            '*' => Token::Star,
            '?' => Token::Set { negated: true, ranges: Vec::new() },
            '[' => parse_set(input, depth)?,
            '{' => parse_choice(input, depth + 1)?,
            '\\' => match input.peek().copied().and_then(named_set) {
                Some(ranges) => {
                    let negated = input.next().is_some_and(|letter| letter.is_ascii_uppercase());
                    Token::Set { negated, ranges }
                }
                None => Token::Text(parse_escaped(input)?.into()),
            },
            _ => Token::Text(c.into()),
        };
        match (tokens.last_mut(), token) {
            (Some(Token::Text(text)), Token::Text(more)) => text.push_str(&more),
            (Some(Token::Star), Token::Star) => {}
            (_, token) => tokens.push(token),
        }
    }
    Ok(tokens)
}

fn parse_choice(input: &mut Input<'_>, depth: usize) -> Result<Token, String> {
    if depth > MAX_BRACE_DEPTH {
        return Err(format!("nests braces more than {MAX_BRACE_DEPTH} deep"));
    }
    let mut choices = Vec::new();
    loop {
        choices.push(parse_sequence(input, depth)?);
        match input.next() {
            Some(',') => {}
            Some(_) => return Ok(Token::Choice(choices)),
            None => return Err(r"has a `{` with no `}`; write `\{` for the character".into()),
        }
    }
}

fn parse_set(input: &mut Input<'_>, depth: usize) -> Result<Token, String> {
    let negated = input.next_if(|c| matches!(c, '!' | '^')).is_some();
    let mut ranges = Vec::new();
    while ranges.is_empty() || input.next_if_eq(&']').is_none() {
        if input.next_if_eq(&'*').is_some() {
            // Hadoop turns every star into `.*`, even here.
            ranges.extend(['.'..='.', '*'..='*']);
            continue;
        }
        let first = parse_member(input, depth)?;
        let mut ahead = input.clone();
        let is_range = ahead.next() == Some('-') && ahead.next() != Some(']');
        let last = if is_range {
            input.next();
            parse_member(input, depth)?
        } else {
            first
        };
        if last < first {
            return Err(format!("has the backward range `{first}-{last}`"));
        }
        ranges.push(first..=last);
    }
    Ok(Token::Set { negated, ranges })
}

fn parse_member(input: &mut Input<'_>, depth: usize) -> Result<char, String> {
    match input.next() {
        None => Err(r"has a `[` with no `]`; write `\[` for the character".into()),
        Some('\\') => parse_escaped(input),
        Some(c) if "[]{?*".contains(c) || (depth > 0 && ",}".contains(c)) => {
            Err(format!(r"has `{c}` inside `[ ]`, which Hadoop misreads; write `\{c}`"))
        }
        Some(c) => Ok(c),
    }
}

fn parse_escaped(input: &mut Input<'_>) -> Result<char, String> {
    match input.next() {
        None => Err(r"ends in `\`; write `\\` for the character".into()),
        Some(c) if c.is_alphanumeric() => Err(format!(
            r"has `\{c}`, which Hadoop reads as a regular expression; drop the backslash or double it"
        )),
        Some(c) => Ok(c),
    }
}

fn named_set(letter: char) -> Option<Vec<RangeInclusive<char>>> {
    match letter.to_ascii_lowercase() {
        'd' => Some(vec!['0'..='9']),
        'w' => Some(vec!['0'..='9', 'A'..='Z', '_'..='_', 'a'..='z']),
        's' => Some(vec!['\t'..='\n', '\x0c'..='\r', ' '..=' ']),
        _ => None,
    }
}

/// Every offset in `name` at which `tokens` can end, given those at which they can start. Both are
/// ascending. Tracking them all at once avoids backtracking, which can take exponential time.
fn advance(tokens: &[Token], name: &str, mut offsets: Vec<usize>) -> Vec<usize> {
    for token in tokens {
        let Some(&first) = offsets.first() else { break };
        match token {
            Token::Text(text) => offsets.retain_mut(|offset| {
                let found = name[*offset..].starts_with(text.as_str());
                *offset += text.len();
                found
            }),
            Token::Set { negated, ranges } => offsets.retain_mut(|offset| {
                name[*offset..].chars().next().is_some_and(|c| {
                    *offset += c.len_utf8();
                    ranges.iter().any(|range| range.contains(&c)) != *negated
                })
            }),
            Token::Star => {
                offsets = (first..=name.len()).filter(|&end| name.is_char_boundary(end)).collect();
            }
            Token::Choice(choices) => {
                let ends = choices.iter().flat_map(|choice| advance(choice, name, offsets.clone()));
                offsets = ends.collect();
                offsets.sort_unstable();
                offsets.dedup();
            }
        }
    }
    offsets
}
