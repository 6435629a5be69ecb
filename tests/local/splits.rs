//! What a one-node cluster cannot show of splits: hosts and racks, costs, limits, and refusals.

use rjob::diagnostic::Diagnostic;
use rjob::hadoop::fs::{BlockLocation, FileStatus, ReadFs as _};
use rjob::hadoop::local::LocalFs;
use rjob::hadoop::path::FsPath;
use rjob::hadoop::site::Site;
use rjob::hadoop::splits::{Split, compute, needs_java};

use crate::sample::{WatchedFs, conf};

const MAX_SIZE: &str = "mapreduce.input.fileinputformat.split.maxsize";
const COMBINE: (&str, &str) =
    ("mapred.input.format.class", "org.apache.hadoop.mapred.lib.CombineTextInputFormat");

async fn file(name: &str, length: u64) -> FileStatus {
    let template = LocalFs.status(&FsPath::root()).await.unwrap().unwrap();
    FileStatus { path: FsPath::new(name), is_dir: false, length, block_size: 100, ..template }
}

/// Blocks of 100 bytes, each with replicas written as `rack/host`.
fn placed(file: &FileStatus, blocks: &[&[&str]]) -> WatchedFs {
    let blocks = blocks.iter().zip(0..).map(|(replicas, index)| BlockLocation {
        offset: index * 100,
        length: 100,
        hosts: replicas.iter().map(|replica| replica.split_once('/').unwrap().1.into()).collect(),
        topology_paths: replicas.iter().map(|replica| format!("/{replica}:9866")).collect(),
    });
    WatchedFs { blocks: [(file.path.clone(), blocks.collect())].into(), ..Default::default() }
}

async fn split(
    fs: &WatchedFs,
    properties: &[(&str, &str)],
    files: &[FileStatus],
) -> Result<Vec<Split>, Diagnostic> {
    Ok(compute(fs, Site::default().with(&conf(properties)), files).await?.splits)
}

#[tokio::test]
async fn only_files_that_gain_from_locality_are_located() {
    let fs = WatchedFs::default();
    let large = FileStatus { block_size: 128 << 20, ..file("large", 9 << 20).await };
    let files = [file("small", 100).await, file("blocks", 101).await, large];
    split(&fs, &[], &files).await.unwrap();
    assert_eq!(fs.take_calls(), ["locate blocks", "locate large"]);
}

#[tokio::test]
async fn a_split_over_several_blocks_goes_to_the_rack_that_holds_most() {
    let files = [file("a.gz", 300).await];
    let fs = placed(&files[0], &[&["r1/a", "r2/c"], &["r1/a", "r2/d"], &["r3/e", "r2/d"]]);
    assert_eq!(split(&fs, &[], &files).await.unwrap()[0].hosts, ["d", "c"]);
    let new_api = [("mapred.mapper.new-api", "true")];
    assert_eq!(split(&fs, &new_api, &files).await.unwrap()[0].hosts, ["a", "c"]);
}

#[tokio::test]
async fn combined_splits_keep_to_one_host_and_then_to_one_rack() {
    let files = [file("a", 500).await];
    let fs = placed(&files[0], &[&["r1/a"], &["r2/c"], &["r1/b"], &["r2/c"], &["r3/e"]]);
    let splits = split(&fs, &[COMBINE, (MAX_SIZE, "200")], &files).await.unwrap();
    let starts = |split: &Split| split.pieces.iter().map(|piece| piece.start).collect::<Vec<_>>();
    let found: Vec<_> = splits.iter().map(|split| (starts(split), split.hosts.join(" "))).collect();
    let expected = [(vec![100, 300], "c"), (vec![0, 200], "a b"), (vec![400], "e")];
    assert_eq!(found, expected.map(|(starts, hosts)| (starts, hosts.to_owned())));
}

#[tokio::test]
async fn too_many_splits_and_subfolders_are_refused() {
    let fs = WatchedFs::default();
    let huge = [file("a", 1 << 40).await];
    for properties in [&[][..], &[COMBINE, (MAX_SIZE, "1")]] {
        let error = split(&fs, properties, &huge).await.unwrap_err();
        assert!(error.message.contains("more than 3000000 map tasks"), "{error}");
    }
    let limit = [("mapreduce.job.max.map", "1")];
    let error = split(&fs, &limit, &[file("a", 50).await]).await.unwrap_err();
    assert!(error.message.contains("gives 2 map tasks"), "{error}");
    let folder = [FileStatus { is_dir: true, ..file("sub", 0).await }];
    assert!(split(&fs, &[], &folder).await.unwrap_err().message.contains("the folder /sub"));
}

#[tokio::test]
async fn what_rjob_cannot_know_is_left_to_java() {
    let lzo = ("io.compression.codecs", "com.hadoop.compression.lzo.LzopCodec");
    let own = ("io.compression.codecs", "org.apache.hadoop.io.compress.GzipCodec, com.acme.Crypt");
    for (property, name, reason) in [
        (("mapred.input.format.class", "com.acme.TextInputFormat"), "a", Some("com.acme.Text")),
        (("mapreduce.input.pathFilter.class", "com.acme.Filter"), "a", Some("com.acme.Filter")),
        (own, "a.enc", Some("com.acme.Crypt")),
        (own, "a.gz", None),
        (own, "part-00000", None),
        (lzo, "a.txt", None),
        (COMBINE, "a.LZO", Some("a.LZO")),
    ] {
        let files = [file(name, 1).await];
        let found = needs_java(Site::default().with(&conf(&[property])), &files);
        match (&found, reason) {
            (Some(found), Some(reason)) => assert!(found.contains(reason), "{found}"),
            _ => assert_eq!(found.as_deref(), reason, "{property:?} {name}"),
        }
    }
}
