//! What `hadoop jar` would run, as one value.

mod demand;
mod job_runner;
pub mod launcher;
mod script;
mod settings;

use std::collections::BTreeMap;

pub use demand::Demand;
pub use script::{Children, Script};
pub use settings::{cluster_settings, local_settings};

use crate::artifact::{JobArtifacts, Location, Role, Shipped};
use crate::job::{Job, JobKind, Placeholder};

/// The client's heap where neither the job nor `HADOOP_HEAPSIZE` sets one.
pub const DEFAULT_HEAP_MB: u32 = 1000;

/// A client JVM: what the launcher, a run on this machine and `rjob render` all start from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Launch {
    /// The heap, if the job sets one.
    pub heap_mb: Option<u32>,
    /// Options for the JVM, one word each.
    pub java_opts: Vec<String>,
    /// What `HADOOP_CLASSPATH` would hold: the driver's own entries, then the libjars.
    pub classpath: Vec<String>,
    /// The job's environment variables.
    pub env: BTreeMap<String, String>,
    /// The job's jar.
    pub jar: Option<String>,
    /// The main class, unless the jar's manifest names it.
    pub main: Option<String>,
    /// Whether `hadoop jar` would, or might, run the jar's own Main-Class in place of `main`.
    pub overrides_manifest: bool,
    /// The arguments.
    pub args: Vec<String>,
}

impl Launch {
    /// The client JVM of `job`. `place_of` tells where the JVM finds a shipped file, and `path_of`
    /// fills the placeholders. A job without a driver gets no main class and no arguments.
    pub fn new(
        job: &Job,
        artifacts: &JobArtifacts,
        place_of: impl Fn(&Shipped) -> String,
        mut path_of: impl FnMut(&Placeholder) -> String,
    ) -> Self {
        let with_role = |role| artifacts.shipped.iter().filter(move |file| file.role == role);
        let jar = with_role(Role::Jar).next();
        let classpath = [Role::DriverClasspath, Role::Libjar, Role::StreamingJar];
        let mut launch = Self {
            heap_mb: job.heapsize.client,
            classpath: classpath.into_iter().flat_map(with_role).map(&place_of).collect(),
            jar: jar.map(&place_of),
            ..Self::default()
        };
        let JobKind::Driver(driver) = &job.kind else {
            return launch;
        };
        launch.java_opts.clone_from(&driver.java_opts);
        launch.env.clone_from(&job.env);
        launch.args = driver.args.iter().map(|word| word.fill(&mut path_of)).collect();
        match (driver.main.as_deref(), jar.map(|jar| &jar.location)) {
            (None, _) => {}
            (Some(main), Some(Location::Local(jar))) if jar.main_class() == Some(main) => {}
            (Some(main), location) => {
                launch.main = Some(main.to_owned());
                launch.overrides_manifest = match location {
                    Some(Location::Local(jar)) => jar.main_class().is_some(),
                    other => other.is_some(),
                };
            }
        }
        launch
    }

    /// The jar, if `RunJar` can start this launch. If not, the jar joins the classpath and the main
    /// class is started directly, as by `hadoop CLASSNAME`.
    pub fn runnable_jar(&self) -> Option<&str> {
        self.jar.as_deref().filter(|_| !self.overrides_manifest)
    }

    /// The variables that tell `bin/hadoop` of this launch, then the job's own.
    pub fn hadoop_environment(&self) -> Vec<(String, String)> {
        let jar = self.jar.iter().filter(|_| self.overrides_manifest);
        let settings = [
            ("HADOOP_HEAPSIZE", self.heap_mb.map(|heap| heap.to_string()).unwrap_or_default()),
            ("HADOOP_CLIENT_OPTS", self.java_opts.join(" ")),
            ("HADOOP_CLASSPATH", itertools::join(self.classpath.iter().chain(jar), ":")),
        ];
        let settings = settings.into_iter().filter(|(_, value)| !value.is_empty());
        settings.map(|(name, value)| (name.to_owned(), value)).chain(self.env.clone()).collect()
    }

    /// The `hadoop` command, unquoted. The last words are the arguments.
    pub fn hadoop_words(&self) -> Vec<String> {
        let jar = self.runnable_jar().into_iter().flat_map(|jar| ["jar", jar]);
        let start = ["hadoop"].into_iter().chain(jar).chain(self.main.as_deref());
        start.map(str::to_owned).chain(self.args.iter().cloned()).collect()
    }
}
