//! `--max-reruns`: the guard against an edit that would rerun years of partitions.

use std::collections::HashSet;

use crate::cli::units;
use crate::diagnostic::Diagnostic;
use crate::manifest::Graph;
use crate::plan::{Action, Plan, Reason};

/// If more than `limit` jobs would rerun, makes every job wait that would replace an output or needs
/// one that would.
pub fn hold(plan: &mut Plan, graph: &Graph, limit: usize) -> Option<Diagnostic> {
    let reruns = plan.jobs.iter().filter(|job| job.action == Action::Rerun).count();
    if reruns <= limit {
        return None;
    }
    let mut held = HashSet::new();
    for job in plan.jobs.iter_mut().filter(|job| job.action.is_work()) {
        let needs_a_held_job = graph.needs(job.job).iter().any(|need| held.contains(need));
        if matches!(job.action, Action::Rerun | Action::Restore) || needs_a_held_job {
            held.insert(job.job);
            job.action = Action::Wait;
            job.reasons = vec![Reason { kind: None, detail: "held by --max-reruns".to_owned() }];
        }
    }
    let message = format!(
        "{} would rerun, more than --max-reruns {limit}, so none did",
        units::count(reruns, "job")
    );
    let help = format!(
        "if that is meant, apply with --max-reruns {reruns}; `rjob adopt` accepts the outputs as they are"
    );
    Some(Diagnostic::error("max-reruns", message).with_help(help))
}
