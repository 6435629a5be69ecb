//! Lays a manifest out as TOML or YAML. The serializers for these write no comments.

use itertools::Itertools as _;
use serde_json::Value;

use super::{Document, Table};
use crate::import::Syntax;

const WIDTH: usize = 100;

pub fn write(document: &Document, syntax: Syntax) -> String {
    let mut page = Page { syntax, text: String::new() };
    page.comments(0, &document.header);
    page.entry(0, "project", &document.project.as_str().into());
    if !document.vars.is_empty() {
        page.section("vars");
        for (name, value, comment) in &document.vars {
            page.comments(1, Some(comment).filter(|comment| !comment.is_empty()));
            page.entry(1, name, value);
        }
    }
    if !document.defaults.is_empty() {
        page.section("defaults");
        page.keys(1, "defaults", &document.defaults);
    }
    if syntax == Syntax::Yaml {
        page.section("jobs");
    }
    for (index, job) in document.jobs.iter().enumerate() {
        if index > 0 || syntax == Syntax::Toml {
            page.text.push('\n');
        }
        page.comments(1, &job.comments);
        let path = format!("jobs.{}", job.name);
        match syntax {
            Syntax::Toml => page.line(0, &format!("[{path}]")),
            Syntax::Yaml => page.line(1, &format!("{}:", page.key(&job.name))),
        }
        page.keys(2, &path, &job.keys);
    }
    if !document.footer.is_empty() {
        page.text.push('\n');
        page.comments(0, &document.footer);
    }
    page.text
}

struct Page {
    syntax: Syntax,
    text: String,
}

impl Page {
    /// `depth` counts only in YAML.
    fn line(&mut self, depth: usize, line: &str) {
        let indent = if self.syntax == Syntax::Yaml { "  ".repeat(depth) } else { String::new() };
        self.text.extend([&indent, line, "\n"]);
    }

    fn section(&mut self, name: &str) {
        self.text += &match self.syntax {
            Syntax::Toml => format!("\n[{name}]\n"),
            Syntax::Yaml => format!("\n{name}:\n"),
        };
    }

    fn comments<'a>(&mut self, depth: usize, comments: impl IntoIterator<Item = &'a String>) {
        for comment in comments {
            let mut line = "#".to_owned();
            for word in comment.split(|c: char| c.is_whitespace() || needs_escape(c)) {
                if line.len() > 3 && line.len() + word.len() >= WIDTH - 2 {
                    self.line(depth, &std::mem::replace(&mut line, "#  ".to_owned()));
                }
                line.extend([" ", word]);
            }
            self.line(depth, &line);
        }
    }

    fn keys(&mut self, depth: usize, path: &str, keys: &Table) {
        for (key, value) in keys {
            match value {
                Value::Object(properties)
                    if key == "properties"
                        && self.syntax == Syntax::Toml
                        && !self.fits(key, value) =>
                {
                    // A table that has nothing else needs no header of its own.
                    if let Some(before) = self.text.strip_suffix(&format!("\n[{path}]\n")) {
                        self.text.truncate(before.len());
                    }
                    self.section(&format!("{path}.{key}"));
                    properties.iter().for_each(|(name, value)| self.entry(0, name, value));
                }
                _ => self.entry(depth, key, value),
            }
        }
    }

    fn fits(&self, key: &str, value: &Value) -> bool {
        key.len() + 5 + self.inline(value).len() <= WIDTH
    }

    fn entry(&mut self, depth: usize, key: &str, value: &Value) {
        self.spelled_entry(depth, &self.key(key), value);
    }

    fn spelled_entry(&mut self, depth: usize, key: &str, value: &Value) {
        let fits = self.fits(key, value);
        match (self.syntax, value) {
            (Syntax::Toml, Value::Object(table)) if !fits => {
                for (inner, value) in table {
                    self.spelled_entry(depth, &format!("{key}.{}", self.key(inner)), value);
                }
            }
            (Syntax::Toml, Value::Array(items)) if !fits => {
                let is_option = |item: &Value| item.as_str().is_some_and(|it| it.starts_with('-'));
                let mut lines = String::new();
                for (index, item) in items.iter().enumerate() {
                    let is_its_value =
                        index > 0 && is_option(&items[index - 1]) && !is_option(item);
                    lines.extend([
                        if is_its_value { " " } else { "\n    " },
                        &self.inline(item),
                        ",",
                    ]);
                }
                self.line(depth, &format!("{key} = [{lines}\n]"));
            }
            (Syntax::Toml, _) => self.line(depth, &format!("{key} = {}", self.inline(value))),
            (Syntax::Yaml, Value::Object(table)) if !table.is_empty() => {
                self.line(depth, &format!("{key}:"));
                table.iter().for_each(|(inner, value)| self.entry(depth + 1, inner, value));
            }
            (Syntax::Yaml, Value::Array(items)) if !fits => {
                self.line(depth, &format!("{key}:"));
                items.iter().for_each(|it| self.line(depth + 1, &format!("- {}", self.inline(it))));
            }
            (Syntax::Yaml, _) => self.line(depth, &format!("{key}: {}", self.inline(value))),
        }
    }

    fn inline(&self, value: &Value) -> String {
        match value {
            Value::String(text) => self.string(text),
            Value::Array(items) => {
                format!("[{}]", items.iter().map(|it| self.inline(it)).join(", "))
            }
            Value::Object(table) if !table.is_empty() => {
                let separator = if self.syntax == Syntax::Toml { " =" } else { ":" };
                let mut entries = table
                    .iter()
                    .map(|(key, it)| format!("{}{separator} {}", self.key(key), self.inline(it)));
                format!("{{ {} }}", entries.join(", "))
            }
            other => other.to_string(),
        }
    }

    fn key(&self, key: &str) -> String {
        let is_bare = key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        if self.syntax == Syntax::Toml && is_bare { key.to_owned() } else { self.string(key) }
    }

    fn string(&self, text: &str) -> String {
        let is_keyword = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"]
            .iter()
            .any(|keyword| text.eq_ignore_ascii_case(keyword));
        let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic() || "/_".contains(c))
            && !text.ends_with(' ')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || " /._-=$*".contains(c));
        if self.syntax == Syntax::Yaml && is_plain && !is_keyword {
            return text.to_owned();
        }
        if text.contains(['"', '\\']) && !text.contains(|c| c == '\'' || needs_escape(c)) {
            return format!("'{text}'");
        }
        // Both languages take these escapes.
        let escaped = text.chars().map(|c| match c {
            '"' | '\\' => format!("\\{c}"),
            '\t' => "\\t".to_owned(),
            '\n' => "\\n".to_owned(),
            _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
            _ => c.to_string(),
        });
        format!("\"{}\"", escaped.collect::<String>())
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}
