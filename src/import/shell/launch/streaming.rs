//! The options of a streaming job.

use itertools::Itertools as _;

use super::Reader;
use crate::hadoop::options::{self, Argument, Flag, Parser};
use crate::import::draft::{base_name, split_paths};
use crate::import::estate::with_link;
use crate::import::holes::{is_fixed, is_hole};
use crate::job::{Api, ClassRole};
use crate::translate::submission::OUTPUT_DIR;
use crate::translate::{command, wiring};

const SCRIPT_ENDINGS: &[&str] = &["py", "sh", "rb", "pl", "js", "R", "r", "awk", "php"];

impl Reader<'_, '_> {
    pub(super) fn streaming(&mut self, words: &[String]) {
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
}
