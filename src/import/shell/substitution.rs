//! Tells what `$(..)` would print, for the few commands whose output follows from their arguments.

use itertools::Itertools as _;

use super::expand::count;
use super::{Flow, Shell};
use crate::import::draft::base_name;
use crate::import::holes::is_fixed;

impl Shell<'_, '_> {
    pub(super) fn substitute(&mut self, text: &str) -> String {
        let at = self.at.clone();
        let outer = self.captured.replace(Some(String::new()));
        self.subshell(|shell| {
            if shell.text(text).is_none() {
                shell.print(None);
            }
            Flow::Next
        });
        self.at = at;
        match std::mem::replace(&mut self.captured, outer).flatten() {
            Some(printed) => printed.trim_end_matches('\n').to_owned(),
            None => {
                // The same command may print something else once its variables have changed.
                let expanded = self.variables_in(text);
                self.computed(&format!("{text} {expanded}"))
            }
        }
    }

    fn variables_in(&self, text: &str) -> String {
        let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        names.filter_map(|name| self.state.variables.get(name)).flat_map(|it| it.iter()).join(" ")
    }

    /// Adds a line to what is being captured; `None` if the line is not known.
    pub(super) fn print(&mut self, line: Option<String>) {
        if let Some(captured) = &mut self.captured {
            *captured = captured.take().zip(line).map(|(text, line)| text + &line + "\n");
        }
    }

    pub(super) fn output_of(&mut self, name: &str, arguments: &[String]) -> Option<String> {
        self.captured.as_ref()?;
        let operands = arguments.iter().filter(|word| !word.starts_with('-')).collect_vec();
        match (name, operands.as_slice()) {
            ("echo", _) => {
                Some(arguments.iter().skip_while(|it| matches!(it.as_str(), "-n" | "-e")).join(" "))
            }
            ("pwd", _) => Some(self.state.folder.display().to_string()),
            ("whoami", _) => Some(self.estate.holes.user()),
            ("id", []) if arguments.concat().contains('n') => Some(self.estate.holes.user()),
            ("which", [program]) => Some((*program).clone()),
            ("ls", [glob]) if glob.contains('*') && !glob.ends_with('*') => Some((*glob).clone()),
            ("readlink" | "realpath", [path]) => Some(self.absolute(path).display().to_string()),
            ("dirname", [path]) => match path.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => Some("/".to_owned()),
                Some((folder, name)) => is_fixed(name).then(|| folder.to_owned()),
                None => is_fixed(path).then(|| ".".to_owned()),
            },
            ("basename", [path, ending @ ..]) => {
                let name = Some(base_name(path)).filter(|name| is_fixed(name))?;
                let stem = ending.first().and_then(|ending| name.strip_suffix(ending.as_str()));
                Some(stem.unwrap_or(name).to_owned())
            }
            ("expr", _) => self.arithmetic(&arguments.join(" ")).map(|value| value.to_string()),
            ("seq", _) => sequence(arguments),
            ("date", _) => self.clock.read(&mut self.estate.holes, arguments),
            _ => None,
        }
    }
}

fn sequence(arguments: &[String]) -> Option<String> {
    let numbers = arguments.strip_prefix(&["-w".to_owned()]);
    let width = numbers.into_iter().flatten().map(|it| it.len().min(20)).max().unwrap_or(0);
    let numbers = numbers.unwrap_or(arguments).iter().map(|word| word.parse::<i64>().ok());
    let numbers = match numbers.collect::<Option<Vec<_>>>()?[..] {
        [end] => count(1, 1, end),
        [start, end] => count(start, 1, end),
        [start, step, end] => count(start, step, end),
        _ => None,
    };
    Some(numbers?.map(|number| format!("{number:0width$}")).join("\n"))
}
