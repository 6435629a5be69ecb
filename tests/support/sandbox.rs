//! A project in a temporary folder, and the real binary run in it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use rjob::hadoop::environment::Environment;
use rjob::manifest::Project;
use tempfile::TempDir;

use super::{Cluster, Outcome, Running, load, load_options};

const TOOLS: &str = "awk basename bash bzip2 cat chmod cp cut date dirname echo env false find git \
    grep gzip head hostname id kill kinit klist ln ls mkdir mktemp mv paste perl printenv printf \
    pwd python3 readlink rev rm sed seq setsid sh sleep sort tac tail tar tee test touch tr true \
    uname uniq wc xargs yes";

/// A folder for PATH that has the usual tools, and neither Java nor Hadoop.
static TOOL_FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools");
    fs::create_dir_all(&folder).unwrap();
    // The system's own come first: a version manager's shims need the real home.
    let search = format!("/usr/bin:/bin:{}", std::env::var("PATH").unwrap_or_default());
    for tool in TOOLS.split_whitespace() {
        let mut places = std::env::split_paths(&search).map(|place| place.join(tool));
        if let Some(found) = places.find(|path| path.is_file()) {
            // Fails where an earlier run has made the link.
            symlink(found, folder.join(tool)).ok();
        }
    }
    folder
});

/// The account that runs the tests, and with them the clusters' containers.
pub(super) static USER: LazyLock<String> =
    LazyLock::new(|| Outcome::of(Command::new("id").arg("-un")).success().stdout.trim().to_owned());

/// An empty project folder, removed on drop. Commands get an empty home and no inherited variable.
pub struct Sandbox {
    _temporary: TempDir,
    root: PathBuf,
    variables: BTreeMap<OsString, OsString>,
}

impl Sandbox {
    pub fn new() -> Self {
        let temporary = tempfile::Builder::new().prefix("rjob-test-").tempdir().unwrap();
        let [root, home, scratch] = ["project", "home", "tmp"].map(|name| {
            let folder = temporary.path().canonicalize().unwrap().join(name);
            fs::create_dir(&folder).unwrap();
            folder
        });
        Self { _temporary: temporary, root, variables: BTreeMap::new() }
            .with_env("HOME", home)
            .with_env("TMPDIR", scratch)
            .with_env("PATH", &*TOOL_FOLDER)
            .with_env("USER", &*USER)
    }

    /// A sandbox with this `rjob.toml`.
    pub fn with_manifest(toml: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("rjob.toml", toml);
        sandbox
    }

    /// Sets a variable for every later command.
    pub fn with_env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().to_owned());
        self
    }

    /// Gives later commands Java and the cluster's Hadoop installation, but not its site files.
    pub fn with_java(self, cluster: &Cluster) -> Self {
        let java = Path::new(&cluster.variables["JAVA_HOME"]);
        let path = std::env::join_paths([TOOL_FOLDER.clone(), java.join("bin")]).unwrap();
        self.with_env("PATH", path)
            .with_env("JAVA_HOME", java)
            .with_env("HADOOP_HOME", cluster.hadoop_home())
    }

    /// The project's folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    /// Writes a file, and its folders.
    #[track_caller]
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable file.
    #[track_caller]
    pub fn script(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        self.write(relative, content);
        fs::set_permissions(self.path(relative), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    /// Copies a file, or a folder's content, into the project.
    #[track_caller]
    pub fn copy(&self, from: impl AsRef<Path>, relative: &str) -> &Self {
        let (from, to) = (from.as_ref(), self.path(relative));
        if from.is_dir() {
            for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
                self.copy(entry.path(), to.join(entry.file_name()).to_str().unwrap());
            }
        } else {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(from, to).unwrap();
        }
        self
    }

    /// Replaces `old`, which must be there, in a file.
    #[track_caller]
    pub fn replace(&self, relative: &str, old: &str, new: &str) -> &Self {
        let text = self.read(relative);
        assert!(text.contains(old), "{old:?} is not in {relative}:\n{text}");
        self.write(relative, text.replace(old, new))
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> String {
        fs::read_to_string(self.path(relative))
            .unwrap_or_else(|error| panic!("cannot read {relative}: {error}"))
    }

    /// Loads `rjob.toml` through the library.
    #[track_caller]
    pub fn project(&self, environment: &Environment) -> Project {
        load(&self.path("rjob.toml"), &load_options(environment))
    }

    /// Any program, set up to run in the project.
    pub fn program(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.variables);
        command
    }

    /// rjob with these arguments, which are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_rjob"));
        command.args(shlex::split(arguments).expect("balanced quotes"));
        command
    }

    /// Runs rjob to its end.
    #[track_caller]
    pub fn rjob(&self, arguments: &str) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// Starts rjob.
    #[track_caller]
    pub fn spawn(&self, arguments: &str) -> Running {
        Running::start(&mut self.command(arguments))
    }

    /// The action that `plan` gives each job.
    #[track_caller]
    pub fn actions(&self) -> BTreeMap<String, String> {
        let plan = self.rjob("plan --format json").success().json();
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let jobs = plan["jobs"].as_array().unwrap().iter();
        jobs.map(|job| (text(&job["name"]), text(&job["action"]))).collect()
    }
}
