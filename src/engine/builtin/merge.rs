//! Merges sorted segments into the lines that a reducer reads.

use std::iter::once;

use super::failure::Failure;
use super::keys::{Order, goes_on};
use super::lines::{CHUNK, append, find_line_end};
use super::spill::{Group, Segment, SegmentReader, SegmentWriter, Spill};

/// Merging more segments at once gains little, and the memory would grow with the input.
const WIDEST_MERGE: usize = 1024;

/// The prefix of a segment that has ended. No key has it.
const ENDED: u64 = u64::MAX;

/// A segment in the tournament, with the prefix of its current key.
#[derive(Clone, Copy)]
struct Player {
    prefix: u64,
    index: usize,
}

/// A tournament between segments. Among equal keys the earlier segment wins.
pub(super) struct Merge<'a> {
    order: &'a Order,
    readers: Vec<SegmentReader<'a>>,
    /// The winner, then the loser at each inner node of a binary tree whose leaves are the readers.
    tree: Vec<Player>,
    last_prefix: u64,
    last_key: Vec<u8>,
    total_bytes: u64,
    merged_bytes: u64,
    pub keys: u64,
    pub records: u64,
}

impl<'a> Merge<'a> {
    /// First merges neighbours into longer segments, until all can be read at once within `memory`.
    /// Calls `check` now and then meanwhile.
    pub fn new(
        spill: &'a Spill,
        order: &'a Order,
        mut segments: Vec<Segment>,
        memory: usize,
        check: impl Fn() -> Result<(), Failure>,
    ) -> Result<Self, Failure> {
        let largest = segments.iter().map(Segment::largest_extent).max().unwrap_or(1);
        let width = (memory / 2 / largest).clamp(2, WIDEST_MERGE);
        while segments.len() > width {
            let mut longer = Vec::new();
            for neighbours in segments.chunks(segments.len().div_ceil(width).min(width)) {
                check()?;
                longer.extend(Self::open(spill, order, neighbours.to_vec())?.into_segment(spill)?);
            }
            segments = longer;
        }
        Self::open(spill, order, segments)
    }

    pub fn share_merged(&self) -> f64 {
        self.merged_bytes as f64 / self.total_bytes.max(1) as f64
    }

    /// Appends some records as lines, and tells whether more follow.
    pub fn fill(&mut self, separator: &[u8], out: &mut Vec<u8>) -> Result<bool, Failure> {
        while let Some(winner) = self.winner() {
            if out.len() >= CHUNK {
                return Ok(true);
            }
            let group = self.readers[winner].group();
            self.merged_bytes += group.stored_bytes() as u64;
            let Group { text, key, mut values } = group;
            let prefix = self.tree[0].prefix;
            if prefix != self.last_prefix || text[key.clone()] != self.last_key {
                self.keys += 1;
                self.last_prefix = prefix;
                self.last_key.clear();
                append(&mut self.last_key, text, key.clone());
            }
            while !values.is_empty()
                && let Some(length) = find_line_end(&text[values.start..])
            {
                append(out, text, key.clone());
                match separator {
                    &[byte] => out.push(byte),
                    _ => out.extend_from_slice(separator),
                }
                append(out, text, values.start..values.start + length + 1);
                values.start += length + 1;
                self.records += 1;
            }
            self.replay(winner)?;
        }
        Ok(false)
    }

    fn open(spill: &'a Spill, order: &'a Order, segments: Vec<Segment>) -> Result<Self, Failure> {
        let count = segments.len();
        let mut merge = Self {
            order,
            total_bytes: segments.iter().map(Segment::length).sum(),
            readers: segments
                .into_iter()
                .map(|segment| SegmentReader::new(spill, segment))
                .collect(),
            tree: vec![Player { prefix: ENDED, index: 0 }; count.max(1)],
            last_prefix: ENDED,
            last_key: Vec::new(),
            merged_bytes: 0,
            keys: 0,
            records: 0,
        };
        if count > 0 {
            merge.tree[0] = merge.play_below(1)?;
        }
        Ok(merge)
    }

    fn into_segment(mut self, spill: &Spill) -> Result<Option<Segment>, Failure> {
        let mut writer = SegmentWriter::new(spill);
        while let Some(winner) = self.winner() {
            let Group { text, key, values } = self.readers[winner].group();
            writer.write(text, key, once(values))?;
            self.replay(winner)?;
        }
        writer.finish()
    }

    fn winner(&self) -> Option<usize> {
        (self.tree[0].prefix != ENDED).then_some(self.tree[0].index)
    }

    /// Plays the first round below a node, and gives its winner.
    fn play_below(&mut self, node: usize) -> Result<Player, Failure> {
        if let Some(index) = node.checked_sub(self.readers.len()) {
            return self.advance(index);
        }
        let (left, right) = (self.play_below(2 * node)?, self.play_below(2 * node + 1)?);
        let (winner, loser) = if self.beats(left, right) { (left, right) } else { (right, left) };
        self.tree[node] = loser;
        Ok(winner)
    }

    /// Moves the winner to its next key, and plays that up the tree.
    fn replay(&mut self, index: usize) -> Result<(), Failure> {
        let mut player = self.advance(index)?;
        let mut node = (self.readers.len() + index) / 2;
        while node > 0 {
            let rival = self.tree[node];
            // Either outcome is as likely, so a branch would be mispredicted half the time.
            let is_beaten = self.beats(rival, player);
            self.tree[node] = std::hint::select_unpredictable(is_beaten, player, rival);
            player = std::hint::select_unpredictable(is_beaten, rival, player);
            node /= 2;
        }
        self.tree[0] = player;
        Ok(())
    }

    #[inline]
    fn advance(&mut self, index: usize) -> Result<Player, Failure> {
        let reader = &mut self.readers[index];
        if !reader.advance()? {
            return Ok(Player { prefix: ENDED, index });
        }
        let Group { text, key, .. } = reader.group();
        Ok(Player { prefix: self.order.prefix(&text[key.start..], key.len()), index })
    }

    fn beats(&self, a: Player, b: Player) -> bool {
        if a.prefix != b.prefix {
            return a.prefix < b.prefix;
        }
        if !goes_on(a.prefix) {
            return a.index < b.index;
        }
        let order = self.order.compare(self.readers[a.index].key(), self.readers[b.index].key());
        order.then(a.index.cmp(&b.index)).is_lt()
    }
}
