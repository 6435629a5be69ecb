//! Heap against container, and sort buffer against heap.

use super::examined::{Examined, finding};
use crate::diagnostic::{Diagnostic, Span};
use crate::translate::resources::{MAP, MASTER, Process, REDUCE, Sizes};

const SORT_BUFFER: &str = "mapreduce.task.io.sort.mb";
const DEFAULT_SORT_BUFFER: i64 = 100;
const LARGEST_SORT_BUFFER: i64 = 2047;

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let has_reducers = examined.wiring.has_reducers;
    for process in [MAP, MASTER].into_iter().chain(has_reducers.then_some(REDUCE)) {
        findings.extend(check_container(examined, &process));
    }
    if has_reducers {
        findings.extend(check_sort_buffer(examined));
    }
}

/// Where the job sizes a process; `None` if it leaves that to the site.
fn sized_at<'a>(examined: &Examined<'a>, process: &Process) -> Option<&'a Span> {
    let job = examined.job;
    let keys = [("heapsize", &job.heapsize), ("memory", &job.memory)];
    match keys.into_iter().find(|(_, sizes)| (process.pick)(sizes).is_some()) {
        Some((table, _)) => Some(job.origin(&format!("{table}.{}", process.key))),
        None => {
            process.option_names().chain([process.memory]).find_map(|it| examined.property_span(it))
        }
    }
}

fn check_container(examined: &Examined<'_>, process: &Process) -> Option<Diagnostic> {
    let span = sized_at(examined, process)?;
    let Sizes { heap, memory } = process.sizes(examined.conf);
    // A JVM needs about a tenth more than its heap.
    (u64::from(heap) * 10 > u64::from(memory) * 9).then(|| {
        let message = format!("a heap of {heap} MB leaves no room in a container of {memory} MB");
        Diagnostic::warning("heap-exceeds-container", message)
            .at(span)
            .with_label("YARN would kill the container once the heap fills")
            .with_help("set `heapsize` alone, and the container grows to fit")
    })
}

fn check_sort_buffer(examined: &Examined<'_>) -> Option<Diagnostic> {
    let conf = examined.conf;
    let buffer = conf.integer(SORT_BUFFER).unwrap_or(DEFAULT_SORT_BUFFER);
    let written = examined.property_span(SORT_BUFFER);
    // A driver's jobs may be map-only, or set their own buffer.
    let is_certain = !examined.is_driver();
    if !(1..=LARGEST_SORT_BUFFER).contains(&buffer) {
        let message = format!("`{SORT_BUFFER}` must be from 1 to {LARGEST_SORT_BUFFER}");
        return Some(
            finding(is_certain, "sort-buffer", message)
                .at(written?)
                .with_label("every map task would fail"),
        );
    }
    let heap = i64::from(MAP.sizes(conf).heap);
    // The buffer is one array, which must fit in the old generation: by default two thirds of the heap.
    if buffer * 3 <= heap * 2 {
        return None;
    }
    let has_own_jvm = !examined.setup.namespace.is_local()
        && conf.boolean("mapreduce.job.ubertask.enable") != Some(true);
    let message =
        format!("the sort buffer of {buffer} MB is too large for a map heap of {heap} MB");
    Some(
        finding(is_certain && has_own_jvm && buffer >= heap, "sort-buffer", message)
            .at(written.or_else(|| sized_at(examined, &MAP))?)
            .with_label("OutOfMemoryError as a map task starts")
            .with_help(format!(
                "raise `heapsize` to {}, or lower the property `{SORT_BUFFER}`",
                buffer * 2
            )),
    )
}
