//! Finds a job's input files as `FileInputFormat` does.

use super::fs::{FileStatus, FsResult, ReadFs};
use super::glob::Glob;
use super::path::FsPath;

/// What one input path gives.
#[derive(Clone, Debug, Default)]
pub struct Listing {
    /// The files in Hadoop's order. Without recursion, subfolders are among them.
    pub entries: Vec<FileStatus>,
    /// Each folder that the path matched, or that holds a file that it matched. Empty if it matched
    /// nothing.
    pub folders: Vec<InputFolder>,
}

/// A folder that input comes from.
#[derive(Clone, Debug)]
pub struct InputFolder {
    /// Where it is.
    pub path: FsPath,
    /// Its hidden entries, such as `_SUCCESS`; `None` if the folder itself was not listed.
    pub hidden: Option<Vec<String>>,
}

/// Whether Hadoop leaves a name out of a job's input.
pub fn is_hidden(name: &str) -> bool {
    name.starts_with(['_', '.'])
}

/// Lists one input. A path without wildcards costs one call; a glob never looks inside `.rjob`.
pub async fn list_input(_fs: &dyn ReadFs, _glob: &Glob, _recursive: bool) -> FsResult<Listing> {
    todo!()
}
