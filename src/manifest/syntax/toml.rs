//! TOML.

use std::sync::Arc;

use itertools::Itertools as _;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{MAX_DEPTH, help_for_line, too_deep};
use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::manifest::tree::{Entry, Node, ScalarKind};

/// Errors past these are mostly echoes of the first ones.
const MAX_ERRORS: usize = 10;

pub(super) fn parse(source: &Arc<Source>) -> Result<Node, Diagnostics> {
    let (table, errors) = DeTable::parse_recoverable(source.text());
    if let Some(error) = errors.iter().find(|error| error.message().contains("recurs")) {
        return Err(too_deep(&source.span(error.span().unwrap_or_default())).into());
    }
    if !errors.is_empty() {
        let start = |error: &toml::de::Error| error.span().unwrap_or_default().start;
        let line = |error: &&toml::de::Error| source.span(start(error)..start(error)).line();
        let errors = errors.iter().unique_by(line).sorted_by_key(|error| start(error));
        return Err(errors.take(MAX_ERRORS).map(|error| explain(error, source)).collect());
    }
    Ok(convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), source, 0)?)
}

fn convert(
    value: Spanned<DeValue<'_>>,
    source: &Arc<Source>,
    depth: usize,
) -> Result<Node, Diagnostic> {
    let span = source.span(value.span());
    if depth > MAX_DEPTH {
        return Err(too_deep(&span));
    }
    Ok(match value.into_inner() {
        // Git on Windows changes the line ends inside a multi-line string too.
        DeValue::String(text) if span.text().contains('\r') => {
            Node::scalar(ScalarKind::Text, &text.replace("\r\n", "\n"), &span)
        }
        DeValue::String(text) => Node::scalar(ScalarKind::Text, &text, &span),
        DeValue::Datetime(_) => Node::scalar(ScalarKind::Text, span.text(), &span),
        DeValue::Boolean(_) => Node::scalar(ScalarKind::Boolean, span.text(), &span),
        // Hadoop would not read TOML's digit separators.
        DeValue::Integer(_) | DeValue::Float(_) => {
            Node::scalar(ScalarKind::Number, &span.text().replace('_', ""), &span)
        }
        DeValue::Array(items) => {
            let items = items.into_iter().map(|item| convert(item, source, depth + 1));
            Node::list(items.collect::<Result<Vec<_>, _>>()?, &span)
        }
        DeValue::Table(table) => {
            let entries = table.into_iter().map(|(key, value)| {
                let node = convert(value, source, depth + 1)?;
                Ok(Entry { key: (**key.get_ref()).into(), key_span: source.span(key.span()), node })
            });
            Node::table(entries.collect::<Result<Vec<_>, Diagnostic>>()?, &span)
        }
    })
}

fn explain(error: &toml::de::Error, source: &Arc<Source>) -> Diagnostic {
    let span = source.span(error.span().unwrap_or_default());
    let message = error.message();
    let line = source.line(span.line());
    let (line, key) = (line.text(), span.text());
    let quote_key = "if this is a Hadoop property, put its whole name in quotes";
    if message.starts_with("duplicate key") {
        let is_dotted = line.split('=').next().is_some_and(|keys| keys.contains('.'));
        let help = if is_dotted && line.contains('=') { quote_key } else { "keep one of the two" };
        let message = format!("duplicate key `{key}`");
        return Diagnostic::error("duplicate-key", message).at(&span).with_help(help);
    }
    let help = help_for_line(line).or(if message.contains("dotted key") {
        Some(quote_key)
    } else if message.contains("leading zero") {
        Some("put the value in quotes to keep its zero")
    } else if message.contains("carriage return") {
        Some("save the file with Unix or Windows line ends")
    } else if message.contains("escape") {
        Some("in 'single quotes' a backslash stands for itself")
    } else {
        None
    });
    let mut finding = Diagnostic::error("syntax", format!("invalid TOML: {message}")).at(&span);
    finding.help = help.map(str::to_owned);
    finding
}
