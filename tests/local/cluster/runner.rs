//! The built-in runner against Hadoop's local runner, on seeded random jobs.
//!
//! Set `RJOB_TEST_SEED` to try other jobs.

use std::collections::BTreeMap;

use fastrand::Rng;
use itertools::Itertools as _;

use super::oracle::Oracle;
use crate::sample::pick;
use crate::streaming::{REDUCERS, Streaming, bzip2, gzip, visible_files};

const LINE_ENDS: &[&[u8]] = &[b"\n", b"\n", b"\r", b"\r\n"];
/// Includes an encoded surrogate, a cut character, and one beyond UTF-16's single units.
const LETTERS: &[&[u8]] = &[
    b"a",
    b"b",
    b"0",
    b"7",
    b"\0",
    b"\xff",
    b"\xc3\xa9",
    b"\xed\xa0\x80",
    b"\xed\xa0",
    b"\xe2\x82",
    b"\xf0\x9f\x98\x80",
    b"a long shared start",
];
const SEPARATORS: &[&str] = &["\t", ",", "::", "§"];
const MAP_SEPARATOR: &str = "stream.map.output.field.separator";
const KEY_FIELDS: &str = "stream.num.map.output.key.fields";
const FIELD_SEPARATOR: &str = "mapreduce.map.output.key.field.separator";
const SHOWS_ITS_SPLIT: &str = "sh -c 'echo $map_input_file $mapreduce_map_input_start \
    $mapreduce_map_input_length $mapreduce_task_partition $mapred_task_is_map; cat'";

const COMPARED_COUNTERS: [&str; 7] = [
    "MAP_INPUT_RECORDS",
    "MAP_OUTPUT_RECORDS",
    "COMBINE_INPUT_RECORDS",
    "COMBINE_OUTPUT_RECORDS",
    "REDUCE_INPUT_GROUPS",
    "REDUCE_INPUT_RECORDS",
    "REDUCE_OUTPUT_RECORDS",
];

fn jumble(rng: &mut Rng, pieces: &[&[u8]], count: usize) -> Vec<u8> {
    (0..count).flat_map(|_| pick(rng, pieces)).copied().collect()
}

fn word(rng: &mut Rng) -> Vec<u8> {
    let count = rng.usize(..4);
    jumble(rng, LETTERS, count)
}

fn maybe_set(rng: &mut Rng, job: &mut Streaming, name: &str, values: &[&str]) {
    if rng.bool() {
        job.set(name, pick(rng, values));
    }
}

fn sort_by_fields(job: &mut Streaming, options: &str) {
    let class = "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
    job.set("mapreduce.job.output.key.comparator.class", class);
    job.set("mapreduce.partition.keycomparator.options", options);
}

/// No reducers, so the part files show how each split was read and each line divided.
fn reading(rng: &mut Rng) -> Streaming {
    let mut job = Streaming::new(pick(rng, &["cat", SHOWS_ITS_SPLIT, r"tr b '\r'", r"tr -d '\n'"]));
    job.set(REDUCERS, 0).split_size(rng.usize(20..90));
    let format = pick(rng, &["Text", "Text", "KeyValueText", "lib.NLine"]);
    job.set("mapred.input.format.class", format!("org.apache.hadoop.mapred.{format}InputFormat"));
    job.set("mapreduce.input.lineinputformat.linespermap", 6);
    let pieces = [LETTERS, LINE_ENDS, LINE_ENDS, &[b"\t", b"\t", b",", b":", b"::"]].concat();
    for name in ["a", "b"] {
        let count = pick(rng, &[0, 2, 50, 50]);
        let text =
            [pick(rng, &["", "", "\u{feff}"]).as_bytes(), &jumble(rng, &pieces, count)].concat();
        if format != "lib.NLine" && rng.u8(..4) == 0 {
            let (first, second) = text.split_at(text.len() / 2);
            job.input(&format!("{name}.gz"), [gzip(first), gzip(second)].concat());
        } else {
            job.input(name, text);
        }
    }
    maybe_set(rng, &mut job, "stream.map.input.ignoreKey", &["true", "false"]);
    maybe_set(rng, &mut job, KEY_FIELDS, &["0", "2", "3"]);
    for name in [
        "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
        "stream.map.input.field.separator",
        MAP_SEPARATOR,
        "mapreduce.output.textoutputformat.separator",
    ] {
        maybe_set(rng, &mut job, name, SEPARATORS);
    }
    job
}

/// Cuts fall on, before and after the marker of a block, and anywhere.
fn reading_bzip2(rng: &mut Rng, past_first_stream: usize) -> Streaming {
    let pieces = [LETTERS, LINE_ENDS].concat();
    let first =
        ["\u{feff}".as_bytes(), &jumble(rng, &pieces, 40_000), pick(rng, LINE_ENDS)].concat();
    let first = bzip2(&first);
    let mut job = Streaming::new("cat");
    job.set(REDUCERS, 0).split_size(first.len() + past_first_stream);
    job.input("a.bz2", [first, bzip2(&jumble(rng, &pieces, 120_000))].concat());
    job.input("empty.bz2", bzip2(b"")).input("small.bz2", bzip2(b"one\ntwo"));
    job
}

/// Each key has one value, however often it comes, so Hadoop leaves nothing open.
fn shuffling(rng: &mut Rng) -> Streaming {
    let mut job = Streaming::new("cat");
    let (separator, key_fields) = (pick(rng, SEPARATORS), rng.usize(1..=3));
    job.set(REDUCERS, rng.usize(1..=5)).set(MAP_SEPARATOR, separator).set(KEY_FIELDS, key_fields);
    job.set(FIELD_SEPARATOR, separator).split_size(rng.usize(1500..4000));
    let is_numeric = key_fields > 1 && separator.len() == 1 && rng.bool();
    if is_numeric {
        sort_by_fields(&mut job, pick(rng, &["-k2,2nr -k1", "-k2n -k1r", "-n -k 2,2 -k1r"]));
    } else if rng.u8(..4) == 0 {
        sort_by_fields(&mut job, "-r");
    }
    // A combiner would lengthen a key that lacks fields, and so disturb the order.
    let has_combiner = rng.u8(..3) == 0;
    let fewest_fields = if is_numeric || has_combiner { key_fields } else { 1 };
    let mut records = BTreeMap::new();
    for _ in 0..pick(rng, &[2, 60, 60]) {
        let count = rng.usize(fewest_fields..=key_fields);
        let mut fields = (0..count).map(|_| word(rng)).collect_vec();
        if is_numeric {
            fields[1] = (f64::from(rng.i32(-400..400)) / 4.0).to_string().into();
        }
        let key = fields.join(separator.as_bytes());
        fields.extend((count == key_fields).then(|| word(rng)));
        records.insert(key, fields.join(separator.as_bytes()));
    }
    let lines = records.values().map(Vec::as_slice).collect_vec();
    let text = (0..200).map(|_| [pick(rng, &lines), b"\r\n"].concat()).concat();
    job.input("in", text);

    if rng.bool() {
        job.set(
            "mapred.partitioner.class",
            "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
        );
        let options = ["-k1,1", "-k2", "-k1.2,2.1", "-k3,3 -k1,1", "-n"];
        maybe_set(rng, &mut job, "mapreduce.partition.keypartitioner.options", &options);
        if rng.u8(..4) == 0 {
            job.set("num.key.fields.for.partition", rng.usize(..3));
        }
    }
    let counts = "sh -c 'echo reporter:counter:own,tasks,1 >&2; wc -l'";
    if let Some(reducer) = pick(rng, &[None, Some("cat"), Some("uniq -c"), Some(counts)]) {
        job.command("reducer", reducer);
    }
    if has_combiner {
        job.command("combiner", "uniq").set("stream.num.reduce.output.key.fields", key_fields);
        job.set("stream.reduce.input.field.separator", separator);
        job.set("stream.reduce.output.field.separator", separator);
    } else {
        maybe_set(rng, &mut job, "stream.reduce.input.field.separator", SEPARATORS);
        maybe_set(rng, &mut job, "stream.reduce.output.field.separator", SEPARATORS);
        maybe_set(rng, &mut job, "stream.num.reduce.output.key.fields", &["2"]);
    }
    maybe_set(rng, &mut job, "mapreduce.output.textoutputformat.separator", SEPARATORS);
    job
}

/// Hadoop's order of malformed numbers is not transitive, so each key meets only one other.
fn comparing_pairs(rng: &mut Rng, options: &str, separator: &str) -> Streaming {
    let pieces: &[&[u8]] = &[b"0", b"0", b"1", b"1", b"5", b".", b".", b"-", b"e", b" ", b"\xff"];
    let mut field = || {
        let count = rng.usize(..5);
        jumble(rng, pieces, count)
    };
    let mut text = Vec::new();
    for pair in 10_000..14_000 {
        let id = pair.to_string().into_bytes();
        // Hadoop leaves the order open where both keys lack a field.
        let whole = [id.clone(), field(), field(), b"padding".to_vec()];
        let partial = [id, field(), field(), field()];
        for fields in [&whole[..], &partial[..[1, 2, 3, 4, 4, 4][pair % 6]]] {
            text.extend(fields.join(separator.as_bytes()).into_iter().chain([b'\n']));
        }
    }
    let mut job = Streaming::new("cat");
    job.input("in", text).set(KEY_FIELDS, 9).set(FIELD_SEPARATOR, separator);
    sort_by_fields(&mut job, &format!("-k1,1 {options} -k1r"));
    job
}

/// Enough to spill many times and merge twice, with many values for some keys.
fn spilling(rng: &mut Rng) -> Streaming {
    let mut text = Vec::new();
    for value in 0..60_000 {
        let shared = b"x".repeat(pick(rng, &[0, 0, 6, 80]));
        text.extend([shared, word(rng), format!("\t{value}\n").into()].concat());
    }
    let mut job = Streaming::new("cat");
    job.input("in", text).split_size(900_000).set(REDUCERS, 2).set("mapreduce.task.io.sort.mb", 0);
    job
}

/// Sorts the values of each key, which are the one thing that Hadoop leaves open.
fn with_sorted_values(part: &[u8]) -> Vec<u8> {
    let mut lines = part.split_inclusive(|&byte| byte == b'\n').collect_vec();
    let key = |line: &[u8]| line.split(|&byte| byte == b'\t').next().map(<[u8]>::to_vec);
    lines.chunk_by_mut(|a, b| key(a) == key(b)).for_each(<[_]>::sort);
    lines.concat()
}

#[test]
fn random_jobs_give_the_part_files_and_counters_of_hadoops_local_runner() {
    let rng =
        &mut Rng::with_seed(std::env::var("RJOB_TEST_SEED").map_or(5, |it| it.parse().unwrap()));
    let mut jobs = vec![spilling(rng)];
    jobs.extend((0..24).map(|_| reading(rng)));
    jobs.extend((0..24).map(|_| shuffling(rng)));
    jobs.extend([4, 5].map(|offset| reading_bzip2(rng, offset)));
    for (options, separator) in [
        ("-k2,2n", ","),
        ("-k2nr -k3,3", "\t"),
        ("-nr -k2.2,2.3 -k3.3,3", ","),
        ("-k2.3,2 -k3,2.1r", ","),
        ("-k3,3n -k2,2", "::"),
    ] {
        jobs.push(comparing_pairs(rng, options, separator));
    }
    let mut oracle = Oracle::default();
    jobs.iter().for_each(|job| oracle.ask("stream", job.hadoop_arguments()));

    for (index, (job, answer)) in jobs.iter().zip_eq(oracle.answers()).enumerate() {
        let case = format!("case {index}: {}", job.describe());
        let counters = job.run().unwrap_or_else(|cause| panic!("{case}: {cause:?}"));
        let hadoops_counters = answer.unwrap_or_else(|error| panic!("{case}: {error}"));
        let [ours, hadoops] =
            ["out", "expected"].map(|name| visible_files(&job.sandbox.path(name)));
        assert_eq!(ours.keys().collect_vec(), hadoops.keys().collect_vec(), "{case}");
        for (name, part) in &ours {
            let [ours, hadoops] = [part, &hadoops[name]]
                .map(|part| if index == 0 { with_sorted_values(part) } else { part.clone() });
            let [ours, hadoops] = [&ours, &hadoops].map(|part| {
                part.split(|&byte| byte == b'\n').map(|line| line.escape_ascii().to_string())
            });
            let difference = ours
                .zip_longest(hadoops)
                .find(|pair| pair.as_ref().both().is_none_or(|(ours, hadoops)| ours != hadoops));
            assert_eq!(difference, None, "{name} of {case}");
        }
        for (group, name, value) in hadoops_counters.iter().tuples() {
            if group == "own" || COMPARED_COUNTERS.contains(&name.as_str()) {
                let ours = counters.get(group).and_then(|group| group.get(name)).unwrap_or(&0);
                assert_eq!(&ours.to_string(), value, "{name} of {case}");
            }
        }
    }
}
