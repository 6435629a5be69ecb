//! `{{ }}` in strings.
//!
//! Strings are split here and only the expressions go to minijinja, so that `{%`, `{#` and `${x}`
//! stay plain text. Each distinct expression is compiled once for the whole project.

mod compare;
mod filters;
mod scope;
mod syntax;
mod value;
mod variables;

use std::collections::HashMap;
use std::sync::Arc;

pub(super) use filters::engine;
use itertools::Itertools as _;
use minijinja::{Environment, Expression};
pub(super) use scope::Scope;
use syntax::{Piece, pieces};
pub(super) use value::{Row, to_value};
pub(super) use variables::{GIVEN_NAMES, Variables};

use super::tree::{Node, Value};
use crate::diagnostic::{Diagnostic, Diagnostics, Span};

/// Every expression of a project, by its text.
pub(super) struct Expressions<'e> {
    engine: &'e Environment<'static>,
    compiled: HashMap<Box<str>, Compiled<'e>>,
}

struct Compiled<'e> {
    expression: Expression<'e, 'static>,
    /// The variables that it names.
    names: Vec<Arc<str>>,
}

impl<'e> Expressions<'e> {
    pub fn new(engine: &'e Environment<'static>) -> Self {
        Self { engine, compiled: HashMap::new() }
    }

    /// Compiles the expressions in all strings below `node`.
    pub fn compile(&mut self, node: &Node, errors: &mut Diagnostics) {
        match &node.value {
            Value::Null => {}
            Value::Scalar(_, text) => {
                for piece in pieces(text) {
                    errors.extend(self.compile_piece(piece, &node.span).err());
                }
            }
            Value::List(items) => items.iter().for_each(|item| self.compile(item, errors)),
            Value::Table(entries) => {
                for entry in entries.iter() {
                    if entry.key.contains("{{") {
                        errors.push(
                            template_error("a key cannot hold `{{ }}`", &entry.key_span)
                                .with_help("only values are templates; `for-each` repeats a job"),
                        );
                    }
                    self.compile(&entry.node, errors);
                }
            }
        }
    }

    fn compile_piece(&mut self, piece: Piece<'_>, string: &Span) -> Result<(), Diagnostic> {
        const ESCAPE: &str = "for the two braces themselves, write {{ '{{' }}";
        match piece {
            Piece::Unclosed => {
                return Err(template_error("`{{` is not closed", string).with_help(ESCAPE));
            }
            Piece::Expression(text) if !self.compiled.contains_key(text) => {
                if syntax::is_too_long(text) {
                    return Err(runaway("has more than 500 names and operators", string));
                }
                let compile = |source: String| {
                    self.engine.compile_expression_owned(source).map_err(|cause| {
                        engine_error(&cause, &place_of(text, string)).with_help(ESCAPE)
                    })
                };
                let written = compile(text.to_owned())?;
                let mut names = variables_in(&written, text);
                let expression = syntax::with_own_comparisons(text).map_or(Ok(written), compile)?;
                // A variable may be called `env` or `range` without hiding the function.
                names
                    .retain(|name| !(self.is_function(name) && text.contains(&format!("{name}("))));
                let names = names.into_iter().map(Arc::from).collect();
                self.compiled.insert(text.into(), Compiled { expression, names });
            }
            Piece::Expression(_) | Piece::Text(_) => {}
        }
        Ok(())
    }

    fn is_function(&self, name: &str) -> bool {
        self.engine.globals().any(|(function, _)| function == name)
    }

    /// Whether any expression names a variable.
    pub fn mention(&self, name: &str) -> bool {
        self.compiled.values().any(|compiled| compiled.names.iter().any(|it| &**it == name))
    }
}

/// The names that an expression may look up, sorted. One too many does no harm.
fn variables_in(expression: &Expression<'_, '_>, text: &str) -> Vec<String> {
    let mut names = expression.undeclared_variables(false);
    // minijinja overlooks the value that is sliced in `day[:7]`.
    if text.contains('[') && text.contains(':') {
        names.extend(syntax::names(text).map(str::to_owned));
    }
    names.into_iter().sorted().collect()
}

/// Whether any string below `node` holds an expression.
pub(super) fn has_expressions(node: &Node) -> bool {
    match node.text() {
        Some(text) => text.contains("{{"),
        None => node.children().any(has_expressions),
    }
}

/// A template that gives `text` as it is.
pub(super) fn escape(text: &str) -> String {
    text.replace("{{", "{{ '{{' }}")
}

/// The place of an expression in the string that holds it, unless escapes hide it.
fn place_of(expression: &str, string: &Span) -> Span {
    let written = string.text();
    let follows_braces = |at: &usize| written[..*at].trim_end().ends_with("{{");
    match written.match_indices(expression).map(|(at, _)| at).find(follows_braces) {
        Some(at) => {
            let start = string.range().start + at;
            string.source().span(start..start + expression.len())
        }
        None => string.clone(),
    }
}

fn template_error(message: impl Into<String>, span: &Span) -> Diagnostic {
    Diagnostic::error("template", message).at(span)
}

fn runaway(what: &str, span: &Span) -> Diagnostic {
    Diagnostic::error("limit", format!("the template {what}"))
        .at(span)
        .with_help("put large data in a file, and ship it with `files`")
}

fn engine_error(cause: &minijinja::Error, span: &Span) -> Diagnostic {
    use minijinja::ErrorKind::{InvalidOperation, OutOfFuel};
    match (cause.kind(), cause.detail()) {
        (OutOfFuel, _) => runaway(&format!("takes more than {} steps", filters::MAX_STEPS), span),
        (InvalidOperation, Some(detail)) => template_error(detail, span),
        (kind, Some(detail)) => template_error(format!("{kind}: {detail}"), span),
        (kind, None) => template_error(kind.to_string(), span),
    }
}
