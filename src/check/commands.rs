//! Whether a streaming command can start on a node, where no shell reads it.

use std::path::Path;

use super::examined::{Examined, finding};
use super::scripts::{self, Interpreter};
use crate::artifact::{LocalFile, Role, Shipped};
use crate::diagnostic::{Diagnostic, nearest};
use crate::job::{JobKind, Program};
use crate::translate::command;

/// Programs to which a shell's operator is an ordinary argument.
const TAKE_OPERATORS: [&str; 6] = ["expr", "find", "grep", "sed", "test", "tr"];

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let JobKind::Streaming(streaming) = &examined.job.kind else { return };
    let mut programs = vec![("streaming.mapper", &streaming.mapper)];
    if examined.wiring.has_reducers {
        programs.extend([
            ("streaming.combiner", &streaming.combiner),
            ("streaming.reducer", &streaming.reducer),
        ]);
    }
    for (key, program) in programs {
        let mut found = Vec::new();
        let words = match program {
            Some(Program::Line(line)) => {
                found.extend(needs_shell(line));
                command::split(line)
            }
            Some(Program::Words(words)) => words.iter().map(String::as_str).collect(),
            _ => continue,
        };
        check_files(examined, &words, &mut found);
        findings.extend(found.into_iter().map(|finding| finding.at(examined.job.origin(key))));
    }
}

fn needs_shell(line: &str) -> Option<Diagnostic> {
    let words = command::split(line);
    let program = *words.first()?;
    let is_bare = |word: &str| {
        let start = word.as_ptr().addr() - line.as_ptr().addr();
        let before = &line[..start];
        let after = &line[start + word.len()..];
        !(before.ends_with(['\'', '"']) && (after.is_empty() || after.starts_with(['\'', '"'])))
    };
    let is_operator = |word: &str| {
        matches!(word, "|" | "||" | "&&" | ";" | "<" | ">" | ">>")
            || word.starts_with("2>")
            || word.starts_with(">/")
    };
    let is_variable = |word: &str| {
        word.strip_prefix('$')
            .is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() || "{(".contains(c)))
    };
    let (word, is_certain) = if program.contains('=') && !program.split('=').next()?.contains('/') {
        (program, true)
    } else {
        let mut pairs = words.iter().zip(&words[1..]);
        let (before, word) =
            pairs.find(|(_, word)| is_bare(word) && (is_operator(word) || is_variable(word)))?;
        let may_be_value = before.starts_with('-') || TAKE_OPERATORS.contains(&program);
        (*word, is_operator(word) && !may_be_value)
    };
    // An assignment's value may be a secret.
    let word = word.split_inclusive('=').next()?;
    Some(
        finding(is_certain, "needs-shell", format!("`{word}` means something only to a shell"))
            .with_label("streaming starts the command with no shell")
            .with_help("write `[\"bash\", \"-c\", \"...\"]`; to pass it on as it is, quote it or give the command as a list"),
    )
}

/// Checks the program and, if that is an interpreter, the script that it is given.
fn check_files(examined: &Examined<'_>, words: &[&str], findings: &mut Vec<Diagnostic>) {
    let Some((&program, arguments)) = words.split_first() else { return };
    let interpreter = Interpreter::named(program);
    let is_file = program.contains('/') || Interpreter::of_file(program).is_some();
    match locate(examined, program, is_file) {
        Ok(Some(file)) => scripts::check_program(examined, program, file, findings),
        Ok(None) => {}
        Err(problem) => findings.push(problem),
    }
    if let Some(script) = interpreter.and_then(|interpreter| interpreter.script_among(arguments)) {
        match locate(examined, script, true) {
            Ok(Some(file)) => scripts::check_source(examined, script, file, program, findings),
            Ok(None) => {}
            Err(problem) => findings.push(problem),
        }
    }
}

/// The local file that a word names in a task's folder, if that can be told. A word that `is_file`
/// cannot be a program on the nodes' PATH.
fn locate<'a>(
    examined: &Examined<'a>,
    word: &str,
    is_file: bool,
) -> Result<Option<&'a LocalFile>, Diagnostic> {
    let shipped = &examined.artifacts.shipped;
    let path = Path::new(word.trim_start_matches("./"));
    let same_name = shipped.iter().find(|it| {
        it.role == Role::File
            && it.local().is_some_and(|file| file.path.file_name() == path.file_name())
    });
    let misnamed = |is_certain, Shipped { link, .. }: &Shipped| {
        finding(is_certain, "script-path", format!("`{word}` is not the file's name in a task"))
            .with_label("a task has each shipped file in its own folder")
            .with_help(format!("write `{link}`"))
    };
    if path.is_absolute() {
        let is_here = |it: &&Shipped| it.local().is_some_and(|file| file.path == path);
        // The nodes may mount the same disk.
        return match same_name.filter(is_here).filter(|_| !examined.setup.namespace.is_local()) {
            Some(file) => Err(misnamed(false, file)),
            None => Ok(None),
        };
    }
    let not_shipped = |help: String| {
        Diagnostic::error("script-not-shipped", format!("`{word}` is not among the job's `files`"))
            .with_label("No such file or directory")
            .with_help(help)
    };
    let linked = shipped.iter().find_map(|it| Some((it, path.strip_prefix(&it.link).ok()?)));
    if let Some((entry, member)) = linked {
        let Some(file) = entry.local().filter(|_| entry.role == Role::File) else {
            return Ok(None);
        };
        return match &file.members {
            None => Ok(Some(file)),
            Some(members) if members.iter().any(|it| Path::new(it).starts_with(member)) => Ok(None),
            Some(_) => Err(not_shipped(format!(
                "the folder `{}` has no `{}`",
                entry.link,
                member.display()
            ))),
        };
    }
    if !is_file || path.starts_with("job.jar") || !examined.artifacts.problems.is_empty() {
        return Ok(None);
    }
    Err(match same_name {
        Some(file) => misnamed(true, file),
        None => not_shipped(match nearest(word, shipped.iter().map(|it| &*it.link)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => "add it to `files`; name a program that the nodes have by its absolute path"
                .to_owned(),
        }),
    })
}
