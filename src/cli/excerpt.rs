//! The line that a finding points at, framed by miette.

use std::fmt;
use std::ops::Range;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::text::{is_unprintable, one_line};
use crate::diagnostic::Span;
use crate::job::mask;

/// How many bytes of a long line are quoted, on each side of the span's start.
const MOST_QUOTED: usize = 200;

/// The first line of a span. Its neighbours are left out: they may hold a password.
#[derive(Debug)]
pub struct Excerpt {
    name: String,
    line: usize,
    column: usize,
    text: String,
    marked: Range<usize>,
    label: Option<String>,
}

impl Excerpt {
    pub fn new(span: &Span, label: Option<&str>) -> Self {
        let (source, range) = (span.source().text(), span.range());
        let from = source.floor_char_boundary(range.start.saturating_sub(MOST_QUOTED));
        let to = source.floor_char_boundary(range.start + MOST_QUOTED);
        let before = source[from..range.start].rsplit(['\r', '\n']).next().unwrap_or_default();
        let rest = source[range.start..to].split(['\r', '\n']).next().unwrap_or_default();
        let mut text = String::new();
        // The final space gives a span at the end of the line something to point at.
        for c in before.chars().chain(rest.chars()).chain([' ']) {
            if is_unprintable(c) {
                // One mark for each byte keeps the offsets.
                text.extend(std::iter::repeat_n('?', c.len_utf8()));
            } else {
                text.push(c);
            }
        }
        Self {
            name: one_line(span.source().name()),
            line: span.line(),
            column: span.column(),
            text,
            marked: before.len()..before.len() + range.len().min(rest.len()),
            label: label.map(one_line),
        }
    }

    pub fn render(&self, color: bool) -> String {
        if self.may_hold_a_secret() {
            let label = self.label.as_ref().map(|label| format!(": {label}")).unwrap_or_default();
            return format!("  at {}:{}:{}{label}\n", self.name, self.line, self.column);
        }
        let theme =
            if color { GraphicalTheme::unicode() } else { GraphicalTheme::unicode_nocolor() };
        let mut report = String::new();
        let _ = GraphicalReportHandler::new_themed(theme).render_report(&mut report, self);
        // miette's own headline is left out, so that findings and other errors start alike.
        let frame = report.lines().skip_while(|line| !line.contains('╭'));
        frame.flat_map(|line| [line.trim_end(), "\n"]).collect()
    }

    /// Whether a sensitive name is given a value, in any of the syntaxes that rjob reads.
    fn may_hold_a_secret(&self) -> bool {
        let bare = self.text.replace(['"', '\'', ',', '[', ']', '{', '}'], " ");
        let mut keys = bare
            .split_inclusive(['=', ':'])
            .filter_map(|part| part.strip_suffix(['=', ':'])?.split_whitespace().next_back());
        keys.any(mask::is_sensitive_name) || mask::text(&bare) != bare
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
            self.column - 1,
            inner.line_count(),
        )))
    }
}
