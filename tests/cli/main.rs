//! The command line: its manners, its views, and the documents that describe it.

mod layers;
#[path = "../support/mod.rs"]
mod support;
mod text;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};

/// A file of this repository.
fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
