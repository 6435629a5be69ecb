//! Makes a plan: observes the target, decides job by job, and checks those that would run.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use futures::{StreamExt as _, TryStreamExt as _};
use rayon::prelude::*;

use super::{JOBS_IN_FLIGHT, Workspace, for_each};
use crate::check::{self, Subject};
use crate::diagnostic::{Diagnostic, Diagnostics, Severity};
use crate::engine::RunRequest;
use crate::hadoop::path::FsPath;
use crate::observe::{ClusterFacts, Observation, Snapshot};
use crate::plan::{Action, Case, JobPlan, LastRun, Plan, PlanOptions, Standing, Upstream};
use crate::store::{Outlines, StoreResult, Version};

impl Workspace {
    /// Observes the target and decides what each job needs. Writes nothing. The findings that come with
    /// the plan are warnings; any error is returned in its place.
    pub async fn plan(&self, options: &PlanOptions) -> Result<(Plan, Diagnostics), Diagnostics> {
        let selected: HashSet<_> = options.selected.iter().copied().collect();
        let relevant = self.with_all_needed(&selected);
        let mut snapshot = self.observe_all(&relevant).await?;

        let (mut jobs, mut findings) = (Vec::new(), Diagnostics::default());
        let mut standings = HashMap::new();
        let outlines = Outlines::default();
        for &index in &relevant {
            let upstream =
                self.upstream(index, |need| (standings[&need], snapshot[&need].slot.outputs()));
            let case = Case {
                index,
                job: &self.project.jobs[index],
                seen: &snapshot[&index],
                upstream: &upstream,
                forced: options.rerun.contains(&index),
                retry_failed: options.retry_failed,
                namespace: &self.connection.setup.namespace,
                outlines: &outlines,
            };
            let is_selected = selected.contains(&index);
            let decision = case.decide();
            standings.insert(
                index,
                decision
                    .as_ref()
                    .map_or(Standing::Stuck, |plan| Standing::of(plan.action, is_selected)),
            );
            match decision {
                _ if !is_selected => {}
                Ok(plan) => jobs.push(plan),
                Err(mistake) => findings.push(mistake),
            }
        }

        let running: HashSet<_> = jobs
            .iter()
            .filter(|plan| matches!(plan.action, Action::Create | Action::Rerun))
            .map(|plan| plan.job)
            .collect();
        findings.extend(self.check(&options.selected, &running, &snapshot).await?);
        if findings.has_errors() {
            return Err(findings);
        }
        self.add_last_runs(&mut jobs, &snapshot).await?;
        snapshot.retain(|index, _| standings[index] == Standing::Pending);
        Ok((Plan { jobs, snapshot }, findings))
    }

    /// The jobs that `job` needs, as `describe` tells of each: its standing and its outputs.
    pub(super) fn upstream<'a>(
        &'a self,
        job: usize,
        describe: impl Fn(usize) -> (Standing, &'a [FsPath]),
    ) -> Upstream<'a> {
        let read: HashSet<_> = self.graph.reads(job).iter().collect();
        let mut upstream = Upstream::default();
        for need in self.graph.needs(job) {
            let (standing, outputs) = describe(*need);
            upstream.add(
                &self.project.jobs[*need].name,
                standing,
                if read.contains(need) { outputs } else { &[] },
            );
        }
        upstream
    }

    /// A job waits for a stuck one that it needs, selected or not.
    fn with_all_needed(&self, selected: &HashSet<usize>) -> Vec<usize> {
        let mut needed = selected.clone();
        for job in self.graph.order().iter().rev() {
            if needed.contains(job) {
                needed.extend(self.graph.needs(*job));
            }
        }
        self.graph.order().iter().copied().filter(|job| needed.contains(job)).collect()
    }

    async fn observe_all(&self, indices: &[usize]) -> Result<Snapshot, Diagnostics> {
        let jobs = &self.project.jobs;
        let unsafe_outputs: Vec<_> =
            indices.par_iter().filter_map(|&index| self.slot(index).err()).collect();
        if !unsafe_outputs.is_empty() {
            return Err(unsafe_outputs.into_iter().collect());
        }
        let observer = &self.observer();
        let observations = indices.iter().map(|&index| async move {
            let seen = observer.observe(&jobs[index], self.library.load(&jobs[index])).await?;
            StoreResult::Ok((index, Arc::new(seen)))
        });
        Ok(futures::stream::iter(observations)
            .buffer_unordered(JOBS_IN_FLIGHT)
            .try_collect()
            .await?)
    }

    /// A job that reruns though it has not changed itself had no record read to explain why.
    async fn add_last_runs(&self, jobs: &mut [JobPlan], snapshot: &Snapshot) -> StoreResult<()> {
        let fs = &*self.connection.fs;
        let lacking = jobs
            .iter_mut()
            .filter(|plan| plan.action == Action::Rerun && snapshot[&plan.job].record.is_none());
        let reads = for_each(lacking, async |plan| {
            let seen = &snapshot[&plan.job];
            if let Some(Version { id, .. }) = seen.current() {
                let (record, result) =
                    tokio::try_join!(seen.slot.record(fs, id), seen.slot.result(fs, id))?;
                plan.last_run = LastRun::of(&record, result.as_ref());
            }
            Ok(())
        });
        reads.await.into_iter().collect()
    }

    async fn check(
        &self,
        selected: &[usize],
        running: &HashSet<usize>,
        snapshot: &Snapshot,
    ) -> StoreResult<Diagnostics> {
        let jobs = &self.project.jobs;
        let would_run: Vec<_> = selected
            .iter()
            .filter(|index| running.contains(index))
            .map(|&index| &jobs[index])
            .collect();
        let cluster = match would_run.is_empty() {
            true => None,
            false => ClusterFacts::observe(&self.connection, &would_run).await?,
        };
        let subjects = selected.iter().map(|index| Subject {
            project: &self.project.name,
            job: &jobs[*index],
            artifacts: &snapshot[index].artifacts,
            setup: &self.connection.setup,
            cluster: cluster.as_ref().filter(|_| running.contains(index)),
            runs: running.contains(index),
        });
        let subjects: Vec<_> = subjects.collect();
        let mut findings = check::check(&subjects);
        // Grouping is a second pass over all jobs, which most plans can do without.
        if subjects.iter().any(|subject| subject.runs && subject.runs_here()) {
            for at in check::distinct(&subjects) {
                findings.extend(self.check_machine(&subjects[at], &snapshot[&selected[at]]).await);
            }
        }
        Ok(findings)
    }

    /// Warns if a job would run here and lacks Java or Hadoop. A doubt, since another machine may apply.
    async fn check_machine(&self, subject: &Subject<'_>, seen: &Observation) -> Option<Diagnostic> {
        let Subject { project, job, artifacts, runs, .. } = *subject;
        (runs && subject.runs_here()).then_some(())?;
        let inputs = seen.inputs.iter().filter(|input| input.index.is_some());
        let inputs: Vec<_> = inputs.map(|input| Arc::clone(&input.listed.entries)).collect();
        // For a run on this machine, this only looks for the programs.
        let run = self
            .engine
            .new_run(RunRequest { project, job, artifacts, inputs: &inputs }, &drop)
            .await;
        let mut lack = run.err()?.into_iter().find(|error| error.code == "needs-hadoop")?;
        lack.severity = Severity::Warning;
        (!subject.allows(&lack)).then(|| lack.in_job(&job.name))
    }
}
