//! Globs and listings against `FileInputFormat.listStatus`, which calls `globStatus`.

use fastrand::Rng;
use itertools::Itertools as _;
use rjob::hadoop::glob::Glob;
use rjob::hadoop::listing::list_input;
use rjob::hadoop::path::FsPath;

use super::oracle::{Oracle, connect};
use crate::sample::{conf, pick};
use crate::support::Cluster;

const FOLDERS: &[&str] = &["a", "b", "ab", "a b", "a-b", "_t", ".d", "d=1", "d=12", "é"];
const FILES: &[&str] = &[
    "f",
    "f1",
    "f2.gz",
    "F",
    "f g",
    "f!",
    "f%",
    "f&",
    "f+",
    "f,",
    "f[1]",
    "f*",
    "f{",
    "f^",
    "f~",
    "_SUCCESS",
    ".crc",
    "fé",
    "f\u{ff5e}",
    "f\u{1f600}",
    "f\u{a0}",
];
const PARTS: &[&str] = &[
    "*",
    "*",
    "*",
    "*",
    "?",
    "a",
    "b",
    "f",
    "f*",
    "a*",
    "_t",
    ".*",
    "_*",
    "d=",
    "é",
    "[ab]",
    "[!a]",
    "[^f]*",
    "[a-f]",
    "[a-]",
    "[*]",
    r"[\[]",
    r"\*",
    r"\[1\]",
    r"\{",
    r"*\d",
    r"\w*",
    "{a,b}",
    "{a,a}",
    "{,b}",
    "{f,{a,ab}}",
    "{a/*,b/f*}",
    "{a/f,a/f}",
    "{a,{b/a,ab}}",
    r"{a/f\*,b}",
    "{",
    "[",
    "}",
    "]",
    ",",
    "+",
    "^",
    "[b-a]",
];

#[tokio::test]
async fn random_globs_list_what_hadoop_lists() {
    let mut rng = Rng::with_seed(1);
    let root = Cluster::shared().folder().to_string();
    let mut oracle = Oracle::default();
    let files = (0..400).map(|_| {
        let folders =
            (0..rng.usize(0..=3)).map(|_| format!("/{}", pick(&mut rng, FOLDERS))).join("");
        format!("{root}{folders}/{}", pick(&mut rng, FILES))
    });
    for file in files.unique() {
        oracle.put(&file, 1 << 20, b"");
    }
    let mut cases = Vec::new();
    for _ in 0..600 {
        let mut pattern = root.clone();
        for _ in 0..rng.usize(1..=3) {
            pattern.push('/');
            pattern.extend((0..pick(&mut rng, &[1, 1, 2])).map(|_| pick(&mut rng, PARTS)));
        }
        let recursive = rng.u8(..4) == 0;
        let escaped = pattern.replace('\\', r"\\").replace(',', r"\,");
        oracle.ask_with(
            "list",
            &conf(&[
                ("mapreduce.input.fileinputformat.inputdir", &escaped),
                ("mapreduce.input.fileinputformat.input.dir.recursive", &recursive.to_string()),
            ]),
        );
        cases.push((pattern, recursive));
    }

    let answers = oracle.answers();
    let fs = connect().await.fs;
    let mut with_files = 0;
    for ((pattern, recursive), answer) in cases.into_iter().zip_eq(answers) {
        let Ok(glob) = Glob::parse(&FsPath::new(&pattern)) else {
            // A stray `[` or `{` can pair up with a later part, in ways that rjob refuses.
            let is_stray = pattern.matches('[').count() != pattern.matches(']').count();
            assert!(answer.is_err() || is_stray, "{pattern} is fine for Hadoop");
            continue;
        };
        let listing = list_input(&*fs, &glob, recursive).await;
        match (listing, answer) {
            (Ok(listing), Ok(expected)) => {
                let found = listing.entries.iter().map(|entry| entry.path.as_str()).collect_vec();
                assert_eq!(found, expected, "{pattern}, recursive: {recursive}");
                assert!(!listing.folders.is_empty(), "{pattern}");
                with_files += usize::from(!found.is_empty());
            }
            (Ok(listing), Err(exception)) => {
                assert!(listing.folders.is_empty(), "{pattern}: {exception}");
            }
            (Err(error), answer) => assert!(answer.is_err(), "{pattern}: {error}"),
        }
    }
    assert!(with_files > 90, "only {with_files} patterns found files");
}
