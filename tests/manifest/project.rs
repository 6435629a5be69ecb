//! Loads manifests through the library, on a fixed clock.

use std::collections::BTreeMap;

use rjob::diagnostic::{Diagnostic, Diagnostics};
use rjob::hadoop::environment::Environment;
use rjob::hadoop::path::{FsPath, Namespace};
use rjob::job::Job;
use rjob::manifest::{self, Graph, LoadOptions, Project};

use crate::support::Sandbox;

pub const NOW: &str = "2027-01-02T07:30:00Z";

/// A project's files and the options to load it with.
pub struct Case {
    pub sandbox: Sandbox,
    manifest: String,
    target: Option<String>,
    vars: Vec<(String, String)>,
    var_files: Vec<std::path::PathBuf>,
    environment: Environment,
    now: jiff::Timestamp,
}

/// A TOML project named `p`. `body` starts on line 2.
pub fn toml(body: &str) -> Case {
    file("rjob.toml", format!("project = 'p'\n{body}"))
}

/// A YAML project named `p`. `body` starts on line 2.
pub fn yaml(body: &str) -> Case {
    file("rjob.yaml", format!("project: p\n{body}"))
}

/// A TOML project with one streaming job `j`, whose further `keys` start on line 6.
pub fn job(keys: &str) -> Case {
    toml(&format!("[jobs.j]\ninput = '/in'\noutput = '/out'\nstreaming.mapper = 'cat'\n{keys}"))
}

pub fn file(name: &str, content: impl AsRef<[u8]>) -> Case {
    let case = Case {
        sandbox: Sandbox::new(),
        manifest: name.to_owned(),
        target: None,
        vars: Vec::new(),
        var_files: Vec::new(),
        environment: Environment::default(),
        now: NOW.parse().unwrap(),
    };
    case.with_file(name, content)
}

impl Case {
    pub fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.sandbox.write(name, content);
        self
    }

    pub fn with_var_file(mut self, name: &str, content: &str) -> Self {
        self.var_files.push(self.sandbox.path(name));
        self.with_file(name, content)
    }

    pub fn with_var(mut self, name: &str, value: &str) -> Self {
        self.vars.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn with_env(mut self, name: &str, value: &str) -> Self {
        self.environment.variables.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn on(mut self, target: &str) -> Self {
        self.target = Some(target.to_owned());
        self
    }

    pub fn at(mut self, now: &str) -> Self {
        self.now = now.parse().unwrap();
        self
    }

    pub fn options(&self) -> LoadOptions<'_> {
        LoadOptions {
            target: self.target.as_deref(),
            var_files: &self.var_files,
            vars: &self.vars,
            environment: &self.environment,
            now: self.now,
        }
    }

    pub fn load(&self) -> Result<Project, Diagnostics> {
        manifest::load(&self.sandbox.path(&self.manifest), &self.options())
    }

    #[track_caller]
    pub fn project(&self) -> Project {
        self.load().unwrap_or_else(|errors| panic!("{errors:#?}"))
    }

    /// The only job.
    #[track_caller]
    pub fn job(&self) -> Job {
        let [job] = self.project().jobs.try_into().unwrap();
        job
    }

    #[track_caller]
    pub fn settings(&self) -> BTreeMap<String, String> {
        self.job().settings()
    }

    #[track_caller]
    pub fn names(&self) -> Vec<String> {
        self.project().jobs.into_iter().map(|job| job.name).collect()
    }

    /// The jobs and their graph, on a cluster.
    pub fn graph(&self) -> Result<(Vec<Job>, Graph), Diagnostics> {
        let namespace = Namespace { filesystem: "hdfs://nn".into(), home: FsPath::new("/user/me") };
        let jobs = self.load()?.jobs;
        Graph::build(&jobs, &namespace).map(|graph| (jobs, graph))
    }

    /// What is wrong with the manifest or its graph.
    #[track_caller]
    pub fn errors(&self) -> Vec<Diagnostic> {
        let Err(errors) = self.graph() else { panic!("the manifest was accepted") };
        errors.into_iter().collect()
    }

    /// Asserts that there is one error, with this code, whose [`summary`] holds each of `words`.
    #[track_caller]
    pub fn fails(&self, code: &str, words: &[&str]) {
        let errors = self.errors();
        let summaries: Vec<_> = errors.iter().map(summary).collect();
        assert_eq!(summaries.len(), 1, "{summaries:#?}");
        assert_eq!(errors[0].code, code, "{summaries:#?}");
        for word in words {
            assert!(summaries[0].contains(word), "{word:?} is not in {:?}", summaries[0]);
        }
    }
}

/// `file:line: message; help`.
pub fn summary(finding: &Diagnostic) -> String {
    let place = finding.span.as_ref().map(|span| format!("{span}: ")).unwrap_or_default();
    let help = finding.help.as_ref().map(|help| format!("; {help}")).unwrap_or_default();
    format!("{place}{finding}{help}")
}
