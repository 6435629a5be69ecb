//! The input formats and codecs whose way of splitting rjob knows.

use crate::hadoop::fs::FileStatus;
use crate::hadoop::path::FsPath;
use crate::hadoop::site::Effective;

/// Suffixes of codecs that Hadoop lacks, but that a jar on the classpath may register unannounced.
const FOREIGN_SUFFIXES: [&str; 9] =
    ["lzo", "lzo_deflate", "lzma", "xz", "br", "sz", "4mc", "4mz", "bgz"];

/// Packages whose codecs use only the suffixes of [`Codec`] and [`FOREIGN_SUFFIXES`].
const KNOWN_CODEC_PACKAGES: [&str; 2] =
    ["org.apache.hadoop.io.compress.", "com.hadoop.compression.lzo."];

/// A compression codec that comes with Hadoop.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant is its codec's name")]
pub enum Codec {
    Bzip2,
    Deflate,
    Gzip,
    Lz4,
    Snappy,
    Zstandard,
}

impl Codec {
    /// The codec that Hadoop picks for a file, by its suffix.
    pub fn of(path: &FsPath) -> Option<Self> {
        match suffix(path)?.as_str() {
            "bz2" => Some(Self::Bzip2),
            "deflate" => Some(Self::Deflate),
            "gz" => Some(Self::Gzip),
            "lz4" => Some(Self::Lz4),
            "snappy" => Some(Self::Snappy),
            "zst" => Some(Self::Zstandard),
            _ => None,
        }
    }
}

fn suffix(path: &FsPath) -> Option<String> {
    path.name().rsplit_once('.').map(|(_, suffix)| suffix.to_ascii_lowercase())
}

/// How a family of formats cuts files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    Text,
    FixedLength,
    Sequence,
    Lines,
    Combine,
}

impl Rule {
    pub(super) fn may_cut(self, path: &FsPath) -> bool {
        match (self, Codec::of(path)) {
            (Self::Sequence | Self::Lines, _) | (_, None) => true,
            (Self::Text | Self::Combine, Some(codec)) => codec == Codec::Bzip2,
            (Self::FixedLength, Some(_)) => false,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Format {
    pub rule: Rule,
    pub is_new_api: bool,
}

impl Format {
    /// The job's input format, or why rjob cannot stand in for it.
    pub(super) fn of(conf: Effective<'_>) -> Result<Self, String> {
        let is_new_api = conf.boolean("mapred.mapper.new-api").unwrap_or(false);
        let (key, package) = if is_new_api {
            ("mapreduce.job.inputformat.class", "org.apache.hadoop.mapreduce.lib.input.")
        } else {
            ("mapred.input.format.class", "org.apache.hadoop.mapred.")
        };
        let Some(class) = conf.get(key) else {
            return Ok(Self { rule: Rule::Text, is_new_api });
        };
        let class = class.trim();
        let name = class.strip_prefix(package).map(|name| name.trim_start_matches("lib."));
        let rule = match name {
            Some("TextInputFormat" | "KeyValueTextInputFormat") => Rule::Text,
            None if class == "org.apache.hadoop.streaming.StreamInputFormat" => Rule::Text,
            Some("FixedLengthInputFormat") => Rule::FixedLength,
            Some(
                "SequenceFileInputFormat"
                | "SequenceFileAsTextInputFormat"
                | "SequenceFileAsBinaryInputFormat",
            ) => Rule::Sequence,
            Some("NLineInputFormat") => Rule::Lines,
            Some("CombineTextInputFormat" | "CombineSequenceFileInputFormat") => Rule::Combine,
            _ => return Err(format!("the input format {class} makes its own splits")),
        };
        Ok(Self { rule, is_new_api })
    }

    pub(super) fn split_class(self) -> &'static str {
        match (self.rule, self.is_new_api) {
            (Rule::Combine, true) => "org.apache.hadoop.mapreduce.lib.input.CombineFileSplit",
            (Rule::Combine, false) => "org.apache.hadoop.mapred.lib.CombineFileSplit",
            (_, true) => "org.apache.hadoop.mapreduce.lib.input.FileSplit",
            (_, false) => "org.apache.hadoop.mapred.FileSplit",
        }
    }
}

/// Why only Java code can split this job's input, if so: its own format, path filter or codec.
pub fn needs_java(conf: Effective<'_>, files: &[FileStatus]) -> Option<String> {
    let format = match Format::of(conf) {
        Ok(format) => format,
        Err(reason) => return Some(reason),
    };
    if let Some(filter) = conf.get("mapreduce.input.pathFilter.class") {
        return Some(format!("the path filter {} picks the input files", filter.trim()));
    }
    if matches!(format.rule, Rule::Sequence | Rule::Lines) {
        return None;
    }
    let codecs = conf.get("io.compression.codecs").unwrap_or_default();
    let own_codec = codecs.split(',').map(str::trim).find(|class| {
        !class.is_empty() && !KNOWN_CODEC_PACKAGES.iter().any(|package| class.starts_with(package))
    });
    files.iter().filter(|file| !file.is_dir && Codec::of(&file.path).is_none()).find_map(|file| {
        let path = &file.path;
        if FOREIGN_SUFFIXES.contains(&suffix(path)?.as_str()) {
            return Some(format!("{path} needs a codec that does not come with Hadoop"));
        }
        own_codec.map(|codec| format!("the codec {codec} may claim {path}"))
    })
}
