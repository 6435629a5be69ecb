//! Splits by size, as both `FileInputFormat` classes do.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools as _;

use super::format::{Format, Rule};
use super::{MAX_SIZE, MIN_SIZE, Split, check_count, rack, size_setting};
use crate::diagnostic::Diagnostic;
use crate::hadoop::fs::{BlockLocation, FileStatus};
use crate::hadoop::site::Effective;

/// The last split may be this much larger than the others.
const SLOP: f64 = 1.1;

/// `SequenceFile.SYNC_INTERVAL`.
const SEQUENCE_FILE_MIN_SIZE: u64 = 102_400;

pub(super) fn split(
    conf: Effective<'_>,
    format: Format,
    files: &[FileStatus],
    blocks: &[Vec<BlockLocation>],
) -> Result<Vec<Split>, Diagnostic> {
    let format_min = if format.rule == Rule::Sequence { SEQUENCE_FILE_MIN_SIZE } else { 1 };
    let min = size_setting(conf, MIN_SIZE).unwrap_or(0).max(format_min);
    let goal = if format.is_new_api {
        size_setting(conf, MAX_SIZE).unwrap_or(u64::MAX)
    } else {
        let maps = size_setting(conf, "mapreduce.job.maps").unwrap_or(2).max(1);
        files.iter().map(|file| file.length).sum::<u64>() / maps
    };
    let size_for = |file: &FileStatus| {
        if format.rule.may_cut(&file.path) { goal.min(file.block_size).max(min) } else { u64::MAX }
    };
    check_count(files.iter().map(|file| file.length / size_for(file)).sum())?;

    let hosts = if format.is_new_api { first_block_hosts } else { best_hosts };
    let mut splits = Vec::with_capacity(files.len());
    for (file, blocks) in files.iter().zip(blocks) {
        let size = size_for(file);
        let mut start = 0;
        loop {
            let rest = file.length - start;
            let length = if rest as f64 / size as f64 > SLOP { size } else { rest };
            let touched = &blocks[blocks.partition_point(|b| b.offset + b.length <= start)
                ..blocks.partition_point(|block| block.offset < start + length)];
            splits.push(Split::of_file(file, start, length, hosts(touched, start, length)));
            start += length;
            if start == file.length {
                break;
            }
        }
    }
    Ok(splits)
}

fn first_block_hosts(blocks: &[BlockLocation], _start: u64, _length: u64) -> Vec<String> {
    blocks.first().map(|block| block.hosts.clone()).unwrap_or_default()
}

/// The hosts that hold most of a split, best rack first; as many as its last block has replicas.
fn best_hosts(blocks: &[BlockLocation], start: u64, length: u64) -> Vec<String> {
    let [_, .., last] = blocks else {
        return first_block_hosts(blocks, start, length);
    };
    let mut racks = IndexMap::<&str, u64>::new();
    let mut nodes = IndexMap::<&str, u64>::new();
    for block in blocks {
        let bytes = (block.offset + block.length).min(start + length) - block.offset.max(start);
        let replicas =
            if block.topology_paths.is_empty() { &block.hosts } else { &block.topology_paths };
        for replica in replicas {
            *nodes.entry(replica).or_default() += bytes;
        }
        for rack in replicas.iter().map(|replica| rack(replica)).unique() {
            *racks.entry(rack).or_default() += bytes;
        }
    }
    let ranked = nodes
        .into_iter()
        .sorted_by_key(|&(node, bytes)| (Reverse(racks[rack(node)]), rack(node), Reverse(bytes)));
    let hosts = ranked.filter_map(|(node, _)| node.rsplit('/').next()?.split(':').next());
    hosts.take(last.hosts.len()).map(str::to_owned).collect()
}
