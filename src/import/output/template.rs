//! Writes holes as `{{ }}`, and collects the variables and axes that they need.

use indexmap::IndexMap;
use serde_json::Value;

use super::Table;
use super::names::{Names, identifier};
use crate::import::draft::Note;
use crate::import::holes::{Hole, Holes, Meaning, Variable, is_fixed, is_hole};
use crate::job::mask;

/// The longest expression that is written, in bytes. Each line of a script can double one.
const LENGTH_LIMIT: usize = 10_000;

/// The names given to the holes in use.
pub struct Templates<'a> {
    holes: &'a Holes,
    taken: Names,
    names: IndexMap<char, String>,
    /// The axes that the current job uses.
    axes: Vec<char>,
    /// Whether an expression was left out for its length.
    pub has_overflowed: bool,
}

impl<'a> Templates<'a> {
    pub fn new(holes: &'a Holes) -> Self {
        Self {
            holes,
            taken: Names::default(),
            names: IndexMap::new(),
            axes: Vec::new(),
            has_overflowed: false,
        }
    }

    /// Turns every text of a job into a template, and gives the job's `for-each`.
    pub fn fill_job(&mut self, keys: &mut Table) -> Table {
        for (key, value) in keys.iter_mut() {
            self.fill(
                value,
                matches!(key.as_str(), "input" | "wait-for" | "files" | "libjars" | "archives"),
            );
        }
        let mut axes = std::mem::take(&mut self.axes);
        axes.sort_unstable();
        let axes = axes.into_iter().filter_map(|axis| match &self.holes.get(axis)?.meaning {
            Meaning::Axis(values) => Some((self.names.get(&axis)?.clone(), values.clone())),
            _ => None,
        });
        axes.collect()
    }

    fn fill(&mut self, value: &mut Value, splices: bool) {
        match value {
            Value::String(text) => *text = self.template(text, splices, char::MAX),
            Value::Array(items) => items.iter_mut().for_each(|item| self.fill(item, splices)),
            Value::Object(table) => table.values_mut().for_each(|item| self.fill(item, false)),
            _ => {}
        }
    }

    /// Only holes `below` the one being written count, so that none can contain itself.
    fn template(&mut self, text: &str, splices: bool, below: char) -> String {
        let splices = splices && text.chars().count() == 1;
        let mut written = String::new();
        let mut chars = text.chars().peekable();
        while let Some(c) = chars.next() {
            match self.holes.get(c).filter(|_| c < below) {
                Some(hole) if hole.length > LENGTH_LIMIT => self.has_overflowed = true,
                Some(hole) => match inlined(hole) {
                    Some(value) => {
                        self.names.entry(c).or_default();
                        written += &self.template(value, splices, c);
                    }
                    None => {
                        let is_list =
                            matches!(hole.meaning, Meaning::Expression { is_list: true, .. });
                        let joined = if is_list && !splices { " | join(',')" } else { "" };
                        written += &format!("{{{{ {}{joined} }}}}", self.expression(c, hole));
                    }
                },
                None if c == '{'
                    && chars.peek().is_some_and(|&next| next == '{' || is_hole(next)) =>
                {
                    written += "{{ '{' }}";
                }
                // YAML's writer takes these two for line breaks, and its reader does not.
                None if matches!(c, '\u{2028}' | '\u{2029}') => {
                    written += &format!("{{{{ '\\u{:x}' }}}}", u32::from(c));
                }
                None => written.push(c),
            }
        }
        written
    }

    fn expression(&mut self, own: char, hole: &Hole) -> String {
        let text = match (&hole.meaning, inlined(hole)) {
            (Meaning::Expression { text, .. }, _) => text.clone(),
            (_, Some(value)) => crate::import::holes::as_operand(value),
            (meaning, None) => {
                if matches!(meaning, Meaning::Axis(_)) && !self.axes.contains(&own) {
                    self.axes.push(own);
                }
                let name = self.names.entry(own);
                return name
                    .or_insert_with(|| self.taken.claim(&identifier(&hole.name), "_"))
                    .clone();
            }
        };
        let pieces = text.chars().map(|c| match self.holes.get(c).filter(|_| c < own) {
            Some(inner) if matches!(inner.meaning, Meaning::Expression { .. }) => {
                format!("({})", self.expression(c, inner))
            }
            Some(inner) => self.expression(c, inner),
            None => c.to_string(),
        });
        pieces.collect()
    }

    /// A text for a comment, with holes by their names and no secrets.
    pub fn describe(&self, text: &str) -> String {
        let pieces = text.chars().map(|c| match (self.names.get(&c), self.holes.get(c)) {
            (Some(name), _) if !name.is_empty() => format!("{{{{ {name} }}}}"),
            (_, Some(hole)) if !hole.name.is_empty() => format!("${{{}}}", hole.name),
            (_, Some(_)) => "${..}".to_owned(),
            (_, None) => c.to_string(),
        });
        mask::text(&pieces.collect::<String>()).into_owned()
    }

    fn used(&self) -> impl Iterator<Item = (&String, &Hole, &Variable)> {
        self.names.iter().filter_map(|(&c, name)| {
            let hole = self.holes.get(c)?;
            match &hole.meaning {
                Meaning::Variable(variable) => Some((name, hole, variable)),
                _ => None,
            }
        })
    }

    /// The entries of `vars`: name, value and comment.
    pub fn variables(&self) -> Vec<(String, Value, String)> {
        let entries =
            self.used().filter(|(name, ..)| !name.is_empty()).map(|(name, hole, variable)| {
                let from_environment = || {
                    let name = variable.environment.clone().unwrap_or_else(|| name.to_uppercase());
                    format!("{{{{ env('{name}') }}}}").into()
                };
                let value = match &variable.default {
                    Some(Value::String(text)) if is_secret(&hole.name, text) => from_environment(),
                    Some(Value::String(text)) => text.replace("{{", "{{ '{{' }}").into(),
                    other => other.clone().unwrap_or_else(from_environment),
                };
                let comment = match &variable.doubt {
                    Some(at) => {
                        format!(
                            "{}: {}",
                            super::place(&Note::new(at, "")),
                            self.describe(&variable.about)
                        )
                    }
                    None => self.describe(&variable.about),
                };
                (name.clone(), value, comment)
            });
        entries.collect()
    }

    /// A note on each variable in use that the source worked out at run time.
    pub fn doubts(&self) -> Vec<Note> {
        let notes = self.used().filter_map(|(name, hole, variable)| {
            let subject = match name.is_empty() {
                true => format!("`{}`", hole.name),
                false => format!("the variable `{name}`"),
            };
            let text = format!("{subject} {}", self.describe(&variable.about));
            Some(Note::new(variable.doubt.as_ref()?, text))
        });
        notes.collect()
    }
}

/// Whether a variable's default must not be copied. A path only tells where a secret is.
fn is_secret(name: &str, default: &str) -> bool {
    mask::value(if default.starts_with('/') { "" } else { name }, default) != default
}

/// A default that has holes of its own may use an axis, which `vars` cannot, so it is written out.
fn inlined(hole: &Hole) -> Option<&str> {
    match &hole.meaning {
        Meaning::Variable(variable) => {
            variable.default.as_ref()?.as_str().filter(|it| !is_fixed(it))
        }
        _ => None,
    }
}
