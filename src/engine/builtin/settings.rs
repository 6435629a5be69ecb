//! What a streaming job's properties mean to the built-in runner.

use std::borrow::Cow;
use std::time::Duration;

use super::input::Wording;
use super::key_fields::KeyFields;
use super::keys::{Order, Partitioner};
use super::lines::Framing;
use super::modelled::not_modelled;
use crate::hadoop::site::Effective;
use crate::translate::command;

pub(super) const INPUT_FORMAT: &str = "mapred.input.format.class";
pub(super) const NLINE_FORMAT: &str = "org.apache.hadoop.mapred.lib.NLineInputFormat";

/// Each map task holds a buffer for every reducer, so their number bounds memory.
const MOST_REDUCERS: usize = 100_000;

#[derive(Debug)]
pub(super) struct Settings {
    pub wording: Wording,
    pub mapper: Program,
    pub map_output: Framing,
    pub partitioner: Partitioner,
    pub order: Order,
    /// Reads and writes as the reducer does.
    pub combiner: Option<Program>,
    pub reducers: usize,
    pub reduce_input_separator: Vec<u8>,
    /// `None` is the identity.
    pub reducer: Option<Program>,
    pub reduce_output: Framing,
    pub output_separator: Vec<u8>,
    pub marks_success: bool,
    /// `NAME=value` pairs, with spaces between.
    pub added_environment: String,
    pub longest_variable: usize,
    pub reporter_prefix: String,
    pub max_counters: usize,
    pub fails_on_exit_code: bool,
    pub timeout: Option<Duration>,
    pub task_memory: Option<usize>,
}

#[derive(Debug)]
pub(super) struct Program {
    pub role: Role,
    pub name: String,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Mapper,
    Combiner,
    Reducer,
}

impl Role {
    /// Its key below `streaming`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mapper => "mapper",
            Self::Combiner => "combiner",
            Self::Reducer => "reducer",
        }
    }
}

impl Settings {
    /// Reads the properties, or says which has a value that is not modelled.
    pub fn read(conf: Effective<'_>) -> Result<Self, String> {
        let reader = Reader(conf);
        let mapper = reader.program(Role::Mapper)?;
        let timeout = reader.number("mapreduce.task.timeout")?.unwrap_or(600_000);
        let truncation = conf.integer("stream.jobconf.truncate.limit").map(usize::try_from);
        Ok(Self {
            mapper: mapper.ok_or("it needs a command as the mapper")?,
            wording: reader.wording()?,
            map_output: reader.framing("map")?,
            partitioner: reader.partitioner()?,
            order: reader.order()?,
            combiner: reader.program(Role::Combiner)?,
            reducers: reader.reducers()?,
            reduce_input_separator: reader.separator("stream.reduce.input.field.separator")?,
            reducer: reader.program(Role::Reducer)?,
            reduce_output: reader.framing("reduce")?,
            output_separator: reader.separator("mapreduce.output.textoutputformat.separator")?,
            marks_success: reader.flag("mapreduce.fileoutputcommitter.marksuccessfuljobs"),
            added_environment: reader.text("stream.addenvironment", "").into(),
            longest_variable: truncation.and_then(Result::ok).unwrap_or(usize::MAX),
            reporter_prefix: reader.text("stream.stderr.reporter.prefix", "reporter:").into(),
            max_counters: reader.number("mapreduce.job.counters.max")?.unwrap_or(120),
            fails_on_exit_code: reader.flag("stream.non.zero.exit.is.failure"),
            timeout: (timeout > 0).then(|| Duration::from_millis(timeout as u64)),
            task_memory: reader.number("mapreduce.task.io.sort.mb")?.map(|mb| mb << 20),
        })
    }
}

struct Reader<'a>(Effective<'a>);

impl<'a> Reader<'a> {
    fn text(&self, name: &str, default: &'a str) -> Cow<'a, str> {
        self.0.get(name).unwrap_or(default.into())
    }

    /// A flag that is on by default.
    fn flag(&self, name: &str) -> bool {
        self.0.boolean(name).unwrap_or(true)
    }

    fn number(&self, name: &str) -> Result<Option<usize>, String> {
        let number = self.0.get(name).map(|_| {
            let number = self.0.integer(name).filter(|&number| number <= i32::MAX.into());
            number.and_then(|number| number.try_into().ok()).ok_or_else(|| self.refusal(name))
        });
        number.transpose()
    }

    fn reducers(&self) -> Result<usize, String> {
        const NAME: &str = "mapreduce.job.reduces";
        let count = self.number(NAME)?.unwrap_or(1);
        if count > MOST_REDUCERS { Err(self.refusal(NAME)) } else { Ok(count) }
    }

    fn separator(&self, name: &str) -> Result<Vec<u8>, String> {
        let separator = self.text(name, "\t");
        if separator.is_empty() || separator.contains(['\r', '\n']) {
            return Err(self.refusal(name));
        }
        Ok(separator.as_bytes().to_vec())
    }

    fn refusal(&self, name: &str) -> String {
        not_modelled(self.0, name)
    }

    fn program(&self, role: Role) -> Result<Option<Program>, String> {
        let (pipe_class, stage) = match role {
            Role::Mapper => ("org.apache.hadoop.streaming.PipeMapper", "map"),
            Role::Combiner => ("org.apache.hadoop.streaming.PipeCombiner", "combine"),
            Role::Reducer => ("org.apache.hadoop.streaming.PipeReducer", "reduce"),
        };
        let class_name = format!("mapred.{}.class", role.name());
        match self.text(&class_name, "").trim() {
            "" => return Ok(None),
            "org.apache.hadoop.mapred.lib.IdentityReducer" if role == Role::Reducer => {
                return Ok(None);
            }
            class if class == pipe_class => {}
            _ => return Err(self.refusal(&class_name)),
        }
        let command_name = format!("stream.{stage}.streamprocessor");
        let line = command::decode(&self.text(&command_name, ""));
        if role == Role::Reducer && line == "NONE" {
            return Ok(None);
        }
        let mut words = command::split(&line).into_iter().map(str::to_owned);
        let name = words.next().ok_or_else(|| self.refusal(&command_name))?;
        Ok(Some(Program { role, name, arguments: words.collect() }))
    }

    fn wording(&self) -> Result<Wording, String> {
        const TEXT_FORMAT: &str = "org.apache.hadoop.mapred.TextInputFormat";
        const KEY_SEPARATOR: &str = "mapreduce.input.keyvaluelinerecordreader.key.value.separator";
        let format = self.text(INPUT_FORMAT, TEXT_FORMAT);
        let format = format.trim();
        let drops_key =
            self.0.boolean("stream.map.input.ignoreKey").unwrap_or(format == TEXT_FORMAT);
        let separator = self.separator("stream.map.input.field.separator")?;
        match format {
            TEXT_FORMAT | NLINE_FORMAT if drops_key => Ok(Wording::Line),
            TEXT_FORMAT | NLINE_FORMAT => Ok(Wording::OffsetAndLine(separator)),
            "org.apache.hadoop.mapred.KeyValueTextInputFormat" => {
                // Hadoop takes the low byte of the first character.
                let first = self.text(KEY_SEPARATOR, "\t").encode_utf16().next().map(|it| it as u8);
                let byte = first.filter(|byte| !b"\r\n".contains(byte));
                let byte = byte.ok_or_else(|| self.refusal(KEY_SEPARATOR))?;
                let framing = Framing { separator: vec![byte], key_fields: 1 };
                if drops_key {
                    Ok(Wording::Value(framing))
                } else {
                    Ok(Wording::KeyAndValue(framing, separator))
                }
            }
            _ => Err(self.refusal(INPUT_FORMAT)),
        }
    }

    fn framing(&self, stage: &str) -> Result<Framing, String> {
        Ok(Framing {
            separator: self.separator(&format!("stream.{stage}.output.field.separator"))?,
            key_fields: self.number(&format!("stream.num.{stage}.output.key.fields"))?.unwrap_or(1),
        })
    }

    fn partitioner(&self) -> Result<Partitioner, String> {
        const CLASS: &str = "mapred.partitioner.class";
        const OPTIONS: &str = "mapreduce.partition.keypartitioner.options";
        match self.text(CLASS, "").trim() {
            "" | "org.apache.hadoop.mapred.lib.HashPartitioner" => return Ok(Partitioner::Hash),
            "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner" => {}
            _ => return Err(self.refusal(CLASS)),
        }
        let options = match self.number("num.key.fields.for.partition")? {
            Some(0) => None,
            Some(count) => Some(format!("-k1,{count}").into()),
            None => self.0.get(OPTIONS),
        };
        let Some(options) = options else { return Ok(Partitioner::WholeKey) };
        self.key_fields(OPTIONS, &options).map(Partitioner::Fields)
    }

    fn order(&self) -> Result<Order, String> {
        const CLASS: &str = "mapreduce.job.output.key.comparator.class";
        const OPTIONS: &str = "mapreduce.partition.keycomparator.options";
        match self.text(CLASS, "").trim() {
            "" => Ok(Order::Bytes),
            "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator"
            | "org.apache.hadoop.mapreduce.lib.partition.KeyFieldBasedComparator" => {
                self.key_fields(OPTIONS, &self.text(OPTIONS, "")).map(Order::Fields)
            }
            _ => Err(self.refusal(CLASS)),
        }
    }

    fn key_fields(&self, name: &str, options: &str) -> Result<KeyFields, String> {
        let separator = self.separator("mapreduce.map.output.key.field.separator")?;
        KeyFields::parse(options, &separator).ok_or_else(|| self.refusal(name))
    }
}
