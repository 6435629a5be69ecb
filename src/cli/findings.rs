//! Findings for people, for programs, and for GitHub.

use std::fmt::Write as _;
use std::path::Path;

use serde::Serialize;

use super::excerpt::Excerpt;
use super::text::{BAD, CHANGED, FAINT, PENDING, Text, escape};
use super::{process, units};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, Span};

/// More reports than this scroll the first ones away.
const MOST_SHOWN: usize = 50;

/// Reports that quote each finding's line, with errors last, nearest to the prompt.
pub fn human(findings: &Diagnostics, color: bool) -> String {
    let mut shown: Vec<_> = findings.iter().collect();
    shown.sort_by_key(|finding| finding.severity == Severity::Warning);
    let hidden = shown.split_off(shown.len().min(MOST_SHOWN)).len();
    shown.sort_by_key(|finding| finding.severity == Severity::Error);
    let mut reports: Vec<_> = shown.into_iter().map(|finding| report(finding, color)).collect();
    if hidden > 0 {
        reports.push(format!("... and {} more\n", units::number(hidden)));
    }
    reports.join("\n")
}

fn report(finding: &Diagnostic, color: bool) -> String {
    let (style, word) = match finding.severity {
        Severity::Error => (BAD, "error"),
        Severity::Warning => (CHANGED, "warning"),
    };
    let mut headline = Text::styled(style.bold(), word);
    headline.paint(FAINT, format!("[{}]", finding.code)).line(format!(": {finding}"));
    let mut report = headline.render(color);
    if let Some(span) = &finding.span {
        report += &Excerpt::new(span, finding.label.as_deref()).render(color);
    }
    if let Some(help) = &finding.help {
        report += &Text::styled(PENDING.bold(), "help:").and(format!(" {help}\n")).render(color);
    }
    report
}

/// A finding as JSON holds it.
#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Finding<'a> {
    /// `error` or `warning`.
    #[schemars(with = "String")]
    severity: Severity,
    /// The name of the check.
    code: &'static str,
    /// What is wrong.
    message: &'a str,
    /// The file that it is in.
    file: Option<&'a str>,
    /// The line, counted from 1.
    line: Option<usize>,
    /// The column, counted from 1.
    column: Option<usize>,
    /// What would have happened.
    label: Option<&'a str>,
    /// The fix.
    help: Option<&'a str>,
    /// The first job that it was found in.
    job: Option<&'a str>,
    /// How many jobs share it.
    count: usize,
}

impl<'a> From<&'a Diagnostic> for Finding<'a> {
    fn from(finding: &'a Diagnostic) -> Self {
        let span = finding.span.as_ref();
        Self {
            severity: finding.severity,
            code: finding.code,
            message: &finding.message,
            file: span.map(|span| span.source().name()),
            line: span.map(Span::line),
            column: span.map(Span::column),
            label: finding.label.as_deref(),
            help: finding.help.as_deref(),
            job: finding.job.as_deref(),
            count: finding.count,
        }
    }
}

/// Findings, ready to be serialized.
pub fn json(findings: &Diagnostics) -> Vec<Finding<'_>> {
    findings.iter().map(Finding::from).collect()
}

/// GitHub Actions annotations. GitHub wants paths from the top of the repository that holds
/// `project_dir`.
pub fn github(findings: &Diagnostics, project_dir: &Path) -> String {
    let top = process::repository(project_dir);
    let below_top = top.and_then(|top| project_dir.strip_prefix(top).ok()).unwrap_or(Path::new(""));
    let data = |text: &str| escape(text).replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut lines = String::new();
    for finding in findings.iter() {
        lines += if finding.severity == Severity::Error { "::error " } else { "::warning " };
        if let Some(span) = &finding.span {
            let file = property(&below_top.join(span.source().name()).to_string_lossy());
            let _ = write!(lines, "file={file},line={},col={},", span.line(), span.column());
        }
        let headline = finding.to_string();
        let parts = [Some(&headline), finding.label.as_ref(), finding.help.as_ref()];
        let message = itertools::join(parts.into_iter().flatten(), "\n");
        let _ = writeln!(lines, "title={}::{}", finding.code, data(&message));
    }
    lines
}
