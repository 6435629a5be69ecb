//! Gets environment variables through YARN's launch script unchanged.
//!
//! Four things rewrite a value on its way to a container. `Configuration` expands `${name}`. `Apps`
//! expands `$NAME`. The NodeManager replaces `{{`, `}}` and markers such as `<LOG_DIR>`. Bash then
//! reads the result between double quotes. Only bash has an escape, so the patterns of the others are
//! broken up by an empty pair of quotes, which bash drops.

use super::draft::Draft;
use crate::diagnostic::Diagnostic;

/// What to write in a container's environment, or in a `mapreduce.map.env.NAME` property, for the
/// process to see exactly `value`.
pub fn escape(value: &str) -> String {
    // Hadoop ignores a property with no value.
    if value.is_empty() {
        return "\"\"".to_owned();
    }
    let mut escaped = String::with_capacity(value.len());
    let mut chars = value.chars().peekable();
    while let Some(c) = chars.next() {
        if matches!(c, '"' | '\\' | '`' | '$') {
            escaped.push('\\');
        }
        escaped.push(c);
        if matches!(
            (c, chars.peek()),
            ('$', Some(_)) | ('{', Some('{')) | ('}', Some('}')) | ('<', Some('A'..='Z'))
        ) {
            escaped.push_str("\"\"");
        }
    }
    escaped
}

/// Sets the job's `env` for the JVMs of its tasks.
pub(super) fn translate(draft: &mut Draft<'_>) {
    check_values(draft);
    if draft.job.env.is_empty() {
        return;
    }
    // An uber job's tasks run inside the application master.
    let is_uber = draft.effective().boolean("mapreduce.job.ubertask.enable") == Some(true);
    let master = is_uber.then_some("yarn.app.mapreduce.am.env");
    for list in ["mapreduce.map.env", "mapreduce.reduce.env"].into_iter().chain(master) {
        for (name, value) in &draft.job.env {
            draft.set(&format!("env.{name}"), &format!("{list}.{name}"), escape(value));
        }
    }
}

/// Refuses what no process can be given. The manifest has refused bad names.
pub(super) fn check_values(draft: &mut Draft<'_>) {
    for (name, _) in draft.job.env.iter().filter(|(_, value)| value.contains('\0')) {
        let message = format!("the value of `{name}` holds a NUL character");
        let error = Diagnostic::error("bad-env", message).with_help("remove that character");
        draft.fail(error.at(draft.job.origin(&format!("env.{name}"))));
    }
}
