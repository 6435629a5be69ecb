//! Tests of reruns.
