//! Lays a manifest out as TOML: each key on one line where it fits.

use serde_json::Value as Json;
use toml_edit::{DocumentMut, InlineTable, Item, Table, Value};

use super::{Document, WIDTH, comment_lines};

pub fn write(document: &Document) -> String {
    let mut root = DocumentMut::new();
    root["project"] = toml_edit::value(&document.project);
    let mut vars = implicit_table();
    for (name, value, comment) in &document.vars {
        let mut key = toml_edit::Key::new(name);
        key.leaf_decor_mut().set_prefix(comment_lines("", [comment]));
        vars.insert_formatted(&key, item(name, value));
    }
    root["vars"] = vars.into();
    root["defaults"] = layer(&document.defaults).into();
    let mut jobs = implicit_table();
    for job in &document.jobs {
        let mut table = layer(&job.keys);
        table.set_implicit(false);
        table.decor_mut().set_prefix(format!("\n{}", comment_lines("", &job.comments)));
        jobs[&job.name] = table.into();
    }
    root["jobs"] = jobs.into();
    root.to_string()
}

/// A table whose header is left out unless it has values of its own.
fn implicit_table() -> Table {
    let mut table = Table::new();
    table.set_implicit(true);
    table
}

fn layer(keys: &super::Table) -> Table {
    let mut table = implicit_table();
    table.extend(keys.iter().map(|(key, value)| (key, item(key, value))));
    // Their names are long enough without a prefix.
    if let Some(properties) = table.get_mut("properties").and_then(Item::as_table_mut) {
        properties.set_dotted(false);
    }
    table
}

/// A value in one line, or else a table as dotted keys and a list with a line for each item.
fn item(key: &str, json: &Json) -> Item {
    let value = inline(json);
    match (json, value) {
        (_, value) if format!("{key} = {value}").len() < WIDTH - 1 => value.into(),
        (Json::Object(entries), _) => {
            let mut table: Table = entries
                .iter()
                .map(|(inner, value)| (inner, item(&format!("{key}.{inner}"), value)))
                .collect();
            table.set_dotted(true);
            table.into()
        }
        (_, Value::Array(mut items)) => {
            let mut follows_option = false;
            for item in items.iter_mut() {
                let is_option = item.as_str().is_some_and(|word| word.starts_with('-'));
                let is_its_value = std::mem::replace(&mut follows_option, is_option) && !is_option;
                item.decor_mut().set_prefix(if is_its_value { " " } else { "\n    " });
            }
            items.set_trailing_comma(true);
            items.set_trailing("\n");
            toml_edit::value(items)
        }
        (_, value) => value.into(),
    }
}

fn inline(json: &Json) -> Value {
    match json {
        Json::Null => "".into(),
        Json::Bool(flag) => (*flag).into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.to_string().into(), Value::from)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.iter().map(inline).collect(),
        Json::Object(entries) => {
            entries.iter().map(|(key, value)| (key, inline(value))).collect::<InlineTable>().into()
        }
    }
}
