//! The JSON schema of manifests, which editors and rjob both enforce.

mod check;

use std::sync::LazyLock;

pub(super) use check::{check, check_variables};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::model::Manifest;

/// Keys that are read before there are variables, and so take no `{{ }}` in place of their value.
const LITERAL_KEYS: [&str; 7] =
    ["default", "defaults", "extends", "for-each", "jobs", "unset", "vars"];

static SCHEMA: LazyLock<Value> = LazyLock::new(generate);

/// The JSON schema of manifests, as `schemas/rjob.schema.json` holds it.
pub fn schema() -> String {
    format!("{:#}\n", *SCHEMA)
}

/// The keys of a table that the schema defines, such as `Job`.
pub(super) fn keys_of(table: &str) -> impl Iterator<Item = &'static str> {
    key_names(&SCHEMA["definitions"][table])
}

/// The name of the table that a key of a job holds, if its keys are fixed.
pub(super) fn table_at(job_key: &str) -> Option<&'static str> {
    let value = &SCHEMA["definitions"]["Job"]["properties"][job_key]["else"];
    let reference = value.get("then").unwrap_or(value)["$ref"].as_str()?;
    reference.rsplit('/').next().filter(|table| keys_of(table).next().is_some())
}

fn key_names(table: &Value) -> impl Iterator<Item = &str> {
    table["properties"].as_object().into_iter().flat_map(Map::keys).map(String::as_str)
}

fn generate() -> Value {
    // Draft 7 is the newest that the common TOML and YAML editors read in full.
    let mut settings = SchemaSettings::draft07();
    settings.transforms.clear();
    let mut schema = settings.into_generator().into_root_schema_for::<Manifest>().to_value();
    for (_, key) in keys(&mut schema) {
        *key = describe(key, |value| value);
    }
    let template = json!({ "$ref": "#/definitions/Template" });
    let definitions = schema["definitions"].as_object_mut().into_iter().flat_map(Map::values_mut);
    for (name, key) in definitions.flat_map(keys) {
        let is_literal = LITERAL_KEYS.contains(&name.as_str());
        *key = describe(key, |value| {
            if is_literal { value } else { json!({ "if": template, "else": value }) }
        });
    }
    schema["definitions"]["Template"] = json!({ "type": "string", "pattern": r"\{\{" });
    schema
}

fn keys(table: &mut Value) -> impl Iterator<Item = (&String, &mut Value)> {
    table.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten()
}

/// The schema of an optional key without the `null` that `Option` allows, passed through `wrap`, with
/// its description on the outside.
fn describe(key: &Value, wrap: impl FnOnce(Value) -> Value) -> Value {
    let mut value = key.get("anyOf").map_or(key, |options| &options[0]).clone();
    if let Some(Value::Array(types)) = value.get_mut("type") {
        types.retain(|kind| kind != "null");
        if let [only] = types.as_slice() {
            value["type"] = only.clone();
        }
    }
    if let Some(Value::Array(options)) = value.get_mut("enum") {
        options.retain(|option| !option.is_null());
    }
    if let Value::Object(keywords) = &mut value {
        keywords.shift_remove("description");
    }
    let mut described = json!({ "description": key["description"] });
    match wrap(value) {
        // Draft 7 ignores whatever stands beside a reference.
        value if value.get("$ref").is_some() => described["allOf"] = json!([value]),
        value => {
            for (keyword, argument) in value.as_object().into_iter().flatten() {
                described[keyword] = argument.clone();
            }
        }
    }
    described
}
