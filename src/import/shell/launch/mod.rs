//! Reads the command line of one job: `hadoop jar`, streaming, or a class.

mod driver;
mod streaming;

use std::path::Path;

use super::Invocation;
use crate::hadoop::catalogue::current_name;
use crate::hadoop::options::{Argument, Flag};
use crate::hadoop::xml::read_properties;
use crate::import::draft::{Draft, base_name, is_class_name};
use crate::import::estate::Estate;
use crate::import::holes::{Holes, is_fixed, is_hole};
use crate::translate::resources;

const LAUNCHERS: &[&str] = &["hadoop", "hdfs", "mapred", "yarn"];

/// The words from the subcommand on, if `words` start with one of Hadoop's launchers.
pub fn after_launcher(holes: &Holes, words: &[String]) -> Option<Vec<String>> {
    let (first, mut rest) = words.split_first()?;
    while let [option, _, after @ ..] = rest
        && matches!(option.as_str(), "--config" | "--loglevel")
    {
        rest = after;
    }
    let subcommand = rest.first()?.as_str();
    let is_open = first.ends_with(is_hole);
    let is_launcher = LAUNCHERS.contains(&base_name(&holes.guess(first)));
    // After `sudo -u hdfs` or `chown hadoop`, no subcommand follows.
    let is_subcommand = !subcommand.starts_with('-') && !LAUNCHERS.contains(&base_name(subcommand));
    if is_launcher && is_subcommand && (!subcommand.contains('/') || !is_fixed(subcommand))
        || is_open && ["jar", "fs", "dfs", "streaming"].contains(&subcommand)
    {
        return Some(rest.to_vec());
    }
    let starts_streaming = is_open && subcommand.starts_with('-') && has_streaming_options(rest);
    starts_streaming.then(|| [&["streaming".to_owned()], rest].concat())
}

/// Whether a call, from its subcommand on, starts a job.
pub fn is_job(words: &[String]) -> bool {
    match words {
        [subcommand, _, ..] if subcommand == "jar" || subcommand == "streaming" => true,
        [subcommand, option, _, ..] if subcommand == "job" => option == "-submit",
        [class, ..] => {
            is_class_name(class) || !is_fixed(class) && words.iter().any(|it| it == "-D")
        }
        [] => false,
    }
}

fn has_streaming_options(words: &[String]) -> bool {
    [Flag::Input, Flag::Mapper].iter().all(|flag| words.iter().any(|word| word == flag.spelling()))
}

pub fn draft(estate: &mut Estate<'_>, call: &Invocation) -> Draft {
    let mut reader = Reader { estate, call, draft: Draft::new(&call.at) };
    match call.words.as_slice() {
        [subcommand, jar, rest @ ..] if subcommand == "jar" => {
            let name = reader.estate.holes.guess(jar).to_lowercase();
            if base_name(&name).contains("streaming") || has_streaming_options(rest) {
                // Some distributions' jars need the class named.
                let is_named = rest.first().is_some_and(|word| is_class_name(word));
                reader.streaming(&rest[usize::from(is_named)..]);
            } else {
                reader.driver(Some(jar), rest);
            }
        }
        [first, rest @ ..]
            if first == "streaming" || first.starts_with("org.apache.hadoop.streaming.") =>
        {
            reader.streaming(rest);
        }
        words => reader.driver(None, words),
    }
    let Reader { estate, mut draft, .. } = reader;
    estate.take_paths(&mut draft, &call.folder);
    draft
}

struct Reader<'r, 'e> {
    estate: &'r mut Estate<'e>,
    call: &'r Invocation,
    draft: Draft,
}

impl Reader<'_, '_> {
    fn variable(&self, name: &str) -> &str {
        self.call.environment.get(name).map_or("", String::as_str)
    }

    /// Where a script that names a file by a relative path was most likely started.
    fn folder_for(&self, written: &str) -> &Path {
        let path = written.split(['#', ',']).next().unwrap_or_default();
        let is_in = |folder: &Path| folder.join(path).exists();
        if !is_in(&self.call.folder) && is_in(self.estate.root) {
            self.estate.root
        } else {
            &self.call.folder
        }
    }

    fn shipped(&mut self, written: &str) -> String {
        let folder = self.folder_for(written).to_owned();
        self.estate.shipped(&folder, written)
    }

    fn shipped_list(&mut self, list: &str) -> Vec<String> {
        if self.estate.holes.only(list).is_some() {
            return vec![self.estate.holes.list(format!("{list} | split(',') | list"))];
        }
        let folder = self.folder_for(list).to_owned();
        self.estate.shipped_list(&folder, list)
    }

    /// Takes the heap from the client's variables, and gives its other JVM options.
    fn client_options(&mut self) -> Vec<String> {
        let options =
            ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"].map(|name| self.variable(name)).join(" ");
        let sizes = ["HADOOP_HEAPSIZE_MAX", "HADOOP_HEAPSIZE"].map(|name| self.variable(name));
        let size = sizes.into_iter().find(|size| !size.is_empty()).unwrap_or_default().to_owned();
        let unit = if size.ends_with(|c: char| c.is_ascii_digit()) { "m" } else { "" };
        let heap = resources::max_heap(&format!("-Xmx{size}{unit} {options}"));
        self.draft.client_heap = heap.filter(|heap| *heap > 0);
        let others =
            options.split_whitespace().filter(|it| heap.is_none() || !it.starts_with("-Xmx"));
        let open_heap = (heap.is_none() && !size.is_empty()).then(|| format!("-Xmx{size}m"));
        open_heap.into_iter().chain(others.map(str::to_owned)).collect()
    }

    fn generic_option(&mut self, flag: Flag, value: &str) {
        match flag {
            Flag::Define => match value.split_once('=') {
                Some((name, value)) => self.draft.set(name, value),
                None => self.draft.note(format!("`-D {value}` is left out: it is not NAME=VALUE")),
            },
            Flag::Conf => {
                let path = self.folder_for(value).join(value);
                let file =
                    Some(path).filter(|it| it.is_file()).and_then(|it| self.estate.open(&it).ok());
                match file.and_then(|file| read_properties(&file.source, Some(file.folder())).ok())
                {
                    // Whatever the order on the command line, `-D` wins.
                    Some(properties) => properties.into_iter().for_each(|property| {
                        let name = current_name(&property.name).to_owned();
                        self.draft.conf.entry(name).or_insert(property.value);
                    }),
                    None => self
                        .draft
                        .note(format!("`-conf {value}` could not be read: add its properties")),
                }
            }
            Flag::Files => {
                let files = self.shipped_list(value);
                self.draft.files.extend(files);
            }
            Flag::Libjars => {
                let libjars = self.shipped_list(value);
                self.draft.libjars.extend(libjars);
            }
            Flag::Archives => {
                let archives = self.shipped_list(value);
                self.draft.archives.extend(archives);
            }
            Flag::ResourceManager | Flag::FileSystem | Flag::Background | Flag::Verbose => {}
            _ => self.draft.note(format!("`{}` is not carried over", flag.spelling())),
        }
    }

    /// The file system must be known before any path is written down.
    fn find_filesystem(&mut self, arguments: &[Argument<'_>]) {
        for argument in arguments {
            match (argument.flag, argument.value.split_once('=')) {
                (Some(Flag::FileSystem), _) => self.estate.add_filesystem(argument.value),
                (Some(Flag::Define), Some((name, value)))
                    if current_name(name) == "fs.defaultFS" =>
                {
                    self.estate.add_filesystem(value);
                }
                _ => {}
            }
        }
    }
}
