//! Follows loops. One whose rounds differ only in its variable becomes an axis of `for-each`.

use std::rc::Rc;

use brush_parser::ast::{
    ArithmeticForClauseCommand, CompoundList, ForClauseCommand, WhileOrUntilClauseCommand,
};
use itertools::Itertools as _;
use serde_json::{Value, json};

use super::launch::is_job;
use super::{Event, Flow, Shell};
use crate::import::draft::Note;
use crate::import::holes::{Variable, is_fixed};

/// A loop with more rounds is taken for one that waits or never ends.
pub const ROUND_LIMIT: usize = 2000;

impl Shell<'_, '_> {
    pub(super) fn for_loop(&mut self, clause: &ForClauseCommand) -> Flow {
        let values = match &clause.values {
            Some(words) => words.iter().flat_map(|word| self.fields(&word.value)).collect(),
            None => self.all_arguments(),
        };
        let is_open =
            |value: &String| self.estate.holes.only(value).is_some() || value.contains('*');
        match values.as_slice() {
            [value] if is_open(value) => {
                self.open_loop(Some(&clause.variable_name), &clause.body.list)
            }
            _ => self.each(&clause.variable_name, &values, &clause.body.list),
        }
    }

    pub(super) fn counting_loop(&mut self, clause: &ArithmeticForClauseCommand) -> Flow {
        let [start, condition, step] = [&clause.initializer, &clause.condition, &clause.updater]
            .map(|part| part.as_ref().map_or("1", |part| &part.value));
        let name = start.split('=').next().unwrap_or_default().trim();
        let mut values = Vec::new();
        self.arithmetic(start);
        loop {
            match self.arithmetic(condition) {
                Some(0) => return self.each(name, &values, &clause.body.list),
                Some(_) if values.len() < ROUND_LIMIT => values.push(self.named(name)),
                _ => return self.open_loop(Some(name), &clause.body.list),
            }
            self.arithmetic(step);
        }
    }

    pub(super) fn while_loop(
        &mut self,
        clause: &WhileOrUntilClauseCommand,
        goes_on_if: bool,
    ) -> Flow {
        let (at, before, first_event) = (self.at.clone(), self.state.clone(), self.events.len());
        for _ in 0..ROUND_LIMIT {
            let variables = self.state.variables.clone();
            self.list(&clause.0);
            match self.state.status {
                Some(status) if status != goes_on_if => return Flow::Next,
                Some(_) => {}
                None => break,
            }
            match self.list(&clause.1.list) {
                Flow::Break => return Flow::Next,
                Flow::Next | Flow::Continue if self.state.variables == variables => break,
                Flow::Next | Flow::Continue => {}
                leaves => return leaves,
            }
        }
        self.state = before;
        self.events.truncate(first_event);
        self.list(&clause.0);
        self.at = at;
        self.open_loop(None, &clause.1.list)
    }

    /// Follows one round of a loop whose rounds only a run could count.
    fn open_loop(&mut self, name: Option<&str>, body: &CompoundList) -> Flow {
        let (at, first_event) = (self.at.clone(), self.events.len());
        if let Some(name) = name {
            let variable =
                Variable::doubtful("takes values that only a run of the script knows", &at);
            let hole = self.estate.holes.variable(&format!("{at} {name}"), name, variable);
            self.assign(name, hole);
        }
        let before = self.state.clone();
        self.list(body);
        if has_job(&self.events[first_event..]) {
            let text = "the rounds of this loop are known only at run time: one is imported, and \
                        `for-each` can list them";
            self.events.insert(first_event, Event::Note(Note::new(&at, text)));
        }
        // Such a loop usually reads the script's options, so what it sets is the user's to choose.
        let after = std::mem::replace(&mut self.state, before);
        for (name, value) in &after.variables {
            let earlier = self.state.variables.get(name);
            if earlier != Some(value) {
                let default = earlier.map(|it| it.join(" ")).filter(|it| !it.is_empty());
                let about = format!("is set by the loop at {at}");
                let variable =
                    Variable { default: default.map(Value::from), ..Variable::about(about) };
                let hole =
                    self.estate.holes.variable(&format!("after {at} {name}"), name, variable);
                self.state.variables.insert(name.clone(), Rc::new(vec![hole]));
            }
        }
        self.state.status = Some(true);
        Flow::Next
    }

    /// Follows every round, then one with an axis for a value. That one stands for all if it agrees.
    fn each(&mut self, name: &str, values: &[String], body: &CompoundList) -> Flow {
        let (before, first_event) = (self.state.clone(), self.events.len());
        for value in values {
            self.state.variables.insert(name.to_owned(), Rc::new(vec![value.clone()]));
            match self.list(body) {
                Flow::Next | Flow::Continue => {}
                Flow::Break => return Flow::Next,
                leaves => return leaves,
            }
        }
        let can_be_axis = |value: &String| is_fixed(value) && !value.contains("{{");
        let is_axis = values.len() > 1
            && values.iter().all(|value| can_be_axis(value) && !label(value).is_empty())
            && values.iter().map(|value| label(value)).all_unique();
        if !is_axis || !has_job(&self.events[first_event..]) {
            return Flow::Next;
        }
        let rounds = self.events.split_off(first_event);
        let after = std::mem::replace(&mut self.state, before);
        let axis = if values.iter().all(|value| label(value) == *value) {
            self.estate.holes.axis(name, axis_values(values))
        } else {
            let rows = values.iter().map(|value| json!({ "name": label(value), "value": value }));
            let axis = self.estate.holes.axis(name, rows.collect());
            self.estate.holes.expression(format!("{axis}.value"))
        };
        self.state.variables.insert(name.to_owned(), Rc::new(vec![axis.clone()]));
        self.list(body);
        self.state = after;
        let pattern = &self.events[first_event..];
        let filled =
            values.iter().flat_map(|value| pattern.iter().map(|it| fill(it, &axis, value)));
        if !filled.eq(rounds.iter().cloned()) {
            self.events.truncate(first_event);
            self.events.extend(rounds);
        }
        Flow::Next
    }
}

pub fn has_job(events: &[Event]) -> bool {
    events.iter().any(|event| matches!(event, Event::Hadoop(call) if is_job(&call.words)))
}

fn fill(event: &Event, axis: &str, value: &str) -> Event {
    let mut event = event.clone();
    let texts = match &mut event {
        Event::Hadoop(call) => call.words.iter_mut().chain(call.environment.values_mut()).collect(),
        Event::Note(note) => vec![&mut note.text],
        Event::Wait => Vec::new(),
    };
    texts.into_iter().for_each(|text| *text = text.replace(axis, value));
    event
}

/// What an instance is called after. It must be able to name a folder.
fn label(value: &str) -> String {
    let parts = value.split(|c: char| c.is_control() || r"/\*?[]{},".contains(c));
    parts.filter(|part| !matches!(*part, "" | "." | "..")).join("-")
}

/// A range where the values count up by one, and otherwise a list.
fn axis_values(values: &[String]) -> Value {
    let first = values[0].parse::<i32>().map_or(0, i64::from);
    let counts_up = (first..).zip(values).all(|(number, value)| number.to_string() == *value);
    match counts_up && values.len() > 3 {
        true => json!({ "from": first, "to": first + values.len() as i64 - 1 }),
        false => json!(values),
    }
}
