//! Takes one job from whatever state it is in to the one that its manifest asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use super::makers::{Look, Makers};
use super::settle::Settled;
use super::watch::{OwnRun, Watch};
use super::{ApplyOptions, Event, Outcome, Workspace};
use crate::diagnostic::Diagnostics;
use crate::engine::Report;
use crate::observe::{Observation, OutputState};
use crate::plan::{Action, Case, JobPlan, Pins, Plan, Reason, Standing};
use crate::store::{Ending, Folders, Head, Outlines, Phase, Slot, Version};

/// How long the plan's own listings may stand in for new ones. The claim fails if the head has moved,
/// and input that comes later only makes the next plan rerun.
const FRESH: Duration = Duration::from_secs(2);

const UNPLANNED_RUN: &str = "it needs a run that the saved plan did not show: plan again";
const OVERTAKEN: &str = "another command replaced its output after the plan was made: plan again";

/// What all jobs of one apply share.
pub(super) struct Applier<'a> {
    pub workspace: &'a Workspace,
    pub plan: &'a Plan,
    pub options: &'a ApplyOptions,
    /// Each job's place in the plan.
    pub places: HashMap<usize, usize>,
    pub folders: Folders,
    pub outlines: Outlines,
    events: &'a UnboundedSender<Event>,
}

/// What came of one step.
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
pub(super) enum Step {
    Done(Outcome),
    /// The head has moved: look again, and decide again.
    LookAgain,
}

pub(super) type Attempt = Result<Step, Diagnostics>;

impl<'a> Applier<'a> {
    pub fn new(
        workspace: &'a Workspace,
        plan: &'a Plan,
        options: &'a ApplyOptions,
        events: &'a UnboundedSender<Event>,
    ) -> Self {
        let places = plan.jobs.iter().enumerate().map(|(at, planned)| (planned.job, at)).collect();
        Self {
            workspace,
            plan,
            options,
            places,
            folders: Folders::default(),
            outlines: Outlines::default(),
            events,
        }
    }

    pub fn tell(&self, event: Event) {
        // A listener that has gone is no reason to stop.
        let _ = self.events.send(event);
    }

    pub async fn drive(&self, planned: &JobPlan) -> Outcome {
        let converge = async {
            let as_planned = self.plan.snapshot.get(&planned.job);
            let mut task = Task {
                applier: self,
                planned,
                makers: Makers::of(self.workspace, planned.job)?,
                expected: as_planned.map(|seen| seen.current().cloned()),
                has_attached: false,
                published: None,
            };
            let has_needs = !self.workspace.graph.needs(planned.job).is_empty();
            task.converge(as_planned.filter(|seen| !has_needs && seen.taken.elapsed() < FRESH))
                .await
        };
        converge.await.unwrap_or_else(Outcome::Error)
    }

    /// Brings a head to rest.
    pub async fn settle(
        &self,
        index: usize,
        slot: &Slot,
        head: Head,
        own: Option<OwnRun<'_>>,
    ) -> Result<Settled, Diagnostics> {
        let tell = &|event| self.tell(event);
        Watch { workspace: self.workspace, index, slot, options: self.options, tell }
            .settle(head, own)
            .await
    }
}

/// One job's way through an apply.
struct Task<'a> {
    applier: &'a Applier<'a>,
    planned: &'a JobPlan,
    makers: Makers<'a>,
    /// The published version that the approved plan saw, once that is known.
    expected: Option<Option<Version>>,
    /// Whether it has finished what another command began.
    has_attached: bool,
    /// The outcome of another command's run, if that ended well.
    published: Option<Outcome>,
}

impl Task<'_> {
    async fn converge(&mut self, fresh: Option<&Arc<Observation>>) -> Result<Outcome, Diagnostics> {
        let (mut fresh, mut is_unverified) = (fresh.cloned(), self.applier.options.pinned);
        loop {
            let seen = match fresh.take() {
                Some(seen) => seen,
                None => match self.makers.look().await? {
                    Look::Seen(seen) => seen.into(),
                    Look::Lacks(maker) => {
                        return Ok(Outcome::Waiting(
                            self.applier.workspace.project.jobs[maker].name.clone(),
                        ));
                    }
                },
            };
            if std::mem::take(&mut is_unverified)
                && let Some(refusal) = self.verify_pins(&seen)
            {
                return Ok(refusal);
            }
            self.expected.get_or_insert_with(|| seen.current().cloned());
            let step = match seen.busy_head() {
                Some(head) if seen.output == OutputState::InFlux => self.attach(&seen, head).await,
                _ => self.act(&seen).await,
            };
            if let Step::Done(outcome) = step? {
                return Ok(outcome);
            }
        }
    }

    fn verify_pins(&self, seen: &Observation) -> Option<Outcome> {
        let Applier { workspace, plan, places, .. } = self.applier;
        let upstream = self.makers.upstream(|need| match places.get(&need) {
            Some(&at) if plan.jobs[at].action.is_work() => Standing::Pending,
            _ => Standing::Settled,
        });
        let now = Pins::of(seen, &upstream, &workspace.connection.setup.namespace);
        let moved = self.planned.pins.moved(&now).join(" and ");
        (!moved.is_empty()).then(|| {
            Outcome::Refused(format!("its {moved} changed after the plan was saved: plan again"))
        })
    }

    /// Sees another command's work to its end.
    async fn attach(&mut self, seen: &Observation, head: &Head) -> Attempt {
        if let Phase::Clear(run) | Phase::Run(run) = &head.phase {
            self.applier.tell(Event::Attached(self.planned.job, run.id.clone()));
        }
        self.has_attached = true;
        match self.applier.settle(self.planned.job, &seen.slot, head.clone(), None).await? {
            Settled::Left(outcome) => return Ok(Step::Done(outcome)),
            // That run was this apply's attempt.
            Settled::Ended { ending: Ending::Failed | Ending::Killed, fingerprint, outcome }
                if fingerprint == seen.fingerprint =>
            {
                return Ok(Step::Done(outcome));
            }
            Settled::Ended { ending: Ending::Succeeded, outcome, .. } => {
                self.published = Some(outcome)
            }
            Settled::Ended { .. } | Settled::Swapped => {}
        }
        Ok(Step::LookAgain)
    }

    /// Decides anew for a head at rest, and does that.
    async fn act(&mut self, seen: &Observation) -> Attempt {
        let Applier { workspace, options, outlines, .. } = self.applier;
        let JobPlan { job: index, action: planned, reasons, .. } = self.planned;
        let is_as_expected =
            self.expected.as_ref().is_some_and(|version| version.as_ref() == seen.current());
        let case = Case {
            index: *index,
            job: &workspace.project.jobs[*index],
            seen,
            upstream: &self.makers.upstream(|_| Standing::Settled),
            forced: is_as_expected && reasons.contains(&Reason::request()),
            retry_failed: matches!(planned, Action::Create | Action::Rerun) && !self.has_attached,
            namespace: &workspace.connection.setup.namespace,
            outlines,
        };
        let decision = case.decide()?;
        // What another command has just made will do, even where the job always reruns.
        let is_done =
            decision.action == Action::Unchanged || (!is_as_expected && seen.is_up_to_date());
        let outcome = match (decision.action, seen.current()) {
            (_, Some(current)) if is_done && self.has_attached && !is_as_expected => {
                self.published.take().unwrap_or_else(|| {
                    let (run, paths) = (current.id.clone(), seen.slot.outputs().to_vec());
                    Outcome::Published { run, paths, duration: None, report: Report::default() }
                })
            }
            _ if is_done => Outcome::Unchanged,
            (action, _) if !action.is_work() => Outcome::of_idle(&decision),
            _ if *planned == Action::Attach && options.pinned => {
                Outcome::Waiting(UNPLANNED_RUN.to_owned())
            }
            _ if *planned != Action::Attach && !is_as_expected => {
                Outcome::Refused(OVERTAKEN.to_owned())
            }
            _ if options.interrupt.is_cancelled() => Outcome::Skipped("interrupted".to_owned()),
            (Action::Restore, _)
                if let (Some(head), Some(version)) = (&seen.head, &seen.restorable) =>
            {
                return self.restore(&seen.slot, head, version).await;
            }
            _ => return self.applier.run(*index, seen).await,
        };
        Ok(Step::Done(outcome))
    }

    async fn restore(&self, slot: &Slot, head: &Head, version: &Version) -> Attempt {
        let keeper = self.applier.workspace.keeper(slot);
        slot.match_output(keeper.fs, head).await?;
        let claim = Head { note: None, ..head.then(Phase::Take(Some(version.clone()))) };
        if keeper.advance(head, claim.clone()).await? != claim {
            return Ok(Step::LookAgain);
        }
        Ok(Step::Done(match self.applier.settle(self.planned.job, slot, claim, None).await? {
            Settled::Left(outcome) => outcome,
            Settled::Swapped | Settled::Ended { .. } => Outcome::Restored(slot.outputs().to_vec()),
        }))
    }
}
