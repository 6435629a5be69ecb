//! Lays a manifest out as YAML. The serializer writes no comments, so they are put between its lines.

use serde_json::{Value, json};

use super::{Document, Table, comment_lines};

pub fn write(document: &Document) -> String {
    let vars: Table = document.vars.iter().map(|it| (it.0.clone(), it.1.clone())).collect();
    let jobs = document.jobs.iter().map(|job| (job.name.clone(), Value::Object(job.keys.clone())));
    let sections =
        [("vars", vars), ("defaults", document.defaults.clone()), ("jobs", jobs.collect())];
    let mut root = json!({ "project": document.project });
    for (name, table) in sections.into_iter().filter(|(_, table)| !table.is_empty()) {
        root[name] = table.into();
    }
    let plain = serde_yaml::to_string(&root).expect("YAML can hold any JSON value");

    let mut var_comments = document.vars.iter().map(|(.., comment)| comment_lines("  ", [comment]));
    let mut job_comments = document.jobs.iter().map(|job| comment_lines("  ", &job.comments));
    let (mut text, mut section) = (String::new(), "");
    for line in plain.split_inclusive('\n') {
        let is_section = matches!(line, "vars:\n" | "defaults:\n" | "jobs:\n");
        let is_entry = line.strip_prefix("  ").is_some_and(|it| !it.starts_with([' ', '-', ':']));
        let is_later_job = is_entry && section == "jobs:\n" && !text.ends_with("\njobs:\n");
        // After a block of text that ends in an empty line, another would be part of it.
        if (is_section || is_later_job) && !text.ends_with("\n\n") {
            text.push('\n');
        }
        match section {
            _ if is_section => section = line,
            "vars:\n" if is_entry => text.extend(var_comments.next()),
            "jobs:\n" if is_entry => text.extend(job_comments.next()),
            _ => {}
        }
        text += line;
    }
    text
}
