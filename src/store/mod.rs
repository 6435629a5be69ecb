//! Keeps outputs safe: their records, the claims on them, publishing, and uploads.
//!
//! An output's state is the name of one folder, its [`Head`]. A [`Slot`] says where that folder is
//! and reads it; a [`Keeper`] moves it from phase to phase. `docs/run-protocol.md` gives the rules.

mod digest;
mod fingerprint;
mod folders;
mod head;
mod keeper;
mod outline;
mod prune;
mod record;
mod run;
mod shared;
mod signature;
mod slot;
pub mod uploads;

pub use digest::{Digest, random_id};
pub use fingerprint::{Fingerprint, InputFile, InputFiles, Spec};
pub use folders::Folders;
pub use head::{Doomed, Head, Note, Phase, Retained, Version, project_mark};
pub use keeper::{Keeper, Swap};
pub use outline::{Outline, Outlines};
pub use record::{Ending, Record, RecordedValue, RunResult};
pub use run::{RunFolder, RunHandle, Runner};
pub use shared::Shared;
pub use signature::signature;
pub use slot::Slot;

use crate::diagnostic::Diagnostic;

/// The result of reading or changing what is stored.
pub type StoreResult<T> = Result<T, Diagnostic>;
