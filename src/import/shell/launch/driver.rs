//! The class, arguments and environment of a driver.

use itertools::Itertools as _;

use super::Reader;
use crate::artifact::LocalFile;
use crate::hadoop::catalogue::current_name;
use crate::hadoop::options::{self, Argument, Flag, Parser};
use crate::import::draft::{Driver, INPUT_DIR, base_name, is_class_name};
use crate::import::holes::is_fixed;
use crate::translate::submission::OUTPUT_DIR;

impl Reader<'_, '_> {
    pub(super) fn driver(&mut self, jar: Option<&String>, words: &[String]) {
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
