//! How plans and runs are shown.

pub mod apply_json;
mod entry;
pub mod outcome;
pub mod plan;
pub mod plan_json;
pub mod progress;
pub mod proposals;

pub use entry::look;
