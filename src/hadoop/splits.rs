//! Cuts input files into the splits that Hadoop's client would make.

use super::fs::{FileStatus, ReadFs};
use super::path::{FsPath, Namespace};
use super::site::Effective;
use crate::diagnostic::Diagnostic;

/// A range of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// The file.
    pub path: FsPath,
    /// The first byte.
    pub start: u64,
    /// The number of bytes.
    pub length: u64,
}

/// The input of one map task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// One piece, or several under a combining format.
    pub pieces: Vec<Piece>,
    /// Hosts that hold the data.
    pub hosts: Vec<String>,
}

/// A job's splits, in the order of its map tasks.
#[derive(Clone, Debug)]
pub struct Splits {
    /// The splits.
    pub splits: Vec<Split>,
    /// The Java class that reads one back.
    pub class: &'static str,
}

impl Splits {
    /// The bytes of job.split and of job.splitmetainfo.
    pub fn encode(&self, _namespace: &Namespace) -> (Vec<u8>, Vec<u8>) {
        todo!()
    }
}

/// Why only Java code can split this job's input, if so: its own format, path filter or codec.
pub fn needs_java(_conf: Effective<'_>, _files: &[FileStatus]) -> Option<String> {
    todo!()
}

/// Splits the entries of all of a job's inputs, by the format and API that `conf` names.
pub async fn compute(
    _fs: &dyn ReadFs,
    _conf: Effective<'_>,
    _files: &[FileStatus],
) -> Result<Splits, Diagnostic> {
    todo!()
}
