//! Decodes the blocks of a bzip2 file that start in a range of it, as Hadoop does for a split.
//!
//! Blocks are independent and start with a marker, at any bit. Each is cut out and given a header and
//! a trailer, which makes it a stream of its own.

use std::io::{self, BufRead as _, BufReader, Cursor, ErrorKind, Read};
use std::ops::Range;

use bzip2::bufread::BzDecoder;

const HEADER: &[u8; 4] = b"BZh9";
const BLOCK_MARKER: u64 = 0x3141_5926_5359;
const END_MARKER: u64 = 0x1772_4538_5090;
const MARKER_BITS: u64 = 48;

/// Well above what 900 kB can grow to.
const LARGEST_BLOCK: usize = 4 << 20;

/// The range in which a split's blocks start. The first block is always the first split's.
pub(super) fn bounds(start: u64, end: u64) -> (u64, u64) {
    let past_first_marker = HEADER.len() as u64 + 1;
    (if start == 0 { 0 } else { start.max(past_first_marker) }, end.max(past_first_marker))
}

pub(super) struct Blocks<R> {
    file: BufReader<R>,
    range: Range<u64>,
    /// The number of bytes of the file that lie before the next one read.
    position: u64,
    /// The last bytes read, back to the latest marker.
    recent: Vec<u8>,
    window: u64,
    /// The first bit of a block whose end has not been read.
    open_block: Option<u64>,
    decoder: Option<BzDecoder<Cursor<Vec<u8>>>>,
}

impl<R: Read> Blocks<R> {
    /// `file` must stand at the start of `range`.
    pub fn new(file: R, range: Range<u64>) -> io::Result<Self> {
        let mut file = BufReader::new(file);
        if range.start == 0 && !file.fill_buf()?.iter().zip(b"BZh").all(|(a, b)| a == b) {
            return Err(damaged("is not bzip2"));
        }
        let position = range.start;
        let recent = Vec::new();
        Ok(Self { file, range, position, recent, window: 0, open_block: None, decoder: None })
    }

    fn next_block(&mut self) -> io::Result<Option<Vec<u8>>> {
        loop {
            let next_start = self.open_block.map_or(self.position.saturating_sub(7), |bit| bit / 8);
            if next_start >= self.range.end {
                return Ok(None);
            }
            let Some((bit, marker)) = self.next_marker()? else {
                return self.open_block.map_or(Ok(None), |_| Err(damaged("ends within a block")));
            };
            let first_bit = (self.position - self.recent.len() as u64) * 8;
            let stream = self.open_block.map(|start| {
                standalone(&self.recent, (start - first_bit) as usize..(bit - first_bit) as usize)
            });
            self.recent.drain(..((bit - first_bit) / 8) as usize);
            self.open_block = (marker == BLOCK_MARKER).then_some(bit);
            if stream.is_some() {
                return Ok(stream);
            }
        }
    }

    /// Reads through the next marker, and gives its first bit and its value.
    fn next_marker(&mut self) -> io::Result<Option<(u64, u64)>> {
        for byte in self.file.by_ref().bytes() {
            let byte = byte?;
            self.recent.push(byte);
            self.position += 1;
            self.window = self.window << 8 | u64::from(byte);
            for shift in 0..8 {
                let marker = self.window >> shift & ((1 << MARKER_BITS) - 1);
                if (marker == BLOCK_MARKER || marker == END_MARKER)
                    && self.recent.len() as u64 * 8 >= MARKER_BITS + shift
                {
                    return Ok(Some((self.position * 8 - shift - MARKER_BITS, marker)));
                }
            }
            if self.recent.len() > LARGEST_BLOCK {
                return Err(damaged("is not bzip2 throughout"));
            }
        }
        Ok(None)
    }
}

impl<R: Read> Read for Blocks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let Some(decoder) = &mut self.decoder
                && let count @ 1.. = decoder.read(buffer)?
            {
                return Ok(count);
            }
            let Some(stream) = self.next_block()? else { return Ok(0) };
            self.decoder = Some(BzDecoder::new(Cursor::new(stream)));
        }
    }
}

/// A stream of the one block at `bits` of `bytes`, which go on for at least a marker's length.
fn standalone(bytes: &[u8], bits: Range<usize>) -> Vec<u8> {
    let pairs = bytes[bits.start / 8..].windows(2);
    let mut aligned =
        pairs.map(|pair| (u16::from_be_bytes([pair[0], pair[1]]) << (bits.start % 8) >> 8) as u8);
    let mut stream = HEADER.to_vec();
    stream.extend(aligned.by_ref().take(bits.len() / 8));

    // The checksum of a stream of one block is that of the block, which follows its marker.
    let checksum = stream.iter().skip(HEADER.len() + 6).take(4);
    let trailer = checksum.fold(u128::from(END_MARKER), |bits, &byte| bits << 8 | u128::from(byte));
    let odd_count = bits.len() % 8;
    let odd_bits = u128::from(aligned.next().unwrap_or(0)) >> (8 - odd_count);
    stream.extend(((odd_bits << 80 | trailer) << (48 - odd_count)).to_be_bytes());
    stream
}

fn damaged(problem: &str) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("the file {problem}"))
}
