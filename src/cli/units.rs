//! Numbers, sizes and times in words.

use std::time::Duration;

use jiff::Timestamp;

/// `12,345`.
pub fn number(value: impl ToString) -> String {
    let mut text = value.to_string();
    let first_digit = usize::from(text.starts_with('-'));
    for at in (first_digit + 1..text.len().saturating_sub(2)).rev().step_by(3) {
        text.insert(at, ',');
    }
    text
}

/// `1 job`, `2,000 jobs`.
pub fn count(amount: impl ToString, noun: &str) -> String {
    let amount = number(amount);
    format!("{amount} {noun}{}", if amount == "1" { "" } else { "s" })
}

/// `512 B`, `1.5 MB`, `38 GB`: powers of 1024, as Hadoop counts.
pub fn size(bytes: u64) -> String {
    let (mut value, mut unit) = (bytes as f64, "B");
    for larger in ["KB", "MB", "GB", "TB", "PB", "EB"] {
        if value >= 999.5 {
            (value, unit) = (value / 1024.0, larger);
        }
    }
    let decimals = usize::from(unit != "B" && value < 9.95);
    format!("{value:.decimals$} {unit}")
}

/// `0.4 s`, `12 s`, `41 min`, `2 h 5 min`, `3 days`.
pub fn duration(duration: Duration) -> String {
    let seconds = duration.as_secs_f64();
    let minutes = (seconds / 60.0).round() as u64;
    match minutes {
        _ if seconds < 9.95 => format!("{:.1} s", seconds.max(0.1)),
        _ if seconds < 119.5 => format!("{seconds:.0} s"),
        0..120 => format!("{minutes} min"),
        120..2880 if minutes.is_multiple_of(60) => format!("{} h", minutes / 60),
        120..2880 => format!("{} h {} min", minutes / 60, minutes % 60),
        _ => format!("{} days", (minutes + 720) / 1440),
    }
}

/// `2027-01-31 05:00:12 UTC`.
pub fn time(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d %H:%M:%S UTC").to_string()
}

/// A commit as git abbreviates it.
pub fn short_commit(commit: &str) -> &str {
    commit.get(..7).unwrap_or(commit)
}
