//! Lines as Hadoop's `LineReader` finds them, and their division into key and value.

use std::io::{self, Read};
use std::ops::Range;

use memchr::{memchr, memchr2, memrchr2};

/// How much is read, or handed on, at a time.
pub(super) const CHUNK: usize = 256 << 10;

/// A line is held whole, so this bounds memory.
const LONGEST_LINE: usize = 128 << 20;

/// Gathers a stream's bytes into whole lines, which end in LF, CR or CRLF.
pub(super) struct LineBuffer {
    bytes: Vec<u8>,
    /// The start of a line whose end has not arrived.
    partial: Range<usize>,
    is_ended: bool,
}

impl LineBuffer {
    pub fn new() -> Self {
        Self { bytes: vec![0; CHUNK], partial: 0..0, is_ended: false }
    }

    pub fn is_ended(&self) -> bool {
        self.is_ended
    }

    /// Reads once, and gives the lines that this completes, with their ends as they came.
    pub fn read_from(&mut self, reader: &mut impl Read) -> io::Result<&[u8]> {
        let kept = self.partial.len();
        if self.partial.start > 0 {
            self.bytes.copy_within(self.partial.clone(), 0);
            self.partial = 0..kept;
        }
        if kept > LONGEST_LINE {
            return Err(io::Error::other(format!("a line is over {} MB long", LONGEST_LINE >> 20)));
        }
        if self.bytes.len() - kept < CHUNK / 2 {
            self.bytes.resize(kept + CHUNK, 0);
        }
        let filled = kept + reader.read(&mut self.bytes[kept..])?;
        self.is_ended = filled == kept;
        // A CR at the very end may be half of a CRLF, so it waits for the next read.
        let from = kept.saturating_sub(1);
        let fresh = &self.bytes[from..filled];
        let last_end = memrchr2(b'\n', b'\r', fresh.strip_suffix(b"\r").unwrap_or(fresh));
        let whole = if self.is_ended { filled } else { last_end.map_or(0, |at| from + at + 1) };
        self.partial = whole..filled;
        Ok(&self.bytes[..whole])
    }
}

/// Each line without its end, and its length with it.
pub(super) fn lines(mut text: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    std::iter::from_fn(move || {
        let end = memchr2(b'\n', b'\r', text).unwrap_or(text.len());
        let length = text.len().min(end + if text[end..].starts_with(b"\r\n") { 2 } else { 1 });
        let line = text.split_off(..length).filter(|line| !line.is_empty())?;
        Some((&line[..end], length))
    })
}

/// The same lines, each ending in LF. Uses `scratch` only if some do not.
pub(super) fn with_line_feeds<'a>(text: &'a [u8], scratch: &'a mut Vec<u8>) -> &'a [u8] {
    if text.ends_with(b"\n") && memchr(b'\r', text).is_none() {
        return text;
    }
    scratch.clear();
    for (line, _) in lines(text) {
        scratch.extend_from_slice(line);
        scratch.push(b'\n');
    }
    scratch
}

pub(super) fn count_lines(text: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', text).count() as u64
}

/// How a line divides: its key ends at the `key_fields`th separator, or else with the line.
#[derive(Debug)]
pub(super) struct Framing {
    /// Not empty, and free of line ends.
    pub separator: Vec<u8>,
    pub key_fields: usize,
}

impl Framing {
    /// The key and value of each line of `text`, whose lines end in LF. A value includes that LF.
    pub fn records<'a>(&'a self, text: &'a [u8]) -> Records<'a> {
        Records { framing: self, text, start: 0 }
    }

    /// The value of the line whose key ends at `key_end`.
    #[inline(always)]
    fn value_after(&self, text: &[u8], key_end: usize) -> Range<usize> {
        if text[key_end] == b'\n' {
            return key_end..key_end + 1;
        }
        let start = key_end + self.separator.len();
        start..find_line_end(&text[start..]).map_or(text.len(), |at| start + at + 1)
    }

    /// Appends the lines of `text` with `separator` between key and value, even an empty value.
    pub fn rejoin(&self, text: &[u8], separator: &[u8], out: &mut Vec<u8>) {
        // Most lines stay as they are, and are copied in long stretches.
        let is_kept = separator == self.separator;
        let mut copied = 0;
        for (key, value) in self.records(text) {
            if !is_kept || key.end == value.start {
                out.extend_from_slice(&text[copied..key.end]);
                out.extend_from_slice(separator);
                copied = value.start;
            }
        }
        out.extend_from_slice(&text[copied..]);
    }

    #[inline(always)]
    fn key_length(&self, line: &[u8]) -> Option<usize> {
        let (&first, others) = self.separator.split_first()?;
        let (mut at, mut fields) = (0, 1);
        loop {
            at += find_either(first, b'\n', &line[at..])?;
            if line[at] == b'\n' {
                return Some(at);
            }
            if !others.is_empty() && !line[at + 1..].starts_with(others) {
                at += 1;
            } else if fields < self.key_fields {
                fields += 1;
                at += self.separator.len();
            } else {
                return Some(at);
            }
        }
    }
}

pub(super) struct Records<'a> {
    framing: &'a Framing,
    text: &'a [u8],
    start: usize,
}

impl Iterator for Records<'_> {
    type Item = (Range<usize>, Range<usize>);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let key = self.start..self.start + self.framing.key_length(&self.text[self.start..])?;
        let value = self.framing.value_after(self.text, key.end);
        self.start = value.end;
        Some((key, value))
    }
}

/// Appends `text[range]`. A short range is copied as sixteen bytes, which takes no call and no branch
/// on its length.
#[inline(always)]
pub(super) fn append(out: &mut Vec<u8>, text: &[u8], range: Range<usize>) {
    match text[range.start..].first_chunk::<16>() {
        Some(chunk) if range.len() <= chunk.len() => {
            let length = out.len() + range.len();
            out.extend_from_slice(chunk);
            out.truncate(length);
        }
        _ => out.extend_from_slice(&text[range]),
    }
}

#[inline(always)]
pub(super) fn find_line_end(text: &[u8]) -> Option<usize> {
    find_either(b'\n', b'\n', text)
}

/// Most keys and values are shorter than what repays a call to `memchr2`, so the first sixteen bytes
/// are searched in place, eight at a time.
#[inline(always)]
fn find_either(a: u8, b: u8, text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The lowest bit set lies in the first byte that equals `byte`.
    let matches = |word: u64, byte: u8| {
        let differences = word ^ (ONES * u64::from(byte));
        differences.wrapping_sub(ONES) & !differences & (ONES << 7)
    };
    if let Some(&head) = text.first_chunk() {
        let head = u128::from_le_bytes(head);
        let in_word = |word: u64| u128::from(matches(word, a) | matches(word, b));
        let found = in_word(head as u64) | in_word((head >> 64) as u64) << 64;
        if found != 0 {
            return Some(found.trailing_zeros() as usize / 8);
        }
    }
    memchr2(a, b, text)
}
