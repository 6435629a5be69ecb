//! A launch as a shell script, which is the same in a container and on this machine.

use std::collections::BTreeMap;

use super::{DEFAULT_HEAP_MB, Launch, job_runner};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;

/// Where the jobs that a JVM starts run, and so how the script learns whether the last one failed.
#[derive(Clone, Copy, Debug)]
pub enum Children<'a> {
    /// There is no driver: the JVM runs the one job in its settings, and exits as that ends.
    OwnJob,
    /// In Hadoop's local runner.
    Local,
    /// On the cluster, with this tag.
    Tagged(&'a str),
}

/// What a launch needs around it.
///
/// Paths, those in `launch` included, are text for between a shell's double quotes, so that a node's
/// variables can appear in them: pass all else through
/// [`script_safe`](crate::translate::submission::script_safe). Arguments, options, variables and
/// settings are quoted here, and arrive as they are.
#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    /// The JVM.
    pub launch: &'a Launch,
    /// The properties of every job that it starts.
    pub settings: &'a JobConf,
    /// The jobs that it starts.
    pub children: Children<'a>,
    /// Shell commands that come first.
    pub prelude: &'a str,
    /// The `java` program.
    pub java: &'a str,
    /// A private folder. If the jar is not [runnable](Launch::runnable_jar) and holds further jars
    /// or classes, it lies unpacked in `unpacked` there.
    pub home: &'a str,
    /// The folder for `driver.stdout` and `driver.stderr`.
    pub logs: &'a str,
    /// The folders in which to look for site files, joined by colons.
    pub site_path: &'a str,
    /// Hadoop's own classpath.
    pub hadoop_classpath: &'a str,
}

impl Script<'_> {
    /// The script's text.
    pub fn text(&self) -> Result<String, Diagnostic> {
        let (list_jobs, child_tag, runner_class) = match self.children {
            Children::OwnJob => ("", "", printf_format(&job_runner::class_file())),
            Children::Local => ("local_jobs", "", String::new()),
            Children::Tagged(tag) => ("cluster_jobs", tag, String::new()),
        };
        let (own_classpath, start) = self.entry_point()?;
        // The prefix keeps these apart from the variables of the job and of its user.
        let mut lines = vec![self.prelude.to_owned()];
        let (settings, controls) = without_controls(self.settings);
        lines.extend(controls.iter().map(|(name, value)| format!("export {name}=\"{value}\"")));
        for (name, path) in [
            ("java", self.java),
            ("home", self.home),
            ("logs", self.logs),
            ("site_path", self.site_path),
            ("hadoop_classpath", self.hadoop_classpath),
            ("own_classpath", &own_classpath),
        ] {
            lines.push(format!("rjob_{name}=\"{path}\""));
        }
        for (name, value) in [
            ("settings", &*settings.to_xml()),
            ("log_settings", include_str!("log4j.properties")),
            ("default_heap", &DEFAULT_HEAP_MB.to_string()),
            ("list_jobs", list_jobs),
            ("child_tag", child_tag),
            ("runner_name", job_runner::NAME),
            ("runner_class", &runner_class),
        ] {
            lines.push(format!("rjob_{name}={}", quote(value)?));
        }
        let variables = self.launch.env.iter().map(|(name, value)| format!("{name}={value}"));
        let variables = quote_all(&variables.collect::<Vec<_>>())?;
        lines.push(format!("set_job_environment() {{ export PATH {variables}; }}"));
        let heap = self.launch.heap_mb.map(|heap| format!("-Xmx{heap}m"));
        let options = quote_all(heap.iter().chain(&self.launch.java_opts))?;
        lines.push(format!("set -- {options} {start} {}", quote_all(&self.launch.args)?));
        lines.push(include_str!("launch.sh").to_owned());
        Ok(lines.join("\n"))
    }

    /// The job's part of the classpath, and the words that name what to run.
    fn entry_point(&self) -> Result<(String, String), Diagnostic> {
        let launch = self.launch;
        // An empty classpath entry would mean the current folder.
        let mut classpath = vec!["$rjob_home/conf"];
        classpath.extend(launch.classpath.iter().map(String::as_str));
        let is_own_job = matches!(self.children, Children::OwnJob);
        let main = if is_own_job { job_runner::NAME.to_owned() } else { quote_all(&launch.main)? };
        let start = match launch.runnable_jar().filter(|_| !is_own_job) {
            Some(jar) => format!("org.apache.hadoop.util.RunJar \"{jar}\" {main}"),
            None => {
                classpath.extend(launch.jar.as_deref());
                classpath.extend(["$rjob_home/unpacked/classes", "$rjob_home/unpacked/lib/*"]);
                main
            }
        };
        Ok((classpath.join(":"), start))
    }
}

/// Java's client writes job.xml as XML 1.0, and nothing can read it back if it holds a control
/// character, such as Hive's separator. So each one becomes a variable that Hadoop expands on reading.
/// Returns the new settings, and those variables with the shell text that sets them.
fn without_controls(settings: &JobConf) -> (JobConf, BTreeMap<String, String>) {
    let (mut spelled, mut variables) = (JobConf::default(), BTreeMap::new());
    for (name, value) in settings.iter() {
        let mut text = String::with_capacity(value.len());
        for c in value.chars() {
            if c >= ' ' || matches!(c, '\t' | '\n' | '\r') {
                text.push(c);
                continue;
            }
            let variable = format!("RJOB_CHAR_{}", u32::from(c));
            text.push_str(&format!("${{env.{variable}}}"));
            variables.insert(variable, format!("$(printf '{}')", printf_format(&[c as u8])));
        }
        spelled.set(name, text);
    }
    for list in ["yarn.app.mapreduce.am.env", "mapreduce.map.env", "mapreduce.reduce.env"] {
        variables.iter().for_each(|(name, value)| spelled.set(format!("{list}.{name}"), value));
    }
    (spelled, variables)
}

fn quote(word: &str) -> Result<String, Diagnostic> {
    shlex::try_quote(word).map(Into::into).map_err(|_| {
        Diagnostic::error("bad-argument", "a program cannot be given text with a NUL character")
            .with_help("remove that character from `driver`")
    })
}

fn quote_all<'a>(words: impl IntoIterator<Item = &'a String>) -> Result<String, Diagnostic> {
    Ok(words.into_iter().map(|word| quote(word)).collect::<Result<Vec<_>, _>>()?.join(" "))
}

/// A format for which `printf` writes `bytes`.
fn printf_format(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("\\{byte:03o}")).collect()
}
