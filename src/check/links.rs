//! The names that shipped files get in a task's folder.

use std::collections::HashMap;

use crate::artifact::{JobArtifacts, Location, Role, Shipped};
use crate::diagnostic::Diagnostic;

/// What YARN and MapReduce put in a container's folder themselves.
const RESERVED: [&str; 6] =
    ["container_tokens", "job.jar", "job.xml", "jobSubmitDir", "launch_container.sh", "tmp"];

const ARCHIVE_SUFFIXES: [&str; 5] = [".jar", ".tar", ".tar.gz", ".tgz", ".zip"];

pub(super) fn check(artifacts: &JobArtifacts, findings: &mut Vec<Diagnostic>) {
    let mut taken = HashMap::new();
    let linked = artifacts.shipped.iter().filter(|shipped| {
        matches!(shipped.role, Role::File | Role::Archive | Role::Libjar)
            && !matches!(shipped.location, Location::Node(_))
    });
    for shipped in linked {
        let link = &shipped.link;
        let rename = "give it another name with `#`, as in `path#name`";
        let first = *taken.entry(link).or_insert(shipped);
        let finding = if let Some(flaw) = flaw(link) {
            Diagnostic::error("bad-link", format!("`{}` {flaw}", link.escape_debug()))
                .with_help(rename)
        } else if !is_same_file(first, shipped) {
            Diagnostic::error("link-clash", format!("two files would be linked as `{link}`"))
                .with_label(format!("tasks would get only the one at {}", first.span))
                .with_help(rename)
        } else if let Some(name) = packed_otherwise(shipped) {
            Diagnostic::warning("archive-not-unpacked", format!("YARN does not unpack `{name}`"))
                .with_label("tasks would get the file as it is")
                .with_help("pack it as .zip, .tar, .tar.gz, .tgz or .jar, or move it to `files`")
        } else {
            continue;
        };
        findings.push(finding.at(&shipped.span));
    }
}

fn flaw(link: &str) -> Option<&'static str> {
    let top = link.split('/').next().unwrap_or(link);
    if RESERVED.contains(&top) || top.starts_with(".rjob") {
        Some("is a name that a task's folder already has")
    } else if link.split('/').any(|part| matches!(part, "" | "." | "..")) {
        Some("is not a name inside a task's folder")
    } else if link.contains(|c: char| c == ':' || c.is_control()) {
        Some("holds a character that Hadoop does not allow in a name")
    } else {
        None
    }
}

/// A jar may be named in both `files` and `libjars`.
fn is_same_file(a: &Shipped, b: &Shipped) -> bool {
    let is_packed = |it: &Shipped| it.role == Role::Archive;
    std::ptr::eq(a, b)
        || is_packed(a) == is_packed(b)
            && a.local().zip(b.local()).is_some_and(|(a, b)| a.content_hash == b.content_hash)
}

/// The name of a local archive whose suffix YARN does not know.
fn packed_otherwise(shipped: &Shipped) -> Option<String> {
    let file =
        shipped.local().filter(|file| shipped.role == Role::Archive && file.members.is_none())?;
    Some(file.name())
        .filter(|name| !ARCHIVE_SUFFIXES.iter().any(|it| name.to_lowercase().ends_with(it)))
}
