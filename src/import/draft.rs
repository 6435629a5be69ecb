//! A job as its source gives it, before it has a manifest's keys.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::diagnostic::Span;
use crate::hadoop::catalogue::current_name;
use crate::job::{ClassRole, is_variable_name};

pub const INPUT_DIR: &str = "mapreduce.input.fileinputformat.inputdir";

/// Something that a person must look at: a comment in the manifest, and a warning.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Note {
    pub at: Span,
    pub text: String,
}

impl Note {
    pub fn new(at: &Span, text: impl Into<String>) -> Self {
        Self { at: at.clone(), text: text.into() }
    }
}

/// One job. Any text in it may have holes.
#[derive(Clone, Debug)]
pub struct Draft {
    pub origin: Span,
    /// Its name, if the source has one for it.
    pub name: Option<String>,
    pub notes: Vec<Note>,
    /// Hadoop properties, by their current names.
    pub conf: IndexMap<String, String>,
    pub is_streaming: bool,
    /// Streaming's commands, not encoded.
    pub commands: BTreeMap<ClassRole, String>,
    pub driver: Option<Driver>,
    /// These four are written as a manifest would write them.
    pub jar: Option<String>,
    pub files: Vec<String>,
    pub libjars: Vec<String>,
    pub archives: Vec<String>,
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub client_heap: Option<u32>,
    /// The jobs that ran before it, by their place in the estate.
    pub after: Vec<usize>,
    /// Manifest keys that decide when it runs.
    pub policy: Map<String, Value>,
}

/// What `hadoop jar` or a Java action runs.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    pub main: Option<String>,
    pub args: Vec<String>,
    pub classpath: Vec<String>,
    pub java_opts: Vec<String>,
}

impl Draft {
    pub fn new(origin: &Span) -> Self {
        Self {
            origin: origin.clone(),
            name: None,
            notes: Vec::new(),
            conf: IndexMap::new(),
            is_streaming: false,
            commands: BTreeMap::new(),
            driver: None,
            jar: None,
            files: Vec::new(),
            libjars: Vec::new(),
            archives: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            env: BTreeMap::new(),
            client_heap: None,
            after: Vec::new(),
            policy: Map::new(),
        }
    }

    pub fn note(&mut self, text: impl Into<String>) {
        self.notes.push(Note::new(&self.origin, text));
    }

    pub fn set(&mut self, name: &str, value: impl Into<String>) {
        self.conf.insert(current_name(name.trim()).to_owned(), value.into());
    }

    /// Removes a property, and gives its value unless that is empty.
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.conf.shift_remove(name).filter(|value| !value.is_empty())
    }

    /// Adds a variable that is written `NAME=value`.
    pub fn set_variable(&mut self, assignment: &str) {
        match assignment.split_once('=') {
            Some(("HADOOP_ROOT_LOGGER", "")) => {}
            Some((name, value)) if is_variable_name(name) => {
                self.env.insert(name.to_owned(), value.to_owned());
            }
            _ => self.note("an environment variable that is not NAME=value is left out"),
        }
    }

    /// Sets streaming's mapper, combiner or reducer as its options do: to a class, or else a command.
    pub fn set_program(&mut self, role: ClassRole, written: &str) {
        let written = written.trim();
        if role == ClassRole::Reducer && written == "NONE" {
            self.set("mapreduce.job.reduces", "0");
        } else if is_class_name(written) && written.contains('.') {
            self.set(crate::translate::wiring::property(role, crate::job::Api::Old), written);
        } else if written.eq_ignore_ascii_case("aggregate") {
            self.commands.insert(role, written.to_lowercase());
        } else if !written.is_empty() {
            self.commands.insert(role, written.to_owned());
        }
    }

    /// Sets what `-inputreader CLASS,key=value` sets.
    pub fn set_record_reader(&mut self, written: &str) {
        let mut parts = written.split(',');
        let class = parts.next().unwrap_or_default();
        let package = if class.contains('.') { "" } else { "org.apache.hadoop.streaming." };
        // Streaming's manual leaves out the last word of this class's name.
        let ending = if class == "StreamXmlRecord" { "Reader" } else { "" };
        self.set("stream.recordreader.class", format!("{package}{class}{ending}"));
        for part in parts {
            let (name, value) = part.split_once('=').unwrap_or((part, ""));
            self.set(&format!("stream.recordreader.{name}"), value);
        }
    }
}

/// Whether a word is spelled like a Java class. `Count.R` is a script.
pub fn is_class_name(word: &str) -> bool {
    let simple = word.rsplit('.').next().unwrap_or_default();
    simple.len() > 1
        && simple.starts_with(|c: char| c.is_ascii_uppercase())
        && word.split(['.', '$']).all(is_variable_name)
}

/// Splits a list of paths at the commas outside braces, as Hadoop does with what a user writes.
pub fn split_paths(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let paths = list.split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth <= 0
    });
    paths.map(str::trim).filter(|path| !path.is_empty()).collect()
}

/// The last component of a path.
pub fn base_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Whether `path` is `folder` or lies below it.
pub fn lies_in(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
