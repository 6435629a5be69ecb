//! Cuts input files into the splits that Hadoop's client would make.

mod combine;
mod format;
mod lines;
mod ranges;

use std::borrow::Cow;
use std::cmp::Reverse;

pub use format::{Codec, needs_java};
use format::{Format, Rule};

use super::fs::{BlockLocation, FileStatus, ReadFs};
use super::listing::in_order;
use super::path::{FsPath, Namespace};
use super::site::Effective;
use super::writable::{write_bytes, write_vlong};
use crate::diagnostic::Diagnostic;

const MIN_SIZE: &str = "mapreduce.input.fileinputformat.split.minsize";
const MAX_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";

/// A smaller file crosses the network faster than a task starts, so its place is not worth a request.
const LOCALITY_THRESHOLD: u64 = 8 << 20;

/// More than the application master accepts in job.splitmetainfo by default.
const MAX_SPLITS: u64 = 3_000_000;

/// A range of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The file.
    pub path: FsPath,
    /// The first byte.
    pub start: u64,
    /// The number of bytes.
    pub length: u64,
}

/// The input of one map task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// One piece, or several under a combining format.
    pub pieces: Vec<Piece>,
    /// Hosts that hold the data.
    pub hosts: Vec<String>,
}

impl Split {
    /// The number of bytes in all its pieces.
    pub fn length(&self) -> u64 {
        self.pieces.iter().map(|piece| piece.length).sum()
    }

    fn of_file(file: &FileStatus, start: u64, length: u64, hosts: Vec<String>) -> Self {
        Self { pieces: vec![Piece { path: file.path.clone(), start, length }], hosts }
    }
}

/// A job's splits, in the order of its map tasks.
#[derive(Clone, Debug)]
pub struct Splits {
    /// The splits.
    pub splits: Vec<Split>,
    /// The Java class that reads one back.
    pub class: &'static str,
}

impl Splits {
    /// The bytes of job.split and of job.splitmetainfo.
    pub fn encode(&self, namespace: &Namespace) -> (Vec<u8>, Vec<u8>) {
        let mut records = b"SPL\0\0\0\x01".to_vec();
        let mut index = b"META-SPL\x01".to_vec();
        write_vlong(&mut index, self.splits.len() as i64);
        for split in &self.splits {
            write_vlong(&mut index, split.hosts.len() as i64);
            for host in &split.hosts {
                write_bytes(&mut index, host.as_bytes());
            }
            write_vlong(&mut index, records.len() as i64);
            write_vlong(&mut index, split.length() as i64);
            write_bytes(&mut records, self.class.as_bytes());
            if self.class.ends_with(".CombineFileSplit") {
                combine::encode(&mut records, split, namespace);
                continue;
            }
            for piece in &split.pieces {
                write_bytes(&mut records, namespace.qualify(&piece.path).as_bytes());
                records.extend(piece.start.to_be_bytes());
                records.extend(piece.length.to_be_bytes());
            }
        }
        (records, index)
    }
}

/// Splits the entries of all of a job's inputs, by the format and API that `conf` names.
pub async fn compute(
    fs: &dyn ReadFs,
    conf: Effective<'_>,
    files: &[FileStatus],
) -> Result<Splits, Diagnostic> {
    let format = Format::of(conf).map_err(|reason| Diagnostic::error("input-splits", reason))?;
    let files = without_folders(fs, conf, format.rule, files).await?;
    let mut splits = match format.rule {
        Rule::Lines => lines::split(fs, conf, &files).await?,
        Rule::Combine => combine::split(conf, &files, &locate(fs, &files).await?)?,
        _ => ranges::split(conf, format, &files, &locate(fs, &files).await?)?,
    };
    if let Some(limit) = conf.integer("mapreduce.job.max.map")
        && (0..splits.len() as i64).contains(&limit)
    {
        let count = splits.len();
        return Err(too_many(format!(
            "the input gives {count} map tasks, and mapreduce.job.max.map allows {limit}"
        )));
    }
    let max_hosts = size_setting(conf, "mapreduce.job.max.split.locations").unwrap_or(15);
    for split in &mut splits {
        split.hosts.truncate(max_hosts as usize);
    }
    splits.sort_by_cached_key(|split| Reverse(split.length()));
    Ok(Splits { splits, class: format.split_class() })
}

/// Replaces a MapFile by its data file, and drops or refuses any other folder.
async fn without_folders<'a>(
    fs: &dyn ReadFs,
    conf: Effective<'_>,
    rule: Rule,
    entries: &'a [FileStatus],
) -> Result<Cow<'a, [FileStatus]>, Diagnostic> {
    let folders = || entries.iter().filter(|entry| entry.is_dir);
    let Some(first) = folders().next() else {
        return Ok(entries.into());
    };
    if rule == Rule::Sequence {
        let lookups = folders().map(|folder| data_file(fs, folder)).collect();
        let mut data_files = in_order(lookups).await?.into_iter();
        let files = entries
            .iter()
            .filter_map(|entry| if entry.is_dir { data_files.next() } else { Some(entry.clone()) });
        return Ok(files.collect());
    }
    let ignored = "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";
    if rule == Rule::Combine || (rule != Rule::Lines && conf.boolean(ignored) == Some(true)) {
        return Ok(entries.iter().filter(|entry| !entry.is_dir).cloned().collect());
    }
    // The new API would make a split of the folder, whose task then fails.
    Err(not_a_file(first))
}

async fn data_file(fs: &dyn ReadFs, folder: &FileStatus) -> Result<FileStatus, Diagnostic> {
    let data = fs.status(&folder.path.join("data")).await?;
    data.filter(|data| !data.is_dir).ok_or_else(|| not_a_file(folder))
}

/// Each file's blocks; none for a file whose place does not matter.
async fn locate(
    fs: &dyn ReadFs,
    files: &[FileStatus],
) -> Result<Vec<Vec<BlockLocation>>, Diagnostic> {
    let matters = |file: &FileStatus| file.length > file.block_size.min(LOCALITY_THRESHOLD);
    let calls = files.iter().filter(|file| matters(file)).map(|file| fs.block_locations(file));
    let calls = calls.collect();
    let mut located = in_order(calls).await?.into_iter();
    let blocks = files.iter().map(|file| if matters(file) { located.next() } else { None });
    Ok(blocks.map(Option::unwrap_or_default).collect())
}

/// The rack of a topology path such as `/rack/host:port`.
fn rack(topology_path: &str) -> &str {
    topology_path.rsplit_once('/').map_or("", |(rack, _)| rack)
}

fn size_setting(conf: Effective<'_>, name: &str) -> Option<u64> {
    conf.integer(name).map(|value| u64::try_from(value).unwrap_or(0))
}

/// Refuses a split size that would exhaust memory, before any split is made.
fn check_count(count: u64) -> Result<(), Diagnostic> {
    if count > MAX_SPLITS {
        return Err(too_many(format!("the input gives more than {MAX_SPLITS} map tasks")));
    }
    Ok(())
}

fn too_many(message: String) -> Diagnostic {
    Diagnostic::error("input-splits", message).with_help(format!(
        "make splits larger with {MIN_SIZE} (or linespermap, for NLineInputFormat), or read small \
         files with CombineTextInputFormat"
    ))
}

fn not_a_file(folder: &FileStatus) -> Diagnostic {
    Diagnostic::error("input-splits", format!("the input holds the folder {}", folder.path))
        .with_help(
            "set mapreduce.input.fileinputformat.input.dir.recursive = true to read subfolders, or \
             name the files with a glob",
        )
}
