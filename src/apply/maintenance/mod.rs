//! Adopts, rolls back, cleans and kills. Each is proposed first, which changes nothing, and then
//! carried out only if the head has not moved since.

mod adopt;
mod clean;
mod kill;
mod rollback;

pub use adopt::Adoption;
pub use clean::Cleaning;
pub use kill::Victim;
pub use rollback::Rollback;

use super::{Workspace, for_each};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::observe::Observation;
use crate::store::{Slot, StoreResult};

const BUSY: &str =
    "a run or a swap is under way: finish it with `rjob apply`, or stop it with `rjob kill`";

/// What a command would do for one job.
#[derive(Debug)]
pub enum Proposal<T> {
    /// This.
    Ready(T),
    /// Nothing, and nothing is wrong, for this reason.
    Needless(&'static str),
    /// Nothing, though the user asked, for this reason.
    Refused(String),
}

fn moved(slot: &Slot) -> Diagnostic {
    let output = slot.outputs().first().map_or("the job".to_owned(), ToString::to_string);
    Diagnostic::error("output-moved", format!("another command is at work on {output}"))
        .with_help("run this command again")
}

impl Workspace {
    /// A fingerprint that lacks a file's hash would never match again.
    async fn glance_all<T>(
        &self,
        jobs: &[usize],
        propose: impl AsyncFn(usize, Observation) -> StoreResult<T>,
    ) -> Result<Vec<T>, Diagnostics> {
        let observer = self.observer();
        let artifacts = |index: usize| self.library.load(&self.project.jobs[index]);
        let problems: Diagnostics =
            jobs.iter().flat_map(|&index| artifacts(index).problems.clone()).collect();
        if problems.has_errors() {
            return Err(problems);
        }
        let proposals = for_each(jobs, async |&index| {
            propose(index, observer.glance(&self.project.jobs[index], artifacts(index)).await?)
                .await
        });
        Ok(proposals.await.into_iter().collect::<StoreResult<_>>()?)
    }
}
