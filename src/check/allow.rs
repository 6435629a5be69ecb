//! Finds codes in `allow` that no finding has.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use crate::diagnostic::{Diagnostic, nearest};
use crate::job::Job;

/// The first column of the manual's tables, which a test holds to the codes in the source.
static CODES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    let rows = include_str!("../../docs/checks.md").lines().filter(|line| line.starts_with("| `"));
    let cells = rows.filter_map(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).collect()
});

pub(super) fn check(job: &Job) -> impl Iterator<Item = Diagnostic> {
    job.policy.allow.iter().filter(|code| !CODES.contains(code.as_str())).map(|code| {
        let help = match nearest(code, CODES.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "copy the code from the warning's first line, or remove it".to_owned(),
        };
        Diagnostic::warning("unknown-code", format!("no warning has the code `{code}`"))
            .at(job.origin("allow"))
            .with_help(help)
    })
}
