//! Plan and apply for Hadoop MapReduce.
//!
//! A command reads a [`manifest`] into [`job`]s, hashes their [`artifact`]s, [`observe`]s the
//! target, makes a [`plan`], and [`apply`]s it through an [`engine`], with results kept safe by the
//! [`store`]. Each module imports only from those listed before it in `docs/architecture.md`.

pub mod apply;
pub mod artifact;
pub mod check;
pub mod cli;
pub mod diagnostic;
pub mod engine;
pub mod hadoop;
pub mod import;
pub mod job;
pub mod manifest;
pub mod observe;
pub mod plan;
pub mod store;
pub mod translate;
