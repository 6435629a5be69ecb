//! The properties that Hadoop's `StreamJob` sets for a streaming job.

use std::path::Path;

use super::draft::Draft;
use super::wiring::{self, MAP_OUTPUT, MAPPER_IS_NEW, OUTPUT, REDUCER_IS_NEW};
use super::{command, env};
use crate::artifact::{ClassPath, JobArtifacts};
use crate::diagnostic::Diagnostic;
use crate::job::{Api, ClassRole, Program, Streaming};

const STREAMING: &str = "org.apache.hadoop.streaming";
const AGGREGATE: &str = "org.apache.hadoop.mapred.lib.aggregate.ValueAggregator";
const CHILD_ENV: &str = "stream.addenvironment";

/// A way to frame records: its name, the prefix of its reader and writer, and its key and value.
type Framing = (&'static str, &'static str, [&'static str; 2]);

const TEXT: &str = "org.apache.hadoop.io.Text";
const FRAMINGS: [Framing; 4] = [
    ("text", "Text", [TEXT; 2]),
    ("rawbytes", "RawBytes", ["org.apache.hadoop.io.BytesWritable"; 2]),
    ("typedbytes", "TypedBytes", ["org.apache.hadoop.typedbytes.TypedBytesWritable"; 2]),
    ("keyonlytext", "KeyOnlyText", [TEXT, "org.apache.hadoop.io.NullWritable"]),
];

pub(super) fn translate(draft: &mut Draft<'_>, streaming: &Streaming, artifacts: &JobArtifacts) {
    for flag in [MAPPER_IS_NEW, REDUCER_IS_NEW] {
        draft.suggest(flag, false);
    }
    let class_path = ClassPath::new(artifacts);
    for (role, class) in [
        (ClassRole::InputFormat, &streaming.input_format),
        (ClassRole::OutputFormat, &streaming.output_format),
        (ClassRole::Partitioner, &streaming.partitioner),
    ] {
        if let Some(class) = class {
            set_class(draft, role, &full_name(class, &class_path));
        }
    }
    let has_reader = draft.conf.get("stream.recordreader.class").is_some();
    for role in [ClassRole::InputFormat, ClassRole::OutputFormat] {
        let class = match role {
            ClassRole::InputFormat if has_reader => "org.apache.hadoop.streaming.StreamInputFormat",
            _ => wiring::default_class(role, Api::Old).unwrap_or_default(),
        };
        draft.suggest(wiring::property(role, Api::Old), class);
    }

    let has_reducers = wiring::has_reducers(draft.effective());
    let programs = [
        (ClassRole::Mapper, streaming.mapper.as_ref()),
        (ClassRole::Combiner, streaming.combiner.as_ref()),
        (ClassRole::Reducer, streaming.reducer.as_ref().filter(|_| has_reducers)),
    ];
    let exported = environment(draft, programs.iter().filter_map(|(_, program)| *program));
    for (role, program) in programs {
        match program {
            None => {}
            Some(Program::Class(class)) => set_class(draft, role, &full_name(class, &class_path)),
            Some(Program::Aggregate) => aggregate(draft, role),
            Some(Program::Line(line)) => {
                pipe(draft, role, &command::split(line), Some(line.clone()), &exported, artifacts);
            }
            Some(Program::Words(words)) => {
                let words: Vec<_> = words.iter().map(String::as_str).collect();
                pipe(draft, role, &words, command::join(&words), &exported, artifacts);
            }
        }
    }
    framing(draft, streaming.io.as_deref(), has_reducers);
}

/// Completes the short name of one of Hadoop's classes.
fn full_name(class: &str, class_path: &ClassPath<'_>) -> String {
    if class.contains('.') || class_path.class(class).is_some() {
        return class.to_owned();
    }
    let packages = [STREAMING, "org.apache.hadoop.mapred", "org.apache.hadoop.mapred.lib"];
    let mut candidates = packages.iter().map(|package| format!("{package}.{class}"));
    candidates.find(|name| class_path.class(name).is_some()).unwrap_or_else(|| class.to_owned())
}

fn set_class(draft: &mut Draft<'_>, role: ClassRole, class: &str) {
    draft.set(&format!("streaming.{}", role.key()), wiring::property(role, Api::Old), class);
}

fn aggregate(draft: &mut Draft<'_>, role: ClassRole) {
    let combiner = format!("{AGGREGATE}Combiner");
    match role {
        ClassRole::Combiner => set_class(draft, role, &combiner),
        ClassRole::Reducer => {
            set_class(draft, role, &format!("{AGGREGATE}Reducer"));
            // As in Hadoop, this replaces any other combiner.
            draft.conf.set(wiring::property(ClassRole::Combiner, Api::Old), combiner);
        }
        _ => {
            let error = Diagnostic::error("bad-command", "`aggregate` is a reducer, not a mapper")
                .with_help("move it to `streaming.reducer`");
            draft.fail(error.at(draft.job.origin("streaming.mapper")));
        }
    }
}

/// Hands `env` to the commands, as `-cmdenv` does. Returns the variables that this cannot carry, which
/// each command must export itself. The tasks' own environment is no way round: streaming reads it
/// back line by line, and a `PATH` there would break YARN's launch script.
fn environment<'a, 'p>(
    draft: &mut Draft<'a>,
    mut programs: impl Iterator<Item = &'p Program>,
) -> Vec<(&'a str, &'a str)> {
    if programs.any(|program| matches!(program, Program::Class(_))) {
        env::translate(draft);
    } else {
        env::check_values(draft);
    }
    let mut list = draft.inherited(CHILD_ENV).unwrap_or_else(|| "HADOOP_ROOT_LOGGER=".to_owned());
    let mut exported = Vec::new();
    for (name, value) in &draft.job.env {
        let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic()) && !value.contains("${");
        // Streaming sets TMPDIR last.
        if is_plain && name != "TMPDIR" {
            list.extend([" ", name, "=", value]);
        } else {
            exported.push((name.as_str(), value.as_str()));
        }
    }
    if !draft.job.env.is_empty() {
        draft.claim("env", CHILD_ENV);
    }
    draft.conf.set(CHILD_ENV, list);
    exported
}

/// Sets a command. `line`, if any, splits into `words`.
fn pipe(
    draft: &mut Draft<'_>,
    role: ClassRole,
    words: &[&str],
    line: Option<String>,
    exported: &[(&str, &str)],
    artifacts: &JobArtifacts,
) {
    let key = format!("streaming.{}", role.key());
    let program = words.first().copied().unwrap_or_default();
    if program.is_empty() || words.iter().any(|word| word.contains('\0')) {
        let flaw = if program.is_empty() { "names no program" } else { "holds a NUL character" };
        let error = Diagnostic::error("bad-command", format!("the {} {flaw}", role.key()))
            .with_help("write a command, such as `cat`");
        return draft.fail(error.at(draft.job.origin(&key)));
    }
    let line = line.filter(|_| exported.is_empty()).unwrap_or_else(|| {
        let path = Path::new(program.trim_start_matches("./"));
        let is_shipped = artifacts.shipped.iter().any(|shipped| path.starts_with(&shipped.link));
        command::through_bash(words, exported, is_shipped)
    });
    let (class, stage) = match role {
        ClassRole::Mapper => {
            draft.suggest("mapred.map.runner.class", format!("{STREAMING}.PipeMapRunner"));
            ("PipeMapper", "map")
        }
        ClassRole::Combiner => ("PipeCombiner", "combine"),
        _ => ("PipeReducer", "reduce"),
    };
    set_class(draft, role, &format!("{STREAMING}.{class}"));
    draft.set(&key, &format!("stream.{stage}.streamprocessor"), command::encode(&line));
}

fn framing(draft: &mut Draft<'_>, io: Option<&str>, has_reducers: bool) {
    let of_map: &[_] = if has_reducers { &[MAP_OUTPUT] } else { &[MAP_OUTPUT, OUTPUT] };
    for (stage, emitted) in [("map", of_map), ("reduce", &[OUTPUT])] {
        let [input, output] = ["input", "output"].map(|end| format!("stream.{stage}.{end}"));
        if let Some(io) = io {
            draft.set("streaming.io", &input, io);
            draft.set("streaming.io", &output, io);
        }
        // Like Hadoop, takes an unknown name for text.
        let [written, read] = [&input, &output].map(|name| {
            let name = draft.effective().get(name)?;
            let known = FRAMINGS.iter().find(|framing| name.eq_ignore_ascii_case(framing.0));
            Some(known.unwrap_or(&FRAMINGS[0]))
        });
        let (_, writer, _) = written.unwrap_or(&FRAMINGS[0]);
        let (_, reader, types) = read.unwrap_or(&FRAMINGS[0]);
        draft.suggest(
            &format!("{input}.writer.class"),
            format!("{STREAMING}.io.{writer}InputWriter"),
        );
        draft.suggest(
            &format!("{output}.reader.class"),
            format!("{STREAMING}.io.{reader}OutputReader"),
        );
        if read.is_some() || draft.conf.get(&format!("stream.{stage}.streamprocessor")).is_some() {
            for (role, class) in emitted.iter().flat_map(|pair| pair.iter().zip(types)) {
                draft.suggest(wiring::property(*role, Api::Old), class);
            }
        }
    }
}
