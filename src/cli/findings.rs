//! Findings for people, for programs, and for GitHub.

use std::fmt::{self, Write as _};
use std::ops::Range;
use std::path::Path;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};
use serde::Serialize;

use super::text::{BAD, CHANGED, FAINT, PENDING, Text, escape, is_unprintable};
use super::units;
use crate::diagnostic::{Diagnostic, Diagnostics, Severity, Span};

/// More reports than this scroll the first ones away.
const MOST_SHOWN: usize = 50;
/// How many bytes of a long line or a long span are quoted.
const MOST_QUOTED: usize = 300;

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
        let theme =
            if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let mut quoted = String::new();
        let excerpt = Excerpt::new(span, finding.label.as_deref());
        let _ = GraphicalReportHandler::new_themed(theme).render_report(&mut quoted, &excerpt);
        // miette's own headline is left out, so that findings and other errors start alike.
        let frame = quoted.lines().skip_while(|line| !line.contains('╭'));
        report.extend(frame.flat_map(|line| [line.trim_end(), "\n"]));
    }
    if let Some(help) = &finding.help {
        report += &Text::styled(PENDING.bold(), "help:").and(format!(" {help}\n")).render(color);
    }
    report
}

/// The first line of a span. Its neighbours are left out: they may hold a password.
#[derive(Debug)]
struct Excerpt {
    name: String,
    line: usize,
    text: String,
    marked: Range<usize>,
    label: Option<String>,
}

impl Excerpt {
    fn new(span: &Span, label: Option<&str>) -> Self {
        let (source, range) = (span.source().text(), span.range());
        let before = &source
            [source.floor_char_boundary(range.start.saturating_sub(MOST_QUOTED))..range.start];
        let before = before.rsplit('\n').next().unwrap_or_default();
        let rest = &source[range.start..source.floor_char_boundary(range.start + MOST_QUOTED)];
        let rest = rest.lines().next().unwrap_or_default();
        // One mark for each byte keeps the offsets.
        let mut text = String::new();
        for c in before.chars().chain(rest.chars()).chain([' ']) {
            if is_unprintable(c) {
                text.extend(std::iter::repeat_n('?', c.len_utf8()));
            } else {
                text.push(c);
            }
        }
        Self {
            name: escape(span.source().name()).into_owned(),
            line: span.line(),
            text,
            marked: before.len()..before.len() + range.len().min(rest.len()),
            label: label.map(|label| escape(label).into_owned()),
        }
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        Ok(())
    }
}

impl std::error::Error for Excerpt {}

impl miette::Diagnostic for Excerpt {
    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let label = LabeledSpan::new_primary_with_span(self.label.clone(), self.marked.clone());
        Some(Box::new(std::iter::once(label)))
    }
}

impl SourceCode for Excerpt {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let inner = self.text.read_span(span, before, after)?;
        Ok(Box::new(MietteSpanContents::new_named(
            self.name.clone(),
            inner.data(),
            *inner.span(),
            self.line - 1,
            inner.column(),
            inner.line_count(),
        )))
    }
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
    let top = project_dir.ancestors().find(|folder| folder.join(".git").exists());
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
