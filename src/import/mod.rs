//! Turns shell scripts, job.xml and Oozie's files into a manifest.
//!
//! Each kind of file has a reader that adds [drafts](draft::Draft) of jobs to one
//! [`Estate`](estate::Estate), with [holes](holes) for what the file leaves open. `output` then gives
//! the drafts their manifest keys, tidies them and writes them down.

mod draft;
mod driver;
mod estate;
mod holes;
mod job_conf;
mod oozie;
mod output;
mod shell;

use std::path::Path;

use estate::{Estate, File};

use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::connection::Setup;
use crate::hadoop::yarn::JobProperty;

const CORRECT_IT: &str = "correct the file, or leave it out of the import";

/// The language of the manifest to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    /// For `rjob.toml`.
    Toml,
    /// For `rjob.yaml`.
    Yaml,
}

/// The result of an import.
#[derive(Debug)]
pub struct Imported {
    /// The manifest's text.
    pub manifest: String,
    /// What could not be carried over. Each is also a comment in the manifest.
    pub warnings: Diagnostics,
}

/// Collects jobs from files and past runs. Nothing that it reads is ever executed.
pub struct Importer<'a> {
    estate: Estate<'a>,
}

enum Kind {
    Shell,
    JobConf,
    History,
    Oozie,
}

impl<'a> Importer<'a> {
    /// `root` is the absolute folder that the manifest will lie in. What `target` sets anyway is left
    /// out of a past run's properties. A coordinator that has not ended by `now` becomes an open fleet.
    pub fn new(root: &'a Path, target: Option<&'a Setup>, now: jiff::Timestamp) -> Self {
        Self { estate: Estate::new(root, target, now) }
    }

    /// Reads files, each as the kind that its content shows. Oozie's files complete each other.
    pub fn read_files(&mut self, paths: &[impl AsRef<Path>]) -> Result<(), Diagnostic> {
        let mut oozie_files = Vec::new();
        for path in paths {
            let path = self.estate.root.join(path);
            // A history file may be binary, and is not needed.
            let is_history = path.extension().is_some_and(|ending| ending == "jhist");
            let file = match is_history {
                true => job_conf::beside_history(&path, &self.estate)?,
                false => self.estate.open(&path)?,
            };
            match kind_of(&file)? {
                Kind::Shell => shell::read(&mut self.estate, &file)?,
                Kind::JobConf => job_conf::read_file(&mut self.estate, &file)?,
                Kind::History => {
                    let conf = job_conf::beside_history(&path, &self.estate)?;
                    job_conf::read_file(&mut self.estate, &conf)?;
                }
                Kind::Oozie => oozie_files.push(file),
            }
        }
        oozie::read(&mut self.estate, &oozie_files)
    }

    /// Adds the job that ran with these properties, as the history server gives them.
    pub fn read_run(
        &mut self,
        job_id: &str,
        properties: Vec<JobProperty>,
    ) -> Result<(), Diagnostic> {
        let origin = crate::diagnostic::Source::new(job_id, "");
        job_conf::read(&mut self.estate, &origin.span(0..0), properties)
    }

    /// Writes the manifest.
    pub fn finish(self, syntax: Syntax) -> Result<Imported, Diagnostic> {
        output::write(self.estate, syntax)
    }
}

/// Whether a word names a MapReduce job or its application, as in `job_1700000000000_0042`.
pub fn is_job_id(word: &str) -> bool {
    let numbers = word.strip_prefix("job_").or_else(|| word.strip_prefix("application_"));
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    numbers.and_then(|it| it.split_once('_')).is_some_and(|(a, b)| is_number(a) && is_number(b))
}

fn kind_of(file: &File) -> Result<Kind, Diagnostic> {
    let text = file.source.text();
    if file.path.extension().is_some_and(|ending| ending == "properties") {
        return Ok(Kind::Oozie);
    }
    if text.starts_with("Avro-") || text.starts_with("Meta VERSION=") {
        return Ok(Kind::History);
    }
    if text.trim().is_empty() {
        return Err(unknown_kind(file, "it is empty"));
    }
    if text.contains('\0') {
        return Err(unknown_kind(file, "it is not text"));
    }
    if !text.trim_start().starts_with('<') {
        return Ok(Kind::Shell);
    }
    match root_element(text).as_deref() {
        Some("configuration") if file.path.ends_with("config-default.xml") => Ok(Kind::Oozie),
        Some("configuration") => Ok(Kind::JobConf),
        // The reader of Oozie's files explains what is wrong with broken XML.
        Some("workflow-app" | "coordinator-app") | None => Ok(Kind::Oozie),
        Some("bundle-app") => Err(unknown_kind(file, "it is an Oozie bundle")
            .with_help("import the coordinators that it lists")),
        Some(other) => Err(unknown_kind(file, &format!("its root element is <{other}>"))),
    }
}

fn root_element(text: &str) -> Option<String> {
    use quick_xml::events::Event;
    let mut reader = quick_xml::Reader::from_str(text);
    loop {
        match reader.read_event().ok()? {
            Event::Start(tag) | Event::Empty(tag) => {
                return Some(tag.local_name().into_inner().to_owned());
            }
            Event::Eof => return None,
            _ => {}
        }
    }
}

fn unknown_kind(file: &File, why: &str) -> Diagnostic {
    Diagnostic::error("import-unknown-kind", format!("cannot import {}: {why}", file.source.name()))
        .with_help(
            "import reads shell scripts that start Hadoop jobs, job.xml and history files, and \
             Oozie's workflows, coordinators and .properties files",
        )
}
