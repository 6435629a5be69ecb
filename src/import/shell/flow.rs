//! Follows lists, pipelines, conditionals and calls.

use std::rc::Rc;

use brush_parser::ast::{
    AndOr, AndOrList, CaseClauseCommand, Command, CompoundCommand, CompoundList, Pipeline, Program,
    SeparatorOperator,
};
use itertools::Itertools as _;

use super::syntax::lines_of;
use super::{Arguments, DEPTH_LIMIT, Event, Flow, Function, Shell, State};
use crate::import::holes::Variable;

/// One way through a conditional.
type Branch<'b, 'a, 'e> = Box<dyn FnOnce(&mut Shell<'a, 'e>) -> Flow + 'b>;

/// The conditions and bodies of an `if`; `else` has no condition.
type Arms<'s> = [(Option<&'s CompoundList>, &'s CompoundList)];

impl<'a, 'e> Shell<'a, 'e> {
    pub(super) fn program(&mut self, program: &Program) -> Flow {
        let mut flows = program.complete_commands.iter().map(|list| self.list(list));
        flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next)
    }

    /// Follows a text that a command holds, as `eval` does.
    pub(super) fn text(&mut self, text: &str) -> Option<Flow> {
        let inner = Rc::new(self.script.inner(&self.at));
        let program = self.spend(text.len() / 64).then(|| inner.parse(text).ok())??;
        let outer = std::mem::replace(&mut self.script, inner);
        let flow = self.program(&program);
        self.script = outer;
        Some(flow)
    }

    pub(super) fn list(&mut self, list: &CompoundList) -> Flow {
        for item in &list.0 {
            let first_event = self.events.len();
            let flow = self.and_or(&item.0);
            if matches!(item.1, SeparatorOperator::Async) {
                self.mark_calls(first_event, |call| call.in_background = true);
            } else if flow != Flow::Next {
                return flow;
            }
        }
        Flow::Next
    }

    pub(super) fn mark_calls(&mut self, first_event: usize, mark: impl Fn(&mut super::Invocation)) {
        for event in &mut self.events[first_event..] {
            if let Event::Hadoop(call) = event {
                mark(call);
            }
        }
    }

    fn and_or(&mut self, list: &AndOrList) -> Flow {
        let mut flow = self.pipeline(&list.first);
        for next in &list.additional {
            let (wanted, pipeline) = match next {
                AndOr::And(pipeline) => (true, pipeline),
                AndOr::Or(pipeline) => (false, pipeline),
            };
            flow = match self.state.status {
                _ if flow != Flow::Next => break,
                Some(status) if status == wanted => self.pipeline(pipeline),
                Some(_) => Flow::Next,
                None => self.either(vec![
                    Box::new(|shell| shell.pipeline(pipeline)),
                    Box::new(move |shell| {
                        shell.state.status = Some(!wanted);
                        Flow::Next
                    }),
                ]),
            };
        }
        flow
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Flow {
        let flow = match pipeline.seq.as_slice() {
            [command] => self.command(command),
            commands => self.pipe(commands),
        };
        self.state.status = self.state.status.map(|status| status != pipeline.bang);
        flow
    }

    fn pipe(&mut self, commands: &[Command]) -> Flow {
        let (mut printed, start) = (None, self.events.len());
        for (index, command) in commands.iter().enumerate() {
            let first_event = self.events.len();
            let outer = self.captured.replace(Some(String::new()));
            self.subshell(|shell| shell.command(command));
            let own = std::mem::replace(&mut self.captured, outer).flatten();
            printed = if index == 0 { own } else { printed.filter(|_| only_lists(command)) };
            if commands[index + 1..].iter().any(super::simple::writes_file) {
                self.mark_calls(first_event, |call| call.writes_file = true);
            }
        }
        // What becomes of a job's log or of a printed output needs no note of its own.
        if self.events[start..].iter().any(|event| matches!(event, Event::Hadoop(_))) {
            let own = self.events.split_off(start).into_iter();
            let is_on_file = |it: &Event| matches!(it, Event::Note(note) if note.text.starts_with("the file that"));
            self.events.extend(own.filter(|event| !is_on_file(event)));
        }
        // Of all that pipes work out, only a list of the files that match a glob can be told.
        self.print(printed.filter(|text| text.contains('*') && !text.trim().contains(' ')));
        Flow::Next
    }

    pub(super) fn subshell(&mut self, follow: impl FnOnce(&mut Self) -> Flow) -> Flow {
        self.spend(self.state.variables.len() / 16);
        let outer = self.state.clone();
        follow(self);
        self.state = State { status: self.state.status, ..outer };
        Flow::Next
    }

    fn command(&mut self, command: &Command) -> Flow {
        self.at = self.script.span(lines_of(command).0);
        if self.depth == DEPTH_LIMIT {
            self.give_up(&format!("nests calls and blocks deeper than {DEPTH_LIMIT}"));
        }
        if !self.spend(1) {
            return Flow::Exit;
        }
        self.depth += 1;
        let flow = match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, _) => self.compound(compound),
            Command::Function(definition) => {
                let function =
                    Function { body: definition.body.clone(), script: Rc::clone(&self.script) };
                self.functions.insert(definition.fname.value.clone(), Rc::new(function));
                Flow::Next
            }
            Command::ExtendedTest(test, _) => {
                self.state.status = self.extended_test(&test.expr);
                Flow::Next
            }
        };
        self.depth -= 1;
        flow
    }

    fn compound(&mut self, command: &CompoundCommand) -> Flow {
        match command {
            CompoundCommand::Arithmetic(command) => {
                self.state.status = self.arithmetic(&command.expr.value).map(|value| value != 0);
                Flow::Next
            }
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(group) => self.subshell(|shell| shell.list(&group.list)),
            CompoundCommand::Coprocess(process) => {
                self.subshell(|shell| shell.command(&process.body))
            }
            CompoundCommand::IfClause(clause) => {
                let rest =
                    clause.elses.iter().flatten().map(|arm| (arm.condition.as_ref(), &arm.body));
                self.arms(
                    &[(Some(&clause.condition), &clause.then)]
                        .into_iter()
                        .chain(rest)
                        .collect_vec(),
                )
            }
            CompoundCommand::CaseClause(clause) => self.case(clause),
            CompoundCommand::ForClause(clause) => self.for_loop(clause),
            CompoundCommand::ArithmeticForClause(clause) => self.counting_loop(clause),
            CompoundCommand::WhileClause(clause) => self.while_loop(clause, true),
            CompoundCommand::UntilClause(clause) => self.while_loop(clause, false),
        }
    }

    fn arms(&mut self, arms: &Arms<'_>) -> Flow {
        let at = self.at.clone();
        let mut branches: Vec<Branch<'_, 'a, 'e>> = Vec::new();
        let mut is_exhaustive = false;
        for &(condition, body) in arms {
            self.state.status = Some(true);
            if condition.is_some_and(|condition| self.list(condition) == Flow::Exit) {
                return Flow::Exit;
            }
            if self.state.status != Some(false) {
                branches.push(Box::new(|shell| shell.list(body)));
            }
            is_exhaustive = self.state.status == Some(true);
            if is_exhaustive {
                break;
            }
        }
        self.at = at;
        self.one_of(branches, is_exhaustive)
    }

    fn case(&mut self, clause: &CaseClauseCommand) -> Flow {
        let value = self.one_word(&clause.value.value);
        let mut branches: Vec<Branch<'_, 'a, 'e>> = Vec::new();
        let mut is_exhaustive = false;
        for item in &clause.cases {
            let patterns = item.patterns.iter().map(|pattern| self.one_word(&pattern.value));
            let matches = patterns.map(|it| super::condition::matches(&value, &it)).collect_vec();
            if matches.iter().any(|outcome| *outcome != Some(false)) {
                branches.push(Box::new(|shell| {
                    item.cmd.as_ref().map_or(Flow::Next, |it| shell.list(it))
                }));
            }
            is_exhaustive = matches.contains(&Some(true));
            if is_exhaustive {
                break;
            }
        }
        self.one_of(branches, is_exhaustive)
    }

    fn one_of(&mut self, mut branches: Vec<Branch<'_, 'a, 'e>>, is_exhaustive: bool) -> Flow {
        self.state.status = Some(true);
        if !is_exhaustive {
            branches.push(Box::new(|_| Flow::Next));
        }
        match branches.len() {
            1 => branches.remove(0)(self),
            _ => self.either(branches),
        }
    }

    /// Follows every branch, and goes on with what those that do not leave the script have in common.
    fn either(&mut self, branches: Vec<Branch<'_, 'a, 'e>>) -> Flow {
        let (at, before) = (self.at.clone(), self.state.clone());
        self.spend(before.variables.len() / 16);
        let outcomes = branches.into_iter().map(|branch| {
            self.state = before.clone();
            let first_event = self.events.len();
            let flow = branch(self);
            (flow, self.state.clone(), first_event..self.events.len())
        });
        let outcomes = outcomes.collect_vec();
        for (index, (.., events)) in outcomes.iter().enumerate() {
            // The alternative of a guard is to stop, which is no reason to doubt the job.
            let is_alternative = |other: usize| {
                other != index && (outcomes[other].0 != Flow::Exit || !outcomes[other].2.is_empty())
            };
            let has_alternative = !events.is_empty() && (0..outcomes.len()).any(is_alternative);
            for event in self.events[events.clone()].iter_mut().filter(|_| has_alternative) {
                if let Event::Hadoop(call) = event {
                    call.condition.get_or_insert_with(|| at.clone());
                }
            }
        }
        let flows = [Flow::Next, Flow::Continue, Flow::Break, Flow::Return];
        let flow = flows.into_iter().find(|flow| outcomes.iter().any(|(own, ..)| own == flow));
        let flow = flow.unwrap_or(Flow::Exit);
        self.at = at;
        self.merge(&outcomes.into_iter().filter(|it| it.0 == flow).map(|it| it.1).collect_vec());
        flow
    }

    /// A variable on which the states differ gets its first value, as a default that can be changed.
    fn merge(&mut self, states: &[State]) {
        let Some(first) = states.first() else { return };
        self.state = first.clone();
        self.state.status =
            states.iter().map(|state| state.status).all_equal_value().ok().flatten();
        self.state.exported.extend(states.iter().flat_map(|state| state.exported.iter().cloned()));
        for name in states.iter().flat_map(|state| state.variables.keys()).unique() {
            let values = states.iter().map(|state| state.variables.get(name));
            let Some(value) =
                values.clone().flatten().next().filter(|_| !values.clone().all_equal())
            else {
                continue;
            };
            let about = "is set under a condition, and has the value of its first branch";
            let merged = match value.as_slice() {
                [text]
                    if !text.contains(char::is_whitespace)
                        && !text.starts_with('-')
                        && !text.is_empty() =>
                {
                    let variable = Variable::doubtful(about, &self.at).with_default(text.as_str());
                    Rc::new(vec![self.estate.holes.variable(
                        &format!("{name}={text}"),
                        name,
                        variable,
                    )])
                }
                // Options and lists of paths cannot be one variable. Other phrases are for logs.
                _ => {
                    let has_options = |it: &Rc<Vec<String>>| {
                        it.join(" ").split(' ').any(|word| word.starts_with(['-', '/']))
                    };
                    if values.flatten().any(has_options) {
                        self.note(format!("`{name}` {about}"));
                    }
                    Rc::clone(value)
                }
            };
            self.state.variables.insert(name.clone(), merged);
        }
    }

    pub(super) fn call(&mut self, name: &str, function: &Function, arguments: Arguments) -> Flow {
        self.called.insert(name.to_owned());
        let outer_arguments = std::mem::replace(&mut self.state.arguments, arguments);
        let outer_script = std::mem::replace(&mut self.script, Rc::clone(&function.script));
        self.shadowed.push(Vec::new());
        let flow = self.compound(&function.body.0);
        for (name, value) in self.shadowed.pop().into_iter().flatten().rev() {
            match value {
                Some(value) => self.state.variables.insert(name, value),
                None => self.state.variables.remove(&name),
            };
        }
        self.state.arguments = outer_arguments;
        self.script = outer_script;
        if flow == Flow::Exit { flow } else { Flow::Next }
    }
}

/// Whether a command of a pipe at most picks from or joins the file names that it is fed.
fn only_lists(command: &Command) -> bool {
    let Command::Simple(simple) = command else { return false };
    let name = simple.word_or_name.as_ref().map_or("", |word| &word.value);
    ["head", "tail", "sort", "tr", "sed", "paste"].contains(&name)
}
