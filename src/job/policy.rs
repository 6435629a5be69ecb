//! When a job runs, and what is kept of its runs.

use super::WrittenPath;

/// Why a job would run again.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum ReasonKind {
    /// A setting changed.
    Config,
    /// A jar, file or archive changed.
    Artifact,
    /// Input files came, went or changed.
    Input,
    /// A job that it depends on runs.
    Upstream,
    /// The user asked for it.
    Forced,
}

/// Which changes run a job again.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Rerun {
    /// Any change.
    #[default]
    OnChange,
    /// Only these kinds of change; none for `"never"`.
    Only(Vec<ReasonKind>),
    /// Every apply runs it.
    Always,
}

/// What a missing input means.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum WaitForInput {
    /// It is an error.
    #[default]
    No,
    /// The job waits until each input exists.
    Exists,
    /// The job waits until each input folder holds a file of this name.
    Flag(String),
}

/// The keys that decide when a job runs. None of them changes its result.
#[derive(Clone, Debug)]
pub struct Policy {
    /// Jobs, fleets or globs of names to run first, beyond those that paths imply.
    pub after: Vec<String>,
    /// How many instances of the fleet run at once.
    pub parallel: Option<usize>,
    /// What a missing input means.
    pub wait_for_input: WaitForInput,
    /// Further paths that must exist first.
    pub wait_for: Vec<WrittenPath>,
    /// Which changes run it again.
    pub rerun: Rerun,
    /// Whether the instance's date is older than `freeze-after`.
    pub frozen: bool,
    /// Earlier outputs to retain.
    pub keep: u32,
    /// Failed runs in a row before the job counts as failed.
    pub attempts: u32,
    /// Further properties, by name or glob, that do not change the result.
    pub tuning: Vec<String>,
    /// Codes of warnings to silence.
    pub allow: Vec<String>,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            after: Vec::new(),
            parallel: None,
            wait_for_input: WaitForInput::No,
            wait_for: Vec::new(),
            rerun: Rerun::OnChange,
            frozen: false,
            keep: 1,
            attempts: 3,
            tuning: Vec::new(),
            allow: Vec::new(),
        }
    }
}
