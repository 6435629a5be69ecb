//! Mistakes that the cluster shows. What it does not show is never a finding.

mod capacity;
mod nodes;
mod storage;

use super::Subject;
use crate::diagnostic::{Diagnostic, Severity};
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::Effective;
use crate::hadoop::splits::needs_java;
use crate::hadoop::yarn::Queue;
use crate::job::JobKind;
use crate::observe::ClusterFacts;
use crate::translate::resources::{MAP, MASTER, Process, REDUCE};
use crate::translate::submission::queue_name;
use crate::translate::wiring::has_reducers;

/// One job on one cluster.
#[derive(Clone, Copy)]
struct Case<'a> {
    subject: &'a Subject<'a>,
    conf: Effective<'a>,
    cluster: &'a ClusterFacts,
}

/// Checks one job, translated to `conf`, against the cluster.
pub fn check(subject: &Subject<'_>, conf: &JobConf, cluster: &ClusterFacts) -> Vec<Diagnostic> {
    let case = Case { subject, conf: subject.setup.site.with(conf), cluster };
    let single = [
        capacity::queue,
        capacity::launcher_room,
        capacity::live_nodes,
        storage::safe_mode,
        storage::history_server,
        nodes::shuffle,
        nodes::mapreduce_jars,
        nodes::framework_path,
        nodes::virtual_memory,
    ];
    let several = [capacity::containers, storage::write_access, nodes::codecs];
    let findings = single.iter().filter_map(|check| check(case));
    findings.chain(several.iter().flat_map(|check| check(case))).collect()
}

impl Case<'_> {
    fn is_driver(&self) -> bool {
        matches!(self.subject.job.kind, JobKind::Driver(_))
    }

    /// Whether a client JVM runs in the cluster. An input file's codec may call for one too.
    fn has_launcher(&self) -> bool {
        !self.subject.runs_here() && (self.is_driver() || needs_java(self.conf, &[]).is_some())
    }

    fn queue(&self) -> Option<&Queue> {
        self.cluster.scheduler.as_ref()?.find(&queue_name(self.conf))
    }

    /// The kinds of container that the job asks for.
    fn processes(&self) -> impl Iterator<Item = Process> {
        [MASTER, MAP].into_iter().chain(has_reducers(self.conf).then_some(REDUCE))
    }

    /// Points a finding at the first of `keys` that the job sets, or else at the job.
    fn place(&self, finding: Diagnostic, keys: &[&str]) -> Diagnostic {
        let job = self.subject.job;
        let is_set = |key: &&&str| match key.split_once('.') {
            Some(("properties", name)) => job.properties.contains_key(name),
            _ => *job.origin(key) != job.origins.job,
        };
        finding.at(keys.iter().find(is_set).map_or(&job.origins.job, |key| job.origin(key)))
    }

    /// A fault in the job's settings: only a doubt for a driver, whose code may set them otherwise.
    fn fault(&self, code: &'static str, message: String) -> Diagnostic {
        let mut finding = Diagnostic::error(code, message);
        if self.is_driver() {
            finding.severity = Severity::Warning;
        }
        finding
    }
}
