//! The file that holds map output until the reducers have read it.
//!
//! A segment is a sequence of groups: a key's length, the length of its values, the key, and values
//! that each end in LF. It is stored in extents that hold whole groups, so tasks can write at once and
//! a reader needs one extent in memory.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt as _;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use super::failure::{Context as _, Failure};
use super::lines::append;

/// An extent ends with the first value that takes it past this size.
const EXTENT_BYTES: usize = 16 << 10;

const HEADER_BYTES: usize = 8;

/// A file with no name, so that nothing is left of it however the run ends.
pub(super) struct Spill {
    file: File,
    folder: PathBuf,
    length: AtomicU64,
}

impl Spill {
    pub fn new(folder: &Path) -> Result<Self, Failure> {
        let file = tempfile::tempfile_in(folder).context("make a file in", folder)?;
        Ok(Self { file, folder: folder.to_owned(), length: AtomicU64::new(0) })
    }
}

/// Sorted records for one reducer.
#[derive(Clone)]
pub(super) struct Segment {
    /// The offset and length of each.
    extents: Vec<(u64, usize)>,
}

impl Segment {
    pub fn length(&self) -> u64 {
        self.extents.iter().map(|&(_, length)| length as u64).sum()
    }

    /// The memory that reading it takes.
    pub fn largest_extent(&self) -> usize {
        self.extents.iter().map(|&(_, length)| length).max().unwrap_or(0)
    }
}

pub(super) struct SegmentWriter<'a> {
    spill: &'a Spill,
    extents: Vec<(u64, usize)>,
    buffer: Vec<u8>,
}

impl<'a> SegmentWriter<'a> {
    pub fn new(spill: &'a Spill) -> Self {
        Self { spill, extents: Vec::new(), buffer: Vec::new() }
    }

    /// Writes a key of `text` with some of its values. Each item is one or more that end in LF.
    pub fn write(
        &mut self,
        text: &[u8],
        key: Range<usize>,
        mut values: impl ExactSizeIterator<Item = Range<usize>>,
    ) -> Result<(), Failure> {
        while values.len() > 0 {
            let header = self.buffer.len();
            self.buffer.extend_from_slice(&(key.len() as u64).to_le_bytes());
            append(&mut self.buffer, text, key.clone());
            let values_start = self.buffer.len();
            for value in values.by_ref() {
                append(&mut self.buffer, text, value);
                if self.buffer.len() >= EXTENT_BYTES {
                    break;
                }
            }
            let values_length = (self.buffer.len() - values_start) as u32;
            self.buffer[header + 4..][..4].copy_from_slice(&values_length.to_le_bytes());
            if self.buffer.len() >= EXTENT_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    /// The segment, unless it is empty.
    pub fn finish(mut self) -> Result<Option<Segment>, Failure> {
        if !self.buffer.is_empty() {
            self.flush()?;
        }
        Ok((!self.extents.is_empty()).then_some(Segment { extents: self.extents }))
    }

    fn flush(&mut self) -> Result<(), Failure> {
        let Spill { file, folder, length } = self.spill;
        let offset = length.fetch_add(self.buffer.len() as u64, Ordering::Relaxed);
        file.write_all_at(&self.buffer, offset).context("write map output in", folder)?;
        self.extents.push((offset, self.buffer.len()));
        self.buffer.clear();
        Ok(())
    }
}

/// Stands at one group of a segment, once it has advanced.
pub(super) struct SegmentReader<'a> {
    spill: &'a Spill,
    extents: std::vec::IntoIter<(u64, usize)>,
    buffer: Vec<u8>,
    key: Range<usize>,
    group_end: usize,
}

impl<'a> SegmentReader<'a> {
    pub fn new(spill: &'a Spill, segment: Segment) -> Self {
        let extents = segment.extents.into_iter();
        Self { spill, extents, buffer: Vec::new(), key: 0..0, group_end: 0 }
    }

    /// Moves to the next group, and tells whether there is one.
    #[inline]
    pub fn advance(&mut self) -> Result<bool, Failure> {
        if self.group_end == self.buffer.len() {
            let Some((offset, length)) = self.extents.next() else { return Ok(false) };
            self.buffer.resize(length, 0);
            let Spill { file, folder, .. } = self.spill;
            file.read_exact_at(&mut self.buffer, offset).context("read map output in", folder)?;
            self.group_end = 0;
        }
        let Some(header) = self.buffer[self.group_end..].first_chunk() else { return Ok(false) };
        let lengths = u64::from_le_bytes(*header);
        let start = self.group_end + HEADER_BYTES;
        self.key = start..start + lengths as u32 as usize;
        self.group_end = self.key.end + (lengths >> 32) as usize;
        Ok(true)
    }

    pub fn key(&self) -> &[u8] {
        &self.buffer[self.key.clone()]
    }

    pub fn group(&self) -> Group<'_> {
        Group { text: &self.buffer, key: self.key.clone(), values: self.key.end..self.group_end }
    }
}

/// A key and values of it, as ranges of `text`.
pub(super) struct Group<'a> {
    pub text: &'a [u8],
    pub key: Range<usize>,
    pub values: Range<usize>,
}

impl Group<'_> {
    pub fn stored_bytes(&self) -> usize {
        HEADER_BYTES + self.key.len() + self.values.len()
    }
}
