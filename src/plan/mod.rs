//! Decides what each job needs, and why. Pure.

mod model;
pub mod saved;

pub use model::{Action, Change, InputSize, JobPlan, LastRun, Pins, Plan, PlanOptions, Reason};
