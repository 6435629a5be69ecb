//! Picks apart the text that Hadoop and users' programs leave behind.

use std::sync::LazyLock;

use regex::Regex;

/// How many lines of a program's output are quoted.
const OUTPUT_LINES: usize = 20;
/// How many frames of a Java exception are quoted.
const FRAMES: usize = 8;

/// Compiles one of this module's own constant patterns.
pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a valid pattern")
}

/// Removes whatever could steer a terminal. A carriage return starts a new line.
pub fn strip_escapes(text: &str) -> String {
    // Control sequences, command strings up to their terminator or the line's end, other escapes,
    // and single characters that control or reorder.
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]",
            r"|\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?",
            r"|\x1b[ -/]*[0-~]",
            r"|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u{202a}-\u{202e}\u{2066}-\u{2069}]",
        ))
    });
    ESCAPES.replace_all(text, "").replace("\r\n", "\n").replace('\r', "\n")
}

/// The records of a log4j file, each with the lines that continue it.
pub(super) fn records(log: &str) -> impl Iterator<Item = &str> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?m)^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:"));
    let mut from = 0;
    let ends = START.find_iter(log).map(|start| start.start()).chain([log.len()]);
    ends.map(move |end| &log[std::mem::replace(&mut from, end)..end])
}

/// An exception or a traceback: the line that names it, and what to quote.
pub(super) struct Trace {
    pub headline: String,
    pub text: String,
}

/// The innermost cause of the last Java exception in `text`, with its first frames.
pub(super) fn root_exception(text: &str) -> Option<Trace> {
    static THROWN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?:[a-z][a-z0-9_]*\.)+[A-Z][A-Za-z0-9_$]*(?:Exception|Error)(?::|$)")
    });
    let lines: Vec<&str> = text.lines().collect();
    let at = lines.iter().rposition(|line| !is_frame(line) && THROWN.is_match(line))?;
    // A wrapper's message is often its cause's name and message.
    let start = THROWN.find_iter(lines[at]).last()?.start();
    let headline = lines[at][start..].trim().to_owned();
    let frames = lines[at + 1..].iter().take_while(|line| is_frame(line)).take(FRAMES);
    let text = itertools::join(std::iter::once(&headline.as_str()).chain(frames), "\n");
    Some(Trace { headline, text })
}

/// What a streaming command wrote last: its traceback if it has one. Its JVM writes to the same file.
pub(super) fn program_output(stderr: &str) -> Option<Trace> {
    static HADOOPS_OWN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^(?:log4j:|SLF4J|WARNING: |INFO: |OpenJDK |(?:NOTE: )?Picked up |reporter:|java\.\S+(?:Exception|Error)",
            r"|[A-Z][a-z]{2} [0-9]{1,2}, [0-9]{4} |\s+at [a-z]+\.\S+\(.*\)$|\s*$)",
        ))
    });
    let lines: Vec<&str> = stderr.lines().filter(|line| !HADOOPS_OWN.is_match(line)).collect();
    let lines = match lines.iter().rposition(|line| line.starts_with("Traceback (most recent")) {
        Some(start) => {
            let end = lines[start + 1..].iter().position(|line| !line.starts_with(' '));
            &lines[start..end.map_or(lines.len(), |end| start + end + 2)]
        }
        None => &lines,
    };
    last_lines(lines)
}

/// The end of `lines`, named by the last.
pub(super) fn last_lines(lines: &[&str]) -> Option<Trace> {
    let headline = lines.iter().rfind(|line| !line.trim().is_empty())?.trim().to_owned();
    Some(Trace { headline, text: lines[lines.len().saturating_sub(OUTPUT_LINES)..].join("\n") })
}

fn is_frame(line: &str) -> bool {
    line.starts_with(['\t', ' ']) && line.trim_start().starts_with("at ")
}
