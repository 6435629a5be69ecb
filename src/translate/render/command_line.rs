//! A job as a command for bash.

use std::fmt::Write as _;

use itertools::Itertools as _;

use super::{Rendering, masked};
use crate::artifact::{Location, Role, Shipped};
use crate::diagnostic::Diagnostics;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Place;
use crate::hadoop::options::Flag;
use crate::job::{Api, ClassRole, JobKind, Placeholder, Program, Streaming, mask};
use crate::translate::launch::{DEFAULT_HEAP_MB, Launch};
use crate::translate::submission::OUTPUT_DIR;
use crate::translate::{command, input_patterns, project_tag, wiring};

/// Stands where a job given by classes would have its main class.
const ANY_TOOL: &str = "\"${TOOL:?name a Tool that submits its configuration}\"";

/// Words that are shown on one line, already quoted.
type Line = Vec<String>;

impl Rendering<'_> {
    /// The equivalent Hadoop command, with its environment, on several lines. Unless told to
    /// `reveal` them, it hides sensitive values.
    pub fn command_line(&self, reveal: bool) -> Result<String, Diagnostics> {
        let mut conf = self.own_conf()?;
        self.add_target_properties(&mut conf);
        self.drop_project_tag(&mut conf);
        let inputs = input_patterns(self.job, &self.setup.namespace)?.concat();
        let mut launch = self.launch(&inputs)?;
        let mut environment = self.target_environment();
        environment.extend(launch.hadoop_environment());
        if !reveal {
            conf = masked(&conf);
            launch.args = mask::words(&launch.args);
            for (name, value) in &mut environment {
                *value = mask::value(name, value).into_owned();
            }
        }

        let (comment, command) = match &self.job.kind {
            JobKind::Streaming(streaming) => ("", self.streaming(streaming, conf, &inputs)),
            JobKind::Driver(_) => self.driver(launch, conf),
            JobKind::Classes(_) => {
                let mut start = words(launch.hadoop_words());
                start.push(ANY_TOOL.to_owned());
                let comment = "# The job has no driver. Its job.xml (--format xml) needs none.\n";
                (comment, [vec![start], generic_options(conf)].concat())
            }
        };
        let assignments =
            environment.iter().map(|(name, value)| format!("{name}={} \\\n", quote(value)));
        let command = command.iter().map(|line| line.join(" ")).join(" \\\n  ");
        Ok(format!("{comment}{}{command}\n", { assignments }.join("")))
    }

    /// A job that rjob does not start is not the project's, and a driver may take no options.
    fn drop_project_tag(&self, conf: &mut JobConf) {
        const TAGS: &str = "mapreduce.job.tags";
        let own = project_tag(self.project);
        let tags = conf.remove(TAGS).unwrap_or_default();
        let rest = tags.split(',').filter(|tag| *tag != own).join(",");
        if !rest.is_empty() {
            conf.set(TAGS, rest);
        }
    }

    fn target_environment(&self) -> Vec<(String, String)> {
        let Place::Cluster(cluster) = &self.setup.spec.place else {
            return Vec::new();
        };
        let conf_dir = cluster.hadoop_conf.as_ref().map(|dir| dir.display().to_string());
        let settings = [("HADOOP_CONF_DIR", conf_dir), ("HADOOP_USER_NAME", cluster.user.clone())];
        settings.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn launch(&self, inputs: &[String]) -> Result<Launch, Diagnostics> {
        let outputs = self.job.outputs.iter().map(|output| {
            let path = self.qualify(&output.path).map_err(|error| error.at(&output.span));
            path.map(|path| (&output.name, path))
        });
        let outputs: Vec<_> = outputs.try_collect()?;
        let namespace = &self.setup.namespace;
        let scratch = namespace.home.join(&format!("{}.scratch", self.job.name.replace('/', "-")));
        let path_of = |placeholder: &Placeholder| match placeholder {
            Placeholder::Inputs => inputs.join(","),
            Placeholder::Input(index) => inputs.get(*index).cloned().unwrap_or_default(),
            Placeholder::Output(wanted) => {
                let found = outputs.iter().find(|(name, _)| *name == wanted);
                found.map(|(_, path)| path.clone()).unwrap_or_default()
            }
            Placeholder::Scratch => namespace.qualify(&scratch),
        };
        let mut launch = Launch::new(self.job, self.artifacts, |file| self.place(file), path_of);
        launch.heap_mb.get_or_insert(DEFAULT_HEAP_MB);
        Ok(launch)
    }

    fn place(&self, file: &Shipped) -> String {
        let uri = self.uri(file);
        uri.strip_prefix("file:").unwrap_or(&uri).to_owned()
    }

    fn driver(&self, mut launch: Launch, conf: JobConf) -> (&'static str, Vec<Line>) {
        // The main class of Hadoop's examples takes a program's name, and the options follow that.
        let picks_program = self.shipped(Role::Jar).any(|jar| match &jar.location {
            Location::Local(jar) => {
                launch.main.is_none()
                    && jar.main_class() == Some("org.apache.hadoop.examples.ExampleDriver")
            }
            _ => false,
        });
        let args = launch.args.split_off(usize::from(picks_program).min(launch.args.len()));
        let mut lines = vec![words(launch.hadoop_words())];
        lines.extend(generic_options(conf));
        let comment = match lines.len() {
            1 => "",
            _ => "# Only a driver that runs as a Tool takes these options from its command line.\n",
        };
        lines.extend(Some(words(args)).filter(|args| !args.is_empty()));
        (comment, lines)
    }

    fn streaming(&self, streaming: &Streaming, mut conf: JobConf, inputs: &[String]) -> Vec<Line> {
        let start = match self.shipped(Role::StreamingJar).next() {
            Some(jar) => words(["hadoop", "jar", &self.place(jar)]),
            None => words(["mapred", "streaming"]),
        };
        if let Some(jar) = self.shipped(Role::Jar).next() {
            let jars = [super::submission::encode_uri(&self.uri(jar))];
            conf.set(
                "tmpjars",
                jars.iter().map(String::as_str).chain(conf.get("tmpjars")).join(","),
            );
        }
        conf.remove("mapreduce.input.fileinputformat.inputdir");
        let mut own: Vec<_> =
            inputs.iter().map(|input| option(Flag::Input, &as_one_path(input))).collect();
        own.extend(conf.remove(OUTPUT_DIR).map(|output| option(Flag::Output, &output)));
        own.extend(take_classes_and_commands(&mut conf, streaming));
        own.extend(streaming.io.iter().map(|io| option(Flag::Io, io)));
        own.extend(conf.remove("mapreduce.job.reduces").map(|n| option(Flag::NumReduceTasks, &n)));
        let variables = conf.remove("stream.addenvironment").unwrap_or_default();
        let variables =
            variables.split(' ').filter(|it| !matches!(*it, "" | "HADOOP_ROOT_LOGGER="));
        own.extend(variables.map(|variable| option(Flag::CmdEnv, variable)));
        self.drop_what_streaming_derives(&mut conf, streaming);
        [vec![start], generic_options(conf), own].concat()
    }

    fn drop_what_streaming_derives(&self, conf: &mut JobConf, streaming: &Streaming) {
        let programs = [&streaming.mapper, &streaming.reducer];
        let has_class = programs.iter().any(|program| matches!(program, Some(Program::Class(_))));
        let written = self.job.settings();
        let derived = conf.iter().map(|(name, _)| name).filter(|name| {
            let is_derived = match name.rsplit_once('.').unwrap_or_default() {
                ("stream.map" | "stream.reduce", "input" | "output") => true,
                ("mapred.mapper" | "mapred.reducer", "new-api") => true,
                ("mapred.map.runner", "class") => true,
                (role, "class") if role.starts_with("stream.") => true,
                (role, "class") => {
                    !has_class && (role.ends_with(".key") || role.ends_with(".value"))
                }
                _ => false,
            };
            is_derived && !written.contains_key(&format!("properties.{name}"))
        });
        for name in derived.map(str::to_owned).collect_vec() {
            conf.remove(&name);
        }
    }
}

/// Moves the mapper, the formats and their kin from the properties to streaming's own options.
fn take_classes_and_commands(conf: &mut JobConf, streaming: &Streaming) -> Vec<Line> {
    let aggregates = streaming.reducer == Some(Program::Aggregate);
    let roles = [
        (Flag::Mapper, ClassRole::Mapper, "map"),
        (Flag::Combiner, ClassRole::Combiner, "combine"),
        (Flag::Reducer, ClassRole::Reducer, "reduce"),
        (Flag::Partitioner, ClassRole::Partitioner, ""),
        (Flag::InputFormat, ClassRole::InputFormat, ""),
        (Flag::OutputFormat, ClassRole::OutputFormat, ""),
    ];
    let options = roles.into_iter().filter_map(|(flag, role, stage)| {
        let class = conf.remove(wiring::property(role, Api::Old))?;
        let value = match conf.remove(&format!("stream.{stage}.streamprocessor")) {
            Some(encoded) => command::decode(&encoded),
            None if aggregates && role == ClassRole::Reducer => "aggregate".to_owned(),
            None if aggregates && role == ClassRole::Combiner => return None,
            None if !stage.is_empty() => class,
            None if wiring::default_class(role, Api::Old) == Some(&class) => return None,
            None => class,
        };
        // Streaming's option parser would strip a pair of double quotes around a whole value.
        let padding = if value.starts_with('"') && value.ends_with('"') { " " } else { "" };
        Some(option(flag, &(value + padding)))
    });
    options.collect()
}

fn generic_options(mut conf: JobConf) -> Vec<Line> {
    let lists =
        [(Flag::Files, "tmpfiles"), (Flag::Libjars, "tmpjars"), (Flag::Archives, "tmparchives")];
    // These options decode their URIs once too often, so a name with a space stays a property.
    let lists = lists.map(|(flag, name)| {
        conf.get(name).filter(|list| !list.contains('%'))?;
        Some(option(flag, &conf.remove(name)?))
    });
    let defined = conf.iter().map(|(name, value)| option(Flag::Define, &format!("{name}={value}")));
    defined.chain(lists.into_iter().flatten()).collect()
}

/// `-input` splits its value at commas outside braces, so such a comma gets braces of its own.
fn as_one_path(pattern: &str) -> String {
    let mut depth = 0;
    let pieces = pattern.chars().map(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        if c == ',' && depth <= 0 { "{\\,}".to_owned() } else { c.to_string() }
    });
    pieces.collect()
}

fn option(flag: Flag, value: &str) -> Line {
    words([flag.spelling(), value])
}

fn words(words: impl IntoIterator<Item: AsRef<str>>) -> Line {
    words.into_iter().map(|word| quote(word.as_ref())).collect()
}

/// Quotes for bash. Control characters are spelled out, so that the word survives being pasted.
fn quote(word: &str) -> String {
    if !word.is_empty()
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:,+@%=#".contains(c))
        && !word.starts_with('#')
    {
        return word.to_owned();
    }
    if !word.contains(|c: char| c.is_ascii_control()) {
        return format!("'{}'", word.replace('\'', "'\\''"));
    }
    let mut quoted = "$'".to_owned();
    for c in word.chars() {
        if c.is_ascii_control() || c == '\'' || c == '\\' {
            let _ = write!(quoted, "\\x{:02x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted + "'"
}
