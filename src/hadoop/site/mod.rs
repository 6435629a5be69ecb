//! A site's configuration, and what a job sees once its own properties lie on top.

mod expand;

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::Path;

use self::expand::Variables;
use super::catalogue::{current_name, is_owned_by_rjob, whole_number};
use super::conf::JobConf;
use super::environment::Environment;
use super::xml::{self, Property};
use crate::diagnostic::{Diagnostic, Source};

/// The site files, in the order in which Hadoop's client loads them.
const FILES: [&str; 4] = ["core-site.xml", "hdfs-site.xml", "mapred-site.xml", "yarn-site.xml"];

/// Whether the CapacityScheduler's rules move jobs that name a queue. Its REST API does not tell.
pub const MAPPINGS_OVERRIDE: &str = "yarn.scheduler.capacity.queue-mappings-override.enable";

/// The beginnings of the names that a job takes from a daemon; the rest describes the daemon. The
/// addresses are for jobs on a framework archive, which do not see their node's site files.
const CLIENT_SIDE: &[&str] = &[
    "dfs.blocksize",
    "dfs.client.",
    "dfs.data.transfer.protection",
    "dfs.ha.namenodes.",
    "dfs.namenode.kerberos.principal",
    "dfs.namenode.rpc-address.",
    "dfs.nameservices",
    "dfs.replication",
    "fs.defaultFS",
    "fs.permissions.",
    "hadoop.rpc.protection",
    "hadoop.security.authentication",
    "io.",
    "mapred.",
    "mapreduce.",
    "yarn.app.mapreduce.",
    "yarn.application.classpath",
    "yarn.http.policy",
    "yarn.resourcemanager.address",
    "yarn.resourcemanager.ha.enabled",
    "yarn.resourcemanager.ha.rm-ids",
    "yarn.resourcemanager.hostname",
    "yarn.resourcemanager.principal",
    "yarn.resourcemanager.scheduler.address",
    "yarn.resourcemanager.webapp.address",
    "yarn.resourcemanager.webapp.https.address",
];

/// What the site files, the daemons and the target's `properties` set. Holds no defaults.
#[derive(Clone, Debug, Default)]
pub struct Site {
    entries: BTreeMap<String, Entry>,
    finals: BTreeSet<String>,
    variables: Variables,
}

#[derive(Clone)]
struct Entry {
    value: String,
    origin: String,
    is_carried: bool,
}

impl std::fmt::Debug for Entry {
    /// Leaves out the value, which may be a password.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.origin)
    }
}

impl Site {
    /// A site with nothing set, whose `${}` references see `environment`.
    pub fn new(environment: &Environment) -> Self {
        Self { variables: Variables::new(environment), ..Self::default() }
    }

    /// Loads the site files that `folder` holds. Reports call the folder `shown`.
    pub fn read_folder(&mut self, folder: &Path, shown: &Path) -> Result<(), Diagnostic> {
        for file in FILES {
            self.add(read_file(folder, shown, file)?);
        }
        // No client reads this file, so a fault in it stops nothing.
        let mut scheduler = read_file(folder, shown, "capacity-scheduler.xml").unwrap_or_default();
        scheduler.retain(|property| property.name == MAPPINGS_OVERRIDE);
        self.learn(scheduler);
        Ok(())
    }

    /// Lays a site file's properties on top. As in Hadoop, an empty value overrides nothing.
    pub fn add(&mut self, properties: Vec<Property>) {
        for Property { name, value, is_final, span, .. } in properties {
            let name = current_name(&name);
            if !value.is_empty() && !self.finals.contains(name) {
                let is_carried = !is_sensitive_name(name);
                let entry = Entry { value, origin: span.to_string(), is_carried };
                self.entries.insert(name.to_owned(), entry);
            }
            if is_final {
                self.finals.insert(name.to_owned());
            }
        }
    }

    /// Lays what a daemon's `/conf` says underneath, leaving out Hadoop's defaults.
    pub fn learn(&mut self, properties: Vec<Property>) {
        for Property { name, value, is_final, sources, span } in properties {
            let name = current_name(&name);
            let is_default = sources.last().is_some_and(|file| file.ends_with("-default.xml"));
            if is_default || value.is_empty() || is_sensitive_name(name) {
                continue;
            }
            if is_final {
                self.finals.insert(name.to_owned());
            }
            let is_carried = CLIENT_SIDE.iter().any(|prefix| name.starts_with(prefix));
            let origin = span.source().name().to_owned();
            self.entries.entry(name.to_owned()).or_insert(Entry { value, origin, is_carried });
        }
    }

    /// Sets a property over all others, as `-D` does.
    pub fn set(&mut self, name: &str, value: &str, origin: &str) {
        let is_carried = !name.starts_with("rjob.http.");
        let entry = Entry { value: value.to_owned(), origin: origin.to_owned(), is_carried };
        self.entries.insert(current_name(name).to_owned(), entry);
    }

    /// Sets what `${user.name}` stands for.
    pub fn set_user(&mut self, user: &str) {
        self.variables.set_system("user.name", user);
    }

    /// A property's value with `${}` expanded, under its current name or a deprecated one.
    pub fn get(&self, name: &str) -> Option<Cow<'_, str>> {
        Some(self.variables.expand(self.raw(name)?, |name| self.raw(name)))
    }

    /// A property's expanded value with no space around it, or `None` if that is empty.
    pub fn trimmed(&self, name: &str) -> Option<String> {
        Some(self.get(name)?.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// The trimmed items of a property that holds a comma-separated list.
    pub fn list(&self, name: &str) -> Vec<String> {
        let value = self.get(name).unwrap_or_default();
        let items = value.split([',', '\n']).map(str::trim);
        items.filter(|item| !item.is_empty()).map(str::to_owned).collect()
    }

    /// Whether a property holds `word`, in either case.
    pub fn is(&self, name: &str, word: &str) -> bool {
        self.get(name).is_some_and(|value| value.trim().eq_ignore_ascii_case(word))
    }

    /// Where a property was set, such as `conf/yarn-site.xml:12`.
    pub fn origin(&self, name: &str) -> Option<String> {
        self.entries.get(current_name(name)).map(|entry| entry.origin.clone())
    }

    /// Whether jobs may not override a property.
    pub fn is_final(&self, name: &str) -> bool {
        self.finals.contains(current_name(name))
    }

    /// Current names and unexpanded values, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(name, entry)| (name.as_str(), entry.value.as_str()))
    }

    /// The properties that job.xml must carry for the cluster to act as the site files here say:
    /// all of theirs but passwords, as Java's client sends them, and the target's own `properties`.
    pub fn carried(&self) -> JobConf {
        let mut conf = JobConf::default();
        for (name, entry) in &self.entries {
            if entry.is_carried && !is_owned_by_rjob(name) {
                conf.set(name, self.variables.pin_options(&entry.value));
            }
        }
        conf
    }

    /// The configuration that a job with these properties runs under.
    pub fn with<'a>(&'a self, conf: &'a JobConf) -> Effective<'a> {
        Effective { site: self, conf }
    }

    fn raw(&self, name: &str) -> Option<&str> {
        self.entries.get(current_name(name)).map(|entry| entry.value.as_str())
    }
}

/// The properties in one of a site's files; none if it is absent.
fn read_file(folder: &Path, shown: &Path, file: &str) -> Result<Vec<Property>, Diagnostic> {
    let name = shown.join(file).display().to_string();
    match Source::read(&folder.join(file), &name, xml::SIZE_LIMIT) {
        // Hadoop refuses an empty file, but what it means is in no doubt.
        Ok(source) if source.text().trim().is_empty() => Ok(Vec::new()),
        Ok(source) => xml::read_properties(&source, Some(folder)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        Err(error) => {
            Err(Diagnostic::error("unreadable-site-file", format!("cannot read {name}: {error}"))
                .with_help("correct that, or point `hadoop-conf` at a copy of the site files"))
        }
    }
}

/// Whether a property, variable or flag is named like one that holds a secret.
pub fn is_sensitive_name(name: &str) -> bool {
    const ANYWHERE: &[&str] =
        &["password", "passwd", "passphrase", "secret", "apikey", "accountkey"];
    // These words also describe tokenizers and multi-pass jobs, unless they end the name.
    const AT_THE_END: &[&str] = &[
        "token",
        "credential",
        "credentials",
        "accesskey",
        "privatekey",
        "encryptionkey",
        "sessionkey",
        "authorization",
        "zkauth",
    ];
    // Such a name tells where a secret is kept, or is a switch, and tasks may need its value.
    const BUT_NOT: &[&str] = &[
        "file",
        "path",
        "dir",
        "location",
        "keytab",
        "alias",
        "provider",
        "manager",
        "class",
        "impl",
        "enable",
        "enabled",
        "securityauthorization",
        "azureauthorization",
    ];
    let name = name.to_ascii_lowercase();
    let letters: String = name.chars().filter(char::is_ascii_alphabetic).collect();
    let ends_in = |words: &[&str]| words.iter().any(|word| letters.ends_with(word));
    let last_word = name.rsplit(|c: char| !c.is_ascii_alphanumeric()).next().unwrap_or_default();
    let has_word = ANYWHERE.iter().any(|word| letters.contains(word))
        || ends_in(AT_THE_END)
        || ["pass", "pwd", "pw"].contains(&last_word);
    // A `profile` is no file, and the names of accounts end some of these.
    has_word && (!ends_in(BUT_NOT) || letters.ends_with("profile"))
}

/// A job's properties over its site's, with final keys and `${}` treated as Hadoop treats them.
#[derive(Clone, Copy, Debug)]
pub struct Effective<'a> {
    /// The lower layer.
    pub site: &'a Site,
    /// The upper layer.
    pub conf: &'a JobConf,
}

impl<'a> Effective<'a> {
    /// A property's expanded value. Callers supply Hadoop's default.
    pub fn get(&self, name: &str) -> Option<Cow<'a, str>> {
        Some(self.site.variables.expand(self.raw(name)?, |name| self.raw(name)))
    }

    /// A property as a number, or `None` if it is unset or not one.
    pub fn integer(&self, name: &str) -> Option<i64> {
        whole_number(&self.get(name)?)
    }

    /// A property as `true` or `false`, or `None` if it is unset or neither.
    pub fn boolean(&self, name: &str) -> Option<bool> {
        self.get(name)?.trim().to_ascii_lowercase().parse().ok()
    }

    fn raw(&self, name: &str) -> Option<&'a str> {
        let current = current_name(name);
        let own = self.conf.get(current).or_else(|| self.conf.get(name));
        own.filter(|value| !value.is_empty() && !self.site.finals.contains(current))
            .or_else(|| self.site.raw(current))
    }
}
