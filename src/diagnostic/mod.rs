//! Findings that point at a user's file and line.

mod finding;
mod source;

pub use finding::{Details, Diagnostic, Diagnostics, Severity, nearest};
pub use source::{Source, Span};
