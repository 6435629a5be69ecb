//! Packs blocks into splits, as `CombineFileInputFormat` does: by host, by rack, then the rest.
//!
//! Hadoop visits hosts and racks in hash order, so the pieces equal its own and their grouping may not.

use std::collections::{BTreeMap, VecDeque};

use itertools::Itertools as _;

use super::format::Rule;
use super::{MAX_SIZE, MIN_SIZE, Piece, Split, check_count, rack, size_setting};
use crate::diagnostic::Diagnostic;
use crate::hadoop::fs::{BlockLocation, FileStatus};
use crate::hadoop::path::Namespace;
use crate::hadoop::site::Effective;
use crate::hadoop::writable::write_bytes;

pub(super) fn split(
    conf: Effective<'_>,
    files: &[FileStatus],
    blocks: &[Vec<BlockLocation>],
) -> Result<Vec<Split>, Diagnostic> {
    let limit = |name: &str| size_setting(conf, name).filter(|&size| size > 0).unwrap_or(u64::MAX);
    let max = limit(MAX_SIZE);
    let mut packer = Packer { pieces: Vec::new(), splits: Vec::new(), max };
    for (file, blocks) in files.iter().zip(blocks) {
        if !Rule::Combine.may_cut(&file.path) {
            let piece = Piece { path: file.path.clone(), start: 0, length: file.length };
            packer.pieces.push(Some((piece, blocks.first())));
            continue;
        }
        check_count(packer.pieces.len() as u64 + file.length / max)?;
        if blocks.is_empty() {
            packer.cut(file, None);
        }
        for block in blocks {
            packer.cut(file, Some(block));
        }
    }
    packer.pack(limit(&format!("{MIN_SIZE}.per.node")), |block| {
        block.iter().flat_map(|block| &block.hosts).map(String::as_str).collect()
    });
    packer.pack(limit(&format!("{MIN_SIZE}.per.rack")), |block| {
        block.iter().flat_map(|block| &block.topology_paths).map(|path| rack(path)).collect()
    });
    packer.pack(0, |_| vec![""]);
    Ok(packer.splits)
}

struct Packer<'a> {
    /// Each piece with its block, until a split takes it.
    pieces: Vec<Option<(Piece, Option<&'a BlockLocation>)>>,
    splits: Vec<Split>,
    max: u64,
}

impl<'a> Packer<'a> {
    /// Cuts a block, or a whole file whose blocks are not known, into pieces of at most `max` bytes.
    fn cut(&mut self, file: &FileStatus, block: Option<&'a BlockLocation>) {
        let (mut start, mut left) = block.map_or((0, file.length), |b| (b.offset, b.length));
        loop {
            let is_halved = left > self.max && left / 2 < self.max;
            let length = if is_halved { left / 2 } else { left.min(self.max) };
            self.pieces.push(Some((Piece { path: file.path.clone(), start, length }, block)));
            start += length;
            left -= length;
            if left == 0 {
                break;
            }
        }
    }

    /// Lets places take turns to fill a split from their own pieces. What a place has left in the end
    /// becomes a split only if it reaches `min`.
    fn pack(&mut self, min: u64, places: impl Fn(Option<&'a BlockLocation>) -> Vec<&'a str>) {
        let mut by_place = BTreeMap::<&str, Vec<usize>>::new();
        for (index, piece) in self.pieces.iter().enumerate() {
            for place in piece.iter().flat_map(|(_, block)| places(*block)).unique() {
                by_place.entry(place).or_default().push(index);
            }
        }
        let mut turns: VecDeque<_> = by_place.into_values().map(Vec::into_iter).collect();
        while let Some(mut candidates) = turns.pop_front() {
            let (mut chosen, mut size) = (Vec::new(), 0);
            while size < self.max
                && let Some(index) = candidates.next()
            {
                if let Some((piece, _)) = &self.pieces[index] {
                    chosen.push(index);
                    size += piece.length;
                }
            }
            if size >= self.max {
                turns.push_back(candidates);
            } else if chosen.is_empty() || size < min {
                continue;
            }
            let (pieces, blocks): (Vec<_>, Vec<_>) =
                chosen.into_iter().filter_map(|index| self.pieces[index].take()).unzip();
            self.splits.push(Split { pieces, hosts: commonest_hosts(&blocks) });
        }
    }
}

/// The hosts that hold the greatest number of these blocks.
fn commonest_hosts(blocks: &[Option<&BlockLocation>]) -> Vec<String> {
    let counts = blocks.iter().flatten().flat_map(|block| &block.hosts).counts();
    let best = counts.into_iter().max_set_by_key(|(_, count)| *count);
    best.into_iter().map(|(host, _)| host.clone()).sorted().collect()
}

/// Appends the body of a `CombineFileSplit`.
pub(super) fn encode(out: &mut Vec<u8>, split: &Split, namespace: &Namespace) {
    let count = (split.pieces.len() as u32).to_be_bytes();
    out.extend(split.length().to_be_bytes());
    out.extend(count);
    out.extend(split.pieces.iter().flat_map(|piece| piece.length.to_be_bytes()));
    out.extend(count);
    for piece in &split.pieces {
        write_bytes(out, namespace.qualify(&piece.path).as_bytes());
    }
    out.extend(count);
    out.extend(split.pieces.iter().flat_map(|piece| piece.start.to_be_bytes()));
}
