//! The paths in a driver's arguments that are known only for a run.
//!
//! Rendering leaves each one in the text between two [`MARK`]s, which no argument can hold.

use crate::job::{Placeholder, Word, WordPart};

pub(super) const MARK: char = '\0';

/// Whether a variable's name is one that placeholders use.
pub(super) fn is_name(name: &str) -> bool {
    matches!(name, "input" | "inputs" | "output" | "scratch")
}

/// The placeholder that an expression stands for, if it is nothing more.
pub(super) fn parse(expression: &str) -> Option<Placeholder> {
    match expression {
        "input" => return Some(Placeholder::Inputs),
        "output" => return Some(Placeholder::Output(None)),
        "scratch" => return Some(Placeholder::Scratch),
        _ => {}
    }
    if let Some(name) = expression.strip_prefix("output.") {
        let is_name = name.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-');
        return is_name.then(|| Placeholder::Output(Some(name.to_owned())));
    }
    let index = expression.strip_prefix("inputs[")?.strip_suffix(']')?;
    index.trim().parse().ok().map(Placeholder::Input)
}

/// Splits a rendered argument at its placeholders.
pub(super) fn parse_word(text: &str) -> Option<Word> {
    let parts = text.split(MARK).enumerate().filter_map(|(index, part)| match index % 2 {
        0 if part.is_empty() => None,
        0 => Some(Some(WordPart::Text(part.to_owned()))),
        _ => Some(parse(part).map(WordPart::Placeholder)),
    });
    parts.collect::<Option<_>>().map(Word)
}
