//! A project loaded through the library, and jars put together from entries.

use std::collections::BTreeMap;
use std::io::{Cursor, Write as _};
use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use rjob::artifact::{JobArtifacts, Library};
use rjob::check::{self, Subject};
use rjob::diagnostic::{Diagnostic, Diagnostics, Severity};
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::connection::Setup;
use rjob::hadoop::environment::Environment;
use rjob::job::Job;
use rjob::manifest::Project;
use rjob::observe::ClusterFacts;
use rjob::translate;
use zip::write::{SimpleFileOptions, ZipWriter};

use crate::support::Sandbox;

pub struct Loaded {
    pub project: Project,
    pub setup: Setup,
    pub library: Library,
    pub cluster: Option<ClusterFacts>,
}

impl Loaded {
    /// Writes a manifest with these tables, and loads it.
    #[track_caller]
    pub fn new(sandbox: &Sandbox, tables: &str) -> Self {
        sandbox.write("rjob.toml", format!("project = \"demo\"\n{tables}\n"));
        let environment = Environment {
            os_user: "ada".to_owned(),
            current_dir: sandbox.root().to_owned(),
            ..Environment::default()
        };
        let project = sandbox.project(&environment);
        let setup = Setup::load(&project.target.spec, &environment).unwrap();
        Self { project, setup, library: Library::default(), cluster: None }
    }

    /// A project of one job `j` with these keys, an input and an output.
    #[track_caller]
    pub fn one(sandbox: &Sandbox, keys: &str) -> Self {
        Self::new(sandbox, &job("j", keys))
    }

    pub fn job(&self) -> &Job {
        &self.project.jobs[0]
    }

    pub fn artifacts(&self) -> Arc<JobArtifacts> {
        self.library.load(self.job())
    }

    #[track_caller]
    pub fn digests(&self) -> BTreeMap<String, String> {
        let artifacts = self.artifacts();
        assert!(artifacts.problems.is_empty(), "{:?}", artifacts.problems);
        artifacts.digests.clone()
    }

    pub fn translate(&self) -> Result<JobConf, Diagnostics> {
        translate::job_conf(&self.project.name, self.job(), &self.artifacts(), &self.setup)
    }

    #[track_caller]
    pub fn conf(&self) -> JobConf {
        self.translate().unwrap()
    }

    /// What the checks find in all jobs.
    pub fn findings(&self, runs: bool) -> Vec<Diagnostic> {
        let artifacts: Vec<_> =
            self.project.jobs.iter().map(|job| self.library.load(job)).collect();
        let subjects = self.project.jobs.iter().zip(&artifacts).map(|(job, artifacts)| Subject {
            project: &self.project.name,
            job,
            artifacts,
            setup: &self.setup,
            cluster: self.cluster.as_ref(),
            runs,
        });
        check::check(&subjects.collect::<Vec<_>>()).into_iter().collect()
    }
}

/// Each finding as `error code` or `warning code`, joined by commas.
pub fn verdict<'a>(findings: impl IntoIterator<Item = &'a Diagnostic>) -> String {
    let each = findings.into_iter().map(|finding| {
        assert!(finding.span.is_some(), "{finding:?} has no place");
        let severity = if finding.severity == Severity::Error { "error" } else { "warning" };
        format!("{severity} {}", finding.code)
    });
    each.collect::<Vec<_>>().join(", ")
}

/// Checks one job for each row of keys, verdict, and words that its findings must hold.
#[track_caller]
pub fn assert_verdicts(sandbox: &Sandbox, head: &str, rows: &[(&str, &str, &str)]) {
    let wrong = rows.iter().filter_map(|(keys, expected, words)| {
        let findings = Loaded::new(sandbox, &format!("{head}\n{}", job("j", keys))).findings(true);
        let text = findings
            .iter()
            .map(|it| format!("{} | {}\n", it.message, it.help.as_deref().unwrap_or_default()));
        let (verdict, text) = (verdict(&findings), text.collect::<String>());
        (verdict != *expected || !text.contains(words))
            .then(|| format!("{keys}\n=> {verdict}\n{text}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// A job's table, with an input and an output unless `keys` has them.
pub fn job(name: &str, keys: &str) -> String {
    let has_input = keys.lines().any(|line| line.trim_start().starts_with("input ="));
    let input = if has_input { "" } else { "input = \"/in\"" };
    format!("[jobs.{name}]\n{input}\noutput = \"/out/{name}\"\n{keys}\n")
}

/// A default target whose site files hold these `<property>` elements.
pub fn site(sandbox: &Sandbox, properties: &str) -> &'static str {
    let base = [
        ("fs.defaultFS", "hdfs://nn.invalid"),
        ("dfs.namenode.http-address", "nn.invalid:9870"),
        ("yarn.resourcemanager.hostname", "rm.invalid"),
        ("mapreduce.framework.name", "yarn"),
    ];
    let base = base.map(|(name, value)| property(name, value)).concat();
    sandbox
        .write("conf/core-site.xml", format!("<configuration>{base}{properties}</configuration>"));
    "[targets.site]\nhadoop-conf = \"conf\"\ndefault = true\n"
}

pub fn property(name: &str, value: &str) -> String {
    format!("<property><name>{name}</name><value>{value}</value></property>")
}

/// Asserts the value of each property; an empty one means that it is unset.
#[track_caller]
pub fn assert_sets(conf: &JobConf, expected: &[(&str, &str)]) {
    for (name, value) in expected {
        assert_eq!(conf.get(name).unwrap_or_default(), *value, "{name} in {conf:#?}");
    }
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    zip_with(entries, SimpleFileOptions::default())
}

pub fn zip_with(entries: &[(&str, &[u8])], options: SimpleFileOptions) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        zip.start_file(*name, options).unwrap();
        zip.write_all(content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// Cuts `bytes` short, or overwrites a few of them.
pub fn mutate(bytes: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = bytes.to_vec();
    if random.u8(..8) == 0 {
        bytes.truncate(random.usize(..bytes.len()));
        return bytes;
    }
    for _ in 0..random.usize(1..4) {
        let at = random.usize(..bytes.len());
        bytes[at] = [0, 0xff, random.u8(..), bytes[at] ^ 1][random.usize(..4)];
    }
    bytes
}
