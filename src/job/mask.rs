//! Hides values that look like secrets, for every view and record.

use std::borrow::Cow;

pub use crate::hadoop::site::is_sensitive_name;

/// What stands in for a hidden value.
pub const MASK: &str = "(sensitive)";

/// The value of a property, variable or setting: hidden whole if its name is sensitive, and otherwise
/// as [`text`] gives it.
pub fn value<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if is_sensitive_name(name) { MASK.into() } else { text(value) }
}

/// A command's words, less what follows `--password` or `token=` and the passwords in URLs.
pub fn words(words: &[impl AsRef<str>]) -> Vec<String> {
    let mut follows_flag = false;
    let masked = words.iter().map(AsRef::as_ref).map(|word| {
        let is_flag =
            word.starts_with('-') && !word.contains(['=', ' ']) && is_sensitive_name(word);
        if std::mem::replace(&mut follows_flag, is_flag) {
            MASK.to_owned()
        } else {
            inside_word(word)
        }
    });
    masked.collect()
}

/// A command line or any other text, masked as its [`words`] are. Borrowed if nothing was hidden.
pub fn text(text: &str) -> Cow<'_, str> {
    if !text.contains(['=', '-', '@']) {
        return text.into();
    }
    // To a shell `#` starts a comment, whose words would be passed over.
    let split = shlex::split(text).filter(|_| !text.contains('#'));
    let plain = split.unwrap_or_else(|| text.split_whitespace().map(str::to_owned).collect());
    let masked = words(&plain);
    if masked == plain { text.into() } else { masked.join(" ").into() }
}

fn inside_word(word: &str) -> String {
    let mut shown = word;
    let mut hidden = "";
    for (at, _) in word.match_indices('=') {
        let name = word[..at].rsplit([' ', '=', '&', '?', ';', ',']).next().unwrap_or_default();
        if is_sensitive_name(name) {
            // Where the value ends is unknown, so all that follows goes.
            (shown, hidden) = (&word[..=at], MASK);
            break;
        }
    }
    // A word that holds spaces may be a script for `sh -c`.
    let shown = match shown.split_whitespace().collect::<Vec<_>>() {
        inner if inner.len() > 1 && words(&inner) != inner => words(&inner).join(" "),
        _ => without_url_password(shown),
    };
    match shown.ends_with(MASK) {
        true => shown,
        false => shown + hidden,
    }
}

fn without_url_password(word: &str) -> String {
    let masked = word.split("://").enumerate().map(|(index, part)| {
        let authority = part.split('/').next().unwrap_or_default();
        match (authority.find(':'), authority.rfind('@')) {
            (Some(colon), Some(at)) if index > 0 && colon < at => {
                format!("{}{MASK}{}", &part[..=colon], &part[at..])
            }
            _ => part.to_owned(),
        }
    });
    itertools::join(masked, "://")
}
