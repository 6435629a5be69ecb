//! What an output was made from, and the hash of that.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::Digest;
use crate::artifact::{JobArtifacts, Location, Role};
use crate::job::{Effect, Job, Settings};

/// What a job is, apart from the data that it reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Spec {
    /// What the user set.
    pub settings: Settings,
    /// Local artifacts by content, and others by path.
    pub artifacts: BTreeMap<String, String>,
}

impl Spec {
    /// Describes `job`.
    pub fn of(job: &Job, artifacts: &JobArtifacts) -> Self {
        let mut described = artifacts.digests.clone();
        for shipped in &artifacts.shipped {
            let path = match &shipped.location {
                Location::Local(_) => continue,
                Location::Target(path) => format!("target:{path}"),
                Location::Node(path) => format!("node:{path}"),
            };
            let key = match shipped.role {
                Role::Jar => "jar".to_owned(),
                Role::StreamingJar => "streaming.jar".to_owned(),
                Role::Libjar => format!("libjars.{}", shipped.link),
                Role::File => format!("files.{}", shipped.link),
                Role::Archive => format!("archives.{}", shipped.link),
                Role::DriverClasspath => format!("driver.classpath.{}", shipped.link),
            };
            described.insert(key, path);
        }
        Self { settings: job.settings(), artifacts: described }
    }
}

/// One file that a job reads: its portable path, size, time and inode. Records hold it as a list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFile(pub String, pub u64, pub i64, pub u64);

impl InputFile {
    /// Its portable path.
    pub fn path(&self) -> &str {
        &self.0
    }

    /// Its size and time: what counts as its content.
    pub fn stamp(&self) -> (u64, i64) {
        (self.1, self.2)
    }
}

/// The files behind one input, or behind one artifact on the target's file system.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct InputFiles {
    /// The path or glob, as written.
    pub written: String,
    /// The files, sorted by path.
    pub files: std::sync::Arc<[InputFile]>,
}

/// Hashes of a job and its inputs. Equal ones prove that nothing changed. Unequal ones prove nothing,
/// since a later rjob may count otherwise: the record then decides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    spec: String,
    inputs: String,
    tuning: String,
}

impl Fingerprint {
    /// Tuning decides only whether to print a note or try a failed job again.
    const TUNING_LENGTH: usize = 4;

    /// Hashes `job`, and the [hashes of its inputs](Self::hash_files).
    pub fn new<'a>(job: &Job, spec: &Spec, inputs: impl IntoIterator<Item = &'a str>) -> Self {
        let settings = || spec.settings.iter();
        let significant =
            settings().filter_map(|(key, value)| Some((key, job.significant(key, value)?)));
        let tuning = settings().filter(|(key, _)| job.effect_of(key) != Effect::Location);
        let mut tuning = Digest::default().pairs(tuning).finish();
        tuning.truncate(Self::TUNING_LENGTH);
        Self {
            spec: Digest::default().pairs(significant).pairs(&spec.artifacts).finish(),
            inputs: inputs.into_iter().fold(&mut Digest::default(), Digest::text).finish(),
            tuning,
        }
    }

    /// Hashes files by path, size and time.
    pub fn hash_files<'a>(files: impl IntoIterator<Item = &'a InputFile>) -> String {
        let mut digest = Digest::default();
        for InputFile(path, size, modified, _) in files {
            digest.text(path).number(*size).number(modified.cast_unsigned());
        }
        digest.finish()
    }

    /// Whether both give the same result: they differ in tuning at most.
    pub fn same_result(&self, other: &Self) -> bool {
        (&self.spec, &self.inputs) == (&other.spec, &other.inputs)
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.spec, self.inputs, self.tuning)
    }
}

impl FromStr for Fingerprint {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        if text.len() != 2 * Digest::LENGTH + Self::TUNING_LENGTH
            || !text.bytes().all(|byte| byte.is_ascii_hexdigit())
        {
            return Err(());
        }
        let (spec, rest) = text.split_at(Digest::LENGTH);
        let (inputs, tuning) = rest.split_at(Digest::LENGTH);
        Ok(Self { spec: spec.to_owned(), inputs: inputs.to_owned(), tuning: tuning.to_owned() })
    }
}
