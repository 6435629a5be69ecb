//! Runs a plan's jobs in the graph's order, as many at once as the limits allow.

use std::collections::{HashMap, VecDeque};

use futures::StreamExt as _;
use futures::stream::FuturesUnordered;
use tokio::sync::mpsc::UnboundedSender;

use super::drive::Applier;
use super::{ApplyOptions, Event, Outcome, Workspace};
use crate::plan::{Action, JobPlan, Plan};

/// Enough to keep a queue busy, which then decides itself how many run.
const PARALLEL_ON_A_CLUSTER: usize = 32;
/// One local job already uses every core, but for its start and end.
const PARALLEL_LOCALLY: usize = 2;

impl Workspace {
    /// Carries out the jobs of `plan` that have work to do. Returns an outcome for each of its jobs.
    pub async fn apply(
        &self,
        plan: &Plan,
        options: &ApplyOptions,
        events: &UnboundedSender<Event>,
    ) -> Vec<Outcome> {
        let applier = &Applier::new(self, plan, options, events);
        let mut schedule = Schedule::new(applier);
        let mut running = FuturesUnordered::new();
        loop {
            while let Some(at) = schedule.next_to_start() {
                running.push(async move { (at, applier.drive(&plan.jobs[at]).await) });
            }
            match running.next().await {
                Some((at, outcome)) => schedule.has_run(at, outcome),
                None if schedule.give_up() => {}
                None => return schedule.outcomes.into_iter().flatten().collect(),
            }
        }
    }
}

/// Jobs are named here by their place in the plan.
struct Schedule<'a> {
    applier: &'a Applier<'a>,
    outcomes: Vec<Option<Outcome>>,
    /// How many of its needs each job still waits for.
    unmet: Vec<usize>,
    /// Jobs whose needs have just been met.
    ready: VecDeque<usize>,
    /// Jobs that wait for room on the target.
    queued: VecDeque<usize>,
    fleets: HashMap<&'a str, Fleet>,
    /// The limit that the user set, if any.
    limit: Option<usize>,
    running: usize,
    has_failure: bool,
}

#[derive(Default)]
struct Fleet {
    running: usize,
    /// Jobs that wait for room in the fleet.
    parked: VecDeque<usize>,
}

impl<'a> Schedule<'a> {
    fn new(applier: &'a Applier<'a>) -> Self {
        let Applier { workspace, plan, options, places, .. } = applier;
        let planned_needs = |job: &JobPlan| {
            workspace.graph.needs(job.job).iter().filter(|need| places.contains_key(need)).count()
        };
        let unmet: Vec<_> = plan.jobs.iter().map(planned_needs).collect();
        Self {
            applier,
            outcomes: vec![None; unmet.len()],
            ready: (0..unmet.len()).filter(|&at| unmet[at] == 0).collect(),
            unmet,
            queued: VecDeque::new(),
            fleets: HashMap::new(),
            limit: options.parallel.or(workspace.project.target.parallel),
            running: 0,
            has_failure: false,
        }
    }

    fn next_to_start(&mut self) -> Option<usize> {
        while let Some(at) = self.ready.pop_front() {
            match self.foregone_outcome(at) {
                Some(outcome) => self.finish(at, outcome),
                // Its run takes up room already.
                None if self.applier.plan.jobs[at].action == Action::Attach => {
                    return Some(self.take_room(at));
                }
                None => self.queued.push_back(at),
            }
        }
        let is_local = self.applier.workspace.connection.cluster.is_none();
        let limit =
            self.limit.unwrap_or(if is_local { PARALLEL_LOCALLY } else { PARALLEL_ON_A_CLUSTER });
        while self.running < limit.max(1) && self.reason_to_stop().is_none() {
            let at = self.queued.pop_front()?;
            let limit = self.job(at).policy.parallel.unwrap_or(usize::MAX);
            let fleet = self.fleet(at);
            if fleet.running < limit.max(1) {
                return Some(self.take_room(at));
            }
            fleet.parked.push_back(at);
        }
        None
    }

    fn take_room(&mut self, at: usize) -> usize {
        self.running += 1;
        self.fleet(at).running += 1;
        at
    }

    fn has_run(&mut self, at: usize, outcome: Outcome) {
        // A run that goes on unwatched still counts against the limits that the user set.
        let goes_on = matches!(outcome, Outcome::Detached(_));
        if !goes_on || self.limit.is_none() {
            self.running -= 1;
        }
        if !goes_on {
            let fleet = self.fleet(at);
            fleet.running -= 1;
            if let Some(parked) = fleet.parked.pop_front() {
                self.queued.push_front(parked);
            }
        }
        self.has_failure |= outcome.is_failure();
        self.finish(at, outcome);
    }

    /// With nothing left running, ends the jobs that cannot start. Returns whether there were any.
    fn give_up(&mut self) -> bool {
        if self.queued.is_empty() {
            self.queued.extend(self.fleets.values_mut().flat_map(|fleet| fleet.parked.drain(..)));
        }
        let stranded = std::mem::take(&mut self.queued);
        for &at in &stranded {
            let outcome = match self.reason_to_stop() {
                Some(reason) => Outcome::Skipped(reason.to_owned()),
                None => {
                    Outcome::Waiting("as many jobs are running as `parallel` allows".to_owned())
                }
            };
            self.finish(at, outcome);
        }
        !stranded.is_empty()
    }

    fn reason_to_stop(&self) -> Option<&'static str> {
        let options = self.applier.options;
        match () {
            () if options.interrupt.is_cancelled() => Some("interrupted"),
            () if options.fail_fast && self.has_failure => {
                Some("another job failed, and --fail-fast is set")
            }
            () => None,
        }
    }

    /// The outcome of a job that need not, or must not, be started.
    fn foregone_outcome(&self, at: usize) -> Option<Outcome> {
        let Applier { workspace, plan, places, .. } = self.applier;
        if !plan.jobs[at].action.is_work() {
            return Some(Outcome::of_idle(&plan.jobs[at]));
        }
        workspace.graph.needs(plan.jobs[at].job).iter().find_map(|need| {
            let name = &workspace.project.jobs[*need].name;
            match self.outcomes[*places.get(need)?].as_ref()? {
                Outcome::Published { .. } | Outcome::Restored(_) | Outcome::Unchanged => None,
                Outcome::Waiting(_) | Outcome::Detached(_) => Some(Outcome::Waiting(name.clone())),
                _ => Some(Outcome::Skipped(format!("it needs {name}, which did not finish"))),
            }
        })
    }

    fn finish(&mut self, at: usize, outcome: Outcome) {
        let Applier { workspace, plan, places, .. } = self.applier;
        let planned = &plan.jobs[at];
        if planned.action.is_work() {
            self.applier.tell(Event::Finished(planned.job, Box::new(outcome.clone())));
        }
        self.outcomes[at] = Some(outcome);
        for &next in workspace.graph.needed_by(planned.job).iter().filter_map(|job| places.get(job))
        {
            self.unmet[next] -= 1;
            if self.unmet[next] == 0 {
                self.ready.push_back(next);
            }
        }
    }

    fn job(&self, at: usize) -> &'a crate::job::Job {
        &self.applier.workspace.project.jobs[self.applier.plan.jobs[at].job]
    }

    fn fleet(&mut self, at: usize) -> &mut Fleet {
        self.fleets.entry(&self.job(at).fleet).or_default()
    }
}
