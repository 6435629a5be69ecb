//! Sorts a mapper's output in batches, and spills each as one segment per reducer.

use std::cmp::Ordering;

use super::failure::Failure;
use super::keys::{Order, PREFIX_BYTES, goes_on, prefix};
use super::settings::Settings;
use super::spill::{Segment, SegmentWriter, Spill};

/// A larger batch falls out of the processor's caches, and stalls the mapper while it is sorted.
const LARGEST_BATCH: usize = 4 << 20;

/// Keys that agree for longer than this are compared whole.
const DEEPEST_PREFIX: usize = 9 * PREFIX_BYTES;

/// A line of the batch.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Entry {
    prefix: u64,
    start: u32,
    key_length: u32,
    end: u32,
}

impl Entry {
    fn key<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        &text[self.start as usize..][..self.key_length as usize]
    }

    fn has_key_of(&self, other: &Self, text: &[u8]) -> bool {
        (self.prefix, self.key_length) == (other.prefix, other.key_length)
            && (self.key_length as usize <= PREFIX_BYTES || self.key(text) == other.key(text))
    }
}

pub(super) struct Sorter<'a> {
    settings: &'a Settings,
    spill: &'a Spill,
    batch_bytes: usize,
    text: Vec<u8>,
    entries: Vec<Entry>,
    segments: Vec<(usize, Segment)>,
}

impl<'a> Sorter<'a> {
    pub fn new(settings: &'a Settings, spill: &'a Spill, memory: usize) -> Self {
        // Sorting and spilling each need as much again.
        let batch_bytes = LARGEST_BATCH.min(memory / 3);
        let (text, entries, segments) = Default::default();
        Self { settings, spill, batch_bytes, text, entries, segments }
    }

    /// Takes lines that end in LF.
    pub fn add(&mut self, lines: &[u8]) -> Result<(), Failure> {
        let offset = self.text.len();
        self.text.extend_from_slice(lines);
        self.entries.extend(self.settings.map_output.records(lines).map(|(key, value)| Entry {
            prefix: prefix(&lines[key.start..], key.len()),
            start: (offset + key.start) as u32,
            key_length: key.len() as u32,
            end: (offset + value.end) as u32,
        }));
        if self.text.len() + size_of_val(&*self.entries) >= self.batch_bytes {
            self.spill_batch()?;
        }
        Ok(())
    }

    /// Every segment with its reducer, oldest first.
    pub fn finish(mut self) -> Result<Vec<(usize, Segment)>, Failure> {
        self.spill_batch()?;
        Ok(self.segments)
    }

    fn spill_batch(&mut self) -> Result<(), Failure> {
        let (text, settings) = (&self.text, self.settings);
        match &settings.order {
            Order::Bytes => sort_by_bytes(&mut self.entries, text, 0),
            order => merge_sort(&mut self.entries, &mut Vec::new(), &|a, b| {
                order.compare(a.key(text), b.key(text))
            }),
        }
        let separator_length = settings.map_output.separator.len();
        let mut writers: Vec<_> =
            (0..settings.reducers).map(|_| SegmentWriter::new(self.spill)).collect();
        for group in self.entries.chunk_by(|a, b| a.has_key_of(b, text)) {
            let (start, key) = (group[0].start as usize, group[0].key(text));
            let values = group.iter().map(|entry| {
                // A line with no separator has only its LF as a value.
                let end = entry.end as usize;
                (entry.start as usize + key.len() + separator_length).min(end - 1)..end
            });
            let writer = &mut writers[settings.partitioner.partition(key, settings.reducers)];
            writer.write(text, start..start + key.len(), values)?;
        }
        for (partition, writer) in writers.into_iter().enumerate() {
            self.segments.extend(writer.finish()?.map(|segment| (partition, segment)));
        }
        self.text.clear();
        self.entries.clear();
        Ok(())
    }
}

/// Sorts keys that agree in their first `depth` bytes, and whose prefixes start there. Stable, so that
/// values keep their order and a job's output does not depend on where batches end.
fn sort_by_bytes(entries: &mut [Entry], text: &[u8], depth: usize) {
    entries.sort_by_key(|entry| entry.prefix);
    let depth = depth + PREFIX_BYTES;
    for tied in entries.chunk_by_mut(|a, b| { a.prefix } == { b.prefix }) {
        if tied.len() == 1 || !goes_on(tied[0].prefix) {
            continue;
        }
        if depth > DEEPEST_PREFIX {
            tied.sort_by_key(|entry| &entry.key(text)[depth..]);
            continue;
        }
        for entry in &mut *tied {
            entry.prefix =
                prefix(&text[entry.start as usize + depth..], entry.key_length as usize - depth);
        }
        sort_by_bytes(tied, text, depth);
    }
}

/// A stable sort that bears an inconsistent order, as Hadoop's numeric one is on malformed numbers.
/// The standard library's may panic on one.
fn merge_sort(
    entries: &mut [Entry],
    scratch: &mut Vec<Entry>,
    compare: &impl Fn(&Entry, &Entry) -> Ordering,
) {
    let middle = entries.len() / 2;
    if middle == 0 {
        return;
    }
    let (left, right) = entries.split_at_mut(middle);
    merge_sort(left, scratch, compare);
    merge_sort(right, scratch, compare);
    scratch.clear();
    scratch.extend(itertools::Itertools::merge_by(left.iter(), right.iter(), |a, b| {
        compare(a, b).is_le()
    }));
    entries.copy_from_slice(scratch);
}
