//! A job's properties while they are put together, and the clashes between their sources.

use std::collections::HashMap;

use crate::diagnostic::{Diagnostic, Diagnostics, Span};
use crate::hadoop::catalogue::current_name;
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::{Effective, Site};
use crate::hadoop::xml::can_hold;
use crate::job::Job;

/// Starts as the job's `properties`; its other keys are then added.
pub(super) struct Draft<'a> {
    pub job: &'a Job,
    pub site: &'a Site,
    pub conf: JobConf,
    /// The written name of each of the job's `properties`, by its current name.
    written: HashMap<&'a str, &'a str>,
    errors: Vec<Diagnostic>,
}

impl<'a> Draft<'a> {
    pub fn new(job: &'a Job, site: &'a Site) -> Self {
        let mut draft = Self {
            job,
            site,
            conf: JobConf::default(),
            written: HashMap::new(),
            errors: Vec::new(),
        };
        for (written, value) in &job.properties {
            let name = current_name(written);
            if let Some(twin) = draft.written.insert(name, written)
                && draft.conf.get(name) != Some(value)
            {
                let message = format!("`{written}` and `{twin}` are one property, with two values");
                let error = Diagnostic::error("property-clash", message)
                    .with_help(format!("keep one, under its current name `{name}`"));
                draft.fail(error.at(draft.property_span(written)));
            }
            draft.conf.set(name, value);
        }
        draft
    }

    /// Sets a property that the manifest key `key` stands for.
    pub fn set(&mut self, key: &str, name: &str, value: impl ToString) {
        self.claim(key, name);
        self.conf.set(name, value);
    }

    /// Sets a property that rjob worked out, unless it is set already.
    pub fn suggest(&mut self, name: &str, value: impl ToString) {
        if self.conf.get(name).is_none() {
            self.conf.set(name, value);
        }
    }

    /// Reports a clash if the job's `properties` set what the manifest key `key` stands for.
    pub fn claim(&mut self, key: &str, name: &str) {
        let Some(written) = self.written.remove(name) else { return };
        let error =
            Diagnostic::error("property-clash", format!("`{written}` is also set by `{key}`"))
                .with_label(format!("`{key}` is at {}", self.job.origin(key)))
                .with_help(format!("keep `{key}`, and remove the property"));
        self.fail(error.at(self.property_span(written)));
    }

    /// The value so far, or else the site's: what a longer value is built on.
    pub fn inherited(&self, name: &str) -> Option<String> {
        self.conf.get(name).map(str::to_owned).or_else(|| Some(self.site.get(name)?.into_owned()))
    }

    /// The configuration so far, as Hadoop would read it.
    pub fn effective(&self) -> Effective<'_> {
        self.site.with(&self.conf)
    }

    pub fn fail(&mut self, error: Diagnostic) {
        self.errors.push(error);
    }

    pub fn finish(mut self) -> Result<JobConf, Diagnostics> {
        for (name, _) in
            self.conf.iter().filter(|(name, value)| !can_hold(name) || !can_hold(value))
        {
            let message =
                format!("`{}` holds a character that job.xml cannot", name.escape_debug());
            let error = Diagnostic::error("bad-character", message)
                .with_help("XML has no way to write NUL, U+FFFE or U+FFFF: choose another");
            self.errors.push(error.at(self.property_span(self.written.get(name).unwrap_or(&name))));
        }
        if self.errors.is_empty() {
            return Ok(self.conf);
        }
        Err(self.errors.into_iter().map(|error| error.in_job(&self.job.name)).collect())
    }

    fn property_span(&self, written: &str) -> &'a Span {
        self.job.origin(&format!("properties.{written}"))
    }
}
