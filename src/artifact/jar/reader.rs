//! Reads the entries of a zip file from several threads, in fixed memory.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt as _;
use std::sync::Arc;

use flate2::Crc;
use flate2::bufread::DeflateDecoder;
use zip::CompressionMethod;
use zip::unstable::read::ZipIterable;

use super::JarError;

/// An entry that fits is inflated in one call, which is much quicker than streaming it.
const BUFFER_BYTES: usize = 64 << 10;

/// A stretch of a file that holds one zip.
#[derive(Clone, Debug)]
pub(super) struct Extent {
    pub file: Arc<File>,
    pub start: u64,
    pub length: u64,
}

/// Where an entry lies, and what it must inflate to.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Slot {
    /// The offset of its local header.
    pub offset: u64,
    pub size: u64,
    packed_size: u64,
    crc: u32,
    is_deflated: bool,
}

impl Extent {
    pub fn whole(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(file), start: 0 })
    }

    /// Visits the central directory. Unlike `ZipArchive`, keeps nothing of it.
    pub fn list(
        &self,
        mut visit: impl FnMut(String, Slot) -> Result<(), JarError>,
    ) -> Result<(), JarError> {
        let mut zip =
            ZipIterable::try_new(Cursor::new(self), Default::default()).map_err(|error| {
                io::Error::other(format!("it is cut short, or is no zip file ({error})"))
            })?;
        for entry in zip.files().map_err(io::Error::from)? {
            let entry = entry.map_err(io::Error::from)?;
            // Java reads names as UTF-8, whatever their flag says.
            let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
            let is_deflated = entry.compression() == CompressionMethod::Deflated;
            if entry.encrypted() || !is_deflated && entry.compression() != CompressionMethod::Stored
            {
                return Err(io::Error::other(format!(
                    "{name} is packed in a way that Java cannot read"
                ))
                .into());
            }
            let (offset, size, crc) = (entry.header_start(), entry.size(), entry.crc32());
            visit(
                name,
                Slot { offset, size, packed_size: entry.compressed_size(), crc, is_deflated },
            )?;
        }
        Ok(())
    }
}

/// Inflates one entry after another with the same buffers.
pub(super) struct EntryReader {
    decoder: DeflateDecoder<Cursor>,
    whole_decoder: libdeflater::Decompressor,
    input: Vec<u8>,
    output: Vec<u8>,
}

impl EntryReader {
    pub fn new(extent: &Extent) -> Self {
        Self {
            decoder: DeflateDecoder::new(Cursor::new(extent)),
            whole_decoder: libdeflater::Decompressor::new(),
            input: vec![0; BUFFER_BYTES],
            output: vec![0; BUFFER_BYTES],
        }
    }

    /// Hands an entry's content to `sink`, piece by piece, and verifies its size and checksum.
    pub fn copy<E: From<io::Error>>(
        &mut self,
        slot: &Slot,
        mut sink: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.seek_content(slot)?;
        let mut crc = Crc::new();
        let mut take = |bytes: &[u8]| {
            crc.update(bytes);
            sink(bytes)
        };
        if slot.is_deflated
            && slot.size > 0
            && slot.size.max(slot.packed_size) <= BUFFER_BYTES as u64
        {
            take(self.inflate_whole(slot)?)?;
        } else {
            self.decoder.reset_data();
            let source: &mut dyn Read =
                if slot.is_deflated { &mut self.decoder } else { self.decoder.get_mut() };
            let mut content = source.take(slot.size);
            while content.limit() > 0 {
                match content.read(&mut self.output)? {
                    0 => return Err(io::Error::other("it is cut short").into()),
                    count => take(&self.output[..count])?,
                }
            }
        }
        if crc.sum() != slot.crc {
            return Err(io::Error::other("its checksum does not match").into());
        }
        Ok(())
    }

    fn inflate_whole(&mut self, slot: &Slot) -> io::Result<&[u8]> {
        let input = &mut self.input[..slot.packed_size as usize];
        self.decoder.get_mut().read_exact(input)?;
        match self.whole_decoder.deflate_decompress(input, &mut self.output) {
            Ok(size) if size as u64 == slot.size => Ok(&self.output[..size]),
            _ => Err(io::Error::other("it does not inflate to its size")),
        }
    }

    fn seek_content(&mut self, slot: &Slot) -> io::Result<()> {
        let cursor = self.decoder.get_mut();
        let mut header = [0; 30];
        cursor.seek(SeekFrom::Start(slot.offset))?;
        cursor.read_exact(&mut header)?;
        if !header.starts_with(b"PK\x03\x04") {
            return Err(io::Error::other("its header is damaged"));
        }
        let length_at = |at: usize| i64::from(u16::from_le_bytes([header[at], header[at + 1]]));
        cursor.seek(SeekFrom::Current(length_at(26) + length_at(28))).map(drop)
    }
}

/// A buffered position in an extent. Unlike a bare `BufReader`, it keeps its buffer across a seek.
struct Cursor(BufReader<Unbuffered>);

struct Unbuffered {
    extent: Extent,
    position: u64,
}

impl Cursor {
    fn new(extent: &Extent) -> Self {
        Self(BufReader::with_capacity(
            BUFFER_BYTES,
            Unbuffered { extent: extent.clone(), position: 0 },
        ))
    }
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer)
    }
}

impl io::BufRead for Cursor {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.0.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.0.consume(amount);
    }
}

impl Seek for Cursor {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let here = self.0.stream_position()?;
        let target = resolve(to, here, self.0.get_ref().extent.length)?;
        self.0.seek_relative(target as i64 - here as i64)?;
        Ok(target)
    }
}

impl Read for Unbuffered {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Extent { file, start, length } = &self.extent;
        let wanted = length.saturating_sub(self.position).min(buffer.len() as u64);
        let count = file.read_at(&mut buffer[..wanted as usize], start + self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for Unbuffered {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = resolve(to, self.position, self.extent.length)?;
        Ok(self.position)
    }
}

fn resolve(to: SeekFrom, here: u64, length: u64) -> io::Result<u64> {
    let target = match to {
        SeekFrom::Start(offset) => Some(offset),
        SeekFrom::Current(delta) => here.checked_add_signed(delta),
        SeekFrom::End(delta) => length.checked_add_signed(delta),
    };
    let inside = target.filter(|&offset| offset <= length);
    inside.ok_or_else(|| io::Error::other("an offset lies outside the file"))
}
