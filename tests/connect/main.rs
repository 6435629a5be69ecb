//! Tests of connect.
