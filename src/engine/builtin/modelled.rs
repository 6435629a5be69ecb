//! The line between what the built-in runner does and what it leaves to Hadoop.
//!
//! A property that MapReduce reads must be known to be modelled or harmless: any other sends the job
//! to Hadoop.

use super::input::Wording;
use super::settings::{INPUT_FORMAT, NLINE_FORMAT, Settings};
use crate::hadoop::catalogue::{
    default_value, is_owned_by_rjob, is_unknown_to_hadoop, significant_value,
};
use crate::hadoop::fs::FileStatus;
use crate::hadoop::site::Effective;
use crate::hadoop::splits::{Codec, needs_java};
use crate::job::mask;

/// Where the properties lie that can bear on a local streaming job.
const RELEVANT: &[&str] = &[
    "fs.file.",
    "fs.local.",
    "fs.permissions.",
    "io.serializations",
    "map.sort.",
    "mapred.",
    "mapreduce.",
    "stream.",
    "textinputformat.",
];

/// Properties that [`Settings`] or the splits follow, or that change nothing here. A name that ends in
/// a dot stands for all that start so.
const MODELLED: &[&str] = &[
    "mapred.combiner.class",
    "mapred.input.format.class",
    "mapred.mapper.class",
    "mapred.partitioner.class",
    "mapred.reducer.class",
    "mapreduce.application.",
    "mapreduce.fileoutputcommitter.marksuccessfuljobs",
    "mapreduce.input.fileinputformat.",
    "mapreduce.input.keyvaluelinerecordreader.key.value.separator",
    "mapreduce.input.lineinputformat.linespermap",
    "mapreduce.job.maps",
    "mapreduce.job.output.key.comparator.class",
    "mapreduce.job.reduces",
    "mapreduce.jobhistory.",
    "mapreduce.map.output.key.field.separator",
    "mapreduce.output.fileoutputformat.compress.",
    "mapreduce.output.textoutputformat.separator",
    "mapreduce.partition.",
    "stream.addenvironment",
    "stream.combine.streamprocessor",
    "stream.jobconf.truncate.limit",
    "stream.map.input.field.separator",
    "stream.map.input.ignoreKey",
    "stream.map.output.field.separator",
    "stream.map.streamprocessor",
    "stream.non.zero.exit.is.failure",
    "stream.num.",
    "stream.reduce.input.field.separator",
    "stream.reduce.output.field.separator",
    "stream.reduce.streamprocessor",
    "stream.stderr.reporter.prefix",
    "stream.tmpdir",
];

/// The one value that is modelled for a property, beside Hadoop's default.
fn modelled_value(name: &str) -> Option<&'static str> {
    Some(match name {
        "mapred.mapper.new-api" | "mapred.reducer.new-api" => "false",
        "mapred.map.runner.class" => "org.apache.hadoop.streaming.PipeMapRunner",
        "mapred.output.format.class" => "org.apache.hadoop.mapred.TextOutputFormat",
        "mapreduce.job.output.key.class"
        | "mapreduce.job.output.value.class"
        | "mapreduce.map.output.key.class"
        | "mapreduce.map.output.value.class" => "org.apache.hadoop.io.Text",
        "stream.map.input"
        | "stream.map.output"
        | "stream.reduce.input"
        | "stream.reduce.output" => "text",
        "stream.map.input.writer.class" | "stream.reduce.input.writer.class" => {
            "org.apache.hadoop.streaming.io.TextInputWriter"
        }
        "stream.map.output.reader.class" | "stream.reduce.output.reader.class" => {
            "org.apache.hadoop.streaming.io.TextOutputReader"
        }
        _ => return default_value(name),
    })
}

/// Why only Hadoop can run this job, if so: the setting or the file that is not modelled.
pub fn unsupported(conf: Effective<'_>, files: &[FileStatus]) -> Option<String> {
    let settings = match Settings::read(conf) {
        Ok(settings) => settings,
        Err(reason) => return Some(reason),
    };
    let mut names = conf.conf.iter().chain(conf.site.iter()).map(|(name, _)| name);
    if let Some(name) = names.find(|name| !is_modelled(conf, name)) {
        return Some(not_modelled(conf, name));
    }
    let counts_raw_lines = conf.get(INPUT_FORMAT).is_some_and(|class| class.trim() == NLINE_FORMAT);
    let is_readable = |file: &&FileStatus| match Codec::of(&file.path) {
        None => true,
        _ if counts_raw_lines => false,
        Some(Codec::Gzip) => true,
        // Hadoop's offsets into bzip2 mix compressed and plain bytes.
        Some(Codec::Bzip2) => !matches!(settings.wording, Wording::OffsetAndLine(_)),
        Some(_) => false,
    };
    match files.iter().filter(|file| !file.is_dir).find(|file| !is_readable(file)) {
        Some(file) => Some(format!("it does not decompress {}", file.path)),
        None => needs_java(conf, files),
    }
}

/// Names a property, with its value if that is a plain word or a class.
pub(super) fn not_modelled(conf: Effective<'_>, name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || ".,-$ ".contains(c);
    match conf.get(name).filter(|value| value.chars().all(is_plain) && !name.contains(".env")) {
        Some(value) => format!("it does not model {name} = {}", mask::value(name, &value)),
        None => format!("it does not model {name}"),
    }
}

fn is_modelled(conf: Effective<'_>, name: &str) -> bool {
    let Some(value) = conf.get(name) else { return true };
    let covers = |entry: &&str| *entry == name || (entry.ends_with('.') && name.starts_with(entry));
    !RELEVANT.iter().any(|prefix| name.starts_with(prefix))
        || MODELLED.iter().any(covers)
        || modelled_value(name) == Some(value.trim())
        || is_owned_by_rjob(name)
        || is_unknown_to_hadoop(name)
        || significant_value(name, &value).is_none()
}
