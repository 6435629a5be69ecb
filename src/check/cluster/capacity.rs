//! Whether YARN has a queue and room for a job.

use itertools::Itertools as _;

use super::Case;
use crate::diagnostic::{Diagnostic, Severity, nearest};
use crate::hadoop::site::MAPPINGS_OVERRIDE;
use crate::hadoop::yarn::{Resources, Scheduler};
use crate::translate::launch::{Demand, launcher};
use crate::translate::submission::queue_name;

/// How many queues a message lists.
const MOST_QUEUES: usize = 12;
/// The entry in `memory` and `vcores` that sizes a launcher.
const LAUNCHER: &str = "client";

pub(super) fn queue(case: Case<'_>) -> Option<Diagnostic> {
    // The other schedulers make queues, and choose them, by rules that they do not show.
    let scheduler = case.cluster.scheduler.as_ref().filter(|it| it.is_capacity)?;
    let name = queue_name(case.conf);
    let (code, problem) = match scheduler.find(&name) {
        Some(queue) if queue.is_stopped => ("queue-stopped", "is stopped"),
        Some(queue) if !queue.is_leaf => ("unknown-queue", "only holds other queues"),
        None if !may_be_created(scheduler, &name) => ("unknown-queue", "does not exist"),
        _ => return None,
    };
    let open = scheduler.queues.iter().filter(|queue| queue.is_leaf && !queue.is_stopped);
    let names = open.clone().flat_map(|queue| [&*queue.name, &*queue.path]);
    let help = match nearest(&name, names) {
        Some(similar) => format!("did you mean `{similar}`?"),
        None => {
            let some = open.take(MOST_QUEUES).map(|queue| &queue.path).join(", ");
            format!("set `queue` to one that takes jobs: {some}")
        }
    };
    let mut finding = Diagnostic::error(code, format!("the queue `{name}` {problem}"))
        .with_label("YARN would refuse the job")
        .with_help(help);
    if name == "default" || case.conf.site.is(MAPPINGS_OVERRIDE, "true") {
        finding.severity = Severity::Warning;
        finding.label = Some("YARN would refuse the job, unless a rule places it elsewhere".into());
    }
    Some(case.place(finding, &["queue", "properties.mapreduce.job.queuename"]))
}

/// A launcher that leaves no room for the master of its own job would wait for ever.
pub(super) fn launcher_room(case: Case<'_>) -> Option<Diagnostic> {
    let queue = case.queue().filter(|_| case.has_launcher())?;
    Demand::of(case.subject.job, case.conf, queue).err()
}

/// Whether the nearest queue above `name` makes queues on demand.
fn may_be_created(scheduler: &Scheduler, name: &str) -> bool {
    let mut parents = name.rmatch_indices('.').filter_map(|(dot, _)| scheduler.find(&name[..dot]));
    parents.next().is_some_and(|parent| parent.creates_children == Some(true))
}

/// What one kind of container asks for, of one resource.
struct Need {
    /// Its entry in `table`.
    process: &'static str,
    /// `memory` or `vcores`.
    table: &'static str,
    /// The property that may set it instead.
    property: &'static str,
    amount: u64,
}

fn needs(case: Case<'_>) -> Vec<Need> {
    let mut needs = Vec::new();
    let mut add = |process, (memory, memory_key): (u32, _), (vcores, vcores_key): (u32, _)| {
        needs.push(Need { process, table: "memory", property: memory_key, amount: memory.into() });
        needs.push(Need { process, table: "vcores", property: vcores_key, amount: vcores.into() });
    };
    for process in case.processes() {
        let vcores = case.conf.integer(process.vcores).and_then(|it| it.try_into().ok());
        let memory = process.sizes(case.conf).memory;
        add(process.key, (memory, process.memory), (vcores.unwrap_or(1), process.vcores));
    }
    let job = case.subject.job;
    if case.has_launcher() {
        add(LAUNCHER, (launcher::memory(job), ""), (job.vcores.client.unwrap_or(1), ""));
    }
    needs
}

pub(super) fn containers(case: Case<'_>) -> Vec<Diagnostic> {
    let cluster = case.cluster;
    let only_memory = |memory| Resources { memory, vcores: u32::MAX };
    let limits = [
        (case.queue().and_then(|queue| queue.maximum_allocation), "the queue gives"),
        (cluster.maximum_memory.map(only_memory), "the cluster gives"),
        (cluster.nodes.as_ref().and_then(|nodes| nodes.largest), "the largest live node has"),
    ];
    let excess = |Need { process, table, property, amount }| {
        let is_memory = table == "memory";
        let size = |limit: Resources| if is_memory { limit.memory } else { limit.vcores.into() };
        let known = limits.iter().filter_map(|(limit, whose)| Some((size((*limit)?), whose)));
        let (most, whose) = known.min_by_key(|it| it.0).filter(|it| it.0 < amount)?;
        let (key, heap) = (format!("{table}.{process}"), format!("heapsize.{process}"));
        let (unit, room) = match is_memory {
            true => ("MB", format!(", with a `{heap}` that fits in it")),
            false => ("cores", String::new()),
        };
        let code = "container-too-large";
        let message =
            format!("the {process} container needs {amount} {unit}, but {whose} at most {most}");
        let finding = match process {
            LAUNCHER => Diagnostic::error(code, message),
            _ => case.fault(code, message),
        };
        let finding = finding
            .with_label("YARN would refuse the container")
            .with_help(format!("set `{key}` to {most} or less{room}"));
        Some(case.place(finding, &[&key, &format!("properties.{property}"), &heap]))
    };
    needs(case).into_iter().filter_map(excess).collect()
}

/// A doubt, since a cluster may add nodes once there is work.
pub(super) fn live_nodes(case: Case<'_>) -> Option<Diagnostic> {
    let nodes = case.cluster.nodes.as_ref().filter(|nodes| nodes.live == 0)?;
    let help = match &nodes.complaint {
        Some(complaint) => format!("tell its administrator of the unhealthy node {complaint}"),
        None => "ask its administrator to start the NodeManagers".to_owned(),
    };
    let message = "the cluster has no live node, so jobs would wait in ACCEPTED";
    Some(Diagnostic::warning("no-live-nodes", message).with_help(help))
}
