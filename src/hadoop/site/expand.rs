//! `${}` references, expanded as `Configuration.substituteVars` expands them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;

use crate::hadoop::environment::Environment;

/// How many references Hadoop replaces in one value.
const MAX_ROUNDS: usize = 20;

/// The defaults of Hadoop's that site files refer to.
const DEFAULTS: [(&str, &str); 3] = [
    ("hadoop.tmp.dir", "/tmp/hadoop-${user.name}"),
    ("yarn.app.mapreduce.am.staging-dir", "/tmp/hadoop-yarn/staging"),
    ("yarn.resourcemanager.hostname", "0.0.0.0"),
];

/// What a reference can name besides a property.
#[derive(Clone, Default)]
pub(super) struct Variables {
    environment: BTreeMap<String, String>,
    /// The `-D` options that `hadoop` would give its JVM here, such as `hdp.version`.
    options: BTreeMap<String, String>,
    /// The system properties that every JVM has.
    system: BTreeMap<String, String>,
}

impl std::fmt::Debug for Variables {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Variables").finish_non_exhaustive()
    }
}

impl Variables {
    pub(super) fn new(environment: &Environment) -> Self {
        let options = ["HADOOP_OPTS", "HADOOP_CLIENT_OPTS"]
            .into_iter()
            .filter_map(|name| environment.get(name))
            .flat_map(str::split_whitespace)
            .filter_map(|word| word.strip_prefix("-D")?.split_once('='))
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .collect();
        let mut variables =
            Self { environment: environment.variables.clone(), options, system: BTreeMap::new() };
        variables.set_system("user.name", &environment.os_user);
        if let Some(home) = environment.get("HOME") {
            variables.set_system("user.home", home);
        }
        variables
    }

    pub(super) fn set_system(&mut self, name: &str, value: &str) {
        self.system.insert(name.to_owned(), value.to_owned());
    }

    /// Stops at the first reference that has no value, and leaves a cycle as it was written.
    pub(super) fn expand<'a>(
        &self,
        written: &'a str,
        property: impl Fn(&str) -> Option<&'a str>,
    ) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(written);
        for _ in 0..MAX_ROUNDS {
            let Some(reference) = first_reference(&text) else { return text };
            let name = &text[reference.start + 2..reference.end - 1];
            let default = || DEFAULTS.iter().find(|(key, _)| *key == name).map(|(_, value)| *value);
            let Some(value) = self.get(name).or_else(|| property(name)).or_else(default) else {
                return text;
            };
            if value.contains(&text[reference.clone()]) {
                break;
            }
            text = Cow::Owned([&text[..reference.start], value, &text[reference.end..]].concat());
        }
        Cow::Borrowed(written)
    }

    /// Replaces the references to this machine's JVM options, which no node would know.
    pub(super) fn pin_options(&self, written: &str) -> String {
        let public = self.options.iter().filter(|(name, _)| !super::is_sensitive_name(name));
        public.fold(written.to_owned(), |text, (name, value)| {
            text.replace(&format!("${{{name}}}"), value)
        })
    }

    fn get<'a>(&'a self, name: &'a str) -> Option<&'a str> {
        let Some(variable) = name.strip_prefix("env.") else {
            return self.options.get(name).or_else(|| self.system.get(name)).map(String::as_str);
        };
        let lookup = |name: &str| self.environment.get(name).map(String::as_str);
        let Some((variable, default)) = variable.split_once('-') else { return lookup(variable) };
        let value = match variable.strip_suffix(':') {
            Some(variable) => lookup(variable).filter(|value| !value.is_empty()),
            None => lookup(variable),
        };
        value.or(Some(default))
    }
}

/// The first `${name}` whose name holds no space and no `$`, so that inner references go first.
fn first_reference(text: &str) -> Option<Range<usize>> {
    text.match_indices("${").find_map(|(start, _)| {
        let rest = &text[start + 2..];
        let length = rest.find(['}', ' ', '$']).filter(|&length| length > 0)?;
        rest[length..].starts_with('}').then_some(start..start + length + 3)
    })
}
