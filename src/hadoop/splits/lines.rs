//! Splits by counting lines, as `NLineInputFormat` does.

use futures::TryStreamExt as _;

use super::{Split, check_count, size_setting};
use crate::diagnostic::Diagnostic;
use crate::hadoop::fs::{FileStatus, ReadFs};
use crate::hadoop::listing::in_order;
use crate::hadoop::site::Effective;

pub(super) async fn split(
    fs: &dyn ReadFs,
    conf: Effective<'_>,
    files: &[FileStatus],
) -> Result<Vec<Split>, Diagnostic> {
    let lines = size_setting(conf, "mapreduce.input.lineinputformat.linespermap").unwrap_or(1);
    let reads = files.iter().map(|file| group_ends(fs, file, lines)).collect();
    let ends = in_order(reads).await?;
    check_count(ends.iter().map(|ends| ends.len() as u64).sum())?;
    let mut splits = Vec::new();
    for (file, ends) in files.iter().zip(ends) {
        // A reader skips to the first line end of its split and reads one line past its end, so each
        // split stops one byte short of its group.
        let mut start = 0;
        for end in ends {
            splits.push(Split::of_file(file, start, end - 1 - start, Vec::new()));
            start = end - 1;
        }
    }
    Ok(splits)
}

/// The offset after each group of `lines` lines, which end in LF, CR or CRLF.
async fn group_ends(
    fs: &dyn ReadFs,
    file: &FileStatus,
    lines: u64,
) -> Result<Vec<u64>, Diagnostic> {
    let mut ends = Vec::new();
    if file.length == 0 {
        return Ok(ends);
    }
    let mut chunks = fs.open(&file.path).await?;
    let (mut offset, mut counted, mut after_cr) = (0, 0_u64, None);
    while let Some(chunk) = chunks.try_next().await? {
        for index in memchr::memchr2_iter(b'\r', b'\n', &chunk) {
            let at = offset + index as u64;
            if chunk[index] == b'\n' && after_cr == Some(at) {
                ends.last_mut().into_iter().filter(|end| **end == at).for_each(|end| *end += 1);
                continue;
            }
            after_cr = (chunk[index] == b'\r').then_some(at + 1);
            counted += 1;
            if counted.is_multiple_of(lines) {
                ends.push(at + 1);
            }
        }
        offset += chunk.len() as u64;
        check_count(ends.len() as u64)?;
    }
    if ends.last().copied().unwrap_or(0) < offset {
        ends.push(offset);
    }
    Ok(ends)
}
