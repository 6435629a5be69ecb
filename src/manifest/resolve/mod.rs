//! Turns the merged and rendered keys of one instance into a [`Job`].

mod kind;
mod paths;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::decode::{decode, invalid};
use super::files::Files;
use super::model::{self, Flag, JobLayer, OrTable, Processes, RerunWord, Text, items};
use super::tree::Node;
use super::{properties, target};
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{Job, Origins, PerProcess, Policy, Rerun, WaitForInput, is_variable_name};

/// What is known of an instance apart from its keys.
pub(super) struct Instance<'a> {
    pub name: String,
    pub fleet: &'a Arc<str>,
    pub origins: Arc<Origins>,
    /// When the period that it stands for ends, if it has a time axis.
    pub end: Option<jiff::ZonedDateTime>,
    pub now: jiff::Timestamp,
}

impl Instance<'_> {
    fn is_older_than(&self, age: model::Duration) -> bool {
        let limit = self.end.as_ref().and_then(|end| end.checked_add(age.0).ok());
        limit.is_some_and(|limit| limit.timestamp() < self.now)
    }
}

/// Where each key of a job was written. `name` is the place of the job's name.
pub(super) fn origins(name: &Span, keys: &Node) -> Arc<Origins> {
    fn collect(prefix: &str, table: &Node, all: &mut HashMap<String, Span>) {
        for entry in table.entries() {
            let key = [prefix, &entry.key].concat();
            if entry.node.is_table() {
                collect(&[&key, "."].concat(), &entry.node, all);
            }
            let span = if entry.node.text().is_some() { &entry.node.span } else { &entry.key_span };
            all.insert(key, span.clone());
        }
    }
    let mut all = HashMap::new();
    collect("", keys, &mut all);
    Arc::new(Origins { job: name.clone(), keys: all })
}

/// Builds a job from keys whose `properties` are flat, and checks those that depend on each other.
pub(super) fn job(
    instance: Instance<'_>,
    keys: &Node,
    files: &Files,
) -> Result<Job, Vec<Diagnostic>> {
    let layer: JobLayer = decode(keys).map_err(|error| vec![error])?;
    let mut reader = Reader { keys, files, errors: Vec::new() };
    let defaults = Policy::default();
    let policy = Policy {
        after: texts(layer.after),
        parallel: layer.parallel.map(|count| count.0 as usize),
        wait_for_input: reader.wait_for_input(layer.wait_for_input),
        wait_for: reader.wait_for(texts(layer.wait_for)),
        rerun: layer.rerun.map_or(defaults.rerun, |words| reader.rerun(items(Some(words)))),
        frozen: layer.freeze_after.is_some_and(|age| instance.is_older_than(age)),
        keep: layer.keep.map_or(defaults.keep, u32::from),
        attempts: layer.attempts.map_or(defaults.attempts, u32::from),
        tuning: items(layer.tuning),
        allow: items(layer.allow),
    };
    let secrets = layer.secrets.into_iter().flatten().filter_map(|(name, table)| {
        let secret = target::secret(table, &keys.at("secrets").at(&name).span, files);
        Some((name, reader.keep(secret)?))
    });
    let secrets = secrets.collect();
    let job = Job {
        kind: reader.kind(layer.classes, layer.streaming, layer.driver, &instance.origins.job),
        jar: layer.jar.and_then(|jar| reader.artifact(&jar, &keys.at("jar").span)),
        files: reader.artifacts("files", layer.files),
        libjars: reader.artifacts("libjars", layer.libjars),
        archives: reader.artifacts("archives", layer.archives),
        inputs: reader.inputs(items(layer.input)),
        outputs: reader.outputs(layer.output),
        heapsize: per_process(layer.heapsize, true),
        memory: per_process(layer.memory, false),
        vcores: per_process(layer.vcores, false),
        reducers: layer.reducers.map(u32::from),
        queue: layer.queue.map(|queue| queue.0),
        priority: layer.priority.map(|priority| priority.0),
        display_name: layer.name.map(|name| name.0),
        tags: itertools::Itertools::unique(texts(layer.tags).into_iter()).collect(),
        env: reader.env(layer.env.unwrap_or_default()),
        timeout: layer.timeout.and_then(|timeout| reader.timeout(timeout)),
        description: layer.description.map(|description| description.0),
        properties: properties::resolve(layer.properties, keys, &[], &mut reader.errors),
        secrets,
        policy,
        name: instance.name,
        fleet: Arc::clone(instance.fleet),
        origins: instance.origins,
    };
    if reader.errors.is_empty() {
        reader.check_needs_of_kind(&job);
    }
    if reader.errors.is_empty() { Ok(job) } else { Err(reader.errors) }
}

/// Reads decoded values beside the tree that holds their places, and collects errors.
struct Reader<'a> {
    keys: &'a Node,
    files: &'a Files,
    errors: Vec<Diagnostic>,
}

impl Reader<'_> {
    fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.errors.push(error)).ok()
    }

    fn refuse(&mut self, key: &str, message: &str, help: &str) {
        self.errors.push(invalid(message, &self.keys.at(key).span).with_help(help));
    }

    fn env(&mut self, env: BTreeMap<String, Text>) -> BTreeMap<String, String> {
        for entry in self.keys.entries_at("env") {
            let name = &*entry.key;
            if !is_variable_name(name) {
                let message = format!("`{name}` cannot be the name of an environment variable");
                let help = "use ASCII letters, digits and `_`, and no digit first";
                self.errors.push(invalid(message, &entry.key_span).with_help(help));
            }
        }
        env.into_iter().map(|(name, value)| (name, value.0)).collect()
    }

    fn timeout(&mut self, timeout: model::Duration) -> Option<std::time::Duration> {
        let length = timeout.0.to_duration(jiff::civil::date(2001, 1, 1));
        let span = &self.keys.at("timeout").span;
        self.keep(length.map_err(|_| invalid("the time-out is too long", span)))
            .map(|length| length.unsigned_abs())
    }

    fn wait_for_input(&mut self, written: Option<Text>) -> WaitForInput {
        let Some(Text(name)) = written else {
            return WaitForInput::No;
        };
        match Flag::try_from(name.clone()) {
            Ok(Flag(true)) => WaitForInput::Exists,
            Ok(Flag(false)) => WaitForInput::No,
            Err(_) => {
                let is_yaml_boolean = ["yes", "no", "on", "off"].contains(&&*name.to_lowercase());
                if name.is_empty() || name.contains('/') || is_yaml_boolean {
                    let message = "`wait-for-input` must be true, false or the name of a flag file";
                    self.refuse("wait-for-input", message, "`wait-for` takes whole paths");
                }
                WaitForInput::Flag(name)
            }
        }
    }

    fn rerun(&mut self, words: Vec<RerunWord>) -> Rerun {
        match words[..] {
            [RerunWord::Always] => return Rerun::Always,
            [RerunWord::Never] => return Rerun::Only(Vec::new()),
            _ => {}
        }
        let kinds = words.iter().filter_map(|word| match word {
            RerunWord::On(kind) => Some(*kind),
            RerunWord::Never | RerunWord::Always => {
                self.refuse("rerun", "`never` and `always` stand alone", "remove the other items");
                None
            }
        });
        Rerun::Only(kinds.collect())
    }
}

fn texts(list: Option<model::List<Text>>) -> Vec<String> {
    items(list).into_iter().map(|text| text.0).collect()
}

fn per_process<T: Into<u32>>(
    written: Option<OrTable<T, Processes<T>>>,
    covers_client: bool,
) -> PerProcess {
    match written {
        None => PerProcess::default(),
        Some(OrTable::Plain(amount)) => {
            let each = Some(amount.into());
            PerProcess {
                client: each.filter(|_| covers_client),
                map: each,
                reduce: each,
                master: None,
            }
        }
        Some(OrTable::Table(table)) => PerProcess {
            client: table.client.map(T::into),
            map: table.map.map(T::into),
            reduce: table.reduce.map(T::into),
            master: table.master.map(T::into),
        },
    }
}
