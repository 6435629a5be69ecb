//! Reads aggregated logs straight from HDFS, for a cluster whose history server does not serve them.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufRead, BufReader, Read};

use flate2::bufread::ZlibDecoder;
use futures::{StreamExt as _, TryStreamExt as _};
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::hadoop::connection::Connection;
use crate::hadoop::fs::FileStatus;

const TFILE_MAGIC: u128 = 0xd111_d368_91b5_d7b6_39df_4140_92ba_e150;
const ZLIB_FIRST_BYTE: u8 = 0x78;

/// A container's id, and the name of one of its logs.
pub type LogKey = (String, String);

/// Where NodeManagers leave the logs of ended applications: one file for each node.
#[derive(Clone)]
pub(super) struct Archive(Connection);

impl Archive {
    pub fn new(connection: &Connection) -> Self {
        Self(connection.clone())
    }

    /// The last `tail` bytes of those `wanted` logs that can be read.
    pub async fn read(
        &self,
        application: &str,
        user: &str,
        mut wanted: HashSet<LogKey>,
        tail: Option<u64>,
    ) -> HashMap<LogKey, Vec<u8>> {
        let mut found = HashMap::new();
        for file in self.node_files(application, user).await.unwrap_or_default() {
            if wanted.is_empty() {
                break;
            }
            let Ok(stream) = self.0.fs.open(&file.path).await else { continue };
            let reader =
                SyncIoBridge::new(StreamReader::new(stream.map_err(io::Error::other).fuse()));
            let keys = wanted.clone();
            let read = move || read_aggregated(reader, |key| keys.contains(key), tail);
            if let Ok(Ok(logs)) = tokio::task::spawn_blocking(read).await {
                wanted.retain(|key| !logs.contains_key(key));
                found.extend(logs);
            }
        }
        found
    }

    async fn node_files(&self, application: &str, user: &str) -> Option<Vec<FileStatus>> {
        let setup = &self.0.setup;
        let own = |key: &str| setup.site.get(&format!("yarn.log-aggregation.TFile.{key}"));
        let shared = |key: &str| setup.site.get(&format!("yarn.nodemanager.{key}"));
        let root = own("remote-app-log-dir").or_else(|| shared("remote-app-log-dir"));
        let root = setup.namespace.resolve(root.as_deref().unwrap_or("/tmp/logs")).ok()?;
        let base = shared("remote-app-log-dir-suffix").unwrap_or("logs".into());
        let suffix = own("remote-app-log-dir-suffix").unwrap_or(format!("{base}-tfile").into());
        let bucket = application.rsplit('_').next()?.parse::<u64>().ok()? % 10_000;
        // Hadoop 3.3 brought the buckets.
        for folder in [format!("bucket-{suffix}/{bucket:04}"), suffix.to_string(), base.to_string()]
        {
            let path = root.join(&format!("{user}/{folder}/{application}"));
            if let Some(mut files) = self.0.fs.list(&path).await.ok()? {
                files.retain(|file| !file.path.name().ends_with(".tmp"));
                return Some(files);
            }
        }
        None
    }
}

/// The last `tail` bytes of each wanted log in one node's file: a TFile, plain or with `gz` blocks.
/// Reads front to back, and so needs no index and no more memory than the result.
pub fn read_aggregated(
    file: impl Read,
    is_wanted: impl Fn(&LogKey) -> bool,
    tail: Option<u64>,
) -> io::Result<HashMap<LogKey, Vec<u8>>> {
    let mut file = BufReader::new(file);
    if u128::from_be_bytes(array(&mut file)?) != TFILE_MAGIC {
        return Err(io::Error::other("not a TFile"));
    }
    let mut logs = HashMap::new();
    let mut visit = |container: &str, value: &mut dyn BufRead| {
        while container.starts_with("container_") && !value.fill_buf()?.is_empty() {
            let key = (container.to_owned(), java_text(value)?);
            let length: u64 = java_text(value)?.parse().map_err(io::Error::other)?;
            let kept = if is_wanted(&key) { length.min(tail.unwrap_or(length)) } else { 0 };
            io::copy(&mut value.take(length - kept), &mut io::sink())?;
            if is_wanted(&key) {
                value.take(kept).read_to_end(logs.entry(key).or_default())?;
            }
        }
        Ok(())
    };
    while file.fill_buf()?.first() == Some(&ZLIB_FIRST_BYTE) {
        records(&mut BufReader::new(ZlibDecoder::new(&mut file)), &mut visit)?;
    }
    records(&mut file, &mut visit)?;
    Ok(logs)
}

/// Visits keys and values, up to the end of a compressed block, or up to the metadata that follows
/// the last block: that starts with a zero, which no key's length is.
fn records(
    input: &mut impl BufRead,
    visit: &mut impl FnMut(&str, &mut dyn BufRead) -> io::Result<()>,
) -> io::Result<()> {
    while input.fill_buf()?.first().is_some_and(|byte| *byte != 0) {
        let length = vint(input)?.unsigned_abs();
        let key = java_text(&mut input.take(length))?;
        let mut value = BufReader::new(Chunks { input: &mut *input, left: 0, is_last: false });
        visit(&key, &mut value)?;
        io::copy(&mut value, &mut io::sink())?;
    }
    Ok(())
}

/// A value: chunks that each start with their length, which is negative for all but the last.
struct Chunks<R> {
    input: R,
    left: u64,
    is_last: bool,
}

impl<R: Read> Read for Chunks<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.left == 0 && !self.is_last {
            let length = vint(&mut self.input)?;
            (self.left, self.is_last) = (length.unsigned_abs(), length >= 0);
        }
        let count = (&mut self.input).take(self.left).read(buffer)?;
        self.left -= count as u64;
        Ok(count)
    }
}

/// TFile's own variable-length integer, which is not Writable's.
fn vint(input: &mut impl Read) -> io::Result<i64> {
    let first = i64::from(i8::from_be_bytes(array(input)?));
    let (high, more) = match first {
        -32.. => (first, 0),
        -72..=-33 => (first + 52, 1),
        -104..=-73 => (first + 88, 2),
        -120..=-105 => (first + 112, 3),
        _ => return Err(io::Error::other("a length beyond that of any key or chunk")),
    };
    (0..more)
        .try_fold(high, |value, _| Ok(value << 8 | i64::from(u8::from_be_bytes(array(input)?))))
}

/// What `DataOutput.writeUTF` wrote.
fn java_text(input: &mut (impl Read + ?Sized)) -> io::Result<String> {
    let mut text = vec![0; u16::from_be_bytes(array(input)?).into()];
    input.read_exact(&mut text)?;
    Ok(String::from_utf8_lossy(&text).into_owned())
}

fn array<const N: usize>(input: &mut (impl Read + ?Sized)) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}
