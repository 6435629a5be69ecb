//! Heaps, containers and cores.

use itertools::Itertools as _;

use super::draft::Draft;
use crate::hadoop::site::Effective;
use crate::job::PerProcess;

/// A kind of JVM that runs in a container, and the properties that size it.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    /// Its key below `heapsize`, `memory` and `vcores`.
    pub key: &'static str,
    /// The property that holds its JVM options.
    pub options: &'static str,
    /// The property that holds its container's size.
    pub memory: &'static str,
    /// The property that holds its container's cores.
    pub vcores: &'static str,
    /// Picks its size from a key's table.
    pub pick: fn(&PerProcess) -> Option<u32>,
    /// The property that gives its options where its own does not.
    shared_options: Option<&'static str>,
    stock_options: &'static str,
    stock_memory: u32,
}

/// Map tasks.
pub const MAP: Process = Process {
    key: "map",
    options: "mapreduce.map.java.opts",
    memory: "mapreduce.map.memory.mb",
    vcores: "mapreduce.map.cpu.vcores",
    pick: |sizes| sizes.map,
    shared_options: Some("mapred.child.java.opts"),
    stock_options: "",
    stock_memory: 1024,
};

/// Reduce tasks.
pub const REDUCE: Process = Process {
    key: "reduce",
    options: "mapreduce.reduce.java.opts",
    memory: "mapreduce.reduce.memory.mb",
    vcores: "mapreduce.reduce.cpu.vcores",
    pick: |sizes| sizes.reduce,
    ..MAP
};

/// The application master.
pub const MASTER: Process = Process {
    key: "master",
    options: "yarn.app.mapreduce.am.command-opts",
    memory: "yarn.app.mapreduce.am.resource.mb",
    vcores: "yarn.app.mapreduce.am.resource.cpu-vcores",
    pick: |sizes| sizes.master,
    shared_options: None,
    stock_options: "-Xmx1024m",
    stock_memory: 1536,
};

/// What a JVM gets, in MB.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// Its largest heap.
    pub heap: u32,
    /// Its container.
    pub memory: u32,
}

impl Process {
    /// The sizes that Hadoop settles on: where one is left out, it follows from the other.
    pub fn sizes(&self, conf: Effective<'_>) -> Sizes {
        let options = self.option_names().find_map(|name| conf.get(name));
        let heap = max_heap(options.as_deref().unwrap_or(self.stock_options));
        let memory = positive(conf.integer(self.memory)).unwrap_or_else(|| match heap {
            Some(heap) if self.shared_options.is_some() => container_for(heap, conf),
            _ => self.stock_memory,
        });
        Sizes { heap: heap.unwrap_or_else(|| heap_for(memory, conf)), memory }
    }

    /// The properties that may hold its JVM options, the one that wins first.
    pub fn option_names(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.options).chain(self.shared_options)
    }

    fn translate(&self, draft: &mut Draft<'_>) {
        let job = draft.job;
        let key = |table| format!("{table}.{}", self.key);
        if let Some(vcores) = (self.pick)(&job.vcores) {
            draft.set(&key("vcores"), self.vcores, vcores);
        }
        let memory = (self.pick)(&job.memory);
        if let Some(memory) = memory {
            draft.set(&key("memory"), self.memory, memory);
        }
        let own_heap = self
            .option_names()
            .find(|name| draft.conf.get(name).is_some())
            .filter(|name| draft.conf.get(name).and_then(max_heap).is_some());
        match ((self.pick)(&job.heapsize), memory) {
            (Some(heap), _) => {
                if let Some(name) = own_heap {
                    draft.claim(&key("heapsize"), name);
                }
                self.set_heap(draft, heap);
                let given = positive(draft.effective().integer(self.memory));
                let needed = container_for(heap, draft.effective());
                draft.suggest(self.memory, needed.max(given.unwrap_or(self.stock_memory)));
            }
            // The site's heap may be made for a larger container than the job asks for.
            (None, Some(memory)) if own_heap.is_none() => {
                let fitting = heap_for(memory, draft.effective());
                if self.sizes(draft.effective()).heap > fitting {
                    self.set_heap(draft, fitting);
                }
            }
            (None, _) => {}
        }
    }

    /// Replaces the heap, and keeps the other options that the JVM would have had.
    fn set_heap(&self, draft: &mut Draft<'_>, heap: u32) {
        let own = self.option_names().find_map(|name| draft.conf.get(name)).map(str::to_owned);
        let options = own.or_else(|| self.option_names().find_map(|name| draft.inherited(name)));
        let options = options.unwrap_or_default();
        // A JVM refuses to start with more heap than it may have.
        let mut kept = options.trim().split(' ').filter(|option| {
            let initial = option.strip_prefix("-Xms").and_then(megabytes);
            !option.starts_with("-Xmx") && initial.is_none_or(|initial| initial <= heap)
        });
        let options = format!("{} -Xmx{heap}m", kept.join(" "));
        draft.conf.set(self.options, options.trim_start());
    }
}

pub(super) fn translate(draft: &mut Draft<'_>) {
    for process in [MAP, REDUCE, MASTER] {
        process.translate(draft);
    }
}

/// The heap in MB that JVM options allow, if they say. The last `-Xmx` wins.
pub fn max_heap(options: &str) -> Option<u32> {
    options
        .split_whitespace()
        .rev()
        .find_map(|option| option.strip_prefix("-Xmx"))
        .and_then(megabytes)
}

fn megabytes(size: &str) -> Option<u32> {
    let digits = size.trim_end_matches(char::is_alphabetic);
    let shift = match size[digits.len()..].to_ascii_lowercase().as_str() {
        "" => 0,
        "k" => 10,
        "m" => 20,
        "g" => 30,
        "t" => 40,
        _ => return None,
    };
    u32::try_from(digits.parse::<u64>().ok()?.checked_mul(1 << shift)? >> 20).ok()
}

fn positive(number: Option<i64>) -> Option<u32> {
    number.and_then(|number| u32::try_from(number).ok()).filter(|&number| number > 0)
}

/// The share of a container that is heap. Hadoop computes with `float`, and so rounds as this does.
fn heap_ratio(conf: Effective<'_>) -> f32 {
    let ratio =
        conf.get("mapreduce.job.heap.memory-mb.ratio").and_then(|it| it.trim().parse().ok());
    ratio.filter(|ratio| *ratio > 0.0 && *ratio <= 1.0).unwrap_or(0.8)
}

fn container_for(heap: u32, conf: Effective<'_>) -> u32 {
    (heap as f32 / heap_ratio(conf)).ceil() as u32
}

fn heap_for(memory: u32, conf: Effective<'_>) -> u32 {
    (memory as f32 * heap_ratio(conf)).ceil() as u32
}
