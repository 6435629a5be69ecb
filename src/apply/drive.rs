//! Takes one job from whatever state it is in to the one that its manifest asks for.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools as _;
use tokio::sync::mpsc::UnboundedSender;

use super::settle::{Ended, Settled, Watch};
use super::{ApplyOptions, Event, Outcome, Workspace, for_each};
use crate::diagnostic::Diagnostics;
use crate::engine::Report;
use crate::observe::{Observation, OutputState};
use crate::plan::{Action, Case, JobPlan, Pins, Plan, Reason, Standing};
use crate::store::{Ending, Folders, Head, Outlines, Phase, Slot, StoreResult, Swap, Version};

/// How long the plan's own listings may stand in for new ones. The claim fails if the head has moved,
/// and input that comes later only makes the next plan rerun.
const FRESH: Duration = Duration::from_secs(2);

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
        // Boxed, since hundreds of these wait at once and most of each lies idle.
        Box::pin(self.converge(planned)).await.unwrap_or_else(Outcome::Error)
    }

    async fn converge(&self, planned: &JobPlan) -> Result<Outcome, Diagnostics> {
        let (workspace, index) = (self.workspace, planned.job);
        let read_slots =
            workspace.graph.reads(index).iter().map(|&job| Ok((job, workspace.slot(job)?)));
        let read_slots: HashMap<_, _> = read_slots.collect::<StoreResult<_>>()?;
        let as_planned = self.plan.snapshot.get(&index);
        let mut reusable = as_planned
            .filter(|seen| workspace.graph.needs(index).is_empty() && seen.taken.elapsed() < FRESH)
            .cloned();
        let mut expected = as_planned.map(|seen| seen.current().cloned());
        let mut unverified = self.options.pinned;
        let mut attached = None;
        loop {
            let seen = match reusable.take() {
                Some(seen) => seen,
                None => match self.observe(index, &read_slots).await? {
                    Ok(seen) => Arc::new(seen),
                    Err(maker) => {
                        return Ok(Outcome::Waiting(workspace.project.jobs[maker].name.clone()));
                    }
                },
            };
            if std::mem::take(&mut unverified)
                && let Some(refusal) = self.verify_pins(planned, &seen, &read_slots)
            {
                return Ok(refusal);
            }
            let is_as_expected =
                expected.get_or_insert_with(|| seen.current().cloned()).as_ref() == seen.current();
            let step = match seen.busy_head() {
                Some(head) if seen.output == OutputState::InFlux => {
                    self.attach(index, &seen, head, &mut attached).await
                }
                _ => self.act(planned, &seen, &read_slots, is_as_expected, &mut attached).await,
            };
            if let Step::Done(outcome) = step? {
                return Ok(outcome);
            }
        }
    }

    /// Observes a job between two equal listings of its makers' heads, since a glob silently skips an
    /// output that is moved aside. Gives instead a maker whose output is not to be had.
    async fn observe(
        &self,
        index: usize,
        read_slots: &HashMap<usize, Slot>,
    ) -> StoreResult<Result<Observation, usize>> {
        let workspace = self.workspace;
        let job = &workspace.project.jobs[index];
        let makers: Vec<_> = read_slots.iter().collect();
        let list_heads = async || {
            for_each(&makers, async |(_, slot)| self.resting_head(slot).await)
                .await
                .into_iter()
                .collect::<StoreResult<Vec<_>>>()
        };
        let mut before = list_heads().await?;
        loop {
            if let Some(at) = before.iter().position(Option::is_none) {
                return Ok(Err(*makers[at].0));
            }
            let seen = workspace.observer().observe(job, workspace.library.load(job)).await?;
            let after = list_heads().await?;
            if after == before {
                return Ok(Ok(seen));
            }
            before = after;
        }
    }

    /// Finishes any swap, and gives the head if it then has an output in place.
    async fn resting_head(&self, slot: &Slot) -> StoreResult<Option<Head>> {
        let keeper = self.workspace.keeper(slot);
        let Some(head) = slot.head(keeper.fs).await? else {
            return Ok(None);
        };
        let Swap::Rests(head) = keeper.swap(head, None).await? else {
            return Ok(None);
        };
        let is_in_place = match &head.phase {
            Phase::Run(run) => slot.record(keeper.fs, &run.id).await?.in_place,
            _ => false,
        };
        Ok((head.current.is_some() && !is_in_place).then_some(head))
    }

    fn verify_pins(
        &self,
        planned: &JobPlan,
        seen: &Observation,
        read_slots: &HashMap<usize, Slot>,
    ) -> Option<Outcome> {
        let upstream = self.workspace.upstream(planned.job, |need| {
            let was_pending =
                self.places.get(&need).is_some_and(|&at| self.plan.jobs[at].action.is_work());
            let standing = if was_pending { Standing::Pending } else { Standing::Settled };
            (standing, read_slots.get(&need).map_or(&[], Slot::outputs))
        });
        let moved = planned.pins.moved(&Pins::of(
            seen,
            &upstream,
            &self.workspace.connection.setup.namespace,
        ));
        (!moved.is_empty()).then(|| {
            Outcome::Refused(format!(
                "its {} changed after the plan was saved: plan again",
                moved.iter().join(" and ")
            ))
        })
    }

    /// Sees another command's work to its end.
    async fn attach(
        &self,
        index: usize,
        seen: &Observation,
        head: &Head,
        attached: &mut Option<Option<Ended>>,
    ) -> Attempt {
        if let Phase::Clear(run) | Phase::Run(run) = &head.phase {
            self.tell(Event::Attached(index, run.id.clone()));
        }
        let ended = match self.settle(index, &seen.slot, head.clone(), None).await? {
            Ok(ended) => ended,
            Err(outcome) => return Ok(Step::Done(outcome)),
        };
        match ended {
            // That run was this apply's attempt.
            Some(ended)
                if matches!(ended.ending, Ending::Failed | Ending::Killed)
                    && ended.version.fingerprint == seen.fingerprint =>
            {
                Ok(Step::Done(ended.into_outcome()))
            }
            ended => {
                *attached = Some(ended.filter(|ended| ended.ending == Ending::Succeeded));
                Ok(Step::LookAgain)
            }
        }
    }

    /// Decides anew for an idle head, and does that.
    async fn act(
        &self,
        planned: &JobPlan,
        seen: &Observation,
        read_slots: &HashMap<usize, Slot>,
        is_as_expected: bool,
        attached: &mut Option<Option<Ended>>,
    ) -> Attempt {
        let (workspace, index) = (self.workspace, planned.job);
        let upstream = workspace.upstream(index, |need| {
            (Standing::Settled, read_slots.get(&need).map_or(&[], Slot::outputs))
        });
        let job = &workspace.project.jobs[index];
        let was_asked_for = planned.reasons.contains(&Reason::request());
        let case = Case {
            index,
            job,
            seen,
            upstream: &upstream,
            forced: was_asked_for && is_as_expected,
            retry_failed: matches!(planned.action, Action::Create | Action::Rerun)
                && attached.is_none(),
            namespace: &workspace.connection.setup.namespace,
            outlines: &self.outlines,
        };
        let decision = case.decide()?;
        // Another command has just made what this one wanted, even where the job always reruns.
        let is_done =
            decision.action == Action::Unchanged || (!is_as_expected && seen.is_up_to_date());
        let outcome = match decision.action {
            _ if is_done => match (attached.take(), seen.current()) {
                (Some(Some(ended)), _) => ended.into_outcome(),
                (Some(None), Some(current)) if !is_as_expected => {
                    let paths = seen.slot.outputs().to_vec();
                    Outcome::Published {
                        run: current.id.clone(),
                        paths,
                        duration: None,
                        report: Report::default(),
                    }
                }
                _ => Outcome::Unchanged,
            },
            action if !action.is_work() => Outcome::of_idle(&decision),
            _ if planned.action == Action::Attach && self.options.pinned => Outcome::Waiting(
                "it needs a run that the saved plan did not show: plan again".to_owned(),
            ),
            _ if planned.action != Action::Attach && !is_as_expected => Outcome::Refused(
                "another command replaced its output after the plan was made: plan again"
                    .to_owned(),
            ),
            _ if self.options.interrupt.is_cancelled() => {
                Outcome::Skipped("interrupted".to_owned())
            }
            Action::Restore if let (Some(head), Some(version)) = (&seen.head, &seen.restorable) => {
                return self.restore(index, &seen.slot, head, version).await;
            }
            _ => return self.run(index, seen).await,
        };
        Ok(Step::Done(outcome))
    }

    async fn restore(&self, index: usize, slot: &Slot, head: &Head, version: &Version) -> Attempt {
        self.folders.prepare(&*self.workspace.connection.fs, slot, Some(head)).await?;
        let claim = Head { note: None, ..head.then(Phase::Take(Some(version.clone()))) };
        if self.workspace.keeper(slot).advance(head, claim.clone()).await? != claim {
            return Ok(Step::LookAgain);
        }
        let outcome = self.settle(index, slot, claim, None).await?.err();
        Ok(Step::Done(outcome.unwrap_or_else(|| Outcome::Restored(slot.outputs().to_vec()))))
    }

    /// Brings the head to rest, and gives the run that ended on the way, or else how the job is left.
    pub async fn settle(
        &self,
        index: usize,
        slot: &Slot,
        head: Head,
        own: Option<super::settle::OwnRun<'_>>,
    ) -> Result<Result<Option<Ended>, Outcome>, Diagnostics> {
        let tell = |event| self.tell(event);
        let watch =
            Watch { workspace: self.workspace, index, slot, options: self.options, tell: &tell };
        Ok(match watch.settle(head, own).await? {
            Settled::Idle(ended) => Ok(ended.map(|ended| *ended)),
            Settled::Running(id) => Err(Outcome::Detached(id)),
            Settled::Blocked(path) => Err(Outcome::Refused(format!(
                "someone else has made {path}: move it away and apply again, or accept it with `rjob adopt`; rjob's own output is kept"
            ))),
        })
    }
}
