//! Why a command ends early, and the exit code that follows.

use std::io;
use std::process::ExitCode;

use super::ui::Ui;
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::fs::FsError;
use crate::hadoop::http::HttpError;
use crate::hadoop::path::PathError;

/// The result of a command, or of one of its steps.
pub type CommandResult<T = ()> = Result<T, CommandError>;

/// Why a command does not end in plain success.
#[derive(Debug)]
pub enum CommandError {
    /// A problem that has no place in a file.
    Message {
        /// What is wrong, as a lower-case phrase.
        message: String,
        /// What to do next.
        help: Option<String>,
    },
    /// Findings, at least one of them an error.
    Findings(Diagnostics),
    /// A failure that the command has already described.
    Reported,
    /// The plan has work to do, and the user asked for that as an exit code.
    ChangesPending,
    /// Whoever read the results has gone, which is no fault.
    ClosedPipe,
}

impl CommandError {
    /// A problem that has no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Self::Message { message: message.into(), help: None }
    }

    /// A command that needs a job found none.
    pub fn no_jobs() -> Self {
        Self::new("the project has no jobs").with_help("add one below `jobs` in the manifest")
    }

    /// Says what to do next.
    pub fn with_help(self, help: impl Into<String>) -> Self {
        match self {
            Self::Message { message, .. } => Self::Message { message, help: Some(help.into()) },
            other => other,
        }
    }

    pub(super) fn report(self, ui: &Ui) -> ExitCode {
        match self {
            Self::Message { message, help } => {
                ui.error(message);
                help.into_iter().for_each(|help| ui.hint(help));
            }
            Self::Findings(findings) => ui.report(&findings),
            Self::Reported => {}
            Self::ChangesPending => return ExitCode::from(2),
            Self::ClosedPipe => return ExitCode::SUCCESS,
        }
        ExitCode::FAILURE
    }
}

impl From<Diagnostics> for CommandError {
    fn from(findings: Diagnostics) -> Self {
        Self::Findings(findings)
    }
}

impl From<Diagnostic> for CommandError {
    fn from(finding: Diagnostic) -> Self {
        Self::Findings(finding.into())
    }
}

impl From<FsError> for CommandError {
    fn from(error: FsError) -> Self {
        Self::Message { message: error.to_string(), help: error.help }
    }
}

impl From<HttpError> for CommandError {
    fn from(error: HttpError) -> Self {
        Self::Message { message: error.message, help: error.help }
    }
}

impl From<PathError> for CommandError {
    fn from(error: PathError) -> Self {
        Self::new(error.to_string()).with_help("correct the path; `rjob plan` shows its line")
    }
}

/// For the standard streams and temporary files. An error on any other file should name the file instead.
impl From<io::Error> for CommandError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("input or output failed: {error}"))
                .with_help("look for a full disk, or a TMPDIR that cannot be written to"),
        }
    }
}

impl From<serde_json::Error> for CommandError {
    fn from(error: serde_json::Error) -> Self {
        io::Error::from(error).into()
    }
}
