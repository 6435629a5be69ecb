//! Keeps outputs safe: their records, the claims on them, publishing, and uploads.

mod run;
pub mod uploads;

pub use run::{RunFolder, RunHandle, Runner};
