//! Looks at a target, without changing it.

pub mod cluster;
mod inputs;
mod output;
mod replaced;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

pub use cluster::ClusterFacts;
pub use inputs::{Listed, SeenInput, invalid_input};
pub use output::OutputState;
pub use replaced::replaced_input;

use crate::artifact::JobArtifacts;
use crate::hadoop::connection::Setup;
use crate::hadoop::fs::ReadFs;
use crate::hadoop::path::FsPath;
use crate::job::Job;
use crate::store::{
    Fingerprint, Head, Phase, Record, RunResult, Slot, Spec, StoreResult, Version, project_mark,
};

/// What was seen of each job, by its index in the project.
pub type Snapshot = HashMap<usize, Arc<Observation>>;

/// All that a decision about one job rests on.
#[derive(Debug)]
pub struct Observation {
    /// When the looking began.
    pub taken: Instant,
    /// Its local files.
    pub artifacts: Arc<JobArtifacts>,
    /// What it is now.
    pub spec: Spec,
    /// Its inputs on the target, and then its artifacts there.
    pub inputs: Vec<SeenInput>,
    /// The flag files and `wait-for` paths that do not exist.
    pub awaited: Vec<FsPath>,
    /// The fingerprint that a run would have now.
    pub fingerprint: Fingerprint,
    /// Where its state lies.
    pub slot: Slot,
    /// Its state, if rjob has ever claimed its output.
    pub head: Option<Head>,
    /// What lies at its output's path.
    pub output: OutputState,
    /// The signature of what lies there.
    pub signature: Option<String>,
    /// The record of the published version. Read only to explain a change.
    pub record: Option<Record>,
    /// The result of that version's run.
    pub result: Option<RunResult>,
    /// A whole retained version that has the wanted fingerprint.
    pub restorable: Option<Version>,
}

impl Observation {
    /// The version that was last published.
    pub fn current(&self) -> Option<&Version> {
        self.head.as_ref()?.current.as_ref()
    }

    /// The head, if something is under way.
    pub fn busy_head(&self) -> Option<&Head> {
        self.head.as_ref().filter(|head| head.phase != Phase::Idle)
    }

    /// Whether the hashes alone show that the output is what a run would make.
    pub fn is_up_to_date(&self) -> bool {
        self.output == OutputState::Intact
            && self
                .current()
                .is_some_and(|current| current.fingerprint.same_result(&self.fingerprint))
    }
}

/// Looks at jobs. It lists an input that several of them share only once, so make a new one to see
/// what has changed since.
pub struct Observer<'a> {
    fs: &'a dyn ReadFs,
    setup: &'a Setup,
    project: &'a str,
    project_mark: String,
    listings: inputs::Listings,
}

impl<'a> Observer<'a> {
    /// An observer for the jobs of `project`.
    pub fn new(fs: &'a dyn ReadFs, setup: &'a Setup, project: &'a str) -> Self {
        Self {
            fs,
            setup,
            project,
            project_mark: project_mark(project),
            listings: Default::default(),
        }
    }

    /// Lists a job's state, output and inputs, all at once. Reads no file.
    pub async fn glance(
        &self,
        job: &Job,
        artifacts: Arc<JobArtifacts>,
    ) -> StoreResult<Observation> {
        let taken = Instant::now();
        let slot = Slot::of(self.project, job, &self.setup.namespace)?;
        let ((inputs, awaited), (head, output, signature)) =
            tokio::try_join!(self.inputs(job, &artifacts), self.output(&slot))?;
        let spec = Spec::of(job, &artifacts);
        let fingerprint =
            Fingerprint::new(job, &spec, inputs.iter().map(|input| input.listed.hash.as_str()));
        Ok(Observation {
            taken,
            artifacts,
            spec,
            inputs,
            awaited,
            fingerprint,
            slot,
            head,
            output,
            signature,
            record: None,
            result: None,
            restorable: None,
        })
    }

    /// Takes a [glance](Self::glance) and, unless that shows the job up to date, reads what explains why not.
    pub async fn observe(
        &self,
        job: &Job,
        artifacts: Arc<JobArtifacts>,
    ) -> StoreResult<Observation> {
        let mut seen = self.glance(job, artifacts).await?;
        if !seen.is_up_to_date() && seen.busy_head().is_none() {
            self.read_past(job, &mut seen).await?;
        }
        Ok(seen)
    }
}
