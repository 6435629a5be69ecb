//! Entries as a pull-request comment.
//!
//! Users' text appears only inside code fences, where it cannot become a link, a mention or HTML.

use crate::cli::findings;
use crate::cli::text::Text;
use crate::cli::units;
use crate::diagnostic::Diagnostics;

/// GitHub takes 65,536 characters. The rest is for the frame, and for what a workflow adds.
const MOST_ENTRY_BYTES: usize = 50_000;
const MOST_WARNING_BYTES: usize = 8_000;
const LONGEST_LINE: usize = 400;

/// A comment headed by `summary`, which must be rjob's own words. `preface` opens the listing.
pub fn comment(summary: &str, preface: &Text, entries: &[Text], warnings: &Diagnostics) -> String {
    let entries = entries.iter().map(|entry| entry.render(false));
    let listing = format!("{}\n\n{}", preface.render(false), entries.collect::<String>());
    let mut comment = format!("### {summary}\n\n{}", fenced("diff", &listing, MOST_ENTRY_BYTES));
    if !warnings.is_empty() {
        let title = units::count(warnings.iter().count(), "warning");
        let reports = fenced("text", &findings::human(warnings, false), MOST_WARNING_BYTES);
        comment += &format!("\n<details><summary>{title}</summary>\n\n{reports}\n</details>\n");
    }
    comment
}

/// As many lines of `text` as fit in `limit` bytes, in a fence that none of them can close.
fn fenced(language: &str, text: &str, limit: usize) -> String {
    let mut lines = text.trim_end().lines();
    let mut body = String::new();
    while body.len() < limit
        && let Some(line) = lines.next()
    {
        let shown = &line[..line.floor_char_boundary(LONGEST_LINE)];
        body.extend([shown, if shown.len() < line.len() { "…\n" } else { "\n" }]);
    }
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let cut = match lines.count() {
        0 => String::new(),
        left => format!(
            "\n{} did not fit. `--format text` shows all.\n",
            units::count(left, "more line")
        ),
    };
    format!("{fence}{language}\n{body}{fence}\n{cut}")
}
