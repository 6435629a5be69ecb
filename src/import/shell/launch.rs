//! Reads the command line of one job: `hadoop jar`, streaming, or a class.

use std::path::Path;

use itertools::Itertools as _;

use super::Invocation;
use crate::artifact::LocalFile;
use crate::hadoop::catalogue::current_name;
use crate::hadoop::options::{self, Argument, Flag, Parser};
use crate::hadoop::xml::read_properties;
use crate::import::draft::{Draft, Driver, INPUT_DIR, base_name, is_class_name, split_paths};
use crate::import::estate::{Estate, with_link};
use crate::import::holes::{Holes, is_fixed, is_hole};
use crate::job::{Api, ClassRole};
use crate::translate::submission::OUTPUT_DIR;
use crate::translate::{command, resources, wiring};

const LAUNCHERS: &[&str] = &["hadoop", "hdfs", "mapred", "yarn"];
const SCRIPT_ENDINGS: &[&str] = &["py", "sh", "rb", "pl", "js", "R", "r", "awk", "php"];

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

    fn streaming(&mut self, words: &[String]) {
        self.draft.is_streaming = true;
        self.client_options();
        let arguments = options::parse(words, Parser::Streaming);
        self.find_filesystem(&arguments);
        let mut is_lazy = false;
        for Argument { flag, value, .. } in arguments {
            let class = |role| wiring::property(role, Api::Old);
            let Some(flag) = flag else {
                // It may be an option's value, and so a secret.
                let word = if value.starts_with('-') || !is_fixed(value) {
                    value.split('=').next()
                } else {
                    None
                };
                let word = word.map_or("a word".to_owned(), |word| format!("`{word}`"));
                self.draft
                    .note(format!("{word} is left out: it is not one of streaming's options"));
                continue;
            };
            match flag {
                Flag::Input => {
                    let paths = split_paths(value).into_iter().map(|it| it.replace("{\\,}", ","));
                    self.draft.inputs.extend(paths.map(|path| self.estate.target_path(&path)));
                }
                Flag::Output => self.draft.set(OUTPUT_DIR, value),
                Flag::Mapper => self.draft.set_program(ClassRole::Mapper, value),
                Flag::Combiner => self.draft.set_program(ClassRole::Combiner, value),
                Flag::Reducer => self.draft.set_program(ClassRole::Reducer, value),
                Flag::Partitioner => self.draft.set(class(ClassRole::Partitioner), value),
                Flag::InputFormat => self.draft.set(class(ClassRole::InputFormat), value),
                Flag::OutputFormat => self.draft.set(class(ClassRole::OutputFormat), value),
                Flag::InputReader => self.draft.set_record_reader(value),
                Flag::NumReduceTasks => self.draft.set("mapreduce.job.reduces", value),
                Flag::MapDebug => self.draft.set("mapreduce.map.debug.script", value),
                Flag::ReduceDebug => self.draft.set("mapreduce.reduce.debug.script", value),
                Flag::CmdEnv => self.draft.set_variable(value),
                Flag::LazyOutput => is_lazy = true,
                Flag::Io => ["map.input", "map.output", "reduce.input", "reduce.output"]
                    .iter()
                    .for_each(|end| self.draft.set(&format!("stream.{end}"), value)),
                Flag::File => {
                    let file = self.shipped(value);
                    // Streaming puts such a file on the classpath too.
                    if file.ends_with(".jar") {
                        &mut self.draft.libjars
                    } else {
                        &mut self.draft.files
                    }
                    .push(file);
                }
                Flag::CacheFile | Flag::CacheArchive => {
                    let (path, link) = value.split_once('#').unwrap_or((value, ""));
                    let entry = with_link(self.estate.on_target(path), link);
                    if flag == Flag::CacheFile {
                        &mut self.draft.files
                    } else {
                        &mut self.draft.archives
                    }
                    .push(entry);
                }
                generic => self.generic_option(generic, value),
            }
        }
        if is_lazy {
            let name = wiring::property(ClassRole::OutputFormat, Api::Old);
            let default =
                wiring::default_class(ClassRole::OutputFormat, Api::Old).unwrap_or_default();
            let format = self.draft.take(name).unwrap_or_else(|| default.to_owned());
            self.draft.set("mapreduce.output.lazyoutputformat.outputformat", format);
            self.draft.set(name, "org.apache.hadoop.mapred.lib.LazyOutputFormat");
        }
        self.estate.take_paths(&mut self.draft, &self.call.folder);
        for (role, line) in self.draft.commands.clone() {
            let line = self.with_shipped_script(&line);
            self.draft.commands.insert(role, line);
        }
    }

    /// A task finds a shipped script in its own folder, whatever its path was on the client.
    fn with_shipped_script(&mut self, line: &str) -> String {
        let words = command::split(line);
        let is_script = |word: &&&str| {
            word.rsplit_once('.').is_some_and(|(_, it)| SCRIPT_ENDINGS.contains(&it))
        };
        let script = words.iter().take(3).find(is_script).or(words.first());
        let Some(&script) = script.filter(|_| !line.starts_with("bash -c")) else {
            return line.to_owned();
        };
        let name = base_name(script);
        let links = self.draft.files.iter().chain(&self.draft.archives).map(|entry| {
            entry
                .split_once('#')
                .map_or_else(|| base_name(entry.trim_start_matches("target:")), |(_, link)| link)
        });
        let links = links.collect_vec();
        let top = script.trim_start_matches("./").split('/').next().unwrap_or_default();
        let is_open = |link: &&str| link.contains('*') || link.chars().all(is_hole);
        if links.contains(&top) || !links.contains(&name) && links.iter().any(is_open) {
            return line.to_owned();
        }
        if !links.contains(&name) {
            let local = self.shipped(script);
            if !is_script(&&script) || local.starts_with(|c| c == '/' || is_hole(c)) {
                return line.to_owned();
            }
            self.draft.note(format!("the script did not ship `{name}`, which is added to `files`"));
            self.draft.files.push(local);
        }
        if name == top { line.to_owned() } else { line.replacen(script, name, 1) }
    }

    fn driver(&mut self, jar: Option<&String>, words: &[String]) {
        self.draft.jar = jar.map(|jar| self.shipped(jar));
        let local =
            self.draft.jar.as_ref().map(|jar| self.estate.root.join(jar)).filter(|it| it.is_file());
        let local = local.and_then(|jar| LocalFile::read(&jar).ok());
        // With a Main-Class in the jar, even a class name is an argument.
        let has_main = local.as_ref().map(|jar| jar.main_class().is_some());
        let names_class = |word: &String| {
            let guess = self.estate.holes.guess(word);
            let is_open = self.estate.holes.only(word).is_some();
            is_class_name(&guess)
                || is_open
                    && ["class", "main", "tool", "driver"].iter().any(|it| guess.contains(it))
        };
        let main = words
            .first()
            .filter(|word| has_main.map_or_else(|| jar.is_none() || names_class(word), |it| !it));
        let words = &words[usize::from(main.is_some())..];
        // Hadoop's examples take the name of a program, and the generic options after it.
        let is_program =
            |word: &String| word.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c));
        let (program, words) =
            words.split_at(usize::from(main.is_none() && words.first().is_some_and(is_program)));

        let arguments = options::parse(words, Parser::Generic);
        self.find_filesystem(&arguments);
        let mut args = program.to_vec();
        let mut paths = Vec::new();
        for Argument { flag, value, .. } in arguments {
            let name = current_name(value.split('=').next().unwrap_or_default());
            match flag {
                None => args.push(value.to_owned()),
                Some(Flag::Define) if [INPUT_DIR, OUTPUT_DIR].contains(&name) => paths.push(value),
                Some(flag) => self.generic_option(flag, value),
            }
        }
        let java_opts = self.client_options();
        if args.is_empty() && main.is_some_and(|it| !is_fixed(it)) && !paths.is_empty() {
            // Any Tool would do: the options are the whole job, as `rjob render` prints it.
            return paths.into_iter().for_each(|path| self.generic_option(Flag::Define, path));
        }
        let paths =
            paths.into_iter().flat_map(|path| [Flag::Define.spelling(), path]).map(str::to_owned);
        args.splice(program.len()..program.len(), paths);
        self.estate.take_paths(&mut self.draft, &self.call.folder);
        let classpath = self.classpath();
        for file in
            args[program.len()..].iter().filter(|word| self.call.folder.join(word).is_file())
        {
            let name = base_name(file);
            self.draft.note(format!(
                "`{name}` is a local file: add it to `files`, or set `driver.run-on = \"client\"`"
            ));
        }
        self.take_environment();
        self.draft.driver = Some(Driver { main: main.cloned(), args, classpath, java_opts });
    }

    /// HADOOP_CLASSPATH, less what the driver gets anyway.
    fn classpath(&mut self) -> Vec<String> {
        let written = self.variable("HADOOP_CLASSPATH").to_owned();
        let entries = written
            .split([':', ','])
            .filter(|it| !it.trim().is_empty() && !it.ends_with("tools.jar"));
        let mut entries = entries.map(|entry| self.shipped(entry.trim())).collect_vec();
        entries.retain(|entry| {
            !self.draft.libjars.contains(entry) && self.draft.jar.as_ref() != Some(entry)
        });
        entries
    }

    fn take_environment(&mut self) {
        let is_of_machine = |name: &str| {
            ["HADOOP_", "YARN_", "MAPRED_", "JAVA_", "KRB5"].iter().any(|it| name.starts_with(it))
                || name.ends_with("_HOME")
                || ["PATH", "CLASSPATH", "LIBJARS"].contains(&name)
        };
        for (name, value) in self.call.environment.iter().filter(|(name, _)| !is_of_machine(name)) {
            self.draft.set_variable(&format!("{name}={value}"));
        }
    }
}
