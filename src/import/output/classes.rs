//! `classes`, `streaming` and `input`, from the properties that name classes and commands.

use std::collections::HashMap;
use std::sync::LazyLock;

use itertools::Itertools as _;
use regex::Regex;
use serde_json::{Value, json};

use super::Table;
use super::keys::put;
use crate::import::draft::Draft;
use crate::import::estate::Estate;
use crate::import::shell::unescape_ansi_c;
use crate::job::{Api, ClassRole};
use crate::translate::command::decode as decode_command;
use crate::translate::wiring::{default_class, property};

const STREAMING: &str = "org.apache.hadoop.streaming.";
const AGGREGATE: &str = "org.apache.hadoop.mapred.lib.aggregate.ValueAggregator";
const API_FLAGS: [&str; 2] = ["mapred.mapper.new-api", "mapred.reducer.new-api"];

const PROGRAMS: [(ClassRole, &str); 3] =
    [(ClassRole::Mapper, "map"), (ClassRole::Combiner, "combine"), (ClassRole::Reducer, "reduce")];
const FORMATS: [ClassRole; 3] =
    [ClassRole::Partitioner, ClassRole::InputFormat, ClassRole::OutputFormat];
const TYPES: [ClassRole; 4] = [
    ClassRole::MapOutputKey,
    ClassRole::MapOutputValue,
    ClassRole::OutputKey,
    ClassRole::OutputValue,
];

/// Decodes the commands and variables of a streaming job that is given by its properties.
pub fn take_streaming_commands(draft: &mut Draft) {
    draft.is_streaming |= draft.conf.contains_key("stream.map.input.writer.class");
    for variable in draft.take("stream.addenvironment").unwrap_or_default().split_whitespace() {
        draft.set_variable(variable);
    }
    for (role, stage) in PROGRAMS {
        if let Some(encoded) = draft.take(&format!("stream.{stage}.streamprocessor")) {
            draft.is_streaming = true;
            draft.commands.entry(role).or_insert_with(|| decode_command(&encoded));
        }
        let command = draft.commands.get(&role).cloned().unwrap_or_default();
        if let Some(unwrapped) = unwrap_bash(&command, draft) {
            draft.commands.insert(role, unwrapped);
        }
    }
}

/// Undoes what rjob itself wraps around a command whose variables `-cmdenv` cannot carry.
fn unwrap_bash(command: &str, draft: &mut Draft) -> Option<String> {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        let word = r"(?:\$'[^']*'|[^ ';]+)";
        let exports = format!(r"((?:export \w+={word}; )+)");
        let chmod = format!(r"(chmod a\+x \./{word} 2>/dev/null; )?");
        Regex::new(&format!(r#"^bash -c "{exports}{chmod}exec -- (.*)"$"#)).expect("is valid")
    });
    static WORD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+=)?(?:\$'([^']*)'|([^ ;]+))").expect("is valid"));
    let words = |text: &str| {
        let words = WORD.captures_iter(text).map(|word| {
            let [name, quoted, plain] =
                [1, 2, 3].map(|at| word.get(at).map_or("", |it| it.as_str()));
            format!("{name}{}{plain}", unescape_ansi_c(quoted))
        });
        words.collect_vec()
    };
    let parts = WRAPPER.captures(command)?;
    let program = parts[3].strip_prefix("./").filter(|_| parts.get(2).is_some());
    let quoted = words(program.unwrap_or(&parts[3])).into_iter().map(|word| {
        match (word.contains([' ', '"']), word.contains('\'')) {
            (false, false) => Some(word),
            (_, false) => Some(format!("'{word}'")),
            (_, true) => (!word.contains('"')).then(|| format!("\"{word}\"")),
        }
    });
    let line = quoted.collect::<Option<Vec<_>>>()?.join(" ");
    words(&parts[1]).iter().filter(|word| *word != "export").for_each(|it| draft.set_variable(it));
    Some(line)
}

/// The entries of `input`, with the classes that MultipleInputs gave each.
pub fn take_inputs(estate: &mut Estate<'_>, draft: &mut Draft) -> Vec<Value> {
    let [formats, mappers] = ["formats", "mappers"]
        .map(|list| draft.take(&format!("mapreduce.input.multipleinputs.dir.{list}")));
    let Some(formats) = formats else {
        return draft.inputs.iter().map(|path| path.as_str().into()).collect();
    };
    draft.conf.retain(|_, class| {
        !class.starts_with("org.apache.hadoop.") || !class.contains(".Delegating")
    });
    let mappers = mappers.unwrap_or_default();
    let mappers: HashMap<_, _> = mappers.split(',').filter_map(|it| it.split_once(';')).collect();
    let inputs = formats.split(',').filter_map(|it| it.split_once(';')).map(|(path, format)| {
        let mut input = Table::new();
        put(&mut input, "path", Some(estate.target_path(path)));
        put(&mut input, "mapper", mappers.get(path).copied());
        let is_default = |api| default_class(ClassRole::InputFormat, api) == Some(format);
        put(
            &mut input,
            "input-format",
            Some(format).filter(|_| !is_default(Api::Old) && !is_default(Api::New)),
        );
        Value::Object(input)
    });
    inputs.collect()
}

pub fn classes_table(draft: &mut Draft) -> Table {
    let [map_is_new, reduce_is_new] =
        API_FLAGS.map(|flag| draft.take(flag).map(|it| it.trim().eq_ignore_ascii_case("true")));
    let mut table = Table::new();
    let comparators = [ClassRole::SortComparator, ClassRole::GroupingComparator];
    let roles = PROGRAMS.iter().map(|(role, _)| role).chain(&FORMATS).chain(&TYPES);
    for &role in roles.chain(&comparators) {
        let [old, new] = [Api::Old, Api::New].map(|api| draft.take(property(role, api)));
        let is_new = if role == ClassRole::Reducer { reduce_is_new } else { map_is_new };
        let class = if is_new == Some(true) { new.or(old) } else { old.or(new) };
        put(&mut table, role.key(), class.map(|class| class.trim().to_owned()));
    }
    // The class files show the API, unless there are none. The two write differently named files.
    if !table.contains_key("mapper") && !table.contains_key("reducer") && map_is_new == Some(false)
    {
        put(&mut table, "api", Some("old"));
    }
    table
}

pub fn streaming_table(draft: &mut Draft) -> Table {
    let mut table = Table::new();
    let is_map_only = draft.conf.get("mapreduce.job.reduces").is_some_and(|it| it.trim() == "0");
    let mut emits_through_command = false;
    for (role, _) in PROGRAMS {
        let class = draft.take(property(role, Api::Old)).filter(|it| !it.starts_with(STREAMING));
        let program = match (draft.commands.get(&role), class) {
            _ if is_map_only && role == ClassRole::Reducer => None,
            (Some(command), _) => Some(command.as_str().into()),
            (None, Some(class)) if class.starts_with(AGGREGATE) => {
                (role == ClassRole::Reducer).then(|| "aggregate".into())
            }
            (None, class) => class.map(|class| json!({ "class": class.trim() })),
        };
        emits_through_command |= role != ClassRole::Combiner && draft.commands.contains_key(&role);
        put(&mut table, role.key(), program);
    }
    for role in FORMATS {
        let implied =
            [default_class(role, Api::Old), Some("org.apache.hadoop.streaming.StreamInputFormat")];
        let class = draft.take(property(role, Api::Old));
        put(&mut table, role.key(), class.filter(|class| !implied.contains(&Some(class))));
    }
    let ends = ["map.input", "map.output", "reduce.input", "reduce.output"]
        .map(|it| format!("stream.{it}"));
    if let Ok(Some(io)) = ends.iter().map(|end| draft.conf.get(end).cloned()).all_equal_value() {
        ends.iter().for_each(|end| drop(draft.take(end)));
        put(&mut table, "io", Some(io));
    }

    // Streaming works all of these out from the commands.
    let types = TYPES.map(|role| property(role, Api::Old));
    draft.conf.retain(|name, value| {
        let is_type = types.contains(&name.as_str()) && value.starts_with("org.apache.hadoop.");
        let is_plumbing = value.starts_with(STREAMING) && name != "stream.recordreader.class";
        !(API_FLAGS.contains(&name.as_str()) || is_plumbing || is_type && emits_through_command)
    });
    table
}
