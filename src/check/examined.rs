//! One translated job, as the families of checks see it.

use std::sync::Arc;

use super::Subject;
use super::references::Reach;
use crate::artifact::{ClassPath, JobArtifacts, Memo};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::catalogue::current_name;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::hadoop::site::Effective;
use crate::job::{ClassRole, Job, JobKind};
use crate::observe::ClusterFacts;
use crate::translate::wiring::{self, Wiring};

/// A class name on a classpath.
type ClassKey = ((Vec<usize>, bool), String);

/// Answers that are slow to find, kept for all jobs.
#[derive(Default)]
pub(super) struct Shared {
    pub misspellings: Memo<String, Option<&'static str>>,
    pub suggestions: Memo<ClassKey, Option<String>>,
    pub reach: Memo<ClassKey, Arc<Reach>>,
}

pub(super) struct Examined<'a> {
    pub job: &'a Job,
    pub artifacts: &'a JobArtifacts,
    pub setup: &'a Setup,
    pub cluster: Option<&'a ClusterFacts>,
    pub conf: Effective<'a>,
    pub wiring: Wiring<'a>,
    pub class_path: ClassPath<'a>,
    pub shared: &'a Shared,
}

impl<'a> Examined<'a> {
    pub fn new(subject: &Subject<'a>, conf: &'a JobConf, shared: &'a Shared) -> Self {
        let Subject { job, artifacts, setup, cluster, .. } = *subject;
        let conf = setup.site.with(conf);
        let (wiring, class_path) = (Wiring::new(conf), ClassPath::new(artifacts));
        Self { job, artifacts, setup, cluster, conf, wiring, class_path, shared }
    }

    pub fn is_driver(&self) -> bool {
        matches!(self.job.kind, JobKind::Driver(_))
    }

    /// The classes that the job's tasks load, and their roles. A driver's are not known.
    pub fn classes(&self) -> Vec<(ClassRole, &'a str)> {
        use ClassRole::*;
        if self.is_driver() {
            return Vec::new();
        }
        let feeds = self.wiring.feeds().into_iter();
        let mut classes: Vec<_> =
            feeds.flat_map(|it| [(InputFormat, it.format), (Mapper, it.mapper)]).collect();
        let mut roles = vec![OutputFormat, OutputKey, OutputValue];
        if self.wiring.has_reducers {
            roles.extend([Combiner, Reducer, Partitioner, MapOutputKey, MapOutputValue]);
            roles.extend([SortComparator, GroupingComparator]);
        }
        classes.extend(roles.into_iter().filter_map(|role| Some((role, self.wiring.named(role)?))));
        classes.retain(|(_, name)| !name.contains("${"));
        classes
    }

    /// Where the class in a role was written or, if it was not, the class that it follows from.
    pub fn class_span(&self, role: ClassRole, name: &str) -> &'a Span {
        let job = self.job;
        let input = job.inputs.iter().find(|input| match role {
            ClassRole::Mapper => input.mapper.as_deref() == Some(name),
            ClassRole::InputFormat => input.input_format.as_deref() == Some(name),
            _ => false,
        });
        let table = if matches!(job.kind, JobKind::Streaming(_)) { "streaming" } else { "classes" };
        let written = input
            .map(|input| &input.span)
            .or_else(|| job.origins.keys.get(&format!("{table}.{}", role.key())))
            .or_else(|| self.property_span(wiring::property(role, self.wiring.api(role))));
        written.unwrap_or_else(|| job.origin(&format!("{table}.mapper")))
    }

    /// Where the job's `properties` set a property, by its current name.
    pub fn property_span(&self, name: &str) -> Option<&'a Span> {
        let written = self.job.properties.keys().find(|written| current_name(written) == name)?;
        Some(self.job.origin(&format!("properties.{written}")))
    }

    pub fn class_key(&self, name: &str) -> ClassKey {
        (self.class_path.key(), name.to_owned())
    }
}

/// An error if the job `is_certain` to fail, and otherwise a warning.
pub(super) fn finding(is_certain: bool, code: &'static str, message: String) -> Diagnostic {
    if is_certain { Diagnostic::error(code, message) } else { Diagnostic::warning(code, message) }
}

/// A class's name without its package.
pub(super) fn simple(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}
