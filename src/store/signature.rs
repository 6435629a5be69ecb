//! Tells whether an output is still as its run left it.

use futures::future::try_join_all;

use super::Digest;
use crate::hadoop::fs::{FsResult, ReadFs};
use crate::hadoop::path::FsPath;

/// Hashes the relative paths, sizes and times of all files in `outputs`; none if one is absent. A
/// rename changes none of these.
pub async fn signature(fs: &dyn ReadFs, outputs: &[FsPath]) -> FsResult<Option<String>> {
    let trees = try_join_all(outputs.iter().map(|output| fs.files_below(output))).await?;
    let mut digest = Digest::default();
    for (output, files) in outputs.iter().zip(trees) {
        let Some(files) = files else {
            return Ok(None);
        };
        digest.number(files.len() as u64);
        for file in files {
            let name = file.path.relative_to(output).unwrap_or_default();
            digest.text(name).number(file.length).number(file.modified.cast_unsigned());
        }
    }
    Ok(Some(digest.finish()))
}
