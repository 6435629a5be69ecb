//! Text that a user wrote, and places in it.

use std::fmt;
use std::io::{self, Read as _};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// A named text, kept so that findings can quote it.
pub struct Source {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Wraps `text`. `name` is what reports call it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self { name: name.into(), text: text.into(), line_starts: OnceLock::new() })
    }

    /// Decodes UTF-8, or UTF-16 that starts with a byte order mark.
    pub fn decode(name: impl Into<String>, bytes: &[u8]) -> io::Result<Arc<Self>> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        let source = Self::new(name, text);
        match source.text.find(char::REPLACEMENT_CHARACTER).filter(|_| malformed) {
            None => Ok(source),
            Some(offset) => Err(io::Error::new(
                io::ErrorKind::InvalidData,
                format!("line {} is not UTF-8: save the file as UTF-8", source.line_of(offset)),
            )),
        }
    }

    /// Reads and [decodes](Self::decode) a file of at most `limit` bytes.
    pub fn read(path: &Path, name: impl Into<String>, limit: u64) -> io::Result<Arc<Self>> {
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        // A pipe reports no length, so the read is bounded as well.
        if file.metadata()?.len() > limit
            || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            let message = format!("the file is larger than the limit of {} MB", limit >> 20);
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        Self::decode(name, &bytes)
    }

    /// What reports call this text, usually a path relative to the project.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The place that covers a range of bytes.
    pub fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        let end = self.text.ceil_char_boundary(range.end);
        let start = self.text.floor_char_boundary(range.start.min(end));
        Span { source: Arc::clone(self), start: start as u32, end: end as u32 }
    }

    /// The place of a line, counted from 1, without its line end. Past the end, the last line.
    pub fn line(self: &Arc<Self>, number: usize) -> Span {
        let starts = self.line_starts();
        let index = number.clamp(1, starts.len()) - 1;
        let end = starts.get(index + 1).map_or(self.text.len(), |next| *next);
        let text = self.text[starts[index]..end].trim_end_matches(['\r', '\n']);
        self.span(starts[index]..starts[index] + text.len())
    }

    /// Every line, as [`line`](Self::line) gives it.
    pub fn lines(self: &Arc<Self>) -> impl Iterator<Item = Span> {
        (1..=self.line_starts().len()).map(|number| self.line(number))
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            // Spreadsheets on a Mac end their lines in a carriage return alone.
            let breaks = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| !bytes[at..].starts_with(b"\r\n"));
            std::iter::once(0).chain(breaks.map(|at| at + 1)).collect()
        })
    }

    fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// A range of bytes in a [`Source`]. Displays as `file:line`.
#[derive(Clone)]
pub struct Span {
    source: Arc<Source>,
    start: u32,
    end: u32,
}

impl Span {
    /// The text that this span lies in.
    pub fn source(&self) -> &Arc<Source> {
        &self.source
    }

    /// The bytes covered.
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text covered.
    pub fn text(&self) -> &str {
        &self.source.text[self.range()]
    }

    /// The first line, counted from 1.
    pub fn line(&self) -> usize {
        self.source.line_of(self.start as usize)
    }

    /// The first column in characters, counted from 1.
    pub fn column(&self) -> usize {
        let line_start = self.source.line_starts()[self.line() - 1];
        self.source.text[line_start..self.start as usize].chars().count() + 1
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.source, &other.source) && self.range() == other.range()
    }
}

impl Eq for Span {}

impl std::hash::Hash for Span {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (Arc::as_ptr(&self.source), self.start, self.end).hash(state);
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.source.name, self.line())
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
