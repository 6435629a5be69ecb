//! The counters that Hadoop's client prints, which for a local job are the only record of them.

use crate::engine::Counters;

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
pub(super) fn printed_in(log: &str) -> Counters {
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
