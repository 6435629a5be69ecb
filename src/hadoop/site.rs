//! A site's configuration, and what a job sees once its own properties lie on top.

use std::borrow::Cow;

use super::conf::JobConf;

/// What the site files, the daemons and the target's `properties` set. Holds no defaults.
#[derive(Clone, Debug, Default)]
pub struct Site {}

impl Site {
    /// A property's value with `${}` expanded, under its current name or a deprecated one.
    pub fn get(&self, _name: &str) -> Option<Cow<'_, str>> {
        todo!()
    }

    /// Where a property was set, such as `conf/yarn-site.xml:12`.
    pub fn origin(&self, _name: &str) -> Option<String> {
        todo!()
    }

    /// Whether jobs may not override a property.
    pub fn is_final(&self, _name: &str) -> bool {
        todo!()
    }

    /// Current names and unexpanded values, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        std::iter::empty()
    }

    /// The properties that job.xml must carry for the cluster to act as the site files here say:
    /// classpaths, JVM options, name services, and the target's own `properties`.
    pub fn carried(&self) -> JobConf {
        todo!()
    }

    /// The configuration that a job with these properties runs under.
    pub fn with<'a>(&'a self, conf: &'a JobConf) -> Effective<'a> {
        Effective { site: self, conf }
    }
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
    pub fn get(&self, _name: &str) -> Option<Cow<'a, str>> {
        todo!()
    }

    /// A property as a number, or `None` if it is unset or not one.
    pub fn integer(&self, _name: &str) -> Option<i64> {
        todo!()
    }

    /// A property as `true` or `false`, or `None` if it is unset or neither.
    pub fn boolean(&self, _name: &str) -> Option<bool> {
        todo!()
    }
}
