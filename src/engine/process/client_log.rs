//! What Hadoop's client prints of a local job, which is the only record of its progress and counters.

use std::fs::File;
use std::io::{self, Read as _, Seek as _, SeekFrom};
use std::path::Path;

use super::results::LOGS;
use crate::engine::{Counters, Progress};

/// The log's name.
pub(super) const NAME: &str = "driver.stderr";

/// The groups that reports draw on, by the title that is printed and by the name that REST gives.
const GROUPS: [(&str, &str); 3] = [
    ("Map-Reduce Framework", "org.apache.hadoop.mapreduce.TaskCounter"),
    ("File Input Format Counters ", "org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter"),
    (
        "File Output Format Counters ",
        "org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter",
    ),
];

/// Sums the counters of every job in a client's log.
pub(super) fn counters(log: &str) -> Counters {
    let mut counters = Counters::new();
    // A task prints its own counters too, after "Final Counters for attempt_...: ".
    let blocks = log.split(" mapreduce.Job: Counters: ").skip(1);
    for block in blocks {
        let mut title = "";
        for line in block.lines().skip(1).map_while(|line| line.strip_prefix('\t')) {
            let Some(counter) = line.strip_prefix('\t') else {
                title = line;
                continue;
            };
            let Some((name, Ok(value))) =
                counter.rsplit_once('=').map(|(a, b)| (a, b.parse::<i64>()))
            else {
                continue;
            };
            let (group, name) = match GROUPS.iter().find(|(printed, _)| *printed == title) {
                Some((_, group)) => (*group, name.trim().to_uppercase().replace(' ', "_")),
                None => (title, name.to_owned()),
            };
            let sum = counters.entry(group.to_owned()).or_default().entry(name).or_default();
            *sum = value.saturating_add(*sum);
        }
    }
    counters
}

/// The progress that the client of the run in `folder` printed last.
pub(super) fn progress(folder: &Path) -> Progress {
    let log = end_of(&folder.join(LOGS).join(NAME)).unwrap_or_default();
    let mut reports = log.rsplit(" mapreduce.Job:  map ").filter_map(|report| {
        let (map, rest) = report.split_once("% reduce ")?;
        Some((map.parse().ok()?, rest.split_once('%')?.0.parse().ok()?))
    });
    let (map, reduce) = reports.next().unwrap_or_default();
    Progress { map, reduce, ..Progress::default() }
}

fn end_of(path: &Path) -> io::Result<String> {
    const BYTES: u64 = 128 << 10;
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
    file.take(BYTES).read_to_end(&mut end)?;
    Ok(String::from_utf8_lossy(&end).into_owned())
}
