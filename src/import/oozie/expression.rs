//! Evaluates Oozie's `${..}`. What only a run knows becomes a variable.

use std::collections::HashMap;

use itertools::Itertools as _;

use super::Properties;
use super::element::Element;
use crate::diagnostic::{Diagnostic, Span};
use crate::import::CORRECT_IT;
use crate::import::estate::Estate;
use crate::import::holes::{Offset, Variable, as_operand};
use crate::job::mask::is_sensitive_name;

/// How deep properties may refer to each other, as in Hadoop, and how deep expressions may nest.
const DEPTH_LIMIT: usize = 20;
/// How much text the expressions of one application may produce, in bytes.
const TEXT_LIMIT: usize = 32 << 20;

/// What an expression gives.
#[derive(Clone, Debug)]
pub enum Value {
    Text(String),
    Number(i64),
    /// A time, by its distance from the nominal time; or a frequency.
    Time(Offset),
    /// An instance of a dataset, counted from the current one.
    Instance(i64),
}

/// What expressions can refer to.
pub struct Scope {
    pub properties: Properties,
    /// The axis that stands for a coordinator's nominal time.
    pub nominal_time: Option<String>,
    /// The paths of a coordinator's `data-in` and `data-out` events.
    pub events: HashMap<String, String>,
    /// Whether the coordinator and its datasets share a time zone.
    pub has_one_zone: bool,
    /// The limit that was passed, and where.
    fault: Option<Diagnostic>,
    depth: usize,
    produced: usize,
}

impl Scope {
    pub fn new(properties: Properties) -> Self {
        Self {
            properties,
            nominal_time: None,
            events: HashMap::new(),
            has_one_zone: true,
            fault: None,
            depth: 0,
            produced: 0,
        }
    }

    /// Reports a limit that an expression passed.
    pub fn check(&mut self) -> Result<(), Diagnostic> {
        self.fault.take().map_or(Ok(()), Err)
    }

    /// Adds the defaults of a `parameters` block.
    pub fn add_parameters(&mut self, root: Element<'_>) {
        for (name, value) in root.properties("parameters") {
            self.properties.entry(name).or_insert_with(|| value.text());
        }
    }

    pub fn text_of(&mut self, estate: &mut Estate<'_>, element: Element<'_>) -> String {
        self.text(estate, &element.text(), &element.span())
    }

    pub fn text(&mut self, estate: &mut Estate<'_>, written: &str, at: &Span) -> String {
        let value = self.value(estate, written, at);
        Evaluator { scope: self, estate, at, rest: "" }.printed(value).unwrap_or_default()
    }

    /// A text that is one expression keeps the value's type.
    pub fn value(&mut self, estate: &mut Estate<'_>, written: &str, at: &Span) -> Value {
        let mut text = String::new();
        let mut rest = written;
        while let Some((before, source, after)) =
            split_expression(rest).filter(|_| self.fault.is_none())
        {
            let mut evaluator = Evaluator { scope: self, estate, at, rest: source };
            let value = evaluator.sum().filter(|_| evaluator.rest.trim().is_empty());
            let value = value.unwrap_or_else(|| evaluator.unknown(source));
            if text.is_empty()
                && before.is_empty()
                && after.is_empty()
                && !matches!(value, Value::Text(_))
            {
                return value;
            }
            let printed = evaluator.printed(value).unwrap_or_default();
            self.produced += printed.len() + 1;
            if self.produced > TEXT_LIMIT {
                self.give_up("its expressions produce more than 32 MB of text", at);
            }
            text.extend([before, &printed]);
            rest = after;
        }
        Value::Text(text + rest)
    }

    fn give_up(&mut self, problem: &str, at: &Span) {
        let message = format!("cannot import {}: {problem}", at.source().name());
        self.fault.get_or_insert_with(|| {
            Diagnostic::error("import-too-large", message).at(at).with_help(CORRECT_IT)
        });
    }
}

/// The text before, within and after the first `${..}`.
fn split_expression(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let mut quote = None;
    let end = rest.find(|c| {
        match quote {
            None if c == '\'' || c == '"' => quote = Some(c),
            Some(open) if open == c => quote = None,
            _ => {}
        }
        c == '}' && quote.is_none()
    })?;
    Some((before, &rest[..end], &rest[end + 1..]))
}

/// Parses and evaluates in one pass. `None` means that the value cannot be known here.
struct Evaluator<'a, 'e> {
    scope: &'a mut Scope,
    estate: &'a mut Estate<'e>,
    at: &'a Span,
    rest: &'a str,
}

impl<'a> Evaluator<'a, '_> {
    fn unknown(&mut self, source: &str) -> Value {
        let mut words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let name = words.rfind(|it| it.len() > 1 && it.starts_with(char::is_alphabetic));
        let shown: String = source.chars().take(100).collect();
        let variable =
            Variable::doubtful(format!("stands for ${{{shown}}}, which only Oozie knew"), self.at);
        Value::Text(self.estate.holes.variable(source, name.unwrap_or("value"), variable))
    }

    fn printed(&mut self, value: Value) -> Option<String> {
        match value {
            Value::Text(text) => Some(text),
            Value::Number(number) | Value::Instance(number) => Some(number.to_string()),
            Value::Time(offset) => self.formatted(offset, "%Y-%m-%dT%H:%MZ"),
        }
    }

    fn formatted(&mut self, offset: Offset, format: &str) -> Option<String> {
        let time = offset.applied_to(self.scope.nominal_time.as_ref()?);
        Some(self.estate.holes.expression(format!("{time} | date({})", as_operand(format))))
    }

    fn eat(&mut self, symbols: &[char]) -> Option<char> {
        let rest = self.rest.trim_start();
        let symbol = rest.chars().next().filter(|c| symbols.contains(c))?;
        self.rest = &rest[1..];
        Some(symbol)
    }

    fn sum(&mut self) -> Option<Value> {
        if self.scope.depth >= DEPTH_LIMIT {
            self.scope.give_up(
                &format!("its properties refer to themselves, or nest deeper than {DEPTH_LIMIT}"),
                self.at,
            );
            return None;
        }
        self.scope.depth += 1;
        let value = self.chain(&['+', '-'], |this| this.chain(&['*', '/', '%'], Self::operand));
        self.scope.depth -= 1;
        value
    }

    fn chain(
        &mut self,
        operators: &[char],
        operand: fn(&mut Self) -> Option<Value>,
    ) -> Option<Value> {
        let mut value = operand(self)?;
        while let Some(operator) = self.eat(operators) {
            let (left, right) = (number(&value)?, number(&operand(self)?)?);
            value = Value::Number(match operator {
                '+' => left.checked_add(right)?,
                '-' => left.checked_sub(right)?,
                '*' => left.checked_mul(right)?,
                '/' => left.checked_div(right)?,
                _ => left.checked_rem(right)?,
            });
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<Value> {
        let is_negative = self.eat(&['-']).is_some();
        let value = match self.eat(&['(', '\'', '"']) {
            Some('(') => self.sum().filter(|_| self.eat(&[')']).is_some())?,
            Some(quote) => {
                let text;
                (text, self.rest) = self.rest.split_once(quote)?;
                Value::Text(text.to_owned())
            }
            None => self.word()?,
        };
        if is_negative { number(&value)?.checked_neg().map(Value::Number) } else { Some(value) }
    }

    fn word(&mut self) -> Option<Value> {
        let rest: &'a str = self.rest.trim_start();
        let length =
            rest.find(|c: char| !c.is_alphanumeric() && !"_.:".contains(c)).unwrap_or(rest.len());
        let word;
        (word, self.rest) = rest.split_at(length);
        if word.is_empty() || word.starts_with(|c: char| c.is_ascii_digit()) {
            return word.parse().ok().map(Value::Number);
        }
        if self.eat(&['(']).is_none() {
            return Some(self.property(word));
        }
        let mut arguments = Vec::new();
        while self.eat(&[')']).is_none() {
            arguments.push(self.sum()?);
            self.eat(&[',']);
        }
        self.call(word, &arguments)
    }

    fn property(&mut self, name: &str) -> Value {
        let bytes = ["KB", "MB", "GB", "TB"].iter().position(|unit| *unit == name);
        Value::Text(match (self.scope.properties.get(name).cloned(), bytes) {
            (Some(written), _)
                if is_sensitive_name(name) && !written.is_empty() && !written.contains("${") =>
            {
                self.estate.secret(name, &written, self.at)
            }
            (Some(written), _) => {
                let is_around = |quote| written.starts_with(quote) && written.ends_with(quote);
                if written.len() > 1 && (is_around('"') || is_around('\'')) {
                    let text =
                        format!("the quotes around the property `{name}` are part of its value");
                    self.estate.note(self.at, text);
                }
                let value = self.scope.value(self.estate, &written, self.at);
                if let Value::Text(text) = &value {
                    self.estate.constants.insert((name.to_owned(), text.clone()));
                }
                return value;
            }
            (None, Some(index)) => return Value::Number(1024 << (10 * index)),
            (None, _) if name == "user.name" => self.estate.holes.user(),
            // Such a name is Hadoop's to expand.
            (None, _) if crate::hadoop::catalogue::lookup(name).is_some() => format!("${{{name}}}"),
            (None, _) => {
                let variable = Variable::about(format!("the property {name}, which no file sets"));
                self.estate.holes.variable(name, name, variable)
            }
        })
    }

    fn call(&mut self, function: &str, arguments: &[Value]) -> Option<Value> {
        use Value::{Text, Time};
        let count = arguments.first().and_then(number);
        Some(match (function, arguments) {
            ("wf:user" | "coord:user", []) => Text(self.estate.holes.user()),
            ("wf:conf" | "coord:conf", [Text(name)]) => self.property(name),
            ("wf:appPath", []) => self.property(super::WORKFLOW_PATH),
            ("trim", [Text(text)]) => Text(text.trim().to_owned()),
            ("firstNotNull", [first, _]) => first.clone(),
            ("concat", [_, _]) => {
                let texts = arguments.iter().map(|it| self.printed(it.clone()));
                Text(texts.collect::<Option<String>>()?)
            }
            ("coord:dataIn" | "coord:dataOut", [Text(name)]) => {
                Text(self.scope.events.get(name)?.clone())
            }
            ("coord:minutes" | "coord:hours" | "coord:days" | "coord:months", [_]) => {
                Time(Offset::of_unit(&function["coord:".len()..])?.times(count?))
            }
            ("coord:hoursInDay", [_]) => Value::Number(24),
            ("coord:tzOffset", []) if self.scope.has_one_zone => Value::Number(0),
            ("coord:current", [_]) => Value::Instance(count?),
            ("coord:offset", [_, Text(unit)]) => Time(Offset::of_unit(unit)?.times(count?)),
            ("coord:nominalTime", []) => Time(Offset::default()),
            ("coord:dateOffset", [Time(time), count, Text(unit)]) => {
                Time(time.plus(Offset::of_unit(unit)?.times(number(count)?)))
            }
            ("coord:formatTime", [Time(time), Text(pattern)]) => {
                Text(self.formatted(*time, &strftime(pattern)?)?)
            }
            _ => return None,
        })
    }
}

fn number(value: &Value) -> Option<i64> {
    match value {
        Value::Number(number) => Some(*number),
        Value::Text(text) => text.trim().parse().ok(),
        Value::Time(_) | Value::Instance(_) => None,
    }
}

/// A pattern of Java's `SimpleDateFormat` as `date` takes it.
fn strftime(pattern: &str) -> Option<String> {
    let mut format = String::new();
    let mut is_quoted = false;
    for (count, c) in pattern.chars().dedup_with_count() {
        match (c, count) {
            ('\'', _) => is_quoted ^= count % 2 == 1,
            ('%', _) => format += &"%%".repeat(count),
            _ if is_quoted || !c.is_ascii_alphabetic() => {
                format.extend(std::iter::repeat_n(c, count))
            }
            ('y', 2) => format += "%y",
            ('y', _) => format += "%Y",
            ('M', 3) => format += "%b",
            ('D', 3) => format += "%j",
            (_, 1 | 2) => {
                let field = ["m", "d", "H", "M", "S"]["MdHms".find(c)?];
                format.extend([if count == 1 { "%-" } else { "%" }, field]);
            }
            _ => return None,
        }
    }
    Some(format)
}
