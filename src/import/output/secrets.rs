//! Keeps what looks like a secret out of the manifest, and out of the lines that warnings quote.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

use crate::diagnostic::{Diagnostic, Diagnostics, Source};
use crate::import::draft::{Draft, Note};
use crate::import::estate::Estate;
use crate::import::holes::{Meaning, is_hole};
use crate::job::mask::{self, MASK};

/// Replaces each sensitive value of a draft by a variable that reads the environment.
pub fn replace(estate: &mut Estate<'_>, draft: &mut Draft) {
    let at = draft.origin.clone();
    // Puts a variable in the place of `secret` within `text`.
    let mut hide = |name: &str, secret: &str, text: &mut String| {
        if let Some(Meaning::Variable(variable)) =
            estate.holes.only_mut(secret).map(|hole| &mut hole.meaning)
        {
            let default = variable.default.take();
            estate.secrets.extend(default.and_then(|it| it.as_str().map(str::to_owned)));
        } else if !secret.chars().all(is_hole) && !matches!(secret, "true" | "false") {
            *text = text.replace(secret, &estate.secret(name, secret, &at));
        }
    };
    for (name, value) in draft.conf.iter_mut().chain(&mut draft.env) {
        if mask::is_sensitive_name(name) {
            hide(name, &value.clone(), value);
        }
    }
    let texts = draft.conf.values_mut().chain(draft.env.values_mut());
    let paths = [
        &mut draft.inputs,
        &mut draft.outputs,
        &mut draft.files,
        &mut draft.libjars,
        &mut draft.archives,
    ];
    let paths = paths.into_iter().flatten().chain(&mut draft.jar);
    let waits = draft.policy.values_mut().filter_map(Value::as_array_mut).flatten();
    let waits =
        waits.filter_map(|path| if let Value::String(path) = path { Some(path) } else { None });
    for text in texts.chain(draft.commands.values_mut()).chain(paths).chain(waits) {
        let words = text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        let words = shlex::split(text).filter(|_| !text.contains(['\\', '#'])).unwrap_or(words);
        for (_, name, secret) in find(&words) {
            hide(&name, &secret, text);
        }
    }
    for words in draft.driver.iter_mut().flat_map(|it| [&mut it.args, &mut it.java_opts]) {
        for (index, name, secret) in find(words) {
            hide(&name, &secret, &mut words[index]);
        }
    }
}

/// What a view would mask among words: the word's index, a name for the secret, and the secret.
fn find(words: &[String]) -> Vec<(usize, String, String)> {
    let pairs = words.iter().zip(mask::words(words)).enumerate();
    let found = pairs.filter_map(|(index, (word, masked))| {
        let (before, after) = (masked.split_once(MASK)?.0, masked.rsplit_once(MASK)?.1);
        let secret = word.strip_prefix(before).and_then(|rest| rest.strip_suffix(after));
        let label = if before.is_empty() && index > 0 { &words[index - 1] } else { before };
        let label = label.trim_end_matches('=').rsplit(['=', '&', '?', ';', ' ']).next()?;
        let name = if mask::is_sensitive_name(label) { label } else { "password" };
        Some((index, name.trim_start_matches("-D").to_owned(), secret.unwrap_or(word).to_owned()))
    });
    found.collect()
}

/// The notes as warnings, over copies of their sources in which the secrets are starred out.
pub fn warnings(notes: Vec<Note>, secrets: &IndexSet<String>) -> Diagnostics {
    let mut copies = HashMap::new();
    let warnings = notes.into_iter().map(|note| {
        if note.at.range().is_empty() {
            let message = format!("{}: {}", note.at.source().name(), note.text);
            return Diagnostic::warning("not-imported", message);
        }
        let source = note.at.source();
        let copy = copies.entry(source.name().to_owned()).or_insert_with(|| {
            let lines = source.text().split_inclusive('\n').map(without_own_secrets);
            let starred = secrets
                .iter()
                .filter(|secret| secret.len() > 3)
                .fold(lines.collect::<String>(), |text, secret| {
                    text.replace(secret, &"*".repeat(secret.len()))
                });
            Source::new(source.name(), starred)
        });
        Diagnostic::warning("not-imported", note.text).at(&copy.span(note.at.range()))
    });
    warnings.collect()
}

/// Stars out the secrets of a line that no job uses.
fn without_own_secrets(line: &str) -> String {
    let words = line.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
    let secrets = find(&words).into_iter().map(|(.., secret)| secret);
    secrets.fold(line.to_owned(), |line, secret| line.replace(&secret, &"*".repeat(secret.len())))
}
