//! Results as JSON, written as they are serialized.

use std::io::{self, BufWriter, StdoutLock, Write};

use serde::Serialize;
use serde_json::Serializer;
use serde_json::ser::PrettyFormatter;

use super::error::{CommandError, CommandResult};
use super::text::escape;

/// The result of a command that tells something of each job.
#[derive(Serialize)]
pub struct Listing<'a, T> {
    format_version: u32,
    target: &'a str,
    jobs: &'a [T],
}

impl<'a, T> Listing<'a, T> {
    pub fn new(target: &'a str, jobs: &'a [T]) -> Self {
        Self { format_version: 1, target, jobs }
    }
}

/// Stdout for a serializer, which writes whole characters at a time. JSON leaves some control
/// characters raw, and reads them back from the spelling that [`escape`] gives them.
pub struct Escaping(BufWriter<StdoutLock<'static>>);

impl Write for Escaping {
    fn write(&mut self, piece: &[u8]) -> io::Result<usize> {
        self.0.write_all(escape(&String::from_utf8_lossy(piece)).as_bytes())?;
        Ok(piece.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Prints one document. If `serialize` fails, the document stays unfinished, so that no reader takes
/// a part for the whole.
pub fn print(
    serialize: impl FnOnce(&mut Serializer<&mut Escaping, PrettyFormatter<'_>>) -> CommandResult,
) -> CommandResult {
    let mut out = Escaping(BufWriter::with_capacity(64 << 10, io::stdout().lock()));
    let result = serialize(&mut Serializer::pretty(&mut out))
        .and_then(|()| Ok(writeln!(out).and_then(|()| out.flush())?));
    // A drop would write what is left.
    let _ = out.0.into_parts();
    match result {
        Err(CommandError::ClosedPipe) => Ok(()),
        other => other,
    }
}
