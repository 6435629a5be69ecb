//! The commands that change the shell's own state.

use std::path::PathBuf;

use super::{Arguments, Event, Flow, Shell};
use crate::hadoop::path::FsPath;
use crate::import::holes::{Variable, is_hole};
use crate::job::is_variable_name;

impl Shell<'_, '_> {
    /// Follows a builtin; `None` for any other command.
    pub(super) fn builtin(&mut self, name: &str, arguments: &[String]) -> Option<Flow> {
        let first = arguments.first().map(String::as_str);
        let status = self.state.status.replace(true);
        match name {
            ":" | "true" => {}
            "false" => self.state.status = Some(false),
            "test" | "[" => {
                let end =
                    arguments.len() - usize::from(arguments.last().is_some_and(|it| it == "]"));
                self.state.status = self.test(&arguments[..end]);
            }
            "exit" => return Some(Flow::Exit),
            "break" => return Some(Flow::Break),
            "continue" => return Some(Flow::Continue),
            "return" => {
                self.state.status = first.map_or(status, |it| Some(it.parse::<u8>().ok()? == 0));
                return Some(Flow::Return);
            }
            "source" | "." if arguments.len() > 1 => {
                let own = self.passed(&arguments[1..]);
                let outer = std::mem::replace(&mut self.state.arguments, own);
                let flow = self.source(first?);
                self.state.arguments = outer;
                return Some(flow);
            }
            "source" | "." => return Some(self.source(first?)),
            "eval" => return self.text(&arguments.join(" ")),

            "wait" => self.events.push(Event::Wait),
            "let" => {
                for expression in arguments {
                    self.state.status = self.arithmetic(expression).map(|value| value != 0);
                }
            }
            "unset" => self.state.variables.retain(|name, _| !arguments.contains(name)),
            "set" if first == Some("--") => {
                self.state.arguments = Arguments::Known(arguments[1..].to_vec());
            }
            "set" => {}
            "shift" => {
                let count = first.and_then(|it| it.parse::<u16>().ok()).map_or(1, usize::from);
                match &mut self.state.arguments {
                    Arguments::Unknown { shifted } => *shifted += count,
                    Arguments::Known(known) => drop(known.drain(..count.min(known.len()))),
                }
            }
            "read" | "getopts" => {
                for name in arguments.iter().filter(|word| is_variable_name(word)) {
                    let variable = Variable::doubtful("is read at run time", &self.at);
                    let hole =
                        self.estate.holes.variable(&format!("{} {name}", self.at), name, variable);
                    self.assign(name, hole);
                }
                self.state.status = None;
            }
            "cd" | "pushd" => {
                if name == "pushd" {
                    self.pushed_folders.push(self.state.folder.clone());
                }
                if let Some(folder) = arguments.iter().find(|word| !word.starts_with('-')) {
                    self.state.folder = self.absolute(folder);
                }
            }
            "popd" => {
                if let Some(folder) = self.pushed_folders.pop() {
                    self.state.folder = folder;
                }
            }
            _ => return None,
        }
        Some(Flow::Next)
    }

    /// Where a local path leads from the script's current folder.
    pub(super) fn absolute(&self, written: &str) -> PathBuf {
        let joined = self.state.folder.join(written);
        match joined.display().to_string() {
            _ if written.starts_with(is_hole) => written.into(),
            text if text.contains(is_hole) => joined,
            text => FsPath::new(&text).as_str().into(),
        }
    }
}
