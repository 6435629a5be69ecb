//! One map or reduce task, from its folder to its part file or its segments.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::Write as _;
use std::iter::once;
use std::path::PathBuf;

use itertools::Itertools as _;

use super::failure::{Context as _, Failure};
use super::input::SplitReader;
use super::lines::{Framing, count_lines};
use super::merge::Merge;
use super::process::Container;
use super::settings::Program;
use super::sort::Sorter;
use super::spill::{Segment, SegmentWriter};
use super::stderr::Stderr;
use super::{Runner, WHOLE_TASK, folder, variables};
use crate::hadoop::splits::Piece;

const TASK_COUNTERS: &str = "org.apache.hadoop.mapreduce.TaskCounter";
const JOB_COUNTERS: &str = "org.apache.hadoop.mapreduce.JobCounter";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Map,
    Reduce,
}

pub(super) struct Task<'a> {
    pub index: usize,
    runner: &'a Runner<'a>,
    container: Container<'a>,
    meter: Meter<'a>,
    /// What it may use for sorting or merging.
    memory: usize,
}

impl<'a> Task<'a> {
    /// Sets a task up, lets `work` do it, and clears it away.
    pub fn run<T>(
        runner: &'a Runner<'a>,
        phase: Phase,
        index: usize,
        memory: usize,
        work: impl Fn(&mut Task<'_>) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        runner.check_stop()?;
        let (job, settings) = (runner.job, &runner.settings);
        let (letter, launched, piece) = match phase {
            Phase::Map => ('m', "TOTAL_LAUNCHED_MAPS", job.splits.splits[index].pieces.first()),
            Phase::Reduce => ('r', "TOTAL_LAUNCHED_REDUCES", None),
        };
        let id = format!("{}_{letter}_{index:06}", variables::job_number(job));
        let attempt = format!("attempt_{id}_0");
        let mut properties = vec![
            ("mapreduce.task.id", format!("task_{id}")),
            ("mapreduce.task.attempt.id", attempt.clone()),
            ("mapreduce.task.ismap", (phase == Phase::Map).to_string()),
            ("mapreduce.task.partition", index.to_string()),
        ];
        if let Some(Piece { path, start, length }) = piece {
            properties.push(("mapreduce.map.input.file", format!("file:{path}")));
            properties.push(("mapreduce.map.input.start", start.to_string()));
            properties.push(("mapreduce.map.input.length", length.to_string()));
        }
        let folder = job.work_dir.join(&attempt);
        folder::create(&folder, &runner.links).context("make", &folder)?;
        let container = Container {
            runner,
            variables: variables::of_task(&runner.variables, settings, &properties, &folder),
            stderr: Stderr::new(settings, job.log_dir.join(format!("{attempt}.stderr"))),
            folder,
        };
        let meter = Meter { runner, phase, reported: Cell::new(0) };
        let mut task = Task { index, runner, container, meter, memory };

        let result = work(&mut task);
        let logged = task.container.stderr.flush();
        // The caller removes whatever is left with the work folder.
        fs::remove_dir_all(&task.container.folder).ok();
        let value = result.and_then(|value| logged.map(|()| value)).map_err(|mut failure| {
            failure.0.task = Some(attempt);
            failure.0.split = piece.map(|it| format!("{}:{}+{}", it.path, it.start, it.length));
            failure
        })?;
        for ((group, name), amount) in &task.container.stderr.counters {
            runner.count(group, name, *amount);
        }
        runner.count(JOB_COUNTERS, launched, 1);
        task.meter.report(1.0);
        Ok(value)
    }

    /// Runs the mapper, and gives its output as segments, each with its reducer.
    pub fn map(&mut self, piece: &Piece) -> Result<Vec<(usize, Segment)>, Failure> {
        let Runner { settings, spill, .. } = self.runner;
        if settings.reducers == 0 {
            let mut part = self.create_part()?;
            self.run_mapper(piece, |lines| part.write_records(&settings.map_output, lines))?;
            return Ok(Vec::new());
        }
        let mut sorter = Sorter::new(settings, spill, self.memory);
        self.run_mapper(piece, |lines| sorter.add(lines))?;
        let mut segments = sorter.finish()?;
        let Some(combiner) = &settings.combiner else { return Ok(segments) };

        segments.sort_by_key(|(partition, _)| *partition);
        let mut combined = Vec::new();
        for (partition, group) in &segments.into_iter().chunk_by(|(partition, _)| *partition) {
            let segment = self.combine(combiner, group.map(|(_, segment)| segment).collect())?;
            combined.extend(segment.map(|segment| (partition, segment)));
        }
        Ok(combined)
    }

    pub fn reduce(&mut self, segments: Vec<Segment>) -> Result<(), Failure> {
        let settings = &self.runner.settings;
        let has_input = !segments.is_empty();
        let mut part = self.create_part()?;
        let mut merge = self.merge(segments)?;
        let mut fill = |separator: &[u8], out: &mut Vec<u8>| {
            self.meter.report(merge.share_merged());
            merge.fill(separator, out)
        };
        let mut written = 0;
        if let Some(reducer) = &settings.reducer {
            let mut source = |out: &mut Vec<u8>| fill(&settings.reduce_input_separator, out);
            self.container.run(reducer, &mut source, &mut |lines| {
                // Hadoop starts a reducer that has no input, but drops what it writes and reports.
                let lines = if has_input { lines } else { &[] };
                written += count_lines(lines);
                part.write_records(&settings.reduce_output, lines)
            })?;
            if !has_input {
                self.container.stderr.counters.clear();
            }
        } else {
            let mut has_more = true;
            while has_more {
                self.runner.check_stop()?;
                has_more = fill(&settings.output_separator, &mut part.buffer)?;
                part.flush()?;
            }
            written = merge.records;
        }
        self.count("REDUCE_INPUT_GROUPS", merge.keys);
        self.count("REDUCE_INPUT_RECORDS", merge.records);
        self.count("REDUCE_OUTPUT_RECORDS", written);
        Ok(())
    }

    fn run_mapper(
        &mut self,
        piece: &Piece,
        mut sink: impl FnMut(&[u8]) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let settings = &self.runner.settings;
        let mut reader =
            SplitReader::open(piece, &settings.wording).context("read", &piece.path)?;
        let (mut read, mut written) = (0, 0);
        let mut source = |out: &mut Vec<u8>| {
            self.meter.report(reader.share_read());
            let has_more = reader.fill(out).context("read", &piece.path)?;
            read += count_lines(out);
            Ok(has_more)
        };
        self.container.run(&settings.mapper, &mut source, &mut |lines| {
            written += count_lines(lines);
            sink(lines)
        })?;
        self.count("MAP_INPUT_RECORDS", read);
        self.count("MAP_OUTPUT_RECORDS", written);
        Ok(())
    }

    /// Like Hadoop, trusts a combiner to keep its keys in order and in their partition.
    fn combine(
        &mut self,
        combiner: &Program,
        segments: Vec<Segment>,
    ) -> Result<Option<Segment>, Failure> {
        let Runner { settings, spill, .. } = self.runner;
        let mut merge = self.merge(segments)?;
        let mut writer = SegmentWriter::new(spill);
        let mut written = 0;
        let mut source = |out: &mut Vec<u8>| merge.fill(&settings.reduce_input_separator, out);
        self.container.run(combiner, &mut source, &mut |lines| {
            written += count_lines(lines);
            let mut records = settings.reduce_output.records(lines);
            records.try_for_each(|(key, value)| writer.write(lines, key, once(value)))
        })?;
        self.count("COMBINE_INPUT_RECORDS", merge.records);
        self.count("COMBINE_OUTPUT_RECORDS", written);
        writer.finish()
    }

    fn merge(&self, segments: Vec<Segment>) -> Result<Merge<'a>, Failure> {
        let Runner { settings, spill, .. } = self.runner;
        Merge::new(spill, &settings.order, segments, self.memory, || self.runner.check_stop())
    }

    fn create_part(&self) -> Result<Part<'a>, Failure> {
        let path = self.runner.job.output.join(format!("part-{:05}", self.index));
        let file = File::create(&path).context("write", &path)?;
        Ok(Part {
            file,
            path,
            separator: &self.runner.settings.output_separator,
            buffer: Vec::new(),
        })
    }

    fn count(&self, name: &str, amount: u64) {
        self.runner.count(TASK_COUNTERS, name, amount as i64);
    }
}

/// Adds one task's progress to its phase's.
struct Meter<'a> {
    runner: &'a Runner<'a>,
    phase: Phase,
    reported: Cell<u64>,
}

impl Meter<'_> {
    fn report(&self, share: f64) {
        let units = ((share * WHOLE_TASK as f64) as u64).clamp(self.reported.get(), WHOLE_TASK);
        self.runner.advance(self.phase, units - self.reported.replace(units));
    }
}

/// A file of the output, as `TextOutputFormat` writes it.
struct Part<'a> {
    file: File,
    path: PathBuf,
    separator: &'a [u8],
    buffer: Vec<u8>,
}

impl Part<'_> {
    fn write_records(&mut self, framing: &Framing, lines: &[u8]) -> Result<(), Failure> {
        framing.rejoin(lines, self.separator, &mut self.buffer);
        self.flush()
    }

    fn flush(&mut self) -> Result<(), Failure> {
        self.file.write_all(&self.buffer).context("write", &self.path)?;
        self.buffer.clear();
        Ok(())
    }
}
