//! Expands words: braces, quotes, substitutions and splitting. Globs stay as they are.

use brush_parser::word::{
    self, BraceExpressionMember, BraceExpressionOrText, WordPiece, WordPieceWithSource,
};
use itertools::Itertools as _;

use super::loops::ROUND_LIMIT;
use super::syntax::{is_shallow, options};
use super::{LENGTH_LIMIT, Shell};

/// The words that one word becomes.
#[derive(Default)]
struct Fields {
    done: Vec<String>,
    current: Option<String>,
    /// Whether what is not quoted is split at white space.
    splits: bool,
}

impl Fields {
    fn push(&mut self, text: &str) {
        self.current.get_or_insert_default().push_str(text);
    }

    fn end(&mut self) {
        self.done.extend(self.current.take());
    }

    fn push_expansion(&mut self, values: &[String], is_quoted: bool) {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.end();
            }
            if is_quoted || !self.splits {
                self.push(value);
                continue;
            }
            for (index, part) in value.split([' ', '\t', '\n']).enumerate() {
                if index > 0 {
                    self.end();
                }
                if !part.is_empty() {
                    self.push(part);
                }
            }
        }
    }

    fn finish(mut self) -> Vec<String> {
        self.end();
        self.done
    }
}

impl Shell<'_, '_> {
    /// The arguments that a word of a command becomes.
    pub(super) fn fields(&mut self, word: &str) -> Vec<String> {
        let words = expand_braces(word).unwrap_or_else(|| vec![word.to_owned()]);
        self.spend(words.len() / 16);
        words.iter().flat_map(|word| self.expand(word, true)).collect()
    }

    /// A word that is not split, as on the right of an assignment.
    pub(super) fn one_word(&mut self, word: &str) -> String {
        self.expand(word, false).join(" ")
    }

    /// The text of a here-document.
    pub(super) fn document(&mut self, text: &str) -> String {
        let pieces = is_shallow(text).then(|| word::parse_heredoc(text, &options()).ok()).flatten();
        let mut fields = Fields::default();
        self.pieces(&pieces.unwrap_or_default(), true, &mut fields);
        fields.finish().join(" ")
    }

    fn expand(&mut self, word: &str, splits: bool) -> Vec<String> {
        let word = match word.strip_prefix('~').filter(|it| it.is_empty() || it.starts_with('/')) {
            Some(rest) => &format!("${{HOME}}{rest}"),
            None => word,
        };
        // Most words are plain, and the programs for awk among the rest nest braces at will.
        let inner = word.strip_prefix('\'').and_then(|it| it.strip_suffix('\''));
        if let Some(inner) = inner.filter(|inner| !inner.contains('\'')) {
            return vec![inner.to_owned()];
        } else if !word.contains(['$', '`', '\\', '\'', '"']) {
            return vec![word.to_owned()];
        }
        let Some(pieces) = is_shallow(word).then(|| word::parse(word, &options()).ok()).flatten()
        else {
            return vec![self.computed(word)];
        };
        let mut fields = Fields { splits, ..Fields::default() };
        self.pieces(&pieces, false, &mut fields);
        fields.finish()
    }

    fn pieces(&mut self, pieces: &[WordPieceWithSource], is_quoted: bool, fields: &mut Fields) {
        for piece in pieces {
            let values = match &piece.piece {
                WordPiece::Text(text) | WordPiece::SingleQuotedText(text) => {
                    fields.push(text);
                    continue;
                }
                WordPiece::AnsiCQuotedText(text) => {
                    fields.push(&unescape_ansi_c(text));
                    continue;
                }
                WordPiece::EscapeSequence(text) => {
                    fields.push(text.strip_prefix('\\').unwrap_or(text));
                    continue;
                }
                WordPiece::DoubleQuotedSequence(inner)
                | WordPiece::GettextDoubleQuotedSequence(inner) => {
                    if inner.is_empty() {
                        fields.push("");
                    }
                    self.pieces(inner, true, fields);
                    continue;
                }
                WordPiece::TildeExpansion(_) => vec![self.named("HOME")],
                WordPiece::ParameterExpansion(expression) => self.parameter(expression),
                WordPiece::CommandSubstitution(text) => vec![self.substitute(text)],
                WordPiece::BackquotedCommandSubstitution(text) => {
                    vec![self.substitute(&text.replace("\\`", "`"))]
                }
                WordPiece::ArithmeticExpression(expression) => {
                    let value = self.arithmetic(&expression.value).map(|it| it.to_string());
                    vec![value.unwrap_or_else(|| self.computed(&expression.value))]
                }
            };
            let length = values.iter().map(String::len).sum::<usize>();
            if length + fields.current.as_ref().map_or(0, String::len) > LENGTH_LIMIT {
                self.give_up("builds a value longer than 1 MB");
            }
            if !self.spend(length / 256 + values.len() / 16) {
                return;
            }
            fields.push_expansion(&values, is_quoted);
        }
    }
}

/// The words that braces stand for; `None` if there are none, or too many.
fn expand_braces(word: &str) -> Option<Vec<String>> {
    let has_list = word.contains('{') && (word.contains(',') || word.contains(".."));
    // The parser cannot take a number that overflows.
    let has_long_number = word.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 15);
    if !has_list || has_long_number || !is_shallow(word) {
        return None;
    }
    // `{01..12}` keeps its zeros.
    let start = word.split_once("..").and_then(|(before, _)| before.rsplit('{').next());
    let width = start.filter(|it| it.starts_with('0')).map_or(0, |it| it.len().min(16));
    product(&word::parse_brace_expansions(word, &options()).ok()??, width)
}

fn product(parts: &[BraceExpressionOrText], width: usize) -> Option<Vec<String>> {
    let mut words = vec![String::new()];
    for part in parts {
        let endings = match part {
            BraceExpressionOrText::Text(text) => vec![text.clone()],
            BraceExpressionOrText::Expr(members) => {
                members.iter().map(|it| member(it, width)).collect::<Option<Vec<_>>>()?.concat()
            }
        };
        if words.len() * endings.len() > ROUND_LIMIT {
            return None;
        }
        words = words.iter().cartesian_product(&endings).map(|(a, b)| format!("{a}{b}")).collect();
    }
    Some(words)
}

fn member(member: &BraceExpressionMember, width: usize) -> Option<Vec<String>> {
    match *member {
        BraceExpressionMember::Child(ref parts) => product(parts, width),
        BraceExpressionMember::NumberSequence { start, end, increment } => {
            let step = increment.abs().max(1) * if end < start { -1 } else { 1 };
            Some(count(start, step, end)?.map(|number| format!("{number:0width$}")).collect())
        }
        BraceExpressionMember::CharSequence { start, end, .. } => {
            Some((start..=end).map(String::from).collect())
        }
    }
}

/// The numbers from `start` to `end`, unless they are too many.
pub fn count(start: i64, step: i64, end: i64) -> Option<impl Iterator<Item = i64>> {
    let last = end.checked_sub(start)?.checked_div(step)?;
    (last < ROUND_LIMIT as i64).then(|| (0..=last).map(move |index| start + index * step))
}

/// The text within `$'..'`.
pub fn unescape_ansi_c(text: &str) -> String {
    let mut bytes = Vec::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (digits, radix, most) = match escape.chars().next() {
            Some('x') => (&escape[1..], 16, 2),
            Some('u') => (&escape[1..], 16, 4),
            _ => (escape, 8, 3),
        };
        let length = digits.chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let code = u32::from_str_radix(&digits[..length], radix).ok();
        let named = escape.chars().next().and_then(|c| "ntre\\'\"".find(c));
        rest = match (code, named) {
            (Some(code), _) if most == 4 => {
                bytes.extend(char::from_u32(code).unwrap_or_default().to_string().bytes());
                &digits[length..]
            }
            (Some(code), _) => {
                bytes.push(code as u8);
                &digits[length..]
            }
            (None, Some(index)) => {
                bytes.push(b"\n\t\r\x1b\\'\""[index]);
                &escape[1..]
            }
            (None, None) => {
                bytes.push(b'\\');
                escape
            }
        };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}
