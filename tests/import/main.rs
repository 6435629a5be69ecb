//! The property catalogue, the option table, `rjob render` and `rjob import`.

#[path = "../support/mod.rs"]
mod support;

mod catalogue;
mod cluster;
mod job_conf;
mod limits;
mod oozie;
mod options;
mod render;
mod round_trip;
mod shell;

use rjob::diagnostic::Diagnostic;
use rjob::hadoop::connection::Setup;
use rjob::hadoop::environment::Environment;
use rjob::import::{Imported, Importer, Syntax};
use rjob::job::Job;
use rjob::manifest::LoadOptions;
use support::Sandbox;

const NOW: &str = "2027-01-10T12:30Z";

/// A folder of files, and what they import to.
struct Import {
    sandbox: Sandbox,
    manifest: String,
    /// Each as `line: message`.
    warnings: Vec<String>,
}

impl Import {
    /// Imports the first of `files`.
    fn of(files: &[(&str, &str)]) -> Self {
        let sandbox = Sandbox::new();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        Self::on(sandbox, files[0].0, None)
    }

    fn on(sandbox: Sandbox, file: &str, target: Option<&Setup>) -> Self {
        let [imported, Imported { manifest: yaml, .. }] =
            [Syntax::Toml, Syntax::Yaml].map(|syntax| {
                import(&sandbox, file, syntax, target).unwrap_or_else(|it| panic!("{it}"))
            });
        assert_eq!(
            serde_yaml::from_str::<serde_json::Value>(&yaml).unwrap(),
            toml::from_str::<serde_json::Value>(&imported.manifest).unwrap(),
            "{yaml}"
        );
        sandbox.write("imported.toml", &imported.manifest).write("imported.yaml", yaml);
        let warnings = imported.warnings.iter().map(|warning| {
            format!("{}: {}", warning.span.as_ref().map_or(0, |span| span.line()), warning.message)
        });
        Self { warnings: warnings.collect(), manifest: imported.manifest, sandbox }
    }

    /// The manifest's jobs, with `variables` in the environment.
    fn jobs(&self, variables: &[(&str, &str)]) -> Vec<Job> {
        let [jobs, from_yaml] =
            ["imported.toml", "imported.yaml"].map(|file| load(&self.sandbox, file, variables));
        assert!(
            jobs.iter().map(Job::settings).eq(from_yaml.iter().map(Job::settings)),
            "{}",
            self.sandbox.read("imported.yaml")
        );
        jobs
    }

    /// Each job's name, with the values of some of its settings.
    fn summary(&self, variables: &[(&str, &str)], keys: &[&str]) -> Vec<String> {
        let line = |job: &Job| {
            let settings = job.settings();
            let values = keys.iter().map(|key| settings.get(*key).map_or("-", String::as_str));
            format!("{}: {}", job.name, itertools::join(values, " | "))
        };
        self.jobs(variables).iter().map(line).collect()
    }

    #[track_caller]
    fn warns(&self, expected: &[&str]) -> &Self {
        let agree = self.warnings.len() == expected.len()
            && expected.iter().all(|start| self.warnings.iter().any(|it| it.starts_with(start)));
        assert!(agree, "{:#?}\n{}", self.warnings, self.manifest);
        self
    }
}

fn import(
    sandbox: &Sandbox,
    file: &str,
    syntax: Syntax,
    target: Option<&Setup>,
) -> Result<Imported, Diagnostic> {
    let mut importer = Importer::new(sandbox.root(), target, NOW.parse().unwrap());
    importer.read_files(&[file])?;
    importer.finish(syntax)
}

fn load(sandbox: &Sandbox, file: &str, variables: &[(&str, &str)]) -> Vec<Job> {
    let variables = variables.iter().map(|(name, value)| ((*name).into(), (*value).into()));
    let environment = Environment { variables: variables.collect(), ..Environment::default() };
    let options = LoadOptions { now: NOW.parse().unwrap(), ..support::load_options(&environment) };
    support::load(&sandbox.path(file), &options).jobs
}
