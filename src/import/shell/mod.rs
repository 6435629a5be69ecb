//! Finds the Hadoop jobs in a shell script by following it on paper.
//!
//! The interpreter knows the shell's own variables, functions and control flow, and starts nothing.
//! What only a run could tell becomes a hole; a condition on one is followed both ways. The result is
//! a list of [`Event`]s, from which `jobs` makes the drafts.

mod arithmetic;
mod builtins;
mod condition;
mod date;
mod expand;
mod flow;
mod jobs;
mod launch;
mod loops;
mod parameter;
mod simple;
mod substitution;
mod syntax;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::LazyLock;

use brush_parser::ast::FunctionBody;
pub use expand::unescape_ansi_c;
use regex::Regex;
use syntax::Script;

use super::draft::Note;
use super::estate::{Estate, File};
use super::unknown_kind;
use crate::diagnostic::{Diagnostic, Span};

/// The most commands and loop rounds that one script may take to follow.
const STEP_LIMIT: usize = 200_000;
/// The deepest that blocks, calls and sourced files may nest.
const DEPTH_LIMIT: usize = 64;
/// The longest value of a variable or word, in bytes.
const LENGTH_LIMIT: usize = 1 << 20;

/// What a script would do that matters to its jobs.
#[derive(Clone, PartialEq)]
enum Event {
    Hadoop(Invocation),
    /// The `wait` builtin.
    Wait,
    Note(Note),
}

/// A call of `hadoop` or its kin.
#[derive(Clone, PartialEq)]
struct Invocation {
    /// What follows the launcher and its own options, from the subcommand on.
    words: Vec<String>,
    environment: BTreeMap<String, String>,
    folder: PathBuf,
    at: Span,
    /// The innermost condition that it depends on, if that could not be decided.
    condition: Option<Span>,
    writes_file: bool,
    in_background: bool,
}

/// Where the script goes after a command.
#[derive(Clone, Copy, PartialEq)]
enum Flow {
    Next,
    Continue,
    Break,
    Return,
    Exit,
}

/// What a subshell or a branch gets a copy of.
#[derive(Clone)]
struct State {
    /// A scalar is an array of one.
    variables: BTreeMap<String, Rc<Vec<String>>>,
    exported: BTreeSet<String>,
    arguments: Arguments,
    folder: PathBuf,
    /// Whether the latest command succeeded, if that is known.
    status: Option<bool>,
}

#[derive(Clone)]
enum Arguments {
    /// Those of the script itself, less as many as were shifted away.
    Unknown {
        shifted: usize,
    },
    Known(Vec<String>),
}

struct Function {
    body: FunctionBody,
    script: Rc<Script>,
}

/// The earlier values of a function's local variables.
type Shadowed = Vec<(String, Option<Rc<Vec<String>>>)>;

struct Shell<'a, 'e> {
    estate: &'a mut Estate<'e>,
    state: State,
    functions: BTreeMap<String, Rc<Function>>,
    called: HashSet<String>,
    shadowed: Vec<Shadowed>,
    pushed_folders: Vec<PathBuf>,
    /// The path that `$0` gives.
    program: PathBuf,
    /// The text being followed, and the place in it.
    script: Rc<Script>,
    at: Span,
    events: Vec<Event>,
    /// What the commands of a `$(..)` have printed; `Some(None)` once that is not known.
    captured: Option<Option<String>>,
    /// Commands that were only printed, and where.
    echoed: Vec<(String, Span)>,
    clock: date::Clock,
    /// The lines that were followed, by file.
    visited: HashMap<PathBuf, HashSet<usize>>,
    steps: usize,
    depth: usize,
    /// A limit that was passed. Nothing more is followed after it.
    fault: Option<Diagnostic>,
}

pub fn read(estate: &mut Estate<'_>, file: &File) -> Result<(), Diagnostic> {
    let script = Rc::new(Script::of_file(file));
    let program = match script.parse(file.source.text()) {
        Err(error) if launch_lines(file).next().is_some() => return Err(error),
        Err(_) => return Err(unknown_kind(file, "it is neither XML nor a shell script")),
        Ok(program) => program,
    };
    let mut shell = Shell {
        state: State {
            variables: BTreeMap::new(),
            exported: BTreeSet::new(),
            arguments: Arguments::Unknown { shifted: 0 },
            folder: file.folder().to_owned(),
            status: Some(true),
        },
        estate,
        functions: BTreeMap::new(),
        called: HashSet::new(),
        shadowed: Vec::new(),
        pushed_folders: Vec::new(),
        program: file.path.clone(),
        at: script.span(1),
        script,
        events: Vec::new(),
        captured: None,
        echoed: Vec::new(),
        clock: date::Clock::default(),
        visited: HashMap::new(),
        steps: 0,
        depth: 0,
        fault: None,
    };
    shell.program(&program);
    if !loops::has_job(&shell.events) {
        shell.follow_uncalled_functions(file);
    }
    if !loops::has_job(&shell.events) {
        shell.follow_echoed();
    }
    if let Some(fault) = shell.fault {
        return Err(fault);
    }
    for line in shell.unvisited_launches(file) {
        let text = "this job is left out: with the script's own values, it is never reached";
        shell.events.push(Event::Note(Note::new(&shell.script.span(line), text)));
    }
    if shell.clock.is_local {
        let remark = "Dates are in UTC: give the axis a `timezone` if the script ran in another.";
        shell.estate.remarks.insert(remark.to_owned());
    }
    let events = shell.events;
    let before = estate.jobs.len();
    jobs::collect(estate, &events)?;
    if estate.jobs.len() == before {
        return Err(unknown_kind(file, "read as a shell script, it starts no MapReduce job"));
    }
    estate.project.get_or_insert_with(|| file.stem());
    Ok(())
}

/// Whether a text looks as if it starts a job.
fn mentions_launch(text: &str) -> bool {
    static LAUNCH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?i)(hadoop|yarn|mapred)\w*["}]*\s+(jar|streaming)\b"#).expect("is valid")
    });
    LAUNCH.is_match(text)
}

/// The numbers of the lines that look as if they start a job.
fn launch_lines(file: &File) -> impl Iterator<Item = usize> {
    let is_launch = |line: &str| {
        let line = line.trim_start();
        mentions_launch(line.split(" #").next().unwrap_or_default())
            && !line.starts_with('#')
            && !line.starts_with("echo")
    };
    file.source.lines().filter(move |line| is_launch(line.text())).map(|line| line.line())
}

impl Shell<'_, '_> {
    fn unvisited_launches(&self, file: &File) -> Vec<usize> {
        let visited = self.visited.get(&file.path);
        launch_lines(file).filter(|line| !visited.is_some_and(|it| it.contains(line))).collect()
    }

    /// A file of functions, or one that calls them by a computed name, still holds jobs.
    fn follow_uncalled_functions(&mut self, file: &File) {
        let mut functions: Vec<_> = self.functions.clone().into_iter().collect();
        functions.retain(|(_, function)| function.script.path == file.path);
        functions.sort_by_key(|(_, function)| syntax::lines_of(&function.body).0);
        for (name, function) in functions {
            if !self.called.contains(&name) && !self.unvisited_launches(file).is_empty() {
                self.call(&name, &function, Arguments::Unknown { shifted: 0 });
            }
        }
    }

    /// Some scripts print their commands, for another to hand to a shell.
    fn follow_echoed(&mut self) {
        for (text, at) in std::mem::take(&mut self.echoed) {
            self.at = at;
            self.note("the script only prints this command");
            self.text(&text);
        }
    }

    fn note(&mut self, text: impl Into<String>) {
        self.events.push(Event::Note(Note::new(&self.at, text)));
    }

    /// Counts work, and tells whether to go on.
    fn spend(&mut self, steps: usize) -> bool {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > STEP_LIMIT {
            self.give_up(&format!("takes more than {STEP_LIMIT} steps to follow"));
        }
        self.fault.is_none()
    }

    fn give_up(&mut self, problem: &str) {
        let error = Diagnostic::error("import-too-large", format!("the script {problem}"));
        let help = "copy its Hadoop commands to a smaller script, and import that";
        self.fault.get_or_insert(error.at(&self.at).with_help(help));
    }
}
