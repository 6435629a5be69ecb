//! Runs the library's commands on one local job, each in a runtime of its own that can die at any call.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use rjob::apply::{ApplyOptions, Outcome, Proposal, Workspace};
use rjob::engine::{
    self, Engine, EngineResult, LogFile, Prepared, Report, Run, RunRequest, RunState, Tell,
};
use rjob::hadoop::connection::{Connection, Setup};
use rjob::hadoop::environment::Environment;
use rjob::job::{Job, JobKind, Program, Streaming};
use rjob::manifest::{Graph, LoadOptions};
use rjob::plan::{Action, PlanOptions};
use rjob::store::{RunFolder, RunHandle};

use crate::faulty::{Fault, FaultyFs};
use crate::support::{load, load_options};

/// How the job writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Plain,
    InPlace,
    TwoOutputs,
}

/// A command, with the version of the job that its manifest holds. The version `bad` fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Apply(&'static str),
    Rollback(&'static str),
    Adopt(&'static str),
    Clean,
}

pub struct Stage {
    folder: tempfile::TempDir,
    shape: Shape,
}

impl Stage {
    /// A project in which these commands have been run.
    pub fn after(shape: Shape, commands: &[Command]) -> Self {
        let stage = Self { folder: tempfile::tempdir().unwrap(), shape };
        let (output, arguments) = match shape {
            Shape::Plain => ("'data/out'", "'{{ output }}'"),
            Shape::InPlace => ("'data/out'", "'data/out'"),
            Shape::TwoOutputs => (
                "{ main = 'data/out', side = 'side/out' }",
                "'{{ output.main }}', '{{ output.side }}'",
            ),
        };
        let manifest = format!(
            "project = 'p'\n[jobs.j]\ninput = 'in.txt'\noutput = {output}\nreducers = 0\nproperties = {{ 'mapreduce.job.maps' = 1 }}\n\
             env = {{ VERSION = '{{{{ version }}}}' }}\njar = 'node:/unused.jar'\ndriver = {{ main = 'Unused', args = [{arguments}] }}\n"
        );
        fs::write(stage.path("rjob.toml"), manifest).unwrap();
        fs::write(stage.path("in.txt"), "x\n").unwrap();
        for command in commands {
            assert_eq!(
                stage.run(*command, None, None).0.is_ok(),
                *command != Command::Apply("bad")
            );
        }
        stage
    }

    pub fn copy(&self) -> Self {
        let copy = Self { folder: tempfile::tempdir().unwrap(), shape: self.shape };
        assert!(
            std::process::Command::new("cp")
                .arg("-a")
                .arg(self.path("."))
                .arg(copy.path("."))
                .status()
                .unwrap()
                .success()
        );
        copy
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.folder.path().join(relative)
    }

    /// Runs a command. Gives whether it succeeded, and whether the fault struck.
    pub fn run(
        &self,
        command: Command,
        fault: Option<Fault>,
        seed: Option<u64>,
    ) -> (Result<(), String>, bool) {
        let fs = Arc::new(FaultyFs::new(fault, seed));
        let result = runtime()
            .block_on(fs.dead.run_until_cancelled(self.carry_out(command, Arc::clone(&fs))));
        (result.unwrap_or(Err("died".to_owned())), fs.struck.is_cancelled())
    }

    pub fn action(&self, version: &str) -> Action {
        runtime().block_on(async {
            let workspace = self.workspace(version, Arc::default());
            workspace.plan(&only_job()).await.unwrap().0.jobs[0].action
        })
    }

    async fn carry_out(&self, command: Command, fs: Arc<FaultyFs>) -> Result<(), String> {
        let (Command::Apply(version) | Command::Rollback(version) | Command::Adopt(version)) =
            command
        else {
            let workspace = self.workspace("any", fs);
            let proposals = workspace.propose_cleanings(&[0]).await.map_err(text)?;
            return first_error(workspace.clean(&ready(&proposals)).await);
        };
        let workspace = self.workspace(version, fs);
        match command {
            Command::Rollback(_) => {
                let proposals = workspace.propose_rollbacks(&[0]).await.map_err(text)?;
                first_error(workspace.roll_back(&ready(&proposals)).await)
            }
            Command::Adopt(_) => {
                let proposals = workspace.propose_adoptions(&[0], true).await.map_err(text)?;
                first_error(workspace.adopt(&ready(&proposals)).await)
            }
            _ => {
                let (plan, _) = workspace.plan(&only_job()).await.map_err(text)?;
                let events = tokio::sync::mpsc::unbounded_channel().0;
                match workspace.apply(&plan, &ApplyOptions::default(), &events).await.remove(0) {
                    Outcome::Published { .. } | Outcome::Restored(_) | Outcome::Unchanged => Ok(()),
                    other => Err(format!("{other:?}")),
                }
            }
        }
    }

    fn workspace(&self, version: &str, fs: Arc<FaultyFs>) -> Workspace {
        let variables = BTreeMap::from([("PATH".to_owned(), "/usr/bin:/bin".to_owned())]);
        let environment = Environment {
            variables,
            os_user: "etl".to_owned(),
            host: "here".to_owned(),
            current_dir: self.path(""),
        };
        let vars = &[("version".to_owned(), version.to_owned())];
        let (target, now) = (Some("local"), jiff::Timestamp::now());
        let options = LoadOptions { target, vars, now, ..load_options(&environment) };
        let project = load(&self.path("rjob.toml"), &options);
        let setup = Arc::new(Setup::load(&project.target.spec, &environment).unwrap());
        let graph = Graph::build(&project.jobs, &setup.namespace).unwrap();
        let connection = Connection { setup, fs, cluster: None };
        let engine = Arc::new(WithoutJava(engine::for_target(&connection, &environment)));
        Workspace { project, graph, library: Default::default(), connection, engine, commit: None }
    }

    fn outputs(&self) -> &'static [&'static str] {
        if self.shape == Shape::TwoOutputs { &["data/out", "side/out"] } else { &["data/out"] }
    }

    /// The version that is published, whole, in every output.
    pub fn published(&self) -> Option<String> {
        let versions: Vec<_> =
            self.outputs().iter().map(|output| version_in(&self.path(output))).collect();
        versions
            .iter()
            .all(|version| *version == versions[0])
            .then(|| versions[0].clone())
            .flatten()
    }

    /// Whether every output of `version` is in place or retained.
    pub fn holds(&self, version: &str) -> bool {
        self.outputs().iter().enumerate().all(|(index, output)| {
            let mut places = self
                .find(&format!("data/.rjob/_state/*/*/*.{index}"))
                .into_iter()
                .chain([self.path(output)]);
            places.any(|place| version_in(&place).as_deref() == Some(version))
        })
    }

    /// How many runs of `version` have ended well, and are still on record.
    pub fn successes(&self, version: &str) -> usize {
        let records = self
            .find("data/.rjob/_runs/*/*/_SUCCESS")
            .into_iter()
            .filter_map(|marker| fs::read_to_string(marker.with_file_name("_record")).ok());
        records.filter(|record| record.contains(&format!("\"env.VERSION\":\"{version}\""))).count()
    }

    pub fn find(&self, pattern: &str) -> Vec<PathBuf> {
        glob::glob(self.path(pattern).to_str().unwrap()).unwrap().map(Result::unwrap).collect()
    }
}

fn version_in(folder: &Path) -> Option<String> {
    let content = fs::read_to_string(folder.join("part-00000")).ok()?;
    folder.join("_SUCCESS").exists().then(|| content.trim().to_owned())
}

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap()
}

fn only_job() -> PlanOptions {
    PlanOptions { selected: vec![0], ..PlanOptions::default() }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

fn ready<T>(proposals: &[Proposal<T>]) -> Vec<&T> {
    proposals
        .iter()
        .filter_map(|proposal| if let Proposal::Ready(work) = proposal { Some(work) } else { None })
        .collect()
}

fn first_error(results: Vec<Result<(), impl ToString>>) -> Result<(), String> {
    results.into_iter().try_for_each(|result| result.map_err(text))
}

/// The real local engine, given a streaming job in a driver's place. Only drivers write in place or to
/// two outputs, and a JVM for each of a thousand cases would take an hour.
struct WithoutJava(Arc<dyn Engine>);

impl WithoutJava {
    fn twin(job: &Job, folder: Option<&RunFolder>) -> Job {
        let mut script = "cat > /dev/null; echo $VERSION".to_owned();
        if let Some(side) = folder.and_then(|folder| folder.outputs.get(1)) {
            script += &format!(
                "; mkdir -p {side}; echo $VERSION > {side}/part-00000; touch {side}/_SUCCESS"
            );
        }
        let words = ["sh", "-c", &format!("{script}; test $VERSION != bad")].map(str::to_owned);
        let streaming =
            Streaming { mapper: Some(Program::Words(words.into())), ..Streaming::default() };
        Job {
            kind: JobKind::Streaming(streaming.into()),
            jar: None,
            outputs: job.outputs[..1].into(),
            ..job.clone()
        }
    }
}

#[async_trait]
impl Engine for WithoutJava {
    async fn new_run(&self, request: RunRequest<'_>, tell: Tell<'_>) -> EngineResult<RunHandle> {
        self.0
            .new_run(
                RunRequest {
                    job: &Self::twin(request.job, None),
                    artifacts: &Default::default(),
                    ..request
                },
                tell,
            )
            .await
    }

    async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
    ) -> EngineResult<Box<dyn Prepared>> {
        let job = &Self::twin(request.job, Some(run.folder));
        self.0.prepare(RunRequest { job, artifacts: &Default::default(), ..request }, run).await
    }

    async fn state(&self, run: Run<'_>) -> EngineResult<RunState> {
        self.0.state(run).await
    }

    async fn kill(&self, run: Run<'_>) -> EngineResult<()> {
        self.0.kill(run).await
    }

    async fn release(&self, run: Run<'_>) -> EngineResult<()> {
        self.0.release(run).await
    }

    async fn report(&self, run: Run<'_>, failed: bool) -> Report {
        self.0.report(run, failed).await
    }

    async fn logs(&self, run: Run<'_>, tail: Option<u64>) -> EngineResult<Vec<LogFile>> {
        self.0.logs(run, tail).await
    }
}
