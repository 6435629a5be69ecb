//! The keys of a job.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Duration, List, OrList, OrTable, Priority, Properties, RerunWord, Secret, Size, Text, Unread,
    Variables, Whole,
};

/// The keys of a job, a template, a set of defaults or a target's override. Any may be left out.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Job")]
pub(crate) struct JobLayer {
    /// Makes this a Java job with no driver, and names its classes.
    pub classes: Option<ClassesTable>,
    /// Makes this a streaming job, and names its commands.
    pub streaming: Option<StreamingTable>,
    /// Makes this a job that a Java `main` submits, as under `hadoop jar`.
    pub driver: Option<DriverTable>,
    /// The job's jar.
    pub jar: Option<String>,
    /// Files to link into each task's folder. Adds to earlier layers.
    pub files: Option<List<String>>,
    /// Jars to add to the classpath. Adds to earlier layers.
    pub libjars: Option<List<String>>,
    /// Archives to unpack in each task's folder. Adds to earlier layers.
    pub archives: Option<List<String>>,
    /// Paths or Hadoop globs to read. A `file:` input is uploaded from this machine.
    pub input: Option<List<OrTable<Text, InputTable>>>,
    /// The folder to write. A driver may have none, or a table of named ones.
    #[schemars(with = "Option<OrTable<Text, BTreeMap<String, Text>>>")]
    pub output: Option<OrTable<Text, IndexMap<String, Text>>>,
    /// The heap of the client, map and reduce JVMs: MB, a size such as "2g", or a table by process. The client's default is 1000. Containers grow to fit unless `memory` is set.
    pub heapsize: Option<OrTable<Size, Processes<Size>>>,
    /// The size of map and reduce containers: MB, a size such as "2g", or a table by process.
    pub memory: Option<OrTable<Size, Processes<Size>>>,
    /// The cores of map and reduce containers, or a table by process.
    pub vcores: Option<OrTable<Whole<1>, Processes<Whole<1>>>>,
    /// The number of reduce tasks. 0 makes the job map-only.
    pub reducers: Option<Whole<0>>,
    /// The YARN queue.
    pub queue: Option<Text>,
    /// `very-high`, `high`, `normal`, `low`, `very-low`, or a number.
    pub priority: Option<Priority>,
    /// The name that YARN shows. By default, the job's own.
    pub name: Option<Text>,
    /// YARN tags. Adds to earlier layers.
    pub tags: Option<List<Text>>,
    /// Environment variables for tasks and drivers.
    pub env: Option<BTreeMap<String, Text>>,
    /// How long a run may take, such as "90m".
    pub timeout: Option<Duration>,
    /// What the job is for.
    pub description: Option<Text>,
    /// Hadoop properties. Nested tables become dotted names, and `${...}` is left for Hadoop.
    pub properties: Option<Properties>,
    /// Secrets to hand over as Hadoop credentials, by name. They appear in no job.xml, plan, record or log.
    pub secrets: Option<BTreeMap<String, Secret>>,
    /// Templates to start from. Later ones win.
    #[serde(rename = "extends")]
    _extends: Option<Unread<List<String>>>,
    /// Keys to drop from earlier layers, such as `queue` or `properties.io.sort.mb`.
    #[serde(rename = "unset")]
    _unset: Option<Unread<List<String>>>,
    /// The job's own variables.
    #[serde(rename = "vars")]
    _vars: Option<Unread<Variables>>,
    /// Axes, by name: a list, a range or a CSV file. The job runs once for each combination.
    #[serde(rename = "for-each")]
    _for_each: Option<Unread<BTreeMap<String, Axis>>>,
    /// A condition such as "{{ region != 'us' }}". An instance for which it is false is dropped.
    #[serde(rename = "when")]
    _when: Option<Unread<super::Flag>>,
    /// Jobs to run first, beyond those that paths imply: names, fleets or globs.
    pub after: Option<List<Text>>,
    /// How many instances of the fleet run at once.
    pub parallel: Option<Whole<1>>,
    /// `true`, or the name of a flag file that each input folder must hold. A missing input then makes the job wait.
    pub wait_for_input: Option<Text>,
    /// Further paths that must exist before the job runs.
    pub wait_for: Option<List<Text>>,
    /// The changes that rerun the job: any of `config`, `artifact`, `input` and `upstream` (by default all), or `never` or `always`.
    pub rerun: Option<List<RerunWord>>,
    /// An instance whose day, hour or month ended longer ago than this, such as "30d", is created if missing but not rerun.
    pub freeze_after: Option<Duration>,
    /// How many earlier outputs to retain. By default 1.
    pub keep: Option<Whole<0>>,
    /// Failed runs in a row, one per apply, before the job counts as failed. By default 3.
    pub attempts: Option<Whole<1>>,
    /// Further properties, by name or glob, that do not change the result and so cause no rerun.
    pub tuning: Option<List<String>>,
    /// Codes of warnings to silence.
    pub allow: Option<List<String>>,
}

/// The classes of a Java job. Key and value classes that are left out are read from the class files.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Classes")]
pub(crate) struct ClassesTable {
    /// The mapper. By default, records pass through unchanged.
    pub mapper: Option<String>,
    /// The combiner.
    pub combiner: Option<String>,
    /// The reducer. By default, records pass through unchanged.
    pub reducer: Option<String>,
    /// The partitioner. By default, `HashPartitioner`.
    pub partitioner: Option<String>,
    /// The input format. By default, `TextInputFormat`.
    pub input_format: Option<String>,
    /// The output format. By default, `TextOutputFormat`.
    pub output_format: Option<String>,
    /// The class of the keys that the mapper writes.
    pub map_output_key: Option<String>,
    /// The class of the values that the mapper writes.
    pub map_output_value: Option<String>,
    /// The class of the keys that the job writes.
    pub output_key: Option<String>,
    /// The class of the values that the job writes.
    pub output_value: Option<String>,
    /// The comparator that orders keys.
    pub sort_comparator: Option<String>,
    /// The comparator that decides which keys reach one call of the reducer.
    pub grouping_comparator: Option<String>,
    /// `old` (`mapred`) or `new` (`mapreduce`), where the class files leave a doubt.
    pub api: Option<ApiName>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum ApiName {
    Old,
    New,
}

/// The commands of a streaming job.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Streaming")]
pub(crate) struct StreamingTable {
    /// The mapper: a command as a string or a list of words, or `{ class }`.
    pub mapper: Option<Command>,
    /// The combiner: a command or `{ class }`.
    pub combiner: Option<Command>,
    /// The reducer: a command, `{ class }`, or `aggregate` for Hadoop's aggregate package.
    pub reducer: Option<Command>,
    /// The partitioner's class.
    pub partitioner: Option<String>,
    /// The input format's class.
    pub input_format: Option<String>,
    /// The output format's class.
    pub output_format: Option<String>,
    /// How records are framed: `text`, `rawbytes`, `typedbytes` or `keyonlytext`.
    pub io: Option<String>,
    /// The streaming jar, where it is not in the nodes' usual place.
    pub jar: Option<String>,
}

pub(crate) type Command = OrTable<List<Text>, ClassCommand>;

/// A Java class in place of a command.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassCommand {
    /// A class of the old API.
    pub class: String,
}

/// What `hadoop jar` would run.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Driver")]
pub(crate) struct DriverTable {
    /// The main class. By default, the jar's `Main-Class`.
    pub main: Option<String>,
    /// The arguments, one word each. They may hold `{{ input }}`, `{{ inputs[0] }}`, `{{ output }}`, `{{ output.NAME }}` and `{{ scratch }}`.
    pub args: Option<List<Text>>,
    /// Classpath entries for the driver alone, as in `HADOOP_CLASSPATH`.
    pub classpath: Option<List<String>>,
    /// Options for the driver's JVM: a list of words, or one string to split as a shell would.
    pub java_opts: Option<List<String>>,
    /// Where the driver runs: in the `cluster` (the default) or on this machine, the `client`.
    pub run_on: Option<RunOnName>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub(crate) enum RunOnName {
    Cluster,
    Client,
}

/// An input with classes of its own, as `MultipleInputs` sets them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
#[schemars(rename = "Input")]
pub(crate) struct InputTable {
    /// The path or glob.
    pub path: Text,
    /// The mapper class for this input.
    pub mapper: Option<String>,
    /// The input format class for this input.
    pub input_format: Option<String>,
}

/// An amount for each kind of process.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Processes{T}")]
pub(crate) struct Processes<T> {
    /// The JVM that runs a driver.
    pub client: Option<T>,
    /// Each map task.
    pub map: Option<T>,
    /// Each reduce task.
    pub reduce: Option<T>,
    /// The application master.
    pub master: Option<T>,
}

type Axis = OrTable<OrList<Text, OrTable<Text, Variables>>, AxisTable>;

/// A range of numbers or times, or the rows of a CSV file.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Axis")]
pub(crate) struct AxisTable {
    /// The first value: a number, `2026-12`, `2026-12-01`, `2026-12-01T05`, `today`, `now`, or a time with an offset such as `today-7d`.
    pub from: Option<Text>,
    /// The last value, which is included.
    pub to: Option<Text>,
    /// The distance between values: a number, or a duration such as "6h". By default, one of the unit that `from` is written in.
    pub step: Option<Text>,
    /// The time zone of the range, such as `Europe/Berlin`. By default, UTC.
    pub timezone: Option<String>,
    /// A CSV file with a header. Each row is one value, a table of its columns.
    pub csv: Option<String>,
    /// The column that names each instance. By default, the first.
    pub key: Option<Text>,
}
