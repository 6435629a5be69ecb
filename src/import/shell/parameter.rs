//! Expands `$name` and `${name..}`.

use brush_parser::word::{Parameter, ParameterExpr as Expr, SpecialParameter, SubstringMatchKind};
use itertools::Itertools as _;
use serde_json::json;

use super::condition::matches;
use super::{Arguments, Shell};
use crate::import::holes::{Meaning, Variable, as_operand, is_fixed};

/// Variables that scripts add to, and that are usually unset before.
const ADDED_TO: &[&str] = &["CLASSPATH", "HADOOP_CLASSPATH", "HADOOP_CLIENT_OPTS", "HADOOP_OPTS"];

impl Shell<'_, '_> {
    /// The value of a scalar. One that the script never set comes from the environment.
    pub(super) fn named(&mut self, name: &str) -> String {
        match (self.state.variables.get(name), name) {
            (Some(values), _) => values.first().cloned().unwrap_or_default(),
            (None, "PWD") => self.state.folder.display().to_string(),
            (None, "BASH_SOURCE") => self.script.path.display().to_string(),
            (None, "LOGNAME") => self.estate.holes.user(),
            (None, "RANDOM" | "SECONDS") => self.computed(name),
            (None, _) if ADDED_TO.contains(&name) => String::new(),
            (None, _) => self.estate.holes.environment(name),
        }
    }

    pub(super) fn all_arguments(&mut self) -> Vec<String> {
        if let Arguments::Known(known) = &self.state.arguments {
            return known.clone();
        }
        let variable = Variable::doubtful("stands for the script's arguments", &self.at);
        let identity = format!("{} @", self.program.display());
        vec![self.estate.holes.variable(&identity, "args", variable.with_default(json!([])))]
    }

    fn argument(&mut self, number: usize) -> String {
        match &self.state.arguments {
            Arguments::Known(known) => known.get(number - 1).cloned().unwrap_or_default(),
            Arguments::Unknown { shifted } => {
                let number = number + shifted;
                let file = self.program.file_name().unwrap_or_default().display();
                let variable = Variable::about(format!("argument {number} of {file}"));
                let identity = format!("{} {number}", self.program.display());
                let text = self.estate.holes.variable(&identity, "", variable);
                if let Some(hole) = self.estate.holes.only_mut(&text).filter(|it| it.is_unnamed) {
                    hole.name = format!("arg{number}");
                }
                text
            }
        }
    }

    fn values(&mut self, parameter: &Parameter) -> Vec<String> {
        let value = match parameter {
            Parameter::Named(name) => self.named(name),
            Parameter::Positional(0) | Parameter::Special(SpecialParameter::ShellName) => {
                self.program.display().to_string()
            }
            Parameter::Positional(number) => self.argument(*number as usize),
            Parameter::NamedWithIndex { name, index } => {
                let index = self.arithmetic(index).and_then(|index| usize::try_from(index).ok());
                match (self.state.variables.get(name), index) {
                    (Some(values), Some(index)) => values.get(index).cloned().unwrap_or_default(),
                    (None, Some(0)) => self.named(name),
                    _ => self.computed(name),
                }
            }
            Parameter::NamedWithAllIndices { name, concatenate } => {
                let values = self.state.variables.get(name).map(|it| it.to_vec());
                let values = values.unwrap_or_else(|| vec![self.named(name)]);
                return if *concatenate { vec![values.join(" ")] } else { values };
            }
            Parameter::Special(special) => {
                match (special, &self.state.arguments, self.state.status) {
                    (SpecialParameter::AllPositionalParameters { concatenate }, ..) => {
                        let values = self.all_arguments();
                        return if *concatenate { vec![values.join(" ")] } else { values };
                    }
                    (SpecialParameter::PositionalParameterCount, Arguments::Known(known), _) => {
                        known.len().to_string()
                    }
                    (SpecialParameter::LastExitStatus, _, Some(status)) => {
                        u8::from(!status).to_string()
                    }
                    _ => self.computed(&special.to_string()),
                }
            }
        };
        vec![value]
    }

    pub(super) fn parameter(&mut self, expression: &Expr) -> Vec<String> {
        let value = match expression {
            Expr::Parameter { parameter, indirect: false }
            | Expr::IndicateErrorIfNullOrUnset { parameter, .. } => return self.values(parameter),
            Expr::UseDefaultValues { parameter, default_value, .. } => {
                Some(self.or_default(parameter, default_value.as_deref()))
            }
            Expr::AssignDefaultValues { parameter, default_value, .. } => {
                let value = self.or_default(parameter, default_value.as_deref());
                if let Parameter::Named(name) = parameter {
                    self.assign(name, value.clone());
                }
                Some(value)
            }
            Expr::UseAlternativeValue { parameter, alternative_value, .. } => {
                let value = self.values(parameter).concat();
                let is_open = self.estate.holes.only(&value).is_some();
                if is_open {
                    self.note(format!("`{value}` is taken to be unset here"));
                }
                let alternative =
                    alternative_value.as_deref().filter(|_| !is_open && !value.is_empty());
                Some(self.one_word(alternative.unwrap_or_default()))
            }
            Expr::ParameterLength { parameter, .. } => match (parameter, self.values(parameter)) {
                (Parameter::NamedWithAllIndices { .. }, values) => Some(values.len().to_string()),
                (_, values) => Some(values.concat())
                    .filter(|it| is_fixed(it))
                    .map(|it| it.chars().count().to_string()),
            },
            other => self.edited(other),
        };
        vec![value.unwrap_or_else(|| self.computed(&format!("{expression:?}")))]
    }

    fn or_default(&mut self, parameter: &Parameter, default: Option<&str>) -> String {
        let value = self.values(parameter).join(" ");
        let open = self.estate.holes.only(&value).cloned().and_then(|hole| match hole.meaning {
            Meaning::Variable(variable) if variable.default.is_none() => {
                Some((hole.name, hole.is_unnamed, variable))
            }
            _ => None,
        });
        if open.is_none() && !value.is_empty() {
            return value;
        }
        let default = self.one_word(default.unwrap_or_default());
        match open {
            // `${1:-}` only keeps `set -u` quiet.
            Some(_) if default.is_empty() && matches!(parameter, Parameter::Positional(_)) => value,
            Some((name, is_unnamed, variable))
                if !default.is_empty()
                    && !default.contains(' ')
                    && !default.starts_with('-')
                    && is_fixed(&default) =>
            {
                let identity = format!("{value}:-{default}");
                let text =
                    self.estate.holes.variable(&identity, &name, variable.with_default(default));
                if let Some(hole) = self.estate.holes.only_mut(&text).filter(|it| it.name == name) {
                    hole.is_unnamed = is_unnamed;
                }
                text
            }
            _ => default,
        }
    }

    /// The expansions that cut or change a value.
    fn edited(&mut self, expression: &Expr) -> Option<String> {
        let trimmed =
            |shell: &mut Self, parameter, pattern: &Option<String>, from_start, longest| {
                let value = shell.values(parameter).join(" ");
                trim(&value, &shell.one_word(pattern.as_deref()?), from_start, longest)
            };
        match expression {
            Expr::RemoveSmallestPrefixPattern { parameter, pattern, .. } => {
                trimmed(self, parameter, pattern, true, false)
            }
            Expr::RemoveLargestPrefixPattern { parameter, pattern, .. } => {
                trimmed(self, parameter, pattern, true, true)
            }
            Expr::RemoveSmallestSuffixPattern { parameter, pattern, .. } => {
                trimmed(self, parameter, pattern, false, false)
            }
            Expr::RemoveLargestSuffixPattern { parameter, pattern, .. } => {
                trimmed(self, parameter, pattern, false, true)
            }
            Expr::ReplaceSubstring { parameter, pattern, replacement, match_kind, .. } => {
                let value = self.values(parameter).join(" ");
                let [old, new] = [pattern, replacement.as_deref().unwrap_or_default()]
                    .map(|it| self.one_word(it));
                if old.is_empty()
                    || old.contains(['*', '?', '['])
                    || value.len() * new.len() > super::LENGTH_LIMIT
                {
                    return None;
                }
                match (match_kind, is_fixed(&value)) {
                    (SubstringMatchKind::FirstOccurrence, true) => {
                        Some(value.replacen(&old, &new, 1))
                    }
                    (SubstringMatchKind::Anywhere, true) => Some(value.replace(&old, &new)),
                    (SubstringMatchKind::Anywhere, false) => {
                        let [value, old, new] = [value, old, new].map(|it| as_operand(&it));
                        Some(
                            self.estate
                                .holes
                                .expression(format!("{value} | replace({old}, {new})")),
                        )
                    }
                    _ => None,
                }
            }
            Expr::Substring {
                parameter: parameter @ (Parameter::Named(_) | Parameter::Positional(_)),
                offset,
                length,
                ..
            } => {
                let value = self.values(parameter).concat();
                let mut number =
                    |text: &str| u16::try_from(self.arithmetic(text)?).ok().map(usize::from);
                let start = number(&offset.value)?;
                let length = match length {
                    Some(length) => Some(number(&length.value)?),
                    None => None,
                };
                if is_fixed(&value) {
                    return Some(
                        value.chars().skip(start).take(length.unwrap_or(usize::MAX)).collect(),
                    );
                }
                let end = length.map(|length| (start + length).to_string()).unwrap_or_default();
                Some(self.estate.holes.expression(format!("{}[{start}:{end}]", as_operand(&value))))
            }
            Expr::UppercasePattern { parameter, pattern: None, .. } => {
                Some(self.values(parameter).concat())
                    .filter(|it| is_fixed(it))
                    .map(|it| it.to_uppercase())
            }
            Expr::LowercasePattern { parameter, pattern: None, .. } => {
                Some(self.values(parameter).concat())
                    .filter(|it| is_fixed(it))
                    .map(|it| it.to_lowercase())
            }
            _ => None,
        }
    }
}

/// A value less the start or end that matches a pattern.
fn trim(value: &str, pattern: &str, from_start: bool, longest: bool) -> Option<String> {
    // A final slash makes no difference to a path.
    if pattern == "/" && !from_start {
        return Some(value.strip_suffix('/').unwrap_or(value).to_owned());
    }
    // Matching takes time for each place to cut, and this is longer than any path.
    if value.len() > 4096 {
        return None;
    }
    let mut cuts = value.char_indices().map(|(at, _)| at).chain([value.len()]).collect_vec();
    if from_start == longest {
        cuts.reverse();
    }
    for cut in cuts {
        let (start, end) = value.split_at(cut);
        let (removed, kept) = if from_start { (start, end) } else { (end, start) };
        if matches(removed, pattern)? {
            return Some(kept.to_owned());
        }
    }
    Some(value.to_owned())
}
