//! The properties that one job sets, on top of its site's.

use std::collections::BTreeMap;

/// A job's own Hadoop properties, unexpanded and sorted: the content of its job.xml.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobConf(BTreeMap<String, String>);

impl JobConf {
    /// A property's value as set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// Sets a property.
    pub fn set(&mut self, name: impl Into<String>, value: impl ToString) {
        self.0.insert(name.into(), value.to_string());
    }

    /// Unsets a property.
    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// Names and values, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The text of job.xml.
    pub fn to_xml(&self) -> String {
        super::xml::write_properties(self.iter())
    }
}
