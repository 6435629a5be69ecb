//! Finds Java and Hadoop on this machine.

use std::path::{Path, PathBuf};

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Setup;
use crate::hadoop::environment::Environment;
use crate::job::{Job, JobKind};

/// The folders of jars below `share/hadoop`, in the order that `bin/hadoop` has them.
const JAR_FOLDERS: [&str; 8] =
    ["common/lib", "common", "hdfs/lib", "hdfs", "mapreduce/lib", "mapreduce", "yarn/lib", "yarn"];

/// What it takes to start a Hadoop client here.
pub(super) struct Installation {
    pub java: PathBuf,
    /// The installation's folder, unless the target gives a classpath instead.
    pub home: Option<PathBuf>,
    pub classpath: Vec<String>,
}

impl Installation {
    /// Finds what `job` needs. `reason` says why it needs anything, for the error.
    pub fn find(
        setup: &Setup,
        environment: &Environment,
        job: &Job,
        reason: &str,
    ) -> Result<Self, Diagnostic> {
        let lacking = |problem: String, help: &str| {
            Diagnostic::error("needs-hadoop", format!("{reason}, and {problem}"))
                .at(&job.origins.job)
                .with_help(help)
        };
        let from_variable = || Some(environment.current_dir.join(environment.get("HADOOP_HOME")?));
        let home = setup.spec.hadoop_home.clone().or_else(from_variable);
        let classpath = match (&setup.spec.classpath[..], &home) {
            ([], None) => {
                let help = "set the target's `hadoop-home` or `classpath`, or HADOOP_HOME, to a \
                            Hadoop 3 on this machine; or run the job inside a cluster";
                return Err(lacking("no Hadoop is installed here".to_owned(), help));
            }
            ([], Some(home)) => jars_of(home, job).ok_or_else(|| {
                let help = "name the folder of an unpacked Hadoop 3; for another layout, set the \
                            target's `classpath` to what `hadoop classpath` prints";
                lacking(format!("{} has no share/hadoop/common", home.display()), help)
            })?,
            (given, _) => given.to_vec(),
        };
        let java = find_java(environment).map_err(|problem| {
            lacking(problem, "install Java, and set JAVA_HOME to it or put `java` on the PATH")
        })?;
        Ok(Self { java, home, classpath })
    }
}

fn jars_of(home: &Path, job: &Job) -> Option<Vec<String>> {
    let share = home.join("share/hadoop");
    share.join("common").is_dir().then_some(())?;
    let mut entries = JAR_FOLDERS.map(|folder| share.join(folder).join("*")).to_vec();
    if matches!(&job.kind, JobKind::Streaming(streaming) if streaming.jar.is_none()) {
        let tools = std::fs::read_dir(share.join("tools/lib")).into_iter().flatten().flatten();
        let streaming = |name: &str| name.starts_with("hadoop-streaming") && name.ends_with(".jar");
        let jars = tools.filter(|jar| jar.file_name().to_str().is_some_and(streaming));
        entries.extend(jars.map(|jar| jar.path()));
    }
    Some(entries.iter().map(|entry| entry.to_string_lossy().into_owned()).collect())
}

fn find_java(environment: &Environment) -> Result<PathBuf, String> {
    let absolute = |path: PathBuf| environment.current_dir.join(path);
    if let Some(home) = environment.get("JAVA_HOME") {
        let java = Some(absolute(Path::new(home).join("bin/java"))).filter(|java| java.is_file());
        return java.ok_or_else(|| format!("JAVA_HOME is {home}, which has no bin/java"));
    }
    let folders = std::env::split_paths(environment.get("PATH").unwrap_or_default());
    let mut candidates = folders.map(|folder| absolute(folder.join("java")));
    candidates.find(|java| java.is_file()).ok_or_else(|| "there is no `java` here".to_owned())
}
