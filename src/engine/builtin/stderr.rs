//! What a task's commands write to stderr: `reporter:` lines, and a log of bounded size.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write as _;
use std::path::PathBuf;

use super::failure::{Context as _, Failure};
use super::lines::lines;
use super::settings::Settings;

/// A log keeps this much of its start, and at least as much of its end.
const KEPT_BYTES: usize = 1 << 20;

/// How much of its end is searched for the cause of a failure.
const QUOTED_BYTES: usize = 64 << 10;

pub(super) struct Stderr<'a> {
    settings: &'a Settings,
    path: PathBuf,
    /// The latest text.
    tail: Vec<u8>,
    total_bytes: usize,
    written_bytes: usize,
    /// The sum for each group and name.
    pub counters: BTreeMap<(String, String), i64>,
}

impl<'a> Stderr<'a> {
    pub fn new(settings: &'a Settings, path: PathBuf) -> Self {
        let (tail, counters) = Default::default();
        Self { settings, path, tail, total_bytes: 0, written_bytes: 0, counters }
    }

    /// Takes whole lines.
    pub fn add(&mut self, text: &[u8]) -> Result<(), Failure> {
        let before = self.tail.len();
        for (line, _) in lines(text) {
            match line.strip_prefix(self.settings.reporter_prefix.as_bytes()) {
                Some(report) => self.report(&String::from_utf8_lossy(report))?,
                None => {
                    self.tail.extend_from_slice(line);
                    self.tail.push(b'\n');
                }
            }
        }
        self.total_bytes += self.tail.len() - before;
        if self.tail.len() > 2 * KEPT_BYTES {
            self.tail.drain(..self.tail.len() - KEPT_BYTES);
        }
        if self.written_bytes < KEPT_BYTES { self.flush() } else { Ok(()) }
    }

    /// Writes what the log file lacks.
    pub fn flush(&mut self) -> Result<(), Failure> {
        let unwritten = self.total_bytes - self.written_bytes;
        if unwritten == 0 {
            return Ok(());
        }
        self.written_bytes = self.total_bytes;
        let append = || {
            let mut file = File::options().create(true).append(true).open(&self.path)?;
            if unwritten > self.tail.len() {
                writeln!(file, "[{} bytes left out]", unwritten - self.tail.len())?;
            }
            file.write_all(&self.tail[self.tail.len().saturating_sub(unwritten)..])
        };
        append().context("write", &self.path)
    }

    pub fn last_words(&self) -> String {
        String::from_utf8_lossy(&self.tail[self.tail.len().saturating_sub(QUOTED_BYTES)..]).into()
    }

    /// Like Hadoop, passes over a report that is not a well-formed counter.
    fn report(&mut self, report: &str) -> Result<(), Failure> {
        let Some(counter) = report.strip_prefix("counter:") else { return Ok(()) };
        let columns: Vec<_> = counter.trim().trim_end_matches(',').split(',').collect();
        if let [group, name, amount] = columns[..]
            && let Ok(amount) = amount.parse()
        {
            let sum = self.counters.entry((group.to_owned(), name.to_owned())).or_default();
            *sum = sum.wrapping_add(amount);
        }
        let limit = self.settings.max_counters;
        if self.counters.len() > limit {
            return Err(Failure::new(format!("a task reported more than {limit} counters"))
                .with_help("report fewer, or raise mapreduce.job.counters.max"));
        }
        Ok(())
    }
}
