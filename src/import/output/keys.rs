//! Gives a draft its manifest keys, each in place of the properties that it stands for.

use itertools::Itertools as _;
use serde_json::Value;

use super::{Table, classes, resources, secrets};
use crate::hadoop::catalogue;
use crate::import::draft::{Draft, Driver};
use crate::import::driver::output_name;
use crate::import::estate::Estate;
use crate::import::holes::is_fixed;
use crate::import::job_conf::is_wiring;
use crate::translate::env::escape;

const PRIORITIES: &[&str] = &["very-high", "high", "normal", "low", "very-low", "default"];

/// The keys of the job that is to be called `name`. Their texts still have holes.
pub fn of(estate: &mut Estate<'_>, draft: &mut Draft, name: &str) -> Table {
    classes::take_streaming_commands(draft);
    take_task_environment(draft);
    secrets::replace(estate, draft);
    let mut keys = Table::new();
    let shown = draft.take("mapreduce.job.name").filter(|it| it != name || draft.driver.is_some());
    put(&mut keys, "name", shown);
    put(&mut keys, "jar", draft.jar.take());
    let inputs = classes::take_inputs(estate, draft);
    if let [Value::String(only)] = inputs.as_slice() {
        estate.holes.christen(only, "input");
    }
    put_items(&mut keys, "input", inputs);
    put(&mut keys, "output", outputs(estate, draft));
    let (kind, table) = match draft.driver.take() {
        Some(driver) => ("driver", driver_table(driver)),
        None if draft.is_streaming => ("streaming", classes::streaming_table(draft)),
        None => ("classes", classes::classes_table(draft)),
    };
    for needed in ["input", "output"].into_iter().filter(|_| kind != "driver") {
        if !keys.contains_key(needed) {
            draft.note(format!("the source names no {needed}: set `{needed}`"));
        }
    }
    put_list(&mut keys, "libjars", draft.libjars.clone());
    put_list(&mut keys, "files", draft.files.clone());
    put_list(&mut keys, "archives", draft.archives.clone());
    keys.insert(kind.to_owned(), Value::Object(table));
    put(&mut keys, "reducers", take_count(draft, "mapreduce.job.reduces", 0));
    resources::take(draft, &mut keys, kind == "driver");
    take_scheduling(draft, &mut keys);
    put_table(
        &mut keys,
        "env",
        draft.env.iter().map(|(name, it)| (name.clone(), scalar(it))).collect(),
    );
    keys.append(&mut draft.policy);
    put_table(&mut keys, "properties", properties(draft));
    keys
}

fn outputs(estate: &mut Estate<'_>, draft: &Draft) -> Option<Value> {
    match draft.outputs.as_slice() {
        [] => None,
        [only] => {
            estate.holes.christen(only, "output");
            Some(only.as_str().into())
        }
        several => {
            let named = several.iter().enumerate();
            Some(
                named
                    .map(|(index, path)| (output_name(estate, several, index), path.as_str()))
                    .collect(),
            )
        }
    }
}

fn driver_table(driver: Driver) -> Table {
    let mut table = Table::new();
    put(&mut table, "main", driver.main);
    put(&mut table, "args", Some(driver.args).filter(|args| !args.is_empty()));
    put_list(&mut table, "classpath", driver.classpath);
    put(&mut table, "java-opts", Some(driver.java_opts).filter(|options| !options.is_empty()));
    table
}

fn take_scheduling(draft: &mut Draft, keys: &mut Table) {
    put(keys, "queue", draft.take("mapreduce.job.queuename").map(|it| it.trim().to_owned()));
    if let Some(written) = draft.conf.get("mapreduce.job.priority") {
        let priority = written.trim().to_lowercase().replace('_', "-");
        if PRIORITIES.contains(&priority.as_str()) {
            draft.take("mapreduce.job.priority");
            put(keys, "priority", Some(priority));
        }
        put(keys, "priority", take_count(draft, "mapreduce.job.priority", 0));
    }
    let tags = draft.take("mapreduce.job.tags").unwrap_or_default();
    let tags = tags.split(',').map(str::trim).filter(|tag| !tag.is_empty());
    put_list(keys, "tags", tags.map(str::to_owned).collect());
}

/// Moves the variables that map and reduce tasks get alike to `env`.
fn take_task_environment(draft: &mut Draft) {
    let shared = draft.conf.iter().filter_map(|(name, escaped)| {
        let name = name.strip_prefix("mapreduce.map.env.")?;
        let twin = draft.conf.get(&format!("mapreduce.reduce.env.{name}"))?;
        let value = unescape(escaped);
        (twin == escaped && escape(&value) == *escaped).then(|| (name.to_owned(), value))
    });
    for (name, value) in shared.collect_vec() {
        for list in ["mapreduce.map.env", "mapreduce.reduce.env", "yarn.app.mapreduce.am.env"] {
            draft.take(&format!("{list}.{name}"));
        }
        draft.set_variable(&format!("{name}={value}"));
    }
}

/// What bash makes of a text between double quotes, if that holds no expansion.
fn unescape(escaped: &str) -> String {
    let mut value = String::new();
    let mut chars = escaped.chars();
    while let Some(c) = chars.next() {
        match c {
            '\\' => value.extend(chars.next()),
            '"' => {}
            _ => value.push(c),
        }
    }
    value
}

fn properties(draft: &mut Draft) -> Table {
    let mut table = Table::new();
    for (name, value) in std::mem::take(&mut draft.conf) {
        if catalogue::is_owned_by_rjob(&name) || is_wiring(&name) {
            continue;
        }
        if !is_fixed(&name) || name.is_empty() || name.contains(|c: char| c <= ' ') {
            draft.note(format!("the property `{name}` is left out: that cannot be a name"));
            continue;
        }
        if catalogue::is_unknown_to_hadoop(&name)
            && let Some(meant) = catalogue::misspelling_of(&name)
        {
            draft.note(format!("`{name}` has no effect: Hadoop reads `{meant}`"));
        }
        table.insert(name, scalar(&value));
    }
    table
}

/// Takes a property that a numeric key can hold.
pub fn take_count(draft: &mut Draft, name: &str, least: i32) -> Option<Value> {
    let written = draft.conf.get(name)?.trim();
    let count = match written.parse::<i32>() {
        Ok(count) if count >= least => count.into(),
        Err(_) if !is_fixed(written) => written.into(),
        _ => return None,
    };
    draft.take(name);
    Some(count)
}

/// A number or a boolean where the text is just that.
fn scalar(text: &str) -> Value {
    match (text.parse::<i64>(), text.parse::<bool>()) {
        (Ok(number), _) if number.to_string() == text => number.into(),
        (_, Ok(flag)) => flag.into(),
        _ => text.into(),
    }
}

pub fn put(table: &mut Table, key: &str, value: Option<impl Into<Value>>) {
    table.extend(value.map(|value| (key.to_owned(), value.into())));
}

pub fn put_table(table: &mut Table, key: &str, inner: Table) {
    put(table, key, Some(inner).filter(|inner| !inner.is_empty()));
}

pub fn put_list(table: &mut Table, key: &str, texts: Vec<String>) {
    put_items(table, key, texts.into_iter().unique().map(Value::from).collect());
}

/// One text stands alone, and no item leaves the key out.
fn put_items(table: &mut Table, key: &str, mut items: Vec<Value>) {
    match items.as_slice() {
        [] | [Value::String(_)] => put(table, key, items.pop()),
        _ => put(table, key, Some(items)),
    }
}
