//! Why a run ended badly.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::engine::Cause;

/// A [`Cause`] on its way up.
#[derive(Debug)]
pub(super) struct Failure(pub Box<Cause>);

impl Failure {
    pub fn new(summary: impl Into<String>) -> Self {
        Self(Box::new(Cause { summary: summary.into(), ..Cause::default() }))
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.0.key = Some(key.into());
        self
    }
}

impl From<Failure> for Box<Cause> {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}

/// Says what an I/O error happened to.
pub(super) trait Context<T> {
    fn context(self, action: &str, path: impl AsRef<Path>) -> Result<T, Failure>;
}

impl<T> Context<T> for io::Result<T> {
    fn context(self, action: &str, path: impl AsRef<Path>) -> Result<T, Failure> {
        self.map_err(|error| {
            let path = path.as_ref().display();
            let failure = Failure::new(format!("cannot {action} {path}: {error}"));
            match error.kind() {
                ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
                    failure.with_help(
                        "make room on the output's disk, which also holds what the mappers write \
                         until the job ends",
                    )
                }
                _ => failure,
            }
        })
    }
}
