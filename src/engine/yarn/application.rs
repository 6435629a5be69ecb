//! Hands a staged job to the ResourceManager, and makes sure that it was taken.

use std::time::Duration;

use async_trait::async_trait;
use tokio::time::{Instant, sleep};

use super::room::Place;
use super::staging::StagingFolder;
use crate::diagnostic::Diagnostic;
use crate::engine::inspect::WITHDRAWN;
use crate::engine::{EngineResult, Prepared, Start};
use crate::hadoop::yarn::{AppState, Submission, Yarn};

/// How long to look out for a refusal. A later one shows as a failed run.
const ADMISSION: Duration = Duration::from_secs(10);

/// An application that is staged and not yet submitted.
pub(super) struct Application {
    pub yarn: Yarn,
    pub user: String,
    pub submission: Submission,
    pub folder: StagingFolder,
    pub place: Option<Place>,
}

impl Application {
    /// The ResourceManager accepts any request, and refuses a bad queue or token afterwards.
    async fn await_admission(&self) -> Result<Start, Diagnostic> {
        let id = &self.submission.id;
        let deadline = Instant::now() + ADMISSION;
        let mut pause = Duration::from_millis(2);
        while Instant::now() < deadline {
            // The job is submitted: trouble in asking about it is for whoever watches it to report.
            let Ok(Some(application)) = self.yarn.application(id).await else {
                break;
            };
            if application.user != self.user {
                return Ok(Start::Withdrawn(Some(wrong_user(&application.user, &self.user))));
            }
            match application.state {
                AppState::Submitted => sleep(pause).await,
                AppState::Ending if application.outcome().is_none() => sleep(pause).await,
                AppState::Failed => {
                    let reason = application.diagnostics.trim();
                    let message = format!("the ResourceManager refused {id}: {reason}");
                    return Err(Diagnostic::error("job-refused", message).with_help(
                        "correct the job, or ask for the rights; `rjob doctor` checks both",
                    ));
                }
                _ => break,
            }
            pause = (pause * 2).min(Duration::from_millis(200));
        }
        Ok(Start::Begun)
    }
}

fn wrong_user(actual: &str, wanted: &str) -> Diagnostic {
    let message = format!("the ResourceManager took the job as {actual}'s, not as {wanted}'s");
    Diagnostic::error("wrong-user", message).with_help(format!(
        "the job was killed; set the target's `user` to {actual}, or have the ResourceManager's \
         web server authenticate its callers"
    ))
}

#[async_trait]
impl Prepared for Application {
    async fn start(self: Box<Self>) -> EngineResult<Start> {
        self.yarn.submit(&self.submission).await.map_err(Diagnostic::from)?;
        let start = match (self.await_admission().await?, &self.place) {
            (Start::Begun, Some(place)) if place.is_taken(&self.yarn).await => {
                Start::Withdrawn(None)
            }
            (start, _) => start,
        };
        if matches!(start, Start::Withdrawn(_)) {
            self.yarn.kill(&self.submission.id, WITHDRAWN).await.map_err(Diagnostic::from)?;
        }
        Ok(start)
    }

    async fn abandon(self: Box<Self>) {
        // A folder that stays holds three small files, and no later run looks at it.
        self.folder.remove().await.ok();
    }
}
