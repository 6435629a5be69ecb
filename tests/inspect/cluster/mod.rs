//! Tests that need Hadoop.

mod checks;
mod doctor;
mod failures;
mod harness;
mod misconfigured;
mod watching;

use rjob::engine::inspect::Inspector;
use rjob::engine::{Run, RunState};
use rjob::hadoop::connection::{Connection, Setup};
use rjob::hadoop::environment::Environment;
use rjob::hadoop::path::FsPath;
use rjob::hadoop::yarn::Yarn;
use rjob::store::{RunFolder, RunHandle, Runner};

use crate::support::{Folder, Sandbox};

/// rjob's library, connected to a target.
struct Client {
    runtime: tokio::runtime::Runtime,
    connection: Connection,
    inspector: Inspector,
}

impl Client {
    fn new(target: &str) -> Self {
        let sandbox = Sandbox::with_manifest(&format!("project = \"p\"\n{target}"));
        let environment = Environment::default();
        let project = sandbox.project(&environment);
        let setup = Setup::load(&project.target.spec, &environment).unwrap();
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let connection = runtime.block_on(setup.connect(&environment)).unwrap();
        let inspector = Inspector::new(&connection, connection.cluster.as_ref().unwrap());
        Self { runtime, connection, inspector }
    }

    fn yarn(&self) -> &Yarn {
        &self.connection.cluster.as_ref().unwrap().yarn
    }

    /// The run of an application that was submitted to this target.
    fn run(&self, id: &str) -> OwnedRun {
        OwnedRun::at(id, self.yarn().resource_manager().addresses())
    }

    fn state(&self, run: &OwnedRun) -> Result<RunState, String> {
        self.runtime.block_on(self.inspector.state(run.get())).map_err(|error| error.to_string())
    }
}

struct OwnedRun(RunHandle, RunFolder);

impl OwnedRun {
    fn at(id: &str, resource_managers: Vec<String>) -> Self {
        let runner = Runner::Yarn { resource_managers, launcher: false };
        let folder = RunFolder { root: FsPath::root(), outputs: Vec::new() };
        Self(RunHandle { id: id.to_owned(), runner }, folder)
    }

    fn get(&self) -> Run<'_> {
        Run { handle: &self.0, folder: &self.1 }
    }
}

/// A project whose streaming job `copy` reads the folder's `in`. `keys` are added to the job.
fn copy_project(target: &str, folder: &Folder, keys: &str) -> Sandbox {
    folder.put("in/a", "a\n");
    Sandbox::with_manifest(&format!(
        "project = {:?}\n{target}\n[jobs.copy]\ninput = \"{folder}/in\"\n\
         output = \"{folder}/made/out\"\nstreaming = {{ mapper = \"cat\" }}\n{keys}\n",
        folder.name
    ))
}
