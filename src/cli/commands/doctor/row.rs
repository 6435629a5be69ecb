//! What doctor found, a row for each thing that it looked at.

use serde::Serialize;

use crate::cli::text::{BAD, CHANGED, GOOD, PENDING, Table, Text};
use crate::diagnostic::{Diagnostic, Severity};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Ok,
    Warning,
    Error,
}

/// One thing that was looked at.
#[derive(Serialize)]
pub struct Row {
    name: &'static str,
    status: Status,
    detail: String,
    help: Option<String>,
}

impl Row {
    pub fn new(name: &'static str, result: Result<String, impl Into<Diagnostic>>) -> Self {
        match result {
            Ok(detail) => Self::ok(name, detail),
            Err(error) => Self { name, ..error.into().into() },
        }
    }

    pub fn ok(name: &'static str, detail: String) -> Self {
        Self { name, status: Status::Ok, detail, help: None }
    }
}

impl From<Diagnostic> for Row {
    fn from(finding: Diagnostic) -> Self {
        let status =
            if finding.severity == Severity::Error { Status::Error } else { Status::Warning };
        Self {
            name: finding.code,
            status,
            detail: finding.message.clone(),
            help: finding.help.clone(),
        }
    }
}

pub fn is_healthy(rows: &[Row]) -> bool {
    rows.iter().all(|row| row.status != Status::Error)
}

pub fn as_text(rows: &[Row]) -> Text {
    let mut table = Table::default();
    for Row { name, status, detail, help } in rows {
        let status = match status {
            Status::Ok => Text::styled(GOOD, "ok"),
            Status::Warning => Text::styled(CHANGED, "warning"),
            Status::Error => Text::styled(BAD, "error"),
        };
        table.row([status, name.into(), detail.into()]);
        if let Some(help) = help {
            table.row([
                Text::default(),
                Text::default(),
                Text::styled(PENDING, "help: ").and(help),
            ]);
        }
    }
    table.into()
}
