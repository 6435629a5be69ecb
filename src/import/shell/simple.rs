//! Follows one command: assignments, calls, Hadoop's launchers, and the commands around them.

use std::collections::BTreeMap;
use std::rc::Rc;

use brush_parser::ast::{
    Assignment, AssignmentName, AssignmentValue, Command, CommandPrefixOrSuffixItem as Item,
    IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, SimpleCommand,
};
use itertools::Itertools as _;

use super::syntax::{Script, lines_of};
use super::{Arguments, Event, Flow, Invocation, Shell, mentions_launch};
use crate::import::draft::base_name;
use crate::import::holes::is_fixed;
use crate::job::is_variable_name;
use crate::job::mask::is_sensitive_name;

/// Commands that only print, or only prepare the machine, unless they write a file.
const HARMLESS: &[&str] = &[
    "[", "alias", "awk", "basename", "bc", "cat", "chgrp", "chmod", "chown", "clear", "cmp",
    "command", "cut", "date", "diff", "dirname", "du", "echo", "egrep", "expr", "find", "getopt",
    "grep", "hash", "head", "hostname", "id", "less", "logger", "ls", "mkdir", "more", "paste",
    "printf", "pwd", "readlink", "realpath", "sed", "seq", "shopt", "sleep", "sort", "tail", "tee",
    "tput", "tr", "trap", "type", "ulimit", "umask", "uname", "uniq", "wc", "which", "whoami",
];

/// Commands whose status is an answer.
const QUESTIONS: &[&str] =
    &["cmp", "command", "diff", "egrep", "grep", "hash", "ls", "type", "which"];

/// Commands that run a script that they are given as a word or on their input.
const SHELLS: &[&str] = &["bash", "docker", "ksh", "runuser", "sh", "ssh", "su", "zsh"];

const DECLARATIONS: &[&str] = &["declare", "export", "local", "readonly", "typeset"];

impl Shell<'_, '_> {
    pub(super) fn simple(&mut self, command: &SimpleCommand) -> Flow {
        self.visit(lines_of(command));
        let assignments =
            command.prefix.iter().flat_map(|it| &it.0).filter_map(|item| match item {
                Item::AssignmentWord(assignment, _) => Some(assignment),
                _ => None,
            });
        let Some(name) = &command.word_or_name else {
            self.state.status = Some(true);
            assignments.for_each(|assignment| drop(self.assignment(assignment)));
            return Flow::Next;
        };
        let items = command.suffix.iter().flat_map(|suffix| &suffix.0).collect_vec();
        if DECLARATIONS.contains(&name.value.as_str()) {
            self.declare(&name.value, &items);
            return Flow::Next;
        }
        let mut words = self.fields(&name.value);
        for item in &items {
            if let Item::Word(word) | Item::AssignmentWord(_, word) = item {
                words.extend(self.fields(&word.value));
            }
        }
        let input = items.iter().find_map(|item| self.here_document(item));
        let writes_file = redirects(command).any(is_to_file);
        if assignments.clone().next().is_none() {
            return self.run(&words, input, writes_file);
        }
        self.subshell(|shell| {
            for assignment in assignments {
                let name = shell.assignment(assignment);
                shell.state.exported.insert(name);
            }
            shell.run(&words, input, writes_file)
        })
    }

    fn visit(&mut self, (first, last): (usize, usize)) {
        if self.script.within.is_none() {
            self.visited.entry(self.script.path.clone()).or_default().extend(first..=last);
        }
    }

    fn here_document(&mut self, item: &Item) -> Option<String> {
        let Item::IoRedirect(IoRedirect::HereDocument(_, document)) = item else { return None };
        let start = lines_of(&document.here_end).0;
        self.visit((
            start,
            lines_of(&document.doc).1.max(start + document.doc.value.lines().count()),
        ));
        let text = &document.doc.value;
        let expands = document.requires_expansion && mentions_launch(text);
        Some(if expands { self.document(text) } else { text.clone() })
    }

    fn declare(&mut self, command: &str, items: &[&Item]) {
        let mut exports = command == "export";
        for item in items {
            let name = match item {
                Item::AssignmentWord(_, word) | Item::Word(word) => {
                    word.value.split(['=', '+', '[']).next().unwrap_or_default()
                }
                _ => continue,
            };
            exports |= name == "-x";
            if let Some(shadowed) = self.shadowed.last_mut().filter(|_| command == "local") {
                shadowed.push((name.to_owned(), self.state.variables.get(name).cloned()));
            }
            if let Item::AssignmentWord(assignment, _) = item {
                self.assignment(assignment);
            }
            if exports {
                self.state.exported.insert(name.to_owned());
            }
        }
        self.state.status = Some(true);
    }

    /// Carries out an assignment, and gives the variable's name.
    fn assignment(&mut self, assignment: &Assignment) -> String {
        let (AssignmentName::VariableName(name) | AssignmentName::ArrayElementName(name, _)) =
            &assignment.name;
        let earlier = self.state.variables.get(name).map(|it| it.to_vec()).unwrap_or_default();
        let mut values = match (&assignment.name, &assignment.value) {
            (AssignmentName::VariableName(_), AssignmentValue::Scalar(word)) => {
                let kept = if assignment.append { earlier.concat() } else { String::new() };
                let value = kept + &self.one_word(&word.value);
                self.assign(name, value);
                return name.clone();
            }
            (AssignmentName::ArrayElementName(_, index), AssignmentValue::Scalar(word)) => {
                let index = self.arithmetic(index).and_then(|index| usize::try_from(index).ok());
                let (mut values, value) = (earlier.clone(), self.one_word(&word.value));
                match index.and_then(|index| values.get_mut(index)) {
                    Some(element) => *element = value,
                    None => values.push(value),
                }
                values
            }
            (_, AssignmentValue::Array(items)) => {
                items.iter().flat_map(|(_, word)| self.fields(&word.value)).collect()
            }
        };
        if assignment.append {
            values.splice(0..0, earlier);
        }
        self.spend(values.len() / 16);
        self.state.variables.insert(name.clone(), Rc::new(values));
        name.clone()
    }

    pub(super) fn assign(&mut self, name: &str, mut value: String) {
        if is_sensitive_name(name)
            && is_fixed(&value)
            && !value.is_empty()
            && !value.starts_with('/')
        {
            value = self.estate.secret(name, &value, &self.at);
        }
        self.estate.holes.christen(&value, name);
        if value.contains('/') {
            self.estate.constants.insert((name.to_owned(), value.clone()));
        }
        self.state.variables.insert(name.to_owned(), Rc::new(vec![value]));
    }

    fn run(&mut self, words: &[String], input: Option<String>, writes_file: bool) -> Flow {
        let Some((first, arguments)) = unwrapped(words).split_first() else { return Flow::Next };
        if let Some(function) = self.functions.get(first).cloned() {
            let arguments = self.passed(arguments);
            return self.call(first, &function, arguments);
        }
        if let Some(flow) = self.builtin(first, arguments) {
            return flow;
        }
        let name = base_name(&self.estate.holes.guess(first)).to_owned();
        self.state.status = Some(true);
        if HARMLESS.contains(&name.as_str()) {
            let shown = input.unwrap_or_else(|| arguments.join(" "));
            if mentions_launch(&shown) && (shown.contains(" -input ") || shown.contains(".jar ")) {
                self.echoed.push((shown, self.at.clone()));
            }
            let printed = self.output_of(&name, arguments).filter(|_| !writes_file);
            self.print(printed);
            self.state.status = (!QUESTIONS.contains(&name.as_str())).then_some(true);
            if writes_file && !matches!(name.as_str(), "echo" | "printf" | "date") {
                self.note(format!("the file that `{name}` writes is not carried over"));
            }
        } else if let Some(call) = self.invocation(words, writes_file) {
            let is_question =
                call.words.iter().take(2).any(|word| word == "-test" || word == "-ls");
            self.state.status = (!is_question).then_some(true);
            // rjob knows Hadoop's own classpath.
            self.print(call.words.first().filter(|it| *it == "classpath").map(|_| String::new()));
            self.events.push(Event::Hadoop(call));
        } else if !self.follow_inner_script(&name, unwrapped(words), input) {
            self.print(None);
            self.state.status = None;
            let what =
                if name.is_empty() { "this command".to_owned() } else { format!("`{name}`") };
            self.note(format!("{what} is not carried over"));
        }
        Flow::Next
    }

    /// The arguments of a call. Passing on all of the script's own keeps them apart.
    pub(super) fn passed(&mut self, arguments: &[String]) -> Arguments {
        match arguments == self.all_arguments() {
            true => self.state.arguments.clone(),
            false => Arguments::Known(arguments.to_vec()),
        }
    }

    /// Looks past `sudo`, `time`, `nohup` and any other wrapper for one of Hadoop's launchers.
    fn invocation(&mut self, words: &[String], writes_file: bool) -> Option<Invocation> {
        let (start, own) = (0..words.len()).find_map(|start| {
            Some((start, super::launch::after_launcher(&self.estate.holes, &words[start..])?))
        })?;
        let exported = self.state.exported.iter();
        let mut environment: BTreeMap<_, _> = exported
            .filter_map(|name| Some((name.clone(), self.state.variables.get(name)?.join(" "))))
            .collect();
        let assignments = words[..start].iter().filter_map(|word| word.split_once('='));
        let assignments = assignments.filter(|(name, _)| is_variable_name(name));
        environment.extend(assignments.map(|(name, value)| (name.to_owned(), value.to_owned())));
        Some(Invocation {
            words: own,
            environment,
            folder: self.state.folder.clone(),
            at: self.at.clone(),
            condition: None,
            writes_file,
            in_background: false,
        })
    }

    /// Follows `sh -c`, a here-document for a shell, or another script. Tells whether there was one.
    fn follow_inner_script(&mut self, name: &str, words: &[String], input: Option<String>) -> bool {
        let is_shell = SHELLS.contains(&name);
        let mut texts = words[1..].iter().chain(&input).filter(|_| is_shell);
        if let Some(text) = texts.find(|it| mentions_launch(it) || it.contains("fs -")) {
            let mut is_followed = false;
            self.subshell(|shell| {
                is_followed = shell.text(text).is_some();
                Flow::Next
            });
            return is_followed;
        }
        let start =
            words.iter().take(if is_shell { 3 } else { 1 }).position(|it| it.ends_with(".sh"));
        let Some(start) = start.filter(|&start| self.state.folder.join(&words[start]).is_file())
        else {
            return false;
        };
        let arguments = self.passed(&words[start + 1..]);
        let outer = std::mem::replace(&mut self.program, self.state.folder.join(&words[start]));
        self.subshell(|shell| {
            let exported = shell.state.exported.clone();
            shell.state.variables.retain(|name, _| exported.contains(name));
            shell.state.arguments = arguments;
            shell.source(&words[start])
        });
        self.program = outer;
        true
    }

    pub(super) fn source(&mut self, written: &str) -> Flow {
        let path = self.state.folder.join(written);
        let file =
            Some(&path).filter(|path| path.is_file()).and_then(|it| self.estate.open(it).ok());
        let parsed = file.and_then(|file| {
            let script = Rc::new(Script::of_file(&file));
            let text = file.source.text();
            Some((self.spend(text.len() / 64).then(|| script.parse(text).ok())??, script))
        });
        let Some((program, script)) = parsed else {
            let name = base_name(written);
            self.note(format!(
                "`{name}` could not be read, so its variables come from the environment"
            ));
            return Flow::Next;
        };
        let outer = std::mem::replace(&mut self.script, script);
        let flow = self.program(&program);
        self.script = outer;
        if flow == Flow::Exit { flow } else { Flow::Next }
    }
}

/// A command without the `sudo`, `nohup` or the like that it starts with.
fn unwrapped(mut words: &[String]) -> &[String] {
    let mut is_wrapped = false;
    while let [first, rest @ ..] = words {
        words = match first.as_str() {
            "command" if rest.first().is_some_and(|it| it.starts_with('-')) => break,
            "command" | "env" | "exec" | "nice" | "nohup" | "sudo" | "time" => rest,
            "-u" | "-n" if is_wrapped && !rest.is_empty() => &rest[1..],
            word if is_wrapped && (word.starts_with('-') || word.contains('=')) => rest,
            _ => break,
        };
        is_wrapped = true;
    }
    words
}

/// Whether a command sends its output to a file.
pub fn writes_file(command: &Command) -> bool {
    matches!(command, Command::Simple(simple) if redirects(simple).any(is_to_file))
}

fn redirects(command: &SimpleCommand) -> impl Iterator<Item = &IoRedirect> {
    command.suffix.iter().flat_map(|suffix| &suffix.0).filter_map(|item| match item {
        Item::IoRedirect(redirect) => Some(redirect),
        _ => None,
    })
}

fn is_to_file(redirect: &IoRedirect) -> bool {
    use IoFileRedirectKind::{Append, Clobber, Write};
    match redirect {
        IoRedirect::File(
            None | Some(1),
            Write | Append | Clobber,
            IoFileRedirectTarget::Filename(name),
        ) => !name.value.contains("/dev/"),
        _ => false,
    }
}
