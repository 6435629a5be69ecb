//! Tests that need Hadoop.

mod harness;
