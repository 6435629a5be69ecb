//! Gives a command as much as it needs: the environment, the project, or a connected target.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::args::GlobalArgs;
use super::error::{CommandError, CommandResult};
use super::process;
use crate::apply::Workspace;
use crate::artifact::Library;
use crate::engine;
use crate::hadoop::connection::Setup;
use crate::hadoop::environment::Environment;
use crate::manifest::{self, Graph, LoadOptions, Project};

/// The global options, resolved once. Paths in it are absolute.
#[derive(Clone)]
pub struct Context {
    /// The process's surroundings, with `-C` applied.
    pub environment: Environment,
    /// The manifest that the user named.
    pub file: Option<PathBuf>,
    /// The target that the user named.
    pub target: Option<String>,
    /// Variables from the command line.
    pub vars: Vec<(String, String)>,
    /// Files of variables.
    pub var_files: Vec<PathBuf>,
    /// The time that `today` and `now` stand for.
    pub now: Timestamp,
    /// Whether `now` is other than the present.
    pub is_clock_pinned: bool,
    /// The folder that `-C` named, as written.
    pub directory: Option<PathBuf>,
}

/// A project and what is known of its target without contacting it.
pub struct Offline {
    /// The project.
    pub project: Project,
    /// Its target's site files and user.
    pub setup: Setup,
    /// The graph of its jobs.
    pub graph: Graph,
}

impl Context {
    pub(super) fn new(args: GlobalArgs) -> CommandResult<Self> {
        let start = args.directory.clone().unwrap_or_else(|| ".".into());
        // The final dot makes a file fail here too.
        let current_dir = start.join(".").canonicalize().map_err(|error| {
            CommandError::new(format!("cannot work in the folder {}: {error}", start.display()))
                .with_help("name an existing folder with -C")
        })?;
        Ok(Self {
            file: args.file.map(|file| current_dir.join(file)),
            target: args.target.filter(|name| !name.is_empty()),
            vars: args.vars,
            var_files: args.var_files.iter().map(|file| current_dir.join(file)).collect(),
            now: args.now.unwrap_or_else(Timestamp::now),
            environment: process::environment(current_dir),
            is_clock_pinned: args.now.is_some(),
            directory: args.directory,
        })
    }

    /// Where a path from the command line leads.
    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.environment.current_dir.join(written)
    }

    /// A command on the same jobs and target, to suggest to the user. Values of variables may be
    /// secret, and are left to be filled in.
    pub fn command_line(&self, command: &str, arguments: &[impl AsRef<str>]) -> String {
        let quote = |word: &str| shlex::try_quote(word).unwrap_or(word.into()).into_owned();
        let path = |flag, path: &PathBuf| {
            let short = path.strip_prefix(&self.environment.current_dir).unwrap_or(path);
            format!("{flag} {}", quote(&short.to_string_lossy()))
        };
        let words = itertools::chain!(
            [format!("rjob {command}")],
            arguments.iter().map(|argument| quote(argument.as_ref())),
            self.directory.iter().map(|dir| format!("-C {}", quote(&dir.to_string_lossy()))),
            self.file.iter().map(|file| path("-f", file)),
            self.target.iter().map(|name| format!("-t {}", quote(name))),
            self.var_files.iter().map(|file| path("--var-file", file)),
            self.vars.iter().map(|(name, _)| format!("--var {name}=...")),
            self.is_clock_pinned.then(|| format!("--now {:.0}", self.now)),
        );
        itertools::join(words, " ")
    }

    /// Whether no manifest was named, and none lies here or above.
    pub fn is_outside_a_project(&self) -> bool {
        self.file.is_none()
            && manifest::find(&self.environment.current_dir)
                .is_err_and(|it| it.code == "no-manifest")
    }

    /// The absolute path of the project's manifest.
    pub fn manifest_file(&self) -> CommandResult<PathBuf> {
        match &self.file {
            Some(file) => Ok(file.clone()),
            None => Ok(manifest::find(&self.environment.current_dir)?),
        }
    }

    /// The target, variables and clock to load a manifest with.
    pub fn load_options(&self) -> LoadOptions<'_> {
        LoadOptions {
            target: self.target.as_deref(),
            var_files: &self.var_files,
            vars: &self.vars,
            environment: &self.environment,
            now: self.now,
        }
    }

    /// Loads the project. Its warnings are left in it, for the commands that show them.
    pub fn project(&self) -> CommandResult<Project> {
        Ok(manifest::load(&self.manifest_file()?, &self.load_options())?)
    }

    /// Loads the project, its target's site files and its graph. Contacts nothing.
    pub fn offline(&self) -> CommandResult<Offline> {
        let project = self.project()?;
        let setup = Setup::load(&project.target.spec, &self.environment)?;
        let graph = Graph::build(&project.jobs, &setup.namespace)?;
        Ok(Offline { project, setup, graph })
    }

    /// Loads the project and connects to its target.
    pub async fn workspace(&self) -> CommandResult<Workspace> {
        let project = self.project()?;
        let dir = project.dir.clone();
        let commit = tokio::task::spawn_blocking(move || process::commit(&dir));
        let setup = Setup::load(&project.target.spec, &self.environment)?;
        let connection = setup.connect(&self.environment).await?;
        let graph = Graph::build(&project.jobs, &connection.setup.namespace)?;
        Ok(Workspace {
            engine: engine::for_target(&connection, &self.environment),
            library: Library::default(),
            commit: commit.await.unwrap_or_default(),
            project,
            graph,
            connection,
        })
    }
}
