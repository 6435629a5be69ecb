//! The command line: its manners, its views, and the documents that describe it.

mod apply;
mod cluster;
mod commands;
mod docs;
mod examples;
mod help;
mod layers;
mod manners;
mod names;
mod plans;
mod saved;
#[path = "../support/mod.rs"]
mod support;
mod text;

use std::path::{Path, PathBuf};

use proptest::test_runner::{Config, RngSeed};
use regex::Regex;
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
    command.arg(repository("tests/cli/terminal.py")).args([keys, "bash", "-c"]);
    Outcome::of(command.arg(shell_line(&format!("rjob {arguments}"))))
}

/// A line for bash, in which `rjob` is the binary under test and stderr joins stdout.
fn shell_line(line: &str) -> String {
    let binaries = Path::new(env!("CARGO_BIN_EXE_rjob")).parent().unwrap().to_str().unwrap();
    format!("PATH={}:$PATH; exec 2>&1; {line}", shlex::try_quote(binaries).unwrap())
}

/// A fleet `day` over four days and two regions that copies `in/DAY/REGION`, with a roll-up `all`.
fn fleet_project() -> Sandbox {
    let sandbox = Sandbox::with_manifest(
        r#"project = "demo"

[jobs.day]
for-each = { day = { from = "2026-12-01", to = "2026-12-04" }, region = ["eu", "us"] }
input = "in/{{ day }}/{{ region }}"
wait-for-input = true
output = "out/{{ day }}/{{ region }}"
streaming = { mapper = "cat" }
properties = { "acme.gap" = 1800 }

[jobs.all]
input = "out/*/*"
output = "all"
streaming = { mapper = "cat" }
"#,
    );
    for (day, region) in itertools::iproduct!(1..=4, ["eu", "us"]) {
        sandbox.write(&format!("in/2026-12-0{day}/{region}/a.txt"), format!("{region}\t{day}\n"));
    }
    sandbox
}

/// `text` with the same clock time, duration and author everywhere, since they differ between runs.
fn timeless(text: &str) -> String {
    let rules = [
        (r"\d\d:\d\d:\d\d(Z| UTC)", "09:30:00$1"),
        (r"\b[\d.]+ (s|min)\b", "0.1 s"),
        (r"(last run.*) \(.*\)", "$1 (etl)"),
    ];
    rules.into_iter().fold(text.to_owned(), |text, (pattern, fixed)| {
        Regex::new(pattern).unwrap().replace_all(&text, fixed).into_owned()
    })
}
