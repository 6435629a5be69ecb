//! job.split and job.splitmetainfo against those of Hadoop's client.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use fastrand::Rng;
use itertools::Itertools as _;
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::glob::Glob;
use rjob::hadoop::listing::list_input;
use rjob::hadoop::path::FsPath;
use rjob::hadoop::splits::compute;
use rjob::hadoop::writable::{read_bytes, read_vlong};

use super::oracle::{Oracle, connect};
use crate::sample::{conf, pick};
use crate::support::Cluster;

const BLOCK: usize = 1 << 20;
const FORMATS: [(&str, &str); 5] = [
    ("TextInputFormat", "TextInputFormat"),
    ("KeyValueTextInputFormat", "KeyValueTextInputFormat"),
    ("SequenceFileInputFormat", "SequenceFileInputFormat"),
    ("lib.NLineInputFormat", "NLineInputFormat"),
    ("lib.CombineTextInputFormat", "CombineTextInputFormat"),
];
const NAMES: [&str; 10] =
    ["a", "b c", "d+%;=", "é.txt", "e.gz", "f.bz2", "G.GZ", "h.snappy", "_hidden", ".hidden"];

/// Long lines with every kind of ending, also in a row and at the very end.
fn text(rng: &mut Rng, length: usize) -> Vec<u8> {
    let mut text = Vec::with_capacity(length);
    while text.len() < length {
        text.resize(text.len() + pick(rng, &[0, 1, 9, length / 7, length / 5]), b'x');
        text.extend(pick(rng, &["\n", "\n", "\r", "\r\n"]).bytes());
    }
    text.truncate(length);
    text
}

/// Folders of small files, of files of several blocks, and of both.
fn put_files(rng: &mut Rng, oracle: &mut Oracle, root: &str) {
    for name in NAMES {
        for folder in ["small", "mixed"] {
            let limit = pick(rng, &[1, 4, 300, 300_000]);
            let length = rng.usize(..limit);
            oracle.put(&format!("{root}/{folder}/{name}"), BLOCK as u64, &text(rng, length));
        }
    }
    let lengths = [BLOCK + 1, BLOCK * 11 / 10, BLOCK * 11 / 10 + 1, 2 * BLOCK];
    for (name, length) in NAMES.into_iter().zip(lengths.into_iter().chain([3 * BLOCK / 2; 2])) {
        oracle.put(&format!("{root}/large/{name}"), BLOCK as u64, &text(rng, length));
    }
    let length = rng.usize(3 * BLOCK..4 * BLOCK);
    oracle.put(&format!("{root}/mixed/z"), 3 * BLOCK as u64 / 2, &text(rng, length));
    oracle.put(&format!("{root}/nested/map/data"), BLOCK as u64, &text(rng, 250_000));
    oracle.put(&format!("{root}/nested/plain"), BLOCK as u64, &text(rng, 100));
}

fn random_settings(rng: &mut Rng, conf: &mut JobConf) {
    let choices: [(&str, &[usize]); 4] = [
        ("mapreduce.job.maps", &[0, 1, 3, 17]),
        ("mapreduce.input.fileinputformat.split.minsize", &[0, 70_000, 3 * BLOCK / 2]),
        ("mapreduce.input.fileinputformat.split.maxsize", &[90_000, 700_001, 2 * BLOCK]),
        ("mapreduce.input.lineinputformat.linespermap", &[2, 3, 1000]),
    ];
    for (name, values) in choices {
        if rng.bool() {
            conf.set(name, pick(rng, values));
        }
    }
}

#[tokio::test]
async fn random_inputs_give_the_split_files_of_hadoops_client() {
    let mut rng = Rng::with_seed(2);
    let root = Cluster::shared().folder().to_string();
    let mut oracle = Oracle::default();
    put_files(&mut rng, &mut oracle, &root);
    let mut cases = Vec::new();
    for ((old, new), is_new) in FORMATS.into_iter().cartesian_product([false, true]) {
        let inputs =
            ["large", "large/?*", "small", "mixed", "small/[a-e]* large/a", "mixed small/a"];
        for input in inputs.into_iter().chain(["nested"]) {
            let mut conf = conf(&[("mapred.mapper.new-api", &is_new.to_string())]);
            if is_new {
                let class = format!("org.apache.hadoop.mapreduce.lib.input.{new}");
                conf.set("mapreduce.job.inputformat.class", class);
            } else {
                conf.set("mapred.input.format.class", format!("org.apache.hadoop.mapred.{old}"));
            }
            let paths = input.split(' ').map(|input| format!("{root}/{input}")).collect_vec();
            conf.set("mapreduce.input.fileinputformat.inputdir", paths.join(","));
            conf.set("mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs", true);
            random_settings(&mut rng, &mut conf);
            oracle.ask_with("splits", &conf);
            cases.push((new, input, paths, conf));
        }
    }

    let answers = oracle.answers();
    let connection = connect().await;
    for ((format, input, paths, conf), answer) in cases.into_iter().zip_eq(answers) {
        let mut files = Vec::new();
        for path in paths {
            let glob = Glob::parse(&FsPath::new(&path)).unwrap();
            files.extend(list_input(&*connection.fs, &glob, false).await.unwrap().entries);
        }
        let splits = compute(&*connection.fs, connection.setup.site.with(&conf), &files).await;
        if format == "NLineInputFormat" && input == "nested" {
            assert!(answer.unwrap_err().contains("Not a file"));
            assert!(splits.unwrap_err().message.contains("holds the folder"));
            continue;
        }
        let (records, index) = splits.unwrap().encode(&connection.setup.namespace);
        let java =
            answer.unwrap().iter().map(|file| BASE64_STANDARD.decode(file).unwrap()).collect_vec();
        if format == "CombineTextInputFormat" {
            assert_eq!(combined_pieces(&records), combined_pieces(&java[0]), "{conf:?}");
            continue;
        }
        assert!(records == java[0], "job.split differs for {conf:?}");
        assert_eq!(without_hosts(&index), without_hosts(&java[1]), "{conf:?}");
        if ["large", "large/?*"].contains(&input) {
            assert!(index == java[1], "job.splitmetainfo differs for {conf:?}");
        }
    }
}

/// The offset and length of each split in job.splitmetainfo.
fn without_hosts(index: &[u8]) -> Vec<(i64, i64)> {
    let rest = &mut index.strip_prefix(b"META-SPL\x01").unwrap();
    let splits = (0..read_vlong(rest).unwrap()).map(|_| {
        for _ in 0..read_vlong(rest).unwrap() {
            read_bytes(rest).unwrap();
        }
        (read_vlong(rest).unwrap(), read_vlong(rest).unwrap())
    });
    splits.collect()
}

/// The class, path, start and length of each piece in job.split, sorted.
fn combined_pieces(records: &[u8]) -> Vec<(String, String, u64, u64)> {
    fn number(rest: &mut &[u8], size: usize) -> u64 {
        rest.split_off(..size).unwrap().iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
    }
    fn text(rest: &mut &[u8]) -> String {
        String::from_utf8(read_bytes(rest).unwrap().to_vec()).unwrap()
    }
    let rest = &mut records.strip_prefix(b"SPL\0\0\0\x01").unwrap();
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let (class, total) = (text(rest), number(rest, 8));
        let lengths = (0..number(rest, 4)).map(|_| number(rest, 8)).collect_vec();
        let paths = (0..number(rest, 4)).map(|_| text(rest)).collect_vec();
        let starts = (0..number(rest, 4)).map(|_| number(rest, 8)).collect_vec();
        assert_eq!(total, lengths.iter().sum::<u64>());
        pieces.extend(itertools::izip!(std::iter::repeat(class), paths, starts, lengths));
    }
    pieces.sort();
    pieces
}
