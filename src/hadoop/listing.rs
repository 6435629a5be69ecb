//! Finds a job's input files as `FileInputFormat` does.

use std::collections::BTreeMap;

use futures::{StreamExt as _, TryStreamExt as _};

use super::fs::{FileStatus, FsResult, ReadFs};
use super::glob::{Glob, Segment};
use super::path::FsPath;

/// How many requests one step of a listing has in flight.
const CONCURRENCY: usize = 32;

/// The folder of rjob's own records, which no wildcard enters.
const RECORDS_FOLDER: &str = ".rjob";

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
pub async fn list_input(fs: &dyn ReadFs, glob: &Glob, recursive: bool) -> FsResult<Listing> {
    let walks = glob.alternatives().iter().map(|segments| walk(fs, segments, is_hidden));
    let mut matches = Vec::new();
    let mut folders = BTreeMap::new();
    for found in in_order(walks.collect()).await? {
        matches.extend(found.matches);
        folders.extend(found.folders.into_iter().map(|folder| (folder.path, folder.hidden)));
    }
    if matches.len() > 1 {
        matches.sort_by_cached_key(|found| uri_order(found.path()));
    }

    let unlisted = matches.iter().filter(|found| matches!(found, Match::Unlisted(_)));
    let lists = unlisted.map(|found| fs.list(found.path())).collect();
    let mut lists = in_order(lists).await?.into_iter();
    let mut entries = Vec::new();
    for found in matches {
        match found {
            Match::File(file) => entries.push(file),
            Match::Unlisted(path) => match lists.next().flatten() {
                None => {}
                Some(file) if is_file_itself(&path, &file) => {
                    folders.entry(path.join("..")).or_insert(None);
                    entries.extend(file);
                }
                Some(children) => {
                    folders.insert(path, Some(hidden_names(&children)));
                    entries.extend(visible(children));
                }
            },
        }
    }
    while recursive && entries.iter().any(|entry| entry.is_dir) {
        entries = descend(fs, entries).await?;
    }
    let folders = folders.into_iter().map(|(path, hidden)| InputFolder { path, hidden });
    Ok(Listing { entries, folders: folders.collect() })
}

/// Whether a glob matches anything. A hidden name counts only where the glob spells its start, as in
/// `_SUCCESS` or `_S*`: `*` must not take `_temporary` for data. A path without wildcards costs one call.
pub async fn exists(fs: &dyn ReadFs, glob: &Glob) -> FsResult<bool> {
    for segments in glob.alternatives() {
        let wants_hidden = segments.last().is_some_and(|last| is_hidden(last.prefix()));
        let is_left_out = if wants_hidden { |_: &str| false } else { is_hidden };
        let matches = walk(fs, segments, is_left_out).await?.matches;
        if matches.iter().any(|found| matches!(found, Match::File(_))) {
            return Ok(true);
        }
        for matches in matches.chunks(CONCURRENCY) {
            let statuses = in_order(matches.iter().map(|found| fs.status(found.path())).collect());
            if statuses.await?.iter().any(Option::is_some) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Awaits calls concurrently, and gives their results in the order of the calls.
pub(super) async fn in_order<T, E>(
    calls: Vec<impl Future<Output = Result<T, E>>>,
) -> Result<Vec<T>, E> {
    futures::stream::iter(calls).buffered(CONCURRENCY).try_collect().await
}

enum Match {
    File(FileStatus),
    /// A folder, or a name that may be a file, a folder or absent: listing it tells which.
    Unlisted(FsPath),
}

impl Match {
    fn path(&self) -> &FsPath {
        match self {
            Self::File(file) => &file.path,
            Self::Unlisted(path) => path,
        }
    }
}

#[derive(Default)]
struct Found {
    matches: Vec<Match>,
    /// The folders in which a wildcard matched files.
    folders: Vec<InputFolder>,
}

async fn walk(
    fs: &dyn ReadFs,
    segments: &[Segment],
    is_left_out: fn(&str) -> bool,
) -> FsResult<Found> {
    let mut found = Found::default();
    let mut paths = vec![FsPath::root()];
    for (index, segment) in segments.iter().enumerate() {
        if let Some(name) = segment.literal() {
            paths = paths.iter().map(|path| path.join(name)).collect();
            continue;
        }
        let is_last = index + 1 == segments.len();
        let lists = in_order(paths.iter().map(|path| fs.list(path)).collect()).await?;
        for (path, children) in std::mem::take(&mut paths).into_iter().zip(lists) {
            let Some(children) = children.filter(|list| !is_file_itself(&path, list)) else {
                continue;
            };
            let hidden = Some(hidden_names(&children));
            let files_before = found.matches.len();
            for child in children {
                let name = child.path.name();
                if name == RECORDS_FOLDER || !segment.matches(name) {
                    continue;
                }
                if child.is_dir {
                    paths.push(child.path);
                } else if is_last && !is_left_out(name) {
                    found.matches.push(Match::File(child));
                }
            }
            if found.matches.len() > files_before {
                found.folders.push(InputFolder { path, hidden });
            }
        }
    }
    let named = paths.into_iter().filter(|path| !is_left_out(path.name()));
    found.matches.extend(named.map(Match::Unlisted));
    Ok(found)
}

/// Puts each folder's entries in its place.
async fn descend(fs: &dyn ReadFs, entries: Vec<FileStatus>) -> FsResult<Vec<FileStatus>> {
    let folders = entries.iter().filter(|entry| entry.is_dir);
    let lists = folders.map(|folder| fs.list(&folder.path)).collect();
    let mut lists = in_order(lists).await?.into_iter();
    let mut deeper = Vec::with_capacity(entries.len());
    for entry in entries {
        if entry.is_dir {
            deeper.extend(visible(lists.next().flatten().unwrap_or_default()));
        } else {
            deeper.push(entry);
        }
    }
    Ok(deeper)
}

fn is_file_itself(path: &FsPath, list: &[FileStatus]) -> bool {
    matches!(list, [only] if only.path == *path)
}

/// A folder's entries that count as input, in the order of HDFS, which compares signed bytes.
fn visible(mut entries: Vec<FileStatus>) -> impl Iterator<Item = FileStatus> {
    fn signed(entry: &FileStatus) -> impl Iterator<Item = i8> {
        entry.path.name().bytes().map(u8::cast_signed)
    }
    entries.sort_by(|a, b| signed(a).cmp(signed(b)));
    entries.into_iter().filter(|entry| !is_hidden(entry.path.name()))
}

fn hidden_names(entries: &[FileStatus]) -> Vec<String> {
    let names = entries.iter().map(|entry| entry.path.name());
    names.filter(|name| is_hidden(name)).map(str::to_owned).collect()
}

/// A key that sorts paths as Java sorts their URIs: percent-encoded, and by UTF-16 unit.
fn uri_order(path: &FsPath) -> Vec<u16> {
    let mut key = Vec::with_capacity(path.as_str().len());
    for c in path.as_str().chars() {
        if c.is_control() || c.is_whitespace() || "\"#%<>?[\\]^`{|}".contains(c) {
            let mut buffer = [0; 4];
            let bytes = c.encode_utf8(&mut buffer).bytes();
            key.extend(bytes.flat_map(|byte| {
                percent_encoding::percent_encode_byte(byte).bytes().map(u16::from)
            }));
        } else {
            key.extend_from_slice(c.encode_utf16(&mut [0; 2]));
        }
    }
    key
}
