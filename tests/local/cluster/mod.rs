//! Tests that ask Hadoop's own classes for the right answer.

mod listing;
mod oracle;
mod runner;
mod splits;
