//! The terminal: results go to stdout, and everything else to stderr.

use std::io::{self, IsTerminal as _, Write};

use anstream::AutoStream;
use anstyle::Style;
use clap::ColorChoice;
use serde::ser::{Serialize, SerializeSeq as _, Serializer as _};

use super::args::Format;
use super::error::{CommandError, CommandResult};
use super::text::{BAD, CHANGED, PENDING, STRONG, Text};
use super::{findings, json};
use crate::diagnostic::Diagnostics;
use crate::hadoop::connection::Setup;

/// Prints and asks.
#[derive(Clone, Copy, Debug)]
pub struct Ui {
    color_stdout: bool,
    color_stderr: bool,
}

impl Ui {
    pub(super) fn new(color: ColorChoice) -> Self {
        let decide = |detected| match color {
            ColorChoice::Auto => detected != anstream::ColorChoice::Never,
            chosen => chosen == ColorChoice::Always,
        };
        Self {
            color_stdout: decide(AutoStream::choice(&io::stdout())),
            color_stderr: decide(AutoStream::choice(&io::stderr())),
        }
    }

    /// Prints a result for people, and ends its last line.
    pub fn print(&self, text: impl Into<Text>) -> CommandResult {
        self.write(as_lines(&text.into(), self.color_stdout))
    }

    /// Prints what people read: as the result, or on stderr where the result is JSON.
    pub fn show(&self, format: Format, text: impl Into<Text>) -> CommandResult {
        match format {
            Format::Text => self.print(text)?,
            Format::Json => self.status(text),
        }
        Ok(())
    }

    /// Prints a result as JSON.
    pub fn json(&self, value: &impl Serialize) -> CommandResult {
        json::print(|out| Ok(value.serialize(out)?))
    }

    /// Prints a JSON list whose items are too large to hold all at once.
    pub fn json_list(
        &self,
        mut items: impl Iterator<Item = CommandResult<impl Serialize>>,
    ) -> CommandResult {
        json::print(|out| {
            let mut list = out.serialize_seq(None)?;
            items.try_for_each(|item| CommandResult::Ok(list.serialize_element(&item?)?))?;
            Ok(list.end()?)
        })
    }

    /// Prints a result for programs, byte for byte. A closed pipe is no error, so that the command
    /// still finishes its work and sets its exit code.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> CommandResult {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Raw stdout, for a long stream. With `?`, a closed pipe ends the command quietly.
    pub fn stdout(&self) -> io::Stdout {
        io::stdout()
    }

    /// Tells of progress.
    pub fn status(&self, text: impl Into<Text>) {
        to_stderr(&as_lines(&text.into(), self.color_stderr));
    }

    /// Tells of a doubt.
    pub fn warn(&self, text: impl Into<Text>) {
        self.labelled(CHANGED, "warning:", text.into());
    }

    /// Tells of a failure. The command must still return an error.
    pub fn error(&self, text: impl Into<Text>) {
        self.labelled(BAD, "error:", text.into());
    }

    /// Says what to do next.
    pub fn hint(&self, text: impl Into<Text>) {
        self.labelled(PENDING, "help:", text.into());
    }

    /// Shows findings at their places.
    pub fn report(&self, findings: &Diagnostics) {
        to_stderr(&findings::human(findings, self.color_stderr));
    }

    /// Asks before data changes, unless the user said `yes` beforehand. Anything but consent is an
    /// error.
    pub fn confirm(&self, question: &str, yes: bool) -> CommandResult {
        if yes {
            return Ok(());
        }
        if !io::stdin().is_terminal() {
            let message = "nothing was changed: there is no terminal to ask for confirmation";
            return Err(CommandError::new(message).with_help("add --yes to go ahead unasked"));
        }
        to_stderr(&Text::styled(STRONG, question).and(" [y/N] ").render(self.color_stderr));
        let mut answer = String::new();
        io::stdin().read_line(&mut answer)?;
        if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Ok(());
        }
        // Ctrl-D leaves the cursor behind the question.
        let start = if answer.ends_with('\n') { "" } else { "\n" };
        self.status(format!("{start}Nothing was changed."));
        Err(CommandError::Reported)
    }

    fn labelled(&self, style: Style, label: &str, text: Text) {
        self.status(Text::styled(style.bold(), label).and(" ").and(text));
    }
}

/// `Target prod (hdfs://nameservice1, as etl)`: how a command names where it works.
pub fn target_line(name: &str, setup: &Setup) -> Text {
    let place = if setup.namespace.is_local() {
        "this machine".to_owned()
    } else {
        format!("{}, as {}", setup.namespace.filesystem, setup.user)
    };
    Text::from("Target ").and(Text::styled(STRONG, name)).and(format!(" ({place})"))
}

fn as_lines(text: &Text, color: bool) -> String {
    let mut rendered = text.render(color);
    if !rendered.ends_with('\n') {
        rendered.push('\n');
    }
    rendered
}

/// Failures are dropped: there is nowhere left to report them.
fn to_stderr(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}
