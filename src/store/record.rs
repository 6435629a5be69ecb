//! The two files that tell of a run: its record, written before it starts, and its result.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Digest, InputFiles, Outline, RunHandle, Spec, StoreResult};
use crate::diagnostic::Diagnostic;
use crate::hadoop::path::FsPath;
use crate::job::{Effect, Job, mask};

/// The newest format of both files. Adding a field that older versions may ignore does not raise it.
const FORMAT_VERSION: u32 = 1;

/// What a run was made from, and by whom.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The project's name.
    pub project: String,
    /// The job's name at the time.
    pub job: String,
    /// The run; none for an adopted output.
    pub run: Option<RunHandle>,
    /// Who started it.
    pub user: String,
    /// The project's commit.
    pub commit: Option<String>,
    /// When it was started.
    pub started: Timestamp,
    /// Whether it writes straight to its outputs.
    pub in_place: bool,
    /// The portable paths of its outputs after the first, beside which this record lies.
    pub further_outputs: Vec<String>,
    /// The job's settings.
    pub settings: BTreeMap<String, RecordedValue>,
    /// The job's artifacts.
    pub artifacts: BTreeMap<String, String>,
    /// The content of the job's jar, to tell later which classes changed.
    pub jar: Option<Arc<Outline>>,
    /// The files that it read.
    pub inputs: Vec<InputFiles>,
}

/// A setting's value in a record.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum RecordedValue {
    /// The value as set.
    Plain(String),
    /// A value that holds a secret.
    Sealed {
        /// The value, masked.
        shown: String,
        /// What makes its hash unlike that of the same secret elsewhere.
        salt: String,
        /// The hash of the salt and the value.
        hash: String,
    },
}

impl RecordedValue {
    /// The settings to record for `job`, with secrets sealed.
    pub fn all(job: &Job, spec: &Spec) -> BTreeMap<String, Self> {
        let settings =
            spec.settings.iter().filter(|(key, _)| job.effect_of(key) != Effect::Location);
        let recorded = settings.map(|(key, value)| {
            let shown = mask::value(key, value);
            if shown == *value {
                return (key.clone(), Self::Plain(value.clone()));
            }
            let salt = super::random_id("salt");
            let hash = seal(&salt, &job.significant(key, value).unwrap_or(value.into()));
            (key.clone(), Self::Sealed { shown: shown.into_owned(), salt, hash })
        });
        recorded.collect()
    }

    /// The value as it may be shown, if it was thought harmless then; mask it again.
    pub fn shown(&self) -> &str {
        match self {
            Self::Plain(shown) | Self::Sealed { shown, .. } => shown,
        }
    }

    /// Whether `value` is the one recorded.
    pub fn is(&self, value: &str) -> bool {
        match self {
            Self::Plain(plain) => plain == value,
            Self::Sealed { salt, hash, .. } => seal(salt, value) == *hash,
        }
    }
}

fn seal(salt: &str, value: &str) -> String {
    Digest::default().text(salt).text(value).finish()
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Ending {
    /// It ended well.
    Succeeded,
    /// It failed, which uses up an attempt.
    Failed,
    /// Someone stopped it.
    Killed,
    /// It never started, or died with its apply, or its input was replaced: no fault of the job's.
    Abandoned,
}

/// What came of a run. It serves people, not the protocol, and may be missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunResult {
    /// How it ended.
    pub ending: Ending,
    /// Why, unless it ended well.
    pub reason: Option<String>,
    /// When it ended.
    pub finished: Timestamp,
    /// Its counters, by group and name.
    pub counters: BTreeMap<String, BTreeMap<String, i64>>,
}

impl RunResult {
    /// How long the run took, in whole milliseconds, so that a saved plan shows the same sums.
    pub fn duration(&self, record: &Record) -> Option<std::time::Duration> {
        let millis = self.finished.duration_since(record.started).as_millis();
        millis.try_into().ok().map(std::time::Duration::from_millis)
    }
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    content: T,
}

pub(super) fn encode(content: &impl Serialize) -> StoreResult<Vec<u8>> {
    serde_json::to_vec(&Versioned { format_version: FORMAT_VERSION, content }).map_err(|error| {
        Diagnostic::error("record-damaged", format!("cannot encode a record: {error}"))
    })
}

pub(super) fn decode<T: DeserializeOwned>(path: &FsPath, bytes: &[u8]) -> StoreResult<T> {
    #[derive(Deserialize)]
    struct Header {
        format_version: u32,
    }
    let damaged = |error| damaged(path, &format!("is damaged ({error})"));
    let Header { format_version } = serde_json::from_slice(bytes).map_err(damaged)?;
    if format_version > FORMAT_VERSION {
        let message =
            format!("the record {path} has format {format_version}, which a newer rjob wrote");
        return Err(Diagnostic::error("record-too-new", message)
            .with_help("upgrade rjob; nothing was changed"));
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

pub(super) fn damaged(path: &FsPath, how: &str) -> Diagnostic {
    Diagnostic::error("record-damaged", format!("the record {path} {how}")).with_help(
        "nothing was changed; restore the record, or run `rjob adopt` on the job to accept its output as up to date",
    )
}
