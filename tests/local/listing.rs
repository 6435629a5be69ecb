//! What a listing costs, and what it tells beyond Hadoop's.

use rjob::hadoop::glob::Glob;
use rjob::hadoop::listing::{Listing, list_input};
use rjob::hadoop::path::FsPath;

use crate::sample::WatchedFs;
use crate::support::Sandbox;

async fn list(fs: &WatchedFs, pattern: &str) -> Listing {
    let sandbox = Sandbox::new();
    for file in ["in/a/part", "in/a/_SUCCESS", "in/b/part", "in/.rjob/record"] {
        sandbox.write(file, "");
    }
    let pattern = FsPath::new(sandbox.path(pattern).to_str().unwrap());
    list_input(fs, &Glob::parse(&pattern).unwrap(), false).await.unwrap()
}

fn folders(listing: &Listing) -> Vec<(&str, Option<String>)> {
    let folders = listing.folders.iter();
    folders.map(|f| (f.path.name(), f.hidden.as_ref().map(|names| names.join(" ")))).collect()
}

#[tokio::test]
async fn a_plain_path_costs_one_call() {
    let fs = WatchedFs::default();
    assert_eq!(folders(&list(&fs, "in/a").await), [("a", Some("_SUCCESS".to_owned()))]);
    assert_eq!(folders(&list(&fs, "in/a/part").await), [("a", None)]);
    assert_eq!(folders(&list(&fs, "in/absent").await), []);
    assert_eq!(fs.take_calls(), ["list a", "list part", "list absent"]);
}

#[tokio::test]
async fn a_glob_lists_each_folder_once_and_stays_out_of_the_records() {
    let fs = WatchedFs::default();
    let listing = list(&fs, "in/*/*").await;
    assert_eq!(listing.entries.len(), 2);
    assert_eq!(folders(&listing), [("a", Some("_SUCCESS".to_owned())), ("b", Some(String::new()))]);
    assert_eq!(fs.take_calls(), ["list in", "list a", "list b"]);
}
