//! Decides what each job needs, and why. Pure.

mod changes;
mod decide;
mod model;
mod pins;
pub mod saved;
mod upstream;

pub use decide::Case;
pub use model::{Action, Change, InputSize, JobPlan, LastRun, Pins, Plan, PlanOptions, Reason};
pub use upstream::{Standing, Upstream};
