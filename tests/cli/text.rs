//! Units, tables, escaping and findings.

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use rjob::cli::text::{GOOD, Table, Text, one_line};
use rjob::cli::{findings, units};
use rjob::diagnostic::{Diagnostic, Diagnostics, Source};
use snapbox::{assert_data_eq, str};

#[test]
fn amounts_read_as_people_say_them() {
    let numbers = [0, 999, 1000, -100, -1000, 1_234_567].map(units::number);
    assert_eq!(numbers, ["0", "999", "1,000", "-100", "-1,000", "1,234,567"]);
    let sizes = [0, 999, 1000, 1536, 10_200, 38 << 30, u64::MAX].map(units::size);
    assert_eq!(sizes, ["0 B", "999 B", "1.0 KB", "1.5 KB", "10 KB", "38 GB", "16 EB"]);
    let durations = [3, 9_960, 119_000, 119_600, 2_460_000, 7_200_000, 7_500_000, 260_000_000];
    assert_eq!(
        durations.map(|millis| units::duration(Duration::from_millis(millis))),
        ["0.1 s", "10 s", "119 s", "2 min", "41 min", "2 h", "2 h 5 min", "3 days"]
    );
}

#[test]
fn tables_align_whatever_the_style_or_script() {
    let mut table = Table::with_headings(["JOB", "STATE", "NOTE"]);
    table.row([Text::styled(GOOD, "größe"), "ok".into(), "".into()]);
    table.row(["a", "waiting", "late"]);
    assert_eq!(
        Text::from(table).render(false),
        "JOB    STATE    NOTE\ngröße  ok\na      waiting  late\n"
    );
}

#[test]
fn control_characters_are_spelled_out() {
    assert_eq!(Text::from("a\u{1}\x1b[2J\u{9b}\r\nb").render(true), "a\\u0001\\u001b[2J\\u009b\nb");
    assert_eq!(one_line("a\tb\r\n"), "a\\tb\\r\\n");
}

/// A finding at the first `marked` in `text`.
fn finding_at(text: &str, marked: &str) -> Diagnostics {
    let start = text.find(marked).unwrap();
    let span = Source::new("jobs/a,b.toml", text).span(start..start + marked.len());
    let finding = Diagnostic::error("unknown-key", "100% wrong").at(&span);
    finding.with_label("here").with_help("write `reducers`").into()
}

#[test]
fn a_finding_quotes_its_line_only() {
    let found = finding_at("before = 1\r\n[jobs.a]\r\n  reducrs = 3\r\nafter = 2", "reducrs");
    assert_data_eq!(
        findings::human(&found, false),
        str![[r#"
error[unknown-key]: 100% wrong
   ╭─[jobs/a,b.toml:3:3]
 3 │   reducrs = 3
   ·   ───┬───
   ·      ╰── here
   ╰────
help: write `reducers`

"#]]
    );
    let with_lone_returns = finding_at("before = 1\r[jobs.a]\r  reducrs = 3\rafter = 2", "reducrs");
    assert_eq!(findings::human(&with_lone_returns, false), findings::human(&found, false));
    assert_eq!(
        findings::github(&found, Path::new("/")),
        "::error file=jobs/a%2Cb.toml,line=3,col=3,title=unknown-key::\
         100%25 wrong%0Ahere%0Awrite `reducers`\n"
    );
}

#[test]
fn a_line_that_may_hold_a_secret_is_not_quoted() {
    for line in [
        r#"properties = { reducrs = 1, "db.password" = "hunter2" }"#,
        "  env: {reducrs: 1, API_TOKEN: hunter2}",
        r#"reducrs = ["load", "--password", "hunter2"]"#,
        r#"reducrs = "load --password hunter2""#,
        r#"reducrs = "https://etl:hunter2@gateway/""#,
    ] {
        let report = findings::human(&finding_at(line, "reducrs"), false);
        assert!(report.contains("jobs/a,b.toml:1:") && !report.contains("hunter2"), "{report}");
    }
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn no_finding_steers_the_terminal(text in "(?s).{0,40}[\x00-\x1f\u{9b}]{0,4}.{0,400}", start in 0..500usize, length in 0..500usize) {
        let span = Source::new(&text, &text).span(start..start + length);
        let finding = Diagnostic::warning("doubt", &text).at(&span).with_label(&text).with_help(&text);
        let report = findings::human(&finding.into(), false);
        prop_assert!(!report.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
        let place = format!(":{}:{}", span.line(), span.column());
        prop_assert!(report.contains(&place), "{}", report);
    }
}
