//! A job as one flat map, which fingerprints, records and diffs all use.
//!
//! Records keep these keys and spellings for ever: changing one would rerun every job that has it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use itertools::Itertools as _;

use super::{Api, Artifact, ArtifactSource, InputSource, Job, JobKind, PerProcess, Program, RunOn};
use crate::diagnostic::Span;
use crate::hadoop::catalogue;
use crate::hadoop::connection::SecretRef;

/// What the user set, by dotted key: no defaults, inferred classes, site values or run folders.
pub type Settings = BTreeMap<String, String>;

/// What a change to a setting does to a job's result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It may change the result.
    Result,
    /// It changes only how the job runs.
    Tuning,
    /// It says where a file is, and the file counts in its place.
    Location,
}

impl Job {
    /// The settings, with deprecated property names replaced by their successors. Not masked.
    pub fn settings(&self) -> Settings {
        let mut map = Builder::default();
        map.kind(&self.kind);
        map.list("jar", self.jar.iter().map(written));
        map.list("files", self.files.iter().map(written));
        map.list("libjars", self.libjars.iter().map(written));
        map.list("archives", self.archives.iter().map(written));
        map.inputs(self);
        for output in &self.outputs {
            let key =
                output.name.as_ref().map_or("output".to_owned(), |name| format!("output.{name}"));
            map.set(key, Some(&output.path));
        }
        map.sizes("heapsize", self.heapsize);
        map.sizes("memory", self.memory);
        map.sizes("vcores", self.vcores);
        map.set("reducers", self.reducers);
        map.set("queue", self.queue.as_ref());
        map.set("priority", self.priority.as_ref());
        map.set("name", self.display_name.as_ref());
        map.list("tags", self.tags.iter().sorted());
        map.set("timeout", self.timeout.map(|timeout| format!("{}s", timeout.as_secs())));
        for (name, value) in &self.env {
            map.set(format!("env.{name}"), Some(value));
        }
        for (name, value) in &self.properties {
            match catalogue::current_name(name) {
                "mapreduce.job.reduces" => map.set("reducers", Some(value)),
                current => map.set(format!("properties.{current}"), Some(value)),
            }
        }
        for (name, secret) in &self.secrets {
            let source = match secret {
                SecretRef::Env(variable) => format!("env {variable}"),
                SecretRef::File(path) => {
                    format!("file {}", path.file_name().unwrap_or_default().display())
                }
            };
            map.set(format!("secrets.{name}"), Some(source));
        }
        map.0
    }

    /// What a setting does to this job's result. A key that is not known counts.
    pub fn effect_of(&self, key: &str) -> Effect {
        match key.split_once('.').unwrap_or((key, "")) {
            ("properties", name) if self.is_tuning_property(name) => Effect::Tuning,
            ("heapsize" | "memory" | "vcores" | "queue" | "priority", _)
            | ("name" | "tags" | "timeout" | "secrets", _)
            | ("driver", "run-on") => Effect::Tuning,
            ("jar" | "files" | "libjars" | "archives" | "output", _)
            | ("streaming", "jar")
            | ("driver", "classpath")
            | ("input", "files") => Effect::Location,
            _ => Effect::Result,
        }
    }

    /// The part of a setting's value that can change this job's result.
    pub fn significant<'a>(&self, key: &str, value: &'a str) -> Option<Cow<'a, str>> {
        match (self.effect_of(key), key.strip_prefix("properties.")) {
            (Effect::Tuning | Effect::Location, _) => None,
            (Effect::Result, Some(name)) => catalogue::significant_value(name, value),
            (Effect::Result, None) => Some(value.into()),
        }
    }

    /// Where a setting was written, under a deprecated name if need be.
    pub fn origin_of_setting(&self, key: &str) -> &Span {
        let written = key.strip_prefix("properties.").and_then(|current| {
            self.properties.keys().find(|name| catalogue::current_name(name) == current)
        });
        match written {
            Some(name) => self.origin(&format!("properties.{name}")),
            None => self.origin(key),
        }
    }

    fn is_tuning_property(&self, name: &str) -> bool {
        catalogue::is_tuning(name)
            || self.policy.tuning.iter().any(|listed| {
                catalogue::current_name(listed) == name
                    || glob::Pattern::new(listed).is_ok_and(|pattern| pattern.matches(name))
            })
    }
}

#[derive(Default)]
struct Builder(Settings);

impl Builder {
    fn set(&mut self, key: impl Into<String>, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.0.insert(key.into(), value.to_string());
        }
    }

    fn list(&mut self, key: &str, items: impl Iterator<Item = impl AsRef<str>>) {
        let joined = join(items);
        self.set(key, (!joined.is_empty()).then_some(joined));
    }

    fn sizes(&mut self, key: &str, sizes: PerProcess) {
        let PerProcess { client, map, reduce, master } = sizes;
        for (process, size) in
            [("client", client), ("map", map), ("reduce", reduce), ("master", master)]
        {
            if size.is_some() {
                self.set(format!("{key}.{process}"), size);
            }
        }
    }

    fn kind(&mut self, kind: &JobKind) {
        match kind {
            JobKind::Classes(classes) => {
                self.set("kind", Some("classes"));
                self.set(
                    "classes.api",
                    classes.api.map(|api| if api == Api::Old { "old" } else { "new" }),
                );
                for (role, class) in &classes.named {
                    self.set(format!("classes.{}", role.key()), Some(class));
                }
            }
            JobKind::Streaming(streaming) => {
                self.set("kind", Some("streaming"));
                self.program("streaming.mapper", streaming.mapper.as_ref());
                self.program("streaming.combiner", streaming.combiner.as_ref());
                self.program("streaming.reducer", streaming.reducer.as_ref());
                self.set("streaming.partitioner", streaming.partitioner.as_ref());
                self.set("streaming.input-format", streaming.input_format.as_ref());
                self.set("streaming.output-format", streaming.output_format.as_ref());
                self.set("streaming.io", streaming.io.as_ref());
                self.list("streaming.jar", streaming.jar.iter().map(written));
            }
            JobKind::Driver(driver) => {
                self.set("kind", Some("driver"));
                self.set("driver.main", driver.main.as_ref());
                self.list("driver.args", driver.args.iter().map(ToString::to_string));
                self.list("driver.classpath", driver.classpath.iter().map(|path| &path.written));
                self.list("driver.java-opts", driver.java_opts.iter());
                let place = |run_on| if run_on == RunOn::Client { "client" } else { "cluster" };
                self.set("driver.run-on", driver.run_on.map(place));
            }
        }
    }

    fn program(&mut self, key: &str, program: Option<&Program>) {
        match program {
            None => {}
            Some(Program::Line(line)) => self.set(key, Some(line)),
            // Streaming knows no escapes, so a line that reads like escaped words means something else.
            Some(Program::Words(words)) if words.iter().all(|word| is_bare(word)) => {
                self.list(key, words.iter())
            }
            Some(Program::Words(words)) => self.list(&format!("{key}.words"), words.iter()),
            Some(Program::Class(class)) => self.set(format!("{key}.class"), Some(class)),
            Some(Program::Aggregate) => self.set(key, Some("aggregate")),
        }
    }

    fn inputs(&mut self, job: &Job) {
        let mut local = Vec::new();
        let paths = job.inputs.iter().map(|input| match &input.source {
            InputSource::Target(path) => path.strip_suffix('/').unwrap_or(path),
            InputSource::Local(path) => {
                local.push(&path.written);
                "file:"
            }
        });
        self.list("input", paths);
        self.list("input.files", local.into_iter());
        for (index, input) in job.inputs.iter().enumerate() {
            for (key, class) in [("mapper", &input.mapper), ("input-format", &input.input_format)] {
                if class.is_some() {
                    self.set(format!("input.{index}.{key}"), class.as_ref());
                }
            }
        }
    }
}

fn is_bare(word: &str) -> bool {
    !word.is_empty()
        && !word.contains(|c: char| c.is_whitespace() || c.is_control() || "\"'".contains(c))
}

/// Joins words so that no two lists give the same text.
fn join(words: impl Iterator<Item = impl AsRef<str>>) -> String {
    words
        .format_with(" ", |word, write| match word.as_ref() {
            bare if is_bare(bare) => write(&bare),
            other => write(&serde_json::Value::from(other)),
        })
        .to_string()
}

fn written(artifact: &Artifact) -> Cow<'_, str> {
    let path: Cow<'_, str> = match &artifact.source {
        ArtifactSource::Local(path) => path.written.as_str().into(),
        ArtifactSource::Target(uri) if uri.starts_with("hdfs:") => uri.into(),
        ArtifactSource::Target(path) => format!("target:{path}").into(),
        ArtifactSource::Node(path) => format!("node:{path}").into(),
    };
    match &artifact.link {
        Some(link) => format!("{path}#{link}").into(),
        None => path,
    }
}
