//! Picks one job's action. `docs/reruns.md` tells users the same rules.

use itertools::Itertools as _;

use super::changes::{Comparison, some_of};
use super::{Action, InputSize, JobPlan, LastRun, Pins, Reason, Upstream};
use crate::diagnostic::Diagnostic;
use crate::hadoop::path::Namespace;
use crate::job::{ClassRole, Job, JobKind, ReasonKind, Rerun, WaitForInput};
use crate::observe::{Observation, OutputState, SeenInput};
use crate::store::{Head, Note, Outlines, Phase};

/// One job, and all that bears on what to do with it.
#[derive(Clone, Copy)]
pub struct Case<'a> {
    /// The job's index in the project.
    pub index: usize,
    /// The job.
    pub job: &'a Job,
    /// What was seen of it.
    pub seen: &'a Observation,
    /// The jobs that it needs.
    pub upstream: &'a Upstream<'a>,
    /// Whether the user asked for it to run.
    pub forced: bool,
    /// Whether to run it though its attempts are used up.
    pub retry_failed: bool,
    /// The target's paths.
    pub namespace: &'a Namespace,
    /// The outlines of jars.
    pub outlines: &'a Outlines,
}

impl JobPlan {
    fn ends(mut self, action: Action, detail: impl Into<String>) -> Self {
        self.action = action;
        self.reasons = vec![Reason { kind: None, detail: detail.into() }];
        self
    }
}

impl Case<'_> {
    /// Decides. An error is a mistake that no waiting would mend.
    pub fn decide(&self) -> Result<JobPlan, Diagnostic> {
        let mut plan = self.unchanged();
        if let Some(why) = self.blockage() {
            return Ok(plan.ends(Action::Blocked, why));
        }
        if let Some(head) = self.seen.busy_head() {
            return Ok(self.attach(plan, head));
        }
        let has_output = self.seen.output != OutputState::Absent;
        let mut losses = Vec::new();
        if has_output {
            losses = self.find_reasons(&mut plan);
        }
        let may_change = !has_output
            || self.forced
            || self.allows(ReasonKind::Upstream)
            || !plan.reasons.is_empty();
        if may_change && !self.upstream.stuck.is_empty() {
            return Ok(plan.ends(Action::Wait, some_of(self.upstream.stuck.iter())));
        }
        if let Some(lost) = (!losses.is_empty() && !self.forced).then(|| some_of(losses.iter())) {
            if !plan.reasons.is_empty() {
                let why = format!(
                    "a rerun would read less than the last run did ({lost}); --rerun runs it anyway"
                );
                return Ok(plan.ends(Action::Wait, why));
            }
            plan.notes.push(format!("the output stays, though input was lost ({lost})"));
        }
        if has_output && plan.reasons.is_empty() {
            return Ok(plan);
        }
        plan.action = if has_output { Action::Rerun } else { Action::Create };
        self.choose_how(plan)
    }

    fn unchanged(&self) -> JobPlan {
        let seen = self.seen;
        let listed = seen
            .inputs
            .iter()
            .filter(|input| input.index.is_some())
            .flat_map(|input| input.listed.files.iter());
        let local = seen.artifacts.local_inputs.values().flatten();
        let sizes = listed.map(|file| file.stamp().0).chain(local.map(|file| file.size));
        let input = sizes.fold(InputSize::default(), |sum, size| InputSize {
            files: sum.files + 1,
            bytes: sum.bytes + size,
        });
        let last_run =
            seen.record.as_ref().and_then(|record| LastRun::of(record, seen.result.as_ref()));
        JobPlan {
            job: self.index,
            action: Action::Unchanged,
            reasons: Vec::new(),
            changes: Vec::new(),
            notes: Vec::new(),
            input,
            last_run,
            pins: Pins::of(seen, self.upstream, self.namespace),
        }
    }

    /// Worded without the job's own paths, so that a fleet's instances collapse into one entry.
    fn blockage(&self) -> Option<String> {
        Some(match &self.seen.output {
            OutputState::Foreign(path) if self.job.outputs.len() > 1 => {
                format!("{path} exists, and rjob did not make it: move it away, or accept it with `rjob adopt`")
            }
            OutputState::Foreign(_) => "the output exists, and rjob did not make it: move it away, or accept it with `rjob adopt`".to_owned(),
            OutputState::OtherProject => {
                let owner = self.seen.record.as_ref().map_or("another project".to_owned(), |record| format!("the project `{}`", record.project));
                format!("the output belongs to {owner}: choose another path, or take it over with `rjob adopt`")
            }
            OutputState::Changed if !self.forced => {
                "the output was changed after rjob published it: accept that with `rjob adopt`, or replace it with --rerun".to_owned()
            }
            _ => return None,
        })
    }

    fn attach(&self, mut plan: JobPlan, head: &Head) -> JobPlan {
        if head
            .incoming()
            .is_some_and(|incoming| !incoming.fingerprint.same_result(&self.seen.fingerprint))
        {
            plan.notes.push(
                "the job or its input has changed since, so it may then run again".to_owned(),
            );
        }
        let what = match &head.phase {
            Phase::Clear(run) | Phase::Run(run) => {
                format!("{} is under way, or has ended and is not yet published", run.id)
            }
            Phase::Take(_) | Phase::Put(_) => "swapping the output is not finished".to_owned(),
            Phase::Drop(_) | Phase::Idle => "a clean-up is not finished".to_owned(),
        };
        plan.ends(Action::Attach, what)
    }

    fn allows(&self, kind: ReasonKind) -> bool {
        match &self.job.policy.rerun {
            _ if self.job.policy.frozen => false,
            Rerun::OnChange | Rerun::Always => true,
            Rerun::Only(kinds) => kinds.contains(&kind),
        }
    }

    /// Fills in why an existing output would be made again, and returns the losses of input.
    fn find_reasons(&self, plan: &mut JobPlan) -> Vec<String> {
        let (seen, policy) = (self.seen, &self.job.policy);
        let is_rejected = |note: &Note| matches!(note, Note::Rejected(rejected) if rejected.same_result(&seen.fingerprint));
        let is_held =
            seen.head.as_ref().and_then(|head| head.note.as_ref()).is_some_and(is_rejected);
        if is_held && !self.forced && self.upstream.pending.is_empty() {
            plan.notes
                .push("rolled back; it stays so until the job or its input changes".to_owned());
            return Vec::new();
        }
        let Comparison { changes, tuning, mut losses } = match &seen.record {
            Some(record) => self.compare(record),
            None => Comparison::default(),
        };
        let mut reasons: Vec<_> = changes
            .iter()
            .map(|change| change.kind)
            .sorted()
            .dedup()
            .map(|kind| {
                let of_kind = changes.iter().filter(|change| change.kind == kind);
                let detail = match kind {
                    ReasonKind::Config | ReasonKind::Artifact => format!(
                        "{} changed",
                        some_of(of_kind.map(|change| &change.key).collect_vec().iter())
                    ),
                    _ => of_kind.filter_map(|change| change.detail.as_ref()).join(", "),
                };
                (kind, detail)
            })
            .collect();
        if !self.upstream.pending.is_empty() {
            reasons.retain(|(kind, _)| *kind != ReasonKind::Upstream);
            reasons.push((
                ReasonKind::Upstream,
                format!("after {}", some_of(self.upstream.pending.iter())),
            ));
        }
        let (allowed, ignored): (Vec<_>, Vec<_>) =
            reasons.into_iter().partition(|(kind, _)| self.allows(*kind));
        plan.reasons =
            allowed.into_iter().map(|(kind, detail)| Reason { kind: Some(kind), detail }).collect();
        if self.forced {
            plan.reasons.push(Reason::request());
        } else if policy.rerun == Rerun::Always && !policy.frozen {
            plan.reasons.push(Reason {
                kind: Some(ReasonKind::Forced),
                detail: "`rerun` is \"always\"".to_owned(),
            });
        }
        if !plan.reasons.is_empty() {
            plan.changes = changes;
            if seen.record.is_none() {
                // The hashes match, so what is missing now was missing when the output was adopted.
                let missing = seen.inputs.iter().filter(|input| self.is_missing(input));
                losses.extend(missing.map(|input| format!("{} is gone", input.written)));
            }
        } else if !ignored.is_empty() {
            let why = if policy.frozen {
                "it is older than `freeze-after`"
            } else {
                "of its `rerun` key"
            };
            plan.notes.push(format!(
                "not rerun because {why}: {}",
                ignored.iter().map(|(_, detail)| detail).join("; ")
            ));
        } else if !tuning.is_empty() {
            plan.notes.push(format!(
                "only tuning changed ({}), which the next run will use",
                some_of(tuning.iter())
            ));
        } else if seen.record.is_none()
            && seen.current().is_some_and(|current| current.fingerprint != seen.fingerprint)
        {
            plan.notes.push("only tuning changed, which the next run will use".to_owned());
        }
        losses
    }

    /// Turns a `create` or `rerun` into a restore, a wait or a refusal, where that is what it takes.
    fn choose_how(&self, mut plan: JobPlan) -> Result<JobPlan, Diagnostic> {
        let seen = self.seen;
        let is_forced = self.forced || self.job.policy.rerun == Rerun::Always;
        if seen.restorable.is_some() && !is_forced && self.upstream.pending.is_empty() {
            plan.action = Action::Restore;
            return Ok(plan);
        }
        if let Some(awaited) = self.awaited()? {
            return Ok(plan.ends(Action::Wait, awaited));
        }
        let fresh_start = self.forced || self.retry_failed || !self.upstream.pending.is_empty();
        if let Some(head) = seen.head.as_ref().filter(|_| !fresh_start) {
            let (failures, attempts) =
                (u32::from(head.failures_of(&seen.fingerprint)), self.job.policy.attempts);
            let way_out = "see `rjob logs`, then change the job or use --retry-failed";
            if head.note == Some(Note::Killed(seen.fingerprint.clone())) {
                return Ok(plan.ends(Action::Failed, format!("its last run was killed: {way_out}")));
            } else if failures >= attempts.max(1) {
                return Ok(plan.ends(
                    Action::Failed,
                    format!("{failures} of {attempts} attempts have failed: {way_out}"),
                ));
            } else if failures > 0 {
                plan.notes.push(format!("attempt {} of {attempts}", failures + 1));
            }
        }
        self.check_subfolders()?;
        if self.forced && plan.reasons.is_empty() {
            plan.reasons.push(Reason::request());
        }
        Ok(plan)
    }

    /// The first path that must exist before the job can run.
    fn awaited(&self) -> Result<Option<String>, Diagnostic> {
        if let Some(path) = self.seen.awaited.iter().find(|path| !self.upstream.may_provide(path)) {
            return Ok(Some(path.to_string()));
        }
        let Some(missing) = self.seen.inputs.iter().find(|input| self.is_missing(input)) else {
            return Ok(None);
        };
        match &self.job.policy.wait_for_input {
            WaitForInput::No => Err(self.missing(missing)),
            WaitForInput::Flag(flag) if missing.index.is_some() => {
                Ok(Some(missing.pattern.join(flag).to_string()))
            }
            WaitForInput::Flag(_) | WaitForInput::Exists => Ok(Some(missing.pattern.to_string())),
        }
    }

    fn missing(&self, input: &SeenInput) -> Diagnostic {
        let uri = self.namespace.qualify(&input.pattern);
        let finding = match input.index {
            Some(_) => {
                let upload = if self.namespace.is_local() {
                    ""
                } else {
                    "; a file on this machine is written `file:PATH`"
                };
                Diagnostic::error("input-missing", format!("the input {uri} does not exist"))
                    .with_help(format!("correct the path, or set `wait-for-input = true` if it arrives later{upload}"))
            }
            None => {
                Diagnostic::error("input-missing", format!("the artifact {uri} does not exist"))
                    .with_help("correct the path, or put the file there")
            }
        };
        finding
            .at(&input.span)
            .with_label("matches nothing; names that start with `_` or `.` are never input")
            .in_job(&self.job.name)
    }

    /// Hadoop's text formats fail on a subfolder, or silently skip it, unless told what to do.
    fn check_subfolders(&self) -> Result<(), Diagnostic> {
        let format = match &self.job.kind {
            JobKind::Classes(classes) => classes.named.get(&ClassRole::InputFormat),
            JobKind::Streaming(streaming) => streaming.input_format.as_ref(),
            JobKind::Driver(_) => return Ok(()),
        };
        for input in &self.seen.inputs {
            let own_format =
                input.index.and_then(|index| self.job.inputs[index].input_format.as_ref());
            let is_text = own_format.or(format).is_none_or(|class| {
                (class.starts_with("org.apache.hadoop.mapred") || !class.contains('.'))
                    && !class.contains("SequenceFile")
            });
            let mut entries = input.listed.entries.iter().filter(|_| is_text);
            if let Some(folder) =
                entries.find(|entry| entry.is_dir && !self.upstream.replaces(&entry.path))
            {
                return Err(Diagnostic::error("input-subfolder", format!("the input holds the folder {}", folder.path))
                    .at(&input.span)
                    .with_label("the job would fail with \"Not a file\", or leave its files out")
                    .with_help("end the path in `/*`, or set the property `mapreduce.input.fileinputformat.input.dir.recursive` to true")
                    .in_job(&self.job.name));
            }
        }
        Ok(())
    }
}
