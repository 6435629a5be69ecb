//! The parts of a text that a file leaves open: variables, axes and expressions over them.
//!
//! Each hole is one character of Unicode's last private plane. A text with holes is thus a plain
//! string, which can be split at spaces, commas and `=` and compared, like any other.

use std::collections::HashMap;

use itertools::Itertools as _;
use serde_json::Value;

use crate::diagnostic::Span;

const FIRST: u32 = 0x10_0000;
const CAPACITY: usize = 0xfffe;
const USUAL_NAME_LENGTH: usize = 16;

/// Whether a character is a hole.
pub fn is_hole(c: char) -> bool {
    u32::from(c) >= FIRST
}

/// Whether a text has no holes.
pub fn is_fixed(text: &str) -> bool {
    !text.contains(is_hole)
}

/// One open part.
#[derive(Clone, Debug)]
pub struct Hole {
    /// What to call it, if no other hole is called that.
    pub name: String,
    /// Whether the name only stands in until the value is assigned to something.
    pub is_unnamed: bool,
    pub meaning: Meaning,
    /// About how many bytes it takes with the holes in it written out.
    pub length: usize,
}

/// What fills a hole.
#[derive(Clone, Debug)]
pub enum Meaning {
    Variable(Variable),
    /// An axis of `for-each`, with its values as a manifest writes them.
    Axis(Value),
    /// A template expression, in which earlier holes stand for their names.
    Expression {
        text: String,
        is_list: bool,
    },
}

/// An entry of `vars`.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Where its value came from, for a comment.
    pub about: String,
    /// Its value. With none it reads the environment, so that a forgotten one is an error.
    pub default: Option<Value>,
    /// The environment variable to read, if not the one named like itself.
    pub environment: Option<String>,
    /// Where the source worked it out at run time, which calls for a warning.
    pub doubt: Option<Span>,
}

impl Variable {
    pub fn about(about: impl Into<String>) -> Self {
        Self { about: about.into(), ..Self::default() }
    }

    pub fn doubtful(about: impl Into<String>, at: &Span) -> Self {
        Self { doubt: Some(at.clone()), ..Self::about(about) }
    }

    pub fn with_default(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }
}

/// Every hole made so far.
#[derive(Default)]
pub struct Holes {
    all: Vec<Hole>,
    by_identity: HashMap<String, char>,
}

impl Holes {
    /// The variable with this identity; made if it is new. An empty `name` leaves it unnamed.
    pub fn variable(&mut self, identity: &str, name: &str, variable: Variable) -> String {
        self.intern(format!("variable {identity}"), name, Meaning::Variable(variable))
    }

    /// The variable that reads the environment variable `name`.
    pub fn environment(&mut self, name: &str) -> String {
        let variable = Variable { environment: Some(name.to_owned()), ..Variable::default() };
        self.variable(&format!("${name}"), name, variable)
    }

    /// The name of the user that jobs run as.
    pub fn user(&mut self) -> String {
        self.environment("USER")
    }

    pub fn axis(&mut self, name: &str, values: Value) -> String {
        self.intern(format!("axis {name} {values}"), name, Meaning::Axis(values))
    }

    pub fn expression(&mut self, text: impl Into<String>) -> String {
        let text = text.into();
        self.intern(format!("value {text}"), "", Meaning::Expression { text, is_list: false })
    }

    pub fn list(&mut self, text: String) -> String {
        self.intern(format!("list {text}"), "", Meaning::Expression { text, is_list: true })
    }

    fn intern(&mut self, identity: String, name: &str, meaning: Meaning) -> String {
        let text = match &meaning {
            Meaning::Expression { text, .. } => text,
            Meaning::Variable(Variable { default: Some(Value::String(text)), .. })
                if !is_fixed(text) =>
            {
                text
            }
            _ => "",
        };
        let lengths = text.chars().map(|c| self.get(c).map_or(1, |hole| hole.length));
        let length = lengths.fold(USUAL_NAME_LENGTH, usize::saturating_add);
        let hole = self.by_identity.entry(identity).or_insert_with(|| {
            let index = self.all.len().min(CAPACITY) as u32;
            self.all.push(Hole {
                name: name.to_owned(),
                is_unnamed: name.is_empty(),
                meaning,
                length,
            });
            char::from_u32(FIRST + index).unwrap_or(char::MAX)
        });
        hole.to_string()
    }

    /// Whether more holes were made than there are characters for.
    pub fn has_overflowed(&self) -> bool {
        self.all.len() > CAPACITY
    }

    pub fn get(&self, hole: char) -> Option<&Hole> {
        self.all.get(u32::from(hole).checked_sub(FIRST)? as usize)
    }

    /// The hole that makes up all of `text`.
    pub fn only(&self, text: &str) -> Option<&Hole> {
        self.get(text.chars().exactly_one().ok()?)
    }

    pub fn only_mut(&mut self, text: &str) -> Option<&mut Hole> {
        let hole = text.chars().exactly_one().ok()?;
        self.all.get_mut(u32::from(hole).checked_sub(FIRST)? as usize)
    }

    /// Whether all of `text` is one hole that holds a list.
    pub fn is_list(&self, text: &str) -> bool {
        self.only(text).is_some_and(|hole| match &hole.meaning {
            Meaning::Expression { is_list, .. } => *is_list,
            Meaning::Variable(variable) => variable.default.as_ref().is_some_and(Value::is_array),
            Meaning::Axis(_) => false,
        })
    }

    /// Names the hole that makes up `text`, if it has no name yet.
    pub fn christen(&mut self, text: &str, name: &str) {
        if let Some(hole) = self.only_mut(text).filter(|hole| hole.is_unnamed) {
            name.clone_into(&mut hole.name);
            hole.is_unnamed = false;
        }
    }

    /// What `text` probably looks like: variables give way to their defaults, or else their names.
    pub fn guess(&self, text: &str) -> String {
        let pieces = text.chars().map(|c| match self.get(c) {
            None => c.to_string(),
            Some(Hole {
                meaning: Meaning::Variable(Variable { default: Some(Value::String(text)), .. }),
                ..
            }) => text.clone(),
            Some(hole) => hole.name.to_lowercase(),
        });
        pieces.collect()
    }
}

/// An expression whose value is `text`.
pub fn as_operand(text: &str) -> String {
    let runs = text.chars().chunk_by(|&c| is_hole(c));
    let mut operands = Vec::new();
    for (are_holes, run) in &runs {
        match are_holes {
            true => operands.extend(run.map(String::from)),
            false => operands.push(literal(&run.collect::<String>())),
        }
    }
    match operands.as_slice() {
        [] => literal(""),
        [one] => one.clone(),
        several => format!("({})", several.join(" ~ ")),
    }
}

fn literal(text: &str) -> String {
    match text.contains(|c: char| c.is_control() || c == '\'' || c == '\\') {
        true => Value::from(text).to_string(),
        false => format!("'{text}'"),
    }
}

/// A distance in time. Months have no fixed length, and so count apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Offset {
    pub months: i64,
    pub minutes: i64,
}

impl Offset {
    pub const HOUR: Self = Self { months: 0, minutes: 60 };
    pub const DAY: Self = Self { months: 0, minutes: 24 * 60 };

    /// One of a unit, which may be plural and in any case.
    pub fn of_unit(unit: &str) -> Option<Self> {
        Some(match unit.to_lowercase().trim_end_matches('s') {
            "minute" => Self { months: 0, minutes: 1 },
            "hour" => Self::HOUR,
            "day" => Self::DAY,
            "week" => Self::DAY.times(7),
            "month" => Self { months: 1, minutes: 0 },
            "year" => Self { months: 12, minutes: 0 },
            _ => return None,
        })
    }

    pub fn times(self, factor: i64) -> Self {
        Self {
            months: self.months.saturating_mul(factor),
            minutes: self.minutes.saturating_mul(factor),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            months: self.months.saturating_add(other.months),
            minutes: self.minutes.saturating_add(other.minutes),
        }
    }

    /// The distance as a manifest writes it, if it is all months or all minutes.
    pub fn written(self) -> String {
        match self.minutes {
            0 if self.months != 0 => format!("{}mo", self.months),
            minutes if minutes % Self::DAY.minutes == 0 => {
                format!("{}d", minutes / Self::DAY.minutes)
            }
            minutes if minutes % 60 == 0 => format!("{}h", minutes / 60),
            minutes => format!("{minutes}m"),
        }
    }

    /// The expression for `time` moved by this distance.
    pub fn applied_to(self, time: &str) -> String {
        let parts = [Self { minutes: 0, ..self }, Self { months: 0, ..self }];
        let parts = parts.into_iter().filter(|part| *part != Self::default());
        parts.fold(time.to_owned(), |time, part| format!("{time} | shift('{}')", part.written()))
    }
}
