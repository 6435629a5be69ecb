//! A job as Hadoop's own client takes it: job.xml for `mapred job -submit`, or a command line.

mod command_line;

use super::{command, submission};
use crate::artifact::{JobArtifacts, Location, Role, Shipped};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::job::{Job, JobKind, mask};

/// A job, and what it takes to write it down.
#[derive(Clone, Copy)]
pub struct Rendering<'a> {
    /// The project's name.
    pub project: &'a str,
    /// The job.
    pub job: &'a Job,
    /// Its local files.
    pub artifacts: &'a JobArtifacts,
    /// Its target.
    pub setup: &'a Setup,
}

impl Rendering<'_> {
    /// The content of job.xml. For a driver, what every job that it starts gets.
    pub fn properties(&self) -> Result<JobConf, Diagnostics> {
        let mut conf = self.own_conf()?;
        if self.setup.namespace.is_local() {
            self.add_target_properties(&mut conf);
        } else {
            conf = submission::cluster_conf(&conf, self.job, self.artifacts, self.setup)?;
        }
        let jar = self.shipped(Role::Jar).find(|jar| !matches!(jar.location, Location::Node(_)));
        if let Some(jar) = jar.filter(|_| !matches!(self.job.kind, JobKind::Driver(_))) {
            conf.set("mapreduce.job.jar", self.uri(jar));
        }
        Ok(conf)
    }

    /// What the job's keys set, with the lists of files that Java's client is to ship.
    fn own_conf(&self) -> Result<JobConf, Diagnostics> {
        if !self.artifacts.problems.is_empty() {
            return Err(self.artifacts.problems.iter().cloned().collect());
        }
        for file in &self.artifacts.shipped {
            if let Location::Target(written) = &file.location {
                self.qualify(written).map_err(|error| error.at(&file.span))?;
            }
        }
        let mut conf = super::job_conf(self.project, self.job, self.artifacts, self.setup)?;
        submission::add_client_cache(&mut conf, self.artifacts, self.setup, |file| self.uri(file));
        Ok(conf)
    }

    fn add_target_properties(&self, conf: &mut JobConf) {
        for (name, value) in &self.setup.spec.properties {
            if conf.get(name).is_none() {
                conf.set(name, value);
            }
        }
        if self.setup.namespace.is_local() {
            conf.set("fs.defaultFS", "file:///");
            conf.set("mapreduce.framework.name", "local");
        }
    }

    fn shipped(&self, role: Role) -> impl Iterator<Item = &Shipped> {
        self.artifacts.shipped.iter().filter(move |file| file.role == role)
    }

    fn uri(&self, file: &Shipped) -> String {
        match &file.location {
            Location::Local(local) => format!("file:{}", local.path.display()),
            Location::Target(written) => self.qualify(written).unwrap_or_else(|_| written.clone()),
            Location::Node(path) => format!("file:{path}"),
        }
    }

    fn qualify(&self, written: &str) -> Result<String, Diagnostic> {
        let namespace = &self.setup.namespace;
        match namespace.resolve(written) {
            Ok(path) => Ok(namespace.qualify(&path)),
            Err(error) => Err(error.finding("bad-path")),
        }
    }
}

/// The properties with sensitive values hidden, in streaming's encoded commands too.
pub fn masked(conf: &JobConf) -> JobConf {
    let mut shown = JobConf::default();
    for (name, value) in conf.iter() {
        if !name.ends_with(".streamprocessor") {
            shown.set(name, mask::value(name, value));
            continue;
        }
        shown.set(name, command::encode(&mask::text(&command::decode(value))));
    }
    shown
}
