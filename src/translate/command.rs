//! Streaming's command lines, which no shell reads: how a task splits one, and how to write one that
//! splits into given words.

use std::fmt::Write as _;

use itertools::Itertools as _;

/// Splits a line as `PipeMapRed` does: at spaces, with quotes that group but also end a word, and
/// with no escapes.
pub fn split(line: &str) -> Vec<&str> {
    let mut words = Vec::new();
    let mut start = 0;
    let mut quote = None;
    for (at, c) in line.char_indices() {
        match (quote, c) {
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, ' ') => {}
            _ => continue,
        }
        words.push(&line[start..at]);
        start = at + 1;
    }
    words.push(&line[start..]);
    words.retain(|word| !word.is_empty());
    words
}

/// A line as a `stream.*.streamprocessor` property holds it.
pub(super) fn encode(line: &str) -> String {
    url::form_urlencoded::byte_serialize(line.as_bytes()).collect()
}

/// The line that a `stream.*.streamprocessor` property holds.
pub fn decode(encoded: &str) -> String {
    let spaced = encoded.replace('+', " ");
    percent_encoding::percent_decode_str(&spaced).decode_utf8_lossy().into_owned()
}

/// The line that [`split`]s into `words`, if there is one that every node reads alike. Java turns
/// other characters than ASCII into `?` under the POSIX locale, which containers often have.
pub(super) fn join(words: &[&str]) -> Option<String> {
    let quoted = words.iter().map(|word| match (word.contains('\''), word.contains('"')) {
        _ if word.is_empty() || !word.is_ascii() => None,
        (true, true) => None,
        (true, false) => Some(format!("\"{word}\"")),
        (false, false) if !word.contains(' ') => Some((*word).to_owned()),
        (false, _) => Some(format!("'{word}'")),
    });
    Some(quoted.collect::<Option<Vec<_>>>()?.join(" "))
}

/// A line that starts `words` with `env` set, whatever they hold. It goes through bash, which every
/// YARN node has. A program that `is_shipped` is taken from the task's folder, as streaming takes it.
pub(super) fn through_bash(words: &[&str], env: &[(&str, &str)], is_shipped: bool) -> String {
    let mut script = String::new();
    for (name, value) in env {
        script.extend(["export ", name, "=", &bash_word(value), "; "]);
    }
    let mut words = words.iter().map(|word| bash_word(word)).collect_vec();
    if let (true, Some(program)) = (is_shipped, words.first_mut()) {
        program.insert_str(0, "./");
        script.extend(["chmod a+x ", program, " 2>/dev/null; "]);
    }
    format!("bash -c \"{script}exec -- {}\"", words.join(" "))
}

/// Quotes for bash in ASCII and with no double quote, which would end streaming's word.
fn bash_word(word: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:,+@%".contains(&byte);
    if !word.is_empty() && word.bytes().all(is_plain) {
        return word.to_owned();
    }
    let mut quoted = "$'".to_owned();
    for byte in word.bytes() {
        if byte == b' ' || byte.is_ascii_graphic() && !b"'\"\\".contains(&byte) {
            quoted.push(char::from(byte));
        } else {
            let _ = write!(quoted, "\\x{byte:02x}");
        }
    }
    quoted + "'"
}
