//! Fills in the templates of one instance.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;
use jiff::tz::TimeZone;
use minijinja::{ErrorKind, Value};

use super::filters::{ZONE, Zone};
use super::value::{check_size, to_node, to_value};
use super::variables::{Evaluated, Variables};
use super::{
    Compiled, Expressions, Piece, engine_error, has_expressions, pieces, place_of, template_error,
};
use crate::diagnostic::{Diagnostic, Span};
use crate::manifest::decode::suggest;
use crate::manifest::placeholder;
use crate::manifest::tree::{self, Entry, Node, ScalarKind};

/// How deep variables, and the lists and tables in them, may lead to further variables.
const MAX_NESTING: usize = 100;

/// The variables that one instance, or the target, can use.
pub(in crate::manifest) struct Scope<'a> {
    expressions: &'a Expressions<'a>,
    project: &'a Variables,
    job: Option<(&'a Arc<str>, &'a Variables)>,
    axes: Vec<(&'a str, Value)>,
    zone: Option<&'a TimeZone>,
    /// Variables that were rendered here. `None` marks one that is being rendered.
    evaluated: HashMap<Arc<str>, Option<Result<Evaluated, Diagnostic>>>,
    /// Every name looked up so far.
    reads: Vec<Arc<str>>,
    nesting: usize,
}

/// Where in a job a value stands.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Job,
    Driver,
    DriverArgs,
    Elsewhere,
}

impl<'a> Scope<'a> {
    pub fn new(expressions: &'a Expressions<'a>, project: &'a Variables) -> Self {
        Self {
            expressions,
            project,
            job: None,
            axes: Vec::new(),
            zone: None,
            evaluated: HashMap::new(),
            reads: Vec::new(),
            nesting: 0,
        }
    }

    /// Adds a job's name and variables, and the axes and time zone of its instance.
    pub fn in_job(
        self,
        job: (&'a Arc<str>, &'a Variables),
        axes: Vec<(&'a str, Value)>,
        zone: Option<&'a TimeZone>,
    ) -> Self {
        Self { job: Some(job), axes, zone, ..self }
    }

    /// Fills in a value.
    pub fn render(&mut self, node: &Node) -> Result<Node, Diagnostic> {
        self.render_at(node, Position::Elsewhere)
    }

    /// Whether anything rendered so far depends on an axis.
    pub fn has_read_an_axis(&self) -> bool {
        self.axes.iter().any(|(axis, _)| self.reads.iter().any(|name| **name == **axis))
    }

    /// Fills in the keys of a job, and leaves a driver's placeholders marked.
    pub fn render_job(&mut self, keys: &Node) -> Result<Node, Vec<Diagnostic>> {
        let entries = keys.entries().iter().map(|entry| self.render_entry(entry, Position::Job));
        let (entries, errors): (Vec<_>, Vec<_>) = entries.partition_result();
        if errors.is_empty() { Ok(Node::table(entries, &keys.span)) } else { Err(errors) }
    }

    fn render_entry(&mut self, entry: &Entry, table: Position) -> Result<Entry, Diagnostic> {
        let position = match (table, &*entry.key) {
            (Position::Job, "driver") => Position::Driver,
            (Position::Driver, "args") => Position::DriverArgs,
            _ => Position::Elsewhere,
        };
        Ok(entry.holding(self.render_at(&entry.node, position)?))
    }

    fn render_at(&mut self, node: &Node, position: Position) -> Result<Node, Diagnostic> {
        if !has_expressions(node) {
            return Ok(node.clone());
        }
        if self.nesting >= MAX_NESTING {
            let message = format!("variables refer to each other more than {MAX_NESTING} deep");
            return Err(Diagnostic::error("limit", message)
                .at(&node.span)
                .with_help("merge some of them"));
        }
        self.nesting += 1;
        let rendered = match &node.value {
            tree::Value::List(items) => self.render_list(items, &node.span, position),
            tree::Value::Table(entries) => self.render_table(entries, &node.span, position),
            _ => self.render_string(node.text().unwrap_or_default(), &node.span, position),
        };
        self.nesting -= 1;
        rendered
    }

    fn render_table(
        &mut self,
        all: &[Entry],
        span: &Span,
        at: Position,
    ) -> Result<Node, Diagnostic> {
        let (mut rendered, mut size) = (Vec::with_capacity(all.len()), 0);
        for entry in all {
            let entry = self.render_entry(entry, at)?;
            size += entry.node.size();
            check_size(size, span)?;
            rendered.push(entry);
        }
        Ok(Node::table(rendered, span))
    }

    fn render_list(&mut self, all: &[Node], span: &Span, at: Position) -> Result<Node, Diagnostic> {
        let (mut rendered, mut size) = (Vec::with_capacity(all.len()), 0);
        for item in all {
            let result = self.render_at(item, at)?;
            size += result.size();
            check_size(size, span)?;
            // The list that an expression gives is spliced in.
            match item.text() {
                Some(_) => rendered.extend_from_slice(result.items()),
                None => rendered.push(result),
            }
        }
        Ok(Node::list(rendered, span))
    }

    fn render_string(&mut self, text: &str, span: &Span, at: Position) -> Result<Node, Diagnostic> {
        if let Ok(Piece::Expression(whole)) = pieces(text).exactly_one() {
            return self.evaluate(whole, span, at);
        }
        let mut rendered = String::with_capacity(text.len() + 32);
        for piece in pieces(text) {
            match piece {
                Piece::Text(text) => rendered += text,
                Piece::Expression(expression) => {
                    rendered += self.evaluate(expression, span, at)?.text().ok_or_else(|| {
                        let message = "a list or a table cannot be part of a string";
                        template_error(message, &place_of(expression, span))
                            .with_help("pick one item, or add a filter such as | join(',')")
                    })?;
                    check_size(rendered.len(), span)?;
                }
                Piece::Unclosed => {}
            }
        }
        Ok(Node::scalar(ScalarKind::Text, &rendered, span))
    }

    fn evaluate(&mut self, text: &str, span: &Span, at: Position) -> Result<Node, Diagnostic> {
        if at == Position::DriverArgs && placeholder::parse(text).is_some() {
            let marked = format!("{0}{text}{0}", placeholder::MARK);
            return Ok(Node::scalar(ScalarKind::Text, &marked, span));
        }
        let compiled = &self.expressions.compiled[text];
        if at == Position::DriverArgs && compiled.names.iter().any(|it| placeholder::is_name(it)) {
            return Err(template_error("a placeholder must stand alone", &place_of(text, span))
                .with_help("it is known only for a run, so it takes no filters or operators"));
        }
        let value = match &compiled.names[..] {
            [name] if **name == *text => {
                self.look_up(name, span)?.ok_or_else(|| self.undefined(name, text, span))?
            }
            _ => self.run(compiled, text, span)?,
        };
        to_node(&value, span, &|| self.no_value(text, span))
    }

    fn run(
        &mut self,
        compiled: &Compiled<'_>,
        text: &str,
        span: &Span,
    ) -> Result<Value, Diagnostic> {
        let (mut context, mut failures) = (Vec::new(), HashMap::new());
        for name in &compiled.names {
            let value = match self.look_up(name, span) {
                Ok(Some(value)) => Ok(value),
                Ok(None) if text.contains("default") || text.contains("defined") => continue,
                Ok(None) => Err(self.undefined(name, text, span)),
                Err(error) if error.code == "limit" => return Err(error),
                Err(error) => Err(error),
            };
            // An invalid value fails only if it is reached, which a branch not taken is not.
            let value = value.unwrap_or_else(|error| {
                failures.insert(&**name, error);
                minijinja::Error::new(ErrorKind::BadSerialization, name.to_string()).into()
            });
            context.push((Arc::clone(name), value));
        }
        self.reads.push(ZONE.into());
        context.extend(self.zone.map(|zone| (ZONE.into(), Value::from_object(Zone(zone.clone())))));
        compiled.expression.eval(Value::from_pairs(context)).map_err(|cause| {
            match (cause.kind(), cause.detail().and_then(|name| failures.remove(name))) {
                (ErrorKind::BadSerialization, Some(error)) => error,
                (ErrorKind::UndefinedError, _) => self.no_value(text, span),
                _ => engine_error(&cause, &place_of(text, span)),
            }
        })
    }

    fn look_up(&mut self, name: &Arc<str>, span: &Span) -> Result<Option<Value>, Diagnostic> {
        self.reads.push(Arc::clone(name));
        if let Some((_, value)) = self.axes.iter().find(|(axis, _)| **axis == **name) {
            return Ok(Some(value.clone()));
        }
        if let Some((job, _)) = self.job.filter(|_| &**name == "job") {
            return Ok(Some(Arc::clone(job).into()));
        }
        let own = self.job.and_then(|(_, variables)| variables.get(name));
        let Some(variable) = own.or_else(|| self.project.get(name)) else {
            return Ok(None);
        };
        let shared = variable.shared.get().filter(|it| self.can_share(it, own.is_some()));
        let evaluated = match (shared, self.evaluated.get(name)) {
            (Some(known), _) => known.clone(),
            (None, Some(Some(known))) => known.clone()?,
            (None, Some(None)) => {
                return Err(template_error(format!("`{name}` is defined by itself"), span)
                    .with_help(
                        "a later layer replaces a variable: give one of them another name",
                    ));
            }
            (None, None) => {
                let evaluated = self.evaluate_variable(name, &variable.node)?;
                if self.can_share(&evaluated, own.is_some()) {
                    variable.shared.get_or_init(|| evaluated.clone());
                }
                evaluated
            }
        };
        self.reads.extend_from_slice(&evaluated.reads);
        Ok(Some(evaluated.value))
    }

    fn evaluate_variable(&mut self, name: &Arc<str>, node: &Node) -> Result<Evaluated, Diagnostic> {
        self.evaluated.insert(Arc::clone(name), None);
        let first_read = self.reads.len();
        let rendered = self.render(node);
        let reads = self.reads.drain(first_read..).unique().collect();
        let evaluated = rendered.map(|node| Evaluated { value: to_value(&node), reads });
        self.evaluated.insert(Arc::clone(name), Some(evaluated.clone()));
        evaluated
    }

    /// Whether a variable read nothing that this scope sees otherwise than the others that use it.
    fn can_share(&self, evaluated: &Evaluated, is_the_jobs: bool) -> bool {
        let job = self.job.filter(|_| !is_the_jobs);
        !evaluated.reads.iter().any(|name| {
            self.axes.iter().any(|(axis, _)| **axis == **name)
                || (&**name == ZONE && self.zone.is_some())
                || job.is_some_and(|(_, own)| &**name == "job" || own.get(name).is_some())
        })
    }

    fn undefined(&self, name: &str, expression: &str, span: &Span) -> Diagnostic {
        let own = self.job.iter().flat_map(|(_, variables)| variables.names().chain(["job"]));
        let known = self.axes.iter().map(|(axis, _)| *axis).chain(own).chain(self.project.names());
        let help = if placeholder::is_name(name) {
            format!("`{name}` is a placeholder only where it is written in `driver.args`")
        } else if expression.contains(&format!("{name}-"))
            || expression.contains(&format!("-{name}"))
        {
            "`-` subtracts: write names with `_`, and move a date with shift('-1d')".to_owned()
        } else if let Some(nearest) = crate::diagnostic::nearest(name, known) {
            format!("did you mean `{nearest}`?")
        } else {
            format!("define it in `vars`, or pass --var {name}=VALUE")
        };
        Diagnostic::error("undefined-variable", format!("undefined variable `{name}`"))
            .at(&place_of(expression, span))
            .with_help(help)
    }

    /// The error for an expression that comes to nothing, most often by naming a missing column.
    fn no_value(&self, expression: &str, span: &Span) -> Diagnostic {
        let mut error =
            Diagnostic::error("undefined-variable", format!("`{expression}` has no value"))
                .at(&place_of(expression, span));
        let is_name = |c: char| c.is_alphanumeric() || c == '_';
        let missing_key = self.axes.iter().find_map(|(axis, row)| {
            let keys: Vec<_> = row.as_object()?.try_iter()?.map(|key| key.to_string()).collect();
            let path = format!("{axis}.");
            let mut named =
                expression.split(&path).skip(1).filter_map(|it| it.split(|c| !is_name(c)).next());
            let key = named.find(|key| row.get_attr(key).is_ok_and(|it| it.is_undefined()))?;
            suggest(key, keys.iter().map(String::as_str))
        });
        error.help = missing_key.or_else(|| {
            Some("check the keys that it names, and give an `if` its `else`".to_owned())
        });
        error
    }
}
