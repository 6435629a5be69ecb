//! How plans and runs are shown.

pub mod apply_json;
mod bars;
pub mod entry;
pub mod markdown;
pub mod names;
pub mod outcome;
pub mod plan;
pub mod plan_json;
pub mod progress;
pub mod status;
