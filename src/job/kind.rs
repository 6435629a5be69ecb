//! The three kinds of job.

use std::collections::BTreeMap;
use std::fmt;

use super::LocalPath;

/// What a job runs.
#[derive(Clone, Debug)]
pub enum JobKind {
    /// Java classes, with no driver.
    Classes(Classes),
    /// Commands that read and write lines.
    Streaming(Box<Streaming>),
    /// A `main` that submits jobs of its own.
    Driver(Box<Driver>),
}

/// Hadoop's two MapReduce APIs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// `org.apache.hadoop.mapred`.
    Old,
    /// `org.apache.hadoop.mapreduce`.
    New,
}

/// The part that a class plays in a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "each variant is its manifest key")]
pub enum ClassRole {
    Mapper,
    Combiner,
    Reducer,
    Partitioner,
    InputFormat,
    OutputFormat,
    MapOutputKey,
    MapOutputValue,
    OutputKey,
    OutputValue,
    SortComparator,
    GroupingComparator,
}

impl ClassRole {
    /// The key below `classes`.
    pub fn key(self) -> &'static str {
        match self {
            Self::Mapper => "mapper",
            Self::Combiner => "combiner",
            Self::Reducer => "reducer",
            Self::Partitioner => "partitioner",
            Self::InputFormat => "input-format",
            Self::OutputFormat => "output-format",
            Self::MapOutputKey => "map-output-key",
            Self::MapOutputValue => "map-output-value",
            Self::OutputKey => "output-key",
            Self::OutputValue => "output-value",
            Self::SortComparator => "sort-comparator",
            Self::GroupingComparator => "grouping-comparator",
        }
    }
}

/// The classes that the manifest names. Those left out are read from the class files.
#[derive(Clone, Debug, Default)]
pub struct Classes {
    /// The API, where the manifest settles it.
    pub api: Option<Api>,
    /// Binary class names, such as `com.acme.Count$Map`.
    pub named: BTreeMap<ClassRole, String>,
}

/// A streaming mapper, combiner or reducer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Program {
    /// A command in one string, which streaming splits by its own rules.
    Line(String),
    /// A command in words, each of which must arrive as written.
    Words(Vec<String>),
    /// A Java class of the old API.
    Class(String),
    /// Hadoop's aggregate package.
    Aggregate,
}

/// A streaming job.
#[derive(Clone, Debug, Default)]
pub struct Streaming {
    /// The mapper; by default Hadoop's identity mapper.
    pub mapper: Option<Program>,
    /// The combiner.
    pub combiner: Option<Program>,
    /// The reducer; by default Hadoop's identity reducer.
    pub reducer: Option<Program>,
    /// The partitioner's class.
    pub partitioner: Option<String>,
    /// The input format's class.
    pub input_format: Option<String>,
    /// The output format's class.
    pub output_format: Option<String>,
    /// How records are framed: `text`, `rawbytes`, `typedbytes` or `keyonlytext`.
    pub io: Option<String>,
    /// The streaming jar, where it is not in the nodes' usual place.
    pub jar: Option<super::Artifact>,
}

/// Where a driver's JVM runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RunOn {
    /// In a container.
    Cluster,
    /// On this machine.
    Client,
}

/// What `hadoop jar` runs.
#[derive(Clone, Debug, Default)]
pub struct Driver {
    /// The main class; by default the jar's own.
    pub main: Option<String>,
    /// The arguments.
    pub args: Vec<Word>,
    /// Further classpath entries for the driver alone, as HADOOP_CLASSPATH gives them.
    pub classpath: Vec<LocalPath>,
    /// Options for the driver's JVM, one word each.
    pub java_opts: Vec<String>,
    /// Where it runs, if the manifest says.
    pub run_on: Option<RunOn>,
}

impl Driver {
    /// The placeholders in the arguments.
    pub fn placeholders(&self) -> impl Iterator<Item = &Placeholder> {
        self.args.iter().flat_map(|word| &word.0).filter_map(|part| match part {
            WordPart::Text(_) => None,
            WordPart::Placeholder(placeholder) => Some(placeholder),
        })
    }
}

/// One argument of a driver. Displays as a manifest would write it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word(pub Vec<WordPart>);

/// A stretch of an argument.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WordPart {
    /// Fixed text.
    Text(String),
    /// A path that is known only for a run.
    Placeholder(Placeholder),
}

/// A path that is filled in for each run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Placeholder {
    /// All inputs, joined by commas.
    Inputs,
    /// One input.
    Input(usize),
    /// The only output, or a named one.
    Output(Option<String>),
    /// A path that does not exist yet, and is removed after the run.
    Scratch,
}

impl Word {
    /// The argument, with each placeholder replaced by what `path_of` gives.
    pub fn fill(&self, mut path_of: impl FnMut(&Placeholder) -> String) -> String {
        let parts = self.0.iter().map(|part| match part {
            WordPart::Text(text) => text.clone(),
            WordPart::Placeholder(placeholder) => path_of(placeholder),
        });
        parts.collect()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.fill(|placeholder| match placeholder {
            Placeholder::Inputs => "{{ input }}".to_owned(),
            Placeholder::Input(index) => format!("{{{{ inputs[{index}] }}}}"),
            Placeholder::Output(None) => "{{ output }}".to_owned(),
            Placeholder::Output(Some(name)) => format!("{{{{ output.{name} }}}}"),
            Placeholder::Scratch => "{{ scratch }}".to_owned(),
        }))
    }
}
