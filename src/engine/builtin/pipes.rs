//! The pipes to and from a command. No call on them blocks, so one thread can serve all three.

use std::io::{self, ErrorKind, PipeReader, PipeWriter, Write as _};
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, ioctl_fionbio, ioctl_fionread};

use super::failure::{Context as _, Failure};
use super::lines::LineBuffer;
use super::settings::Role;

/// Appends to a command's input, and tells whether more may follow.
pub(super) type Source<'a> = &'a mut dyn FnMut(&mut Vec<u8>) -> Result<bool, Failure>;

/// Streaming writes input in blocks of this size, into a pipe that holds half of one.
const HADOOP_BLOCK: u64 = 128 << 10;

/// Waits until a pipe is ready, or for `patience`.
pub(super) fn wait(stdin: &Input, outputs: [&Output; 2], patience: Duration) -> io::Result<()> {
    let readable = outputs.iter().filter(|output| !output.is_ended());
    let mut pipes: Vec<_> =
        readable.map(|output| PollFd::new(&output.pipe, PollFlags::IN)).collect();
    pipes.extend(stdin.pipe.iter().map(|pipe| PollFd::new(pipe, PollFlags::OUT)));
    match poll(&mut pipes, Timespec::try_from(patience).ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// A command's stdin.
pub(super) struct Input {
    /// Closed after the last byte.
    pipe: Option<PipeWriter>,
    /// The command's end of the pipe, kept to learn what it left there.
    pub unread: PipeReader,
    pending: Vec<u8>,
    sent: usize,
    total_bytes: u64,
    has_more: bool,
}

impl Input {
    pub fn new() -> io::Result<Self> {
        let (unread, pipe) = io::pipe()?;
        ioctl_fionbio(&pipe, true)?;
        enlarge(&unread);
        let pipe = Some(pipe);
        Ok(Self { pipe, unread, pending: Vec::new(), sent: 0, total_bytes: 0, has_more: true })
    }

    /// Writes what the pipe takes without waiting, and tells how much that was.
    pub fn feed(&mut self, source: Source, role: Role) -> Result<usize, Failure> {
        if self.sent == self.pending.len() && self.has_more {
            self.refill(source)?;
        }
        let Some(pipe) = &mut self.pipe else { return Ok(0) };
        let count = match pipe.write(&self.pending[self.sent..]) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
            result => result.context("write to the", role.name())?,
        };
        self.sent += count;
        if self.sent == self.pending.len() && !self.has_more {
            self.pipe = None;
        }
        Ok(count)
    }

    fn refill(&mut self, source: Source) -> Result<(), Failure> {
        self.pending.clear();
        self.sent = 0;
        self.has_more = source(&mut self.pending)?;
        self.total_bytes += self.pending.len() as u64;
        Ok(())
    }

    /// Fails where Hadoop would meet a broken pipe: on any block but the last, partial one.
    pub fn check_read(mut self, source: Source, role: Role) -> Result<(), Failure> {
        let in_pipe = ioctl_fionread(&self.unread).unwrap_or(0);
        let read = self.total_bytes - (self.pending.len() - self.sent) as u64 - in_pipe;
        while self.total_bytes / HADOOP_BLOCK * HADOOP_BLOCK <= read + HADOOP_BLOCK / 2 {
            if !self.has_more {
                return Ok(());
            }
            self.refill(source)?;
        }
        let name = role.name();
        Err(Failure::new(format!("the {name} exited after reading only {read} bytes of its input"))
            .with_key(format!("streaming.{name}"))
            .with_help(
                "have it read its input to the end: Hadoop fails such a task with a broken pipe",
            ))
    }
}

/// A command's stdout or stderr.
pub(super) struct Output {
    pipe: PipeReader,
    /// Whether the pipe holds more than a command writes during a nap.
    pub is_roomy: bool,
    buffer: LineBuffer,
}

impl Output {
    pub fn new(pipe: PipeReader) -> io::Result<Self> {
        ioctl_fionbio(&pipe, true)?;
        Ok(Self { is_roomy: enlarge(&pipe), pipe, buffer: LineBuffer::new() })
    }

    pub fn is_ended(&self) -> bool {
        self.buffer.is_ended()
    }

    /// The whole lines that have arrived, without waiting.
    pub fn read(&mut self) -> io::Result<&[u8]> {
        if self.is_ended() {
            return Ok(&[]);
        }
        match self.buffer.read_from(&mut self.pipe) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(&[]),
            result => result,
        }
    }
}

/// Lets a command work on while a batch is sorted, and tells whether the system allowed it.
#[cfg(target_os = "linux")]
fn enlarge(pipe: &PipeReader) -> bool {
    rustix::pipe::fcntl_setpipe_size(pipe, 1 << 20).is_ok()
}

#[cfg(not(target_os = "linux"))]
fn enlarge(_pipe: &PipeReader) -> bool {
    false
}
