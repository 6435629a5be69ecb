//! Turns a job into Hadoop's terms: properties, job.xml and a command line. Pure.

pub mod launch;
pub mod submission;

use crate::artifact::JobArtifacts;
use crate::diagnostic::Diagnostics;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::job::Job;

/// The properties that a job's keys stand for, under their current names, with its inputs and output
/// as the manifest gives them. Holds nothing of one run: no uploads, cache lists or staging folder.
/// For a driver, these are the properties that every job it starts must get.
pub fn job_conf(
    _project: &str,
    _job: &Job,
    _artifacts: &JobArtifacts,
    _setup: &Setup,
) -> Result<JobConf, Diagnostics> {
    todo!()
}
