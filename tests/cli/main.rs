//! The command line: its manners, its views, and the documents that describe it.

mod apply;
mod layers;
mod manners;
#[path = "../support/mod.rs"]
mod support;
mod text;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use support::{Outcome, Sandbox};

/// A file of this repository.
fn repository(relative: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(relative)
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A project whose one job, `copy`, copies `in` to `out` on this machine.
fn copy_project() -> Sandbox {
    let sandbox = Sandbox::with_manifest(
        r#"project = "demo"

[jobs.copy]
input = "in"
output = "out"
streaming = { mapper = "cat" }
"#,
    );
    sandbox.write("in/a.txt", "b\t2\na\t1\n");
    sandbox
}

/// Runs rjob on a terminal of 80 columns and types `keys`. Both of its streams arrive as stdout.
fn on_a_terminal(sandbox: &Sandbox, arguments: &str, keys: &str) -> Outcome {
    let mut command = sandbox.program("python3");
    command.arg(repository("tests/cli/terminal.py")).args([keys, env!("CARGO_BIN_EXE_rjob")]);
    Outcome::of(command.args(shlex::split(arguments).unwrap()))
}
