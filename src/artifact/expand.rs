//! Finds the files that a local path or glob names.

use std::io;
use std::path::{Path, PathBuf};

use itertools::Itertools as _;

use super::Role;
use crate::diagnostic::{Diagnostic, nearest};
use crate::hadoop::glob::Glob;
use crate::hadoop::listing::is_hidden;
use crate::hadoop::path::FsPath;
use crate::job::LocalPath;

/// In a larger folder no name is suggested: each job of a fleet may miss a file of its own there.
const MOST_SIBLINGS: usize = 200;

/// The matches of an artifact, sorted. A path that exists is never taken for a glob.
pub(super) fn artifact(
    path: &LocalPath,
    role: Role,
    has_link: bool,
) -> Result<Vec<PathBuf>, Diagnostic> {
    let written = &path.written;
    let absolute = path.absolute();
    let mut matches = if absolute.exists() { vec![absolute] } else { shell_glob(path)? };
    let is_class_path = matches!(role, Role::Libjar | Role::DriverClasspath);
    if is_class_path && (written == "*" || written.ends_with("/*")) {
        // As on Java's classpath, a lone star means the jars.
        matches.retain(|path| is_jar(path));
    }
    if let (Role::Libjar, false, [folder]) = (role, has_link, matches.as_slice()) {
        let jars = children(folder).map_err(|error| unlistable(folder, &error))?;
        let jars = jars.into_iter().filter(|path| is_jar(path)).collect_vec();
        if !jars.is_empty() {
            matches = jars;
        }
    }

    let takes_one = matches!(role, Role::Jar | Role::StreamingJar);
    match matches.as_slice() {
        [] if role.is_code() => {
            Err(not_there("missing-jar", path, "build it, or correct the path"))
        }
        [] => Err(not_there("missing-file", path, "a path starts at the file that names it")),
        [folder] if takes_one && folder.is_dir() => {
            Err(Diagnostic::error("not-a-jar", format!("`{written}` is a folder, not a jar"))
                .with_help("name the jar that the build makes"))
        }
        [_, _, ..] if takes_one || has_link => {
            let names = matches.iter().take(5).map(|path| base_name(path)).join(", ");
            let taker = if takes_one { role.key() } else { "#link" };
            let message = format!("`{written}` matches {} files: {names}", matches.len());
            Err(Diagnostic::error("ambiguous-glob", message)
                .with_help(format!("`{taker}` takes one file: narrow the glob")))
        }
        _ => Ok(matches),
    }
}

/// The matches of a `file:` input, by Hadoop's rules for globs and hidden files.
pub(super) fn input(path: &LocalPath) -> Result<Vec<PathBuf>, Diagnostic> {
    let glob = Glob::parse(&path.pattern()).map_err(|error| bad_glob(path, &error))?;
    let mut matches = Vec::new();
    for segments in glob.alternatives() {
        let mut reached = vec![PathBuf::from("/")];
        for segment in segments {
            let mut next = Vec::new();
            for folder in &reached {
                if let Some(name) = segment.literal() {
                    next.push(folder.join(name));
                    continue;
                }
                let all = children(folder).map_err(|error| unlistable(folder, &error))?;
                next.extend(all.into_iter().filter(|path| {
                    let name = base_name(path);
                    name != ".rjob" && segment.matches(&name)
                }));
            }
            reached = next;
        }
        matches.extend(reached);
    }
    matches.retain(|path| !is_hidden(&base_name(path)) && path.exists());
    matches.sort();
    if matches.is_empty() {
        let help = "a path starts at the file that names it; Hadoop skips names that start with `_` or `.`";
        return Err(not_there("input-missing", path, help));
    }
    Ok(matches)
}

/// The last component of a path.
pub(super) fn base_name(path: &Path) -> String {
    match path.file_name() {
        Some(name) => name.to_string_lossy().into_owned(),
        None => FsPath::new(&path.to_string_lossy()).name().to_owned(),
    }
}

fn shell_glob(path: &LocalPath) -> Result<Vec<PathBuf>, Diagnostic> {
    let base = glob::Pattern::escape(&path.base.to_string_lossy());
    let pattern = Path::new(&base).join(&path.written);
    let options =
        glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
    let matches = glob::glob_with(&pattern.to_string_lossy(), options)
        .map_err(|error| bad_glob(path, &error.msg))?;
    matches
        .filter_ok(|path| !super::file::is_litter(&base_name(path)))
        .map(|found| found.map_err(|error| unlistable(error.path(), error.error())))
        .collect()
}

/// What a folder holds, sorted; nothing for a file or an absent path.
fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    if !folder.is_dir() {
        return Ok(Vec::new());
    }
    let mut paths: Vec<_> = folder.read_dir()?.map_ok(|entry| entry.path()).try_collect()?;
    paths.sort();
    Ok(paths)
}

fn is_jar(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix.eq_ignore_ascii_case("jar"))
        && !base_name(path).starts_with('.')
}

fn not_there(code: &'static str, path: &LocalPath, help: &str) -> Diagnostic {
    let absolute = path.absolute();
    let verdict =
        if path.written.contains(['*', '?', '[']) { "matches nothing" } else { "does not exist" };
    let listing = absolute.parent().and_then(|folder| folder.read_dir().ok());
    let siblings = listing.into_iter().flatten().flatten().take(MOST_SIBLINGS + 1);
    let siblings = siblings.map(|entry| base_name(&entry.path())).sorted().collect_vec();
    let name = base_name(&absolute);
    let help = match nearest(&name, siblings.iter().map(String::as_str)) {
        Some(near) if near != name && siblings.len() <= MOST_SIBLINGS => {
            format!("did you mean `{near}`?")
        }
        _ => help.to_owned(),
    };
    Diagnostic::error(code, format!("`{}` {verdict}", path.written))
        .with_label(format!("looked for {}", absolute.display()))
        .with_help(help)
}

fn bad_glob(path: &LocalPath, error: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error("bad-glob", format!("`{}` is not a valid glob: {error}", path.written))
        .with_help("close each `[` and `{`")
}

fn unlistable(folder: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error("unreadable-file", format!("cannot list `{}`: {error}", folder.display()))
        .with_help("check the folder's permissions")
}
