//! Which property names the class in each role, and how key and value types pass between them.

use std::collections::HashMap;
use std::sync::Arc;

use itertools::Itertools as _;

use crate::artifact::{Ancestry, ClassPath, Handler, JavaType};
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::Effective;
use crate::job::{Api, ClassRole};

pub(super) const MAPPER_IS_NEW: &str = "mapred.mapper.new-api";
pub(super) const REDUCER_IS_NEW: &str = "mapred.reducer.new-api";

/// The roles of the key and the value that map tasks hand to the shuffle.
pub const MAP_OUTPUT: [ClassRole; 2] = [ClassRole::MapOutputKey, ClassRole::MapOutputValue];

/// The roles of the key and the value that a job writes.
pub const OUTPUT: [ClassRole; 2] = [ClassRole::OutputKey, ClassRole::OutputValue];

/// The property that names the class in a role.
pub fn property(role: ClassRole, api: Api) -> &'static str {
    match (role, api) {
        (ClassRole::Mapper, Api::Old) => "mapred.mapper.class",
        (ClassRole::Mapper, Api::New) => "mapreduce.job.map.class",
        (ClassRole::Combiner, Api::Old) => "mapred.combiner.class",
        (ClassRole::Combiner, Api::New) => "mapreduce.job.combine.class",
        (ClassRole::Reducer, Api::Old) => "mapred.reducer.class",
        (ClassRole::Reducer, Api::New) => "mapreduce.job.reduce.class",
        (ClassRole::Partitioner, Api::Old) => "mapred.partitioner.class",
        (ClassRole::Partitioner, Api::New) => "mapreduce.job.partitioner.class",
        (ClassRole::InputFormat, Api::Old) => "mapred.input.format.class",
        (ClassRole::InputFormat, Api::New) => "mapreduce.job.inputformat.class",
        (ClassRole::OutputFormat, Api::Old) => "mapred.output.format.class",
        (ClassRole::OutputFormat, Api::New) => "mapreduce.job.outputformat.class",
        (ClassRole::MapOutputKey, _) => "mapreduce.map.output.key.class",
        (ClassRole::MapOutputValue, _) => "mapreduce.map.output.value.class",
        (ClassRole::OutputKey, _) => "mapreduce.job.output.key.class",
        (ClassRole::OutputValue, _) => "mapreduce.job.output.value.class",
        (ClassRole::SortComparator, _) => "mapreduce.job.output.key.comparator.class",
        (ClassRole::GroupingComparator, _) => "mapreduce.job.output.group.comparator.class",
    }
}

/// The type that the class in a role must derive from; none for keys and values.
pub fn base(role: ClassRole, api: Api) -> Option<&'static str> {
    Some(match (role, api) {
        (ClassRole::Mapper, Api::Old) => "org.apache.hadoop.mapred.Mapper",
        (ClassRole::Mapper, Api::New) => "org.apache.hadoop.mapreduce.Mapper",
        (ClassRole::Combiner | ClassRole::Reducer, Api::Old) => "org.apache.hadoop.mapred.Reducer",
        (ClassRole::Combiner | ClassRole::Reducer, Api::New) => {
            "org.apache.hadoop.mapreduce.Reducer"
        }
        (ClassRole::Partitioner, Api::Old) => "org.apache.hadoop.mapred.Partitioner",
        (ClassRole::Partitioner, Api::New) => "org.apache.hadoop.mapreduce.Partitioner",
        (ClassRole::InputFormat, Api::Old) => "org.apache.hadoop.mapred.InputFormat",
        (ClassRole::InputFormat, Api::New) => "org.apache.hadoop.mapreduce.InputFormat",
        (ClassRole::OutputFormat, Api::Old) => "org.apache.hadoop.mapred.OutputFormat",
        (ClassRole::OutputFormat, Api::New) => "org.apache.hadoop.mapreduce.OutputFormat",
        (ClassRole::SortComparator | ClassRole::GroupingComparator, _) => {
            "org.apache.hadoop.io.RawComparator"
        }
        _ => return None,
    })
}

/// The class that Hadoop puts in a role that the job leaves open.
pub fn default_class(role: ClassRole, api: Api) -> Option<&'static str> {
    Some(match (role, api) {
        (ClassRole::Mapper, Api::Old) => "org.apache.hadoop.mapred.lib.IdentityMapper",
        (ClassRole::Reducer, Api::Old) => "org.apache.hadoop.mapred.lib.IdentityReducer",
        (ClassRole::Mapper | ClassRole::Reducer, Api::New) => base(role, api)?,
        (ClassRole::InputFormat, Api::Old) => "org.apache.hadoop.mapred.TextInputFormat",
        (ClassRole::InputFormat, Api::New) => {
            "org.apache.hadoop.mapreduce.lib.input.TextInputFormat"
        }
        (ClassRole::OutputFormat, Api::Old) => "org.apache.hadoop.mapred.TextOutputFormat",
        (ClassRole::OutputFormat, Api::New) => {
            "org.apache.hadoop.mapreduce.lib.output.TextOutputFormat"
        }
        (ClassRole::OutputKey, _) => "org.apache.hadoop.io.LongWritable",
        (ClassRole::OutputValue, _) => "org.apache.hadoop.io.Text",
        _ => return None,
    })
}

/// Whether a job has reduce tasks.
pub fn has_reducers(conf: Effective<'_>) -> bool {
    conf.integer("mapreduce.job.reduces") != Some(0)
}

/// The classes of a key and a value, where they are known.
pub type Pair = [Option<String>; 2];

/// The classes that a job's properties name.
#[derive(Clone, Copy, Debug)]
pub struct Wiring<'a> {
    conf: &'a JobConf,
    /// Whether the job has reduce tasks.
    pub has_reducers: bool,
}

/// An input format, and the mapper that it feeds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Feed<'a> {
    /// The input format's class.
    pub format: &'a str,
    /// The mapper's class.
    pub mapper: &'a str,
}

impl<'a> Wiring<'a> {
    /// Reads a translated job.
    pub fn new(conf: Effective<'a>) -> Self {
        Self { conf: conf.conf, has_reducers: has_reducers(conf) }
    }

    /// The API that the class in a role is used through.
    pub fn api(&self, role: ClassRole) -> Api {
        let flag = match role {
            ClassRole::Combiner if self.conf.get(property(role, Api::Old)).is_some() => {
                return Api::Old;
            }
            ClassRole::Combiner => return Api::New,
            ClassRole::Reducer | ClassRole::OutputFormat if self.has_reducers => REDUCER_IS_NEW,
            _ => MAPPER_IS_NEW,
        };
        let is_new = self.conf.get(flag).is_some_and(|it| it.trim().eq_ignore_ascii_case("true"));
        if is_new { Api::New } else { Api::Old }
    }

    /// The class that the job names for a role.
    pub fn named(&self, role: ClassRole) -> Option<&'a str> {
        self.conf.get(property(role, self.api(role))).map(str::trim)
    }

    /// The class in a role, Hadoop's default included.
    pub fn class(&self, role: ClassRole) -> Option<&'a str> {
        self.named(role).or_else(|| match role {
            ClassRole::MapOutputKey => self.class(ClassRole::OutputKey),
            ClassRole::MapOutputValue => self.class(ClassRole::OutputValue),
            _ => default_class(role, self.api(role)),
        })
    }

    /// The job's input format and mapper, or under MultipleInputs those of each path.
    pub fn feeds(&self) -> Vec<Feed<'a>> {
        let [format, mapper] = [ClassRole::InputFormat, ClassRole::Mapper]
            .map(|role| self.class(role).unwrap_or_default());
        let by_path = |name| {
            let entries = self.conf.get(name).into_iter().flat_map(|list| list.split(','));
            entries.filter_map(|entry| entry.split_once(';'))
        };
        let mappers: HashMap<_, _> = by_path(super::inputs::MAPPERS).collect();
        let feeds = by_path(super::inputs::FORMATS)
            .map(|(path, format)| Feed { format, mapper: mappers.get(path).unwrap_or(&mapper) });
        let feeds: Vec<_> = feeds.unique().collect();
        if feeds.is_empty() { vec![Feed { format, mapper }] } else { feeds }
    }

    /// The types that `class` declares in a role.
    pub fn stage(&self, role: ClassRole, class: &str, class_path: &ClassPath<'_>) -> Stage {
        let ancestry = class_path.ancestry(class);
        let base = base(role, self.api(role)).unwrap_or_default();
        let mut arguments = ancestry.arguments(base).unwrap_or_default().to_vec();
        // The new API's base classes pass their input on, though they declare four variables.
        let handler = ancestry.handler(base);
        if class == base && arguments.len() == 4 {
            arguments.truncate(2);
            arguments.extend_from_within(..);
        }
        Stage { handler, ancestry, arguments }
    }
}

/// A class in its role.
#[derive(Clone, Debug)]
pub struct Stage {
    /// Its supertypes.
    pub ancestry: Arc<Ancestry>,
    /// How it takes records.
    pub handler: Handler,
    arguments: Vec<JavaType>,
}

impl Stage {
    /// The first key and value that it declares: what an input format yields, and what others take.
    pub fn declared(&self) -> Pair {
        [0, 1].map(|index| match self.arguments.get(index)? {
            JavaType::Class(name) => Some(name.clone()),
            JavaType::Variable(_) | JavaType::Unknown => None,
        })
    }

    /// What a mapper or reducer emits, given what it is fed.
    pub fn emits(&self, fed: &Pair) -> Pair {
        [2, 3].map(|index| match self.arguments.get(index)? {
            JavaType::Class(name) => Some(name.clone()),
            JavaType::Unknown => None,
            variable => {
                // One variable for both key and value stands for a common supertype.
                let same = (0..2).filter(|&input| self.arguments[input] == *variable);
                same.map(|input| &fed[input]).all_equal_value().ok()?.clone()
            }
        })
    }
}
