//! Tells whether a run read the files that it set out to read.

use std::collections::BTreeMap;

use futures::future::try_join_all;

use crate::hadoop::fs::{FileStatus, FsResult, ReadFs};
use crate::hadoop::path::{FsPath, Namespace};
use crate::store::{InputFile, Record};

/// An input file that is no longer the one on record. One that has only grown was read up to its
/// earlier size; one that is gone was read in time, or the run would have failed.
pub async fn replaced_input(
    fs: &dyn ReadFs,
    namespace: &Namespace,
    record: &Record,
) -> FsResult<Option<FsPath>> {
    let mut folders: BTreeMap<_, BTreeMap<_, _>> = BTreeMap::new();
    for file in record.inputs.iter().flat_map(|input| input.files.iter()) {
        let path = namespace.locate(file.path());
        folders.entry(path.join("..")).or_default().insert(path, file);
    }
    let searches = folders.iter().map(async |(folder, files)| {
        let only_file = files.keys().next().filter(|_| files.len() == 1);
        let mut listed = fs.list(only_file.unwrap_or(folder)).await?.into_iter().flatten();
        FsResult::Ok(
            listed.find(|now| files.get(&now.path).is_some_and(|file| is_replaced(file, now))),
        )
    });
    Ok(try_join_all(searches).await?.into_iter().flatten().next().map(|file| file.path))
}

fn is_replaced(InputFile(_, size, modified, id): &InputFile, now: &FileStatus) -> bool {
    let has_grown = now.id == *id && now.length > *size;
    !now.is_dir && (now.length, now.modified) != (*size, *modified) && !has_grown
}
