//! A small local project whose mapper counts its own runs.

use std::ops::Deref;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Outcome, Sandbox};

pub const MANIFEST: &str = r#"project = "p"

[jobs.tag]
input = "in"
output = "data/out"
files = "tag.sh"
reducers = 0
streaming = { mapper = "sh tag.sh" }
env = { TAG = "a" }
properties = { "mapreduce.job.maps" = 1 }
"#;

pub struct Project(Sandbox);

impl Project {
    /// The mapper fails while the file `fail` exists, and waits while `hold` does.
    pub fn new() -> Self {
        let sandbox = Sandbox::with_manifest(MANIFEST);
        let root = sandbox.root().display();
        let script = format!(
            "[ \"$mapreduce_task_partition\" = 0 ] && echo run >> {root}/runs\n\
             while [ -e {root}/hold ]; do sleep 0.05; done\n\
             [ -e {root}/fail ] && exit 3\n\
             sed \"s/^/$TAG\\t/\"\n"
        );
        sandbox.write("tag.sh", script).write("runs", "").write("in/1.txt", "one\n");
        Self(sandbox)
    }

    pub fn applied() -> Self {
        let project = Self::new();
        project.apply();
        project
    }

    #[track_caller]
    pub fn apply(&self) -> Outcome {
        self.rjob("apply --yes").success()
    }

    /// Adds lines to the last job.
    pub fn add(&self, lines: &str) -> &Self {
        self.write("rjob.toml", format!("{}{lines}\n", self.read("rjob.toml")));
        self
    }

    pub fn retag(&self, old: &str, new: &str) -> &Self {
        self.replace("rjob.toml", &format!("TAG = \"{old}\""), &format!("TAG = \"{new}\""));
        self
    }

    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        self.0.write(relative, content);
        self
    }

    pub fn remove(&self, relative: &str) -> &Self {
        let path = self.path(relative);
        std::fs::remove_dir_all(&path).or_else(|_| std::fs::remove_file(&path)).unwrap();
        self
    }

    pub fn runs(&self) -> usize {
        self.read("runs").lines().count()
    }

    #[track_caller]
    pub fn output(&self) -> String {
        self.rjob("cat tag").success().stdout
    }

    /// The first job of the JSON plan, whatever the exit code.
    #[track_caller]
    pub fn planned(&self, flags: &str) -> Value {
        self.rjob(&format!("plan --format json {flags}")).json()["jobs"][0].take()
    }

    #[track_caller]
    pub fn action(&self) -> String {
        self.planned("")["action"].as_str().unwrap().to_owned()
    }

    /// The kinds of the first job's reasons.
    #[track_caller]
    pub fn reasons(&self) -> Vec<String> {
        let planned = self.planned("");
        let reasons = planned["reasons"].as_array().unwrap().iter();
        reasons.filter_map(|reason| reason["kind"].as_str().map(str::to_owned)).collect()
    }

    /// What matches a glob below `.rjob`, sorted.
    pub fn stored(&self, pattern: &str) -> Vec<PathBuf> {
        let pattern = self.path(&format!("data/.rjob/{pattern}"));
        glob::glob(pattern.to_str().unwrap()).unwrap().map(Result::unwrap).collect()
    }

    /// The content of each retained output, sorted.
    pub fn retained(&self) -> Vec<String> {
        let parts = self.stored("_state/.o-out/*/*/part-00000").into_iter();
        let mut contents: Vec<_> =
            parts.map(|part| std::fs::read_to_string(part).unwrap()).collect();
        contents.sort();
        contents
    }
}

impl Deref for Project {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}
