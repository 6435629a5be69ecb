//! Reads a split as `LineRecordReader` does, and words its records for the mapper.
//!
//! A split skips its first line unless it starts the file, and reads on to the first line end past
//! its own end. So each line is read once, wherever the cuts fall.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek as _, SeekFrom};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;

use super::bzip2_blocks::{self, Blocks};
use super::lines::{Framing, LineBuffer, lines, with_line_feeds};
use crate::hadoop::splits::{Codec, Piece};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// What a mapper is given for each line.
#[derive(Debug)]
pub(super) enum Wording {
    /// The line.
    Line,
    /// Its offset, this separator, and the line.
    OffsetAndLine(Vec<u8>),
    /// Its key, this separator, and its value.
    KeyAndValue(Framing, Vec<u8>),
    /// Its value.
    Value(Framing),
}

pub(super) struct SplitReader<'a> {
    piece: &'a Piece,
    wording: &'a Wording,
    stream: Box<dyn Read>,
    bytes_read: Rc<Cell<u64>>,
    buffer: LineBuffer,
    scratch: Vec<u8>,
    /// Where the next line starts, in uncompressed bytes.
    offset: u64,
}

impl<'a> SplitReader<'a> {
    pub fn open(piece: &'a Piece, wording: &'a Wording) -> io::Result<Self> {
        let bytes_read = Rc::default();
        let file_from = |offset| {
            let mut file = File::open(&piece.path)?;
            file.seek(SeekFrom::Start(offset))?;
            io::Result::Ok(Counted { file, bytes_read: Rc::clone(&bytes_read) })
        };
        let (start, end) = (piece.start, piece.start + piece.length);
        let stream: Box<dyn Read> = match Codec::of(&piece.path) {
            None => {
                let own = file_from(start)?.take(piece.length);
                Box::new(own.chain(FirstLine(Some(file_from(end)?))))
            }
            Some(Codec::Bzip2) => {
                let (start, end) = bzip2_blocks::bounds(start, end);
                let own = Blocks::new(file_from(start)?, start..end)?;
                Box::new(own.chain(FirstLine(Some(Blocks::new(file_from(end)?, end..u64::MAX)?))))
            }
            Some(Codec::Gzip) => Box::new(MultiGzDecoder::new(file_from(0)?)),
            Some(codec) => return Err(io::Error::other(format!("{codec:?} needs Hadoop"))),
        };
        let buffer = LineBuffer::new();
        Ok(Self { piece, wording, stream, bytes_read, buffer, scratch: Vec::new(), offset: start })
    }

    pub fn share_read(&self) -> f64 {
        self.bytes_read.get() as f64 / self.piece.length.max(1) as f64
    }

    /// Appends some records, and tells whether more may follow.
    pub fn fill(&mut self, out: &mut Vec<u8>) -> io::Result<bool> {
        let mut text = self.buffer.read_from(&mut self.stream)?;
        let is_first = self.offset == self.piece.start;
        self.offset += text.len() as u64;
        let mut mark_length = 0;
        if is_first && self.piece.start > 0 {
            text = &text[lines(text).next().map_or(0, |(_, length)| length)..];
        } else if is_first && let Some(rest) = text.strip_prefix(BYTE_ORDER_MARK) {
            (text, mark_length) = (rest, BYTE_ORDER_MARK.len());
        }
        match self.wording {
            Wording::Line => out.extend_from_slice(with_line_feeds(text, &mut self.scratch)),
            Wording::OffsetAndLine(separator) => {
                let mut offset = self.offset - (text.len() + mark_length) as u64;
                for (line, length) in lines(text) {
                    for part in [offset.to_string().as_bytes(), separator, line, b"\n"] {
                        out.extend_from_slice(part);
                    }
                    offset += (length + std::mem::take(&mut mark_length)) as u64;
                }
            }
            Wording::KeyAndValue(framing, separator) => {
                framing.rejoin(with_line_feeds(text, &mut self.scratch), separator, out);
            }
            Wording::Value(framing) => {
                let text = with_line_feeds(text, &mut self.scratch);
                framing.records(text).for_each(|(_, value)| out.extend_from_slice(&text[value]));
            }
        }
        Ok(!self.buffer.is_ended())
    }
}

/// A file whose progress stays visible below a decoder.
struct Counted {
    file: File,
    bytes_read: Rc<Cell<u64>>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.bytes_read.update(|before| before + count as u64);
        Ok(count)
    }
}

/// A stream up to and including its first CR or LF.
struct FirstLine<R>(Option<R>);

impl<R: Read> Read for FirstLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(stream) = &mut self.0 else { return Ok(0) };
        let count = stream.read(buffer)?;
        let Some(end) = memchr::memchr2(b'\n', b'\r', &buffer[..count]) else { return Ok(count) };
        self.0 = None;
        Ok(end + 1)
    }
}
