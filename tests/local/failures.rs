//! Commands and disks that misbehave under `rjob apply` on the local target.

use std::process::Command;

use crate::support::{Outcome, Running, Sandbox, wait_until};

/// Leaves a process in the background, and notes its id and the mapper's own.
const PREAMBLE: &str = "#!/bin/sh\nsleep 900 >/dev/null 2>&1 &\necho $$ $! >> \"$HOME/started\"\n";

/// A project whose job has run once, over 1 MB, and whose mapper is now `script`.
fn after_a_good_run(script: &str, properties: &str) -> Sandbox {
    let sandbox = Sandbox::with_manifest(
        r#"project = "failures"
        [jobs.count]
        input = "in"
        output = "out"
        files = "map.sh"
        streaming = { mapper = "map.sh", reducer = "wc -l" }
        properties = { "mapreduce.job.maps" = 2 }
        "#,
    );
    sandbox.write("in", format!("{}\n", "x".repeat(99)).repeat(10_000));
    sandbox.script("map.sh", "#!/bin/sh\ncat\n").rjob("apply --yes").success();
    sandbox.replace("rjob.toml", "= 2 }", &format!("= 2, {properties} }}"));
    sandbox.script("map.sh", format!("{PREAMBLE}{script}\n"));
    sandbox
}

fn started(sandbox: &Sandbox) -> Vec<String> {
    let ids = std::fs::read_to_string(sandbox.path("../home/started")).unwrap_or_default();
    ids.split_whitespace().map(str::to_owned).collect()
}

/// Asserts that the mappers' processes end, and that the first run's output is in place.
#[track_caller]
fn assert_unharmed(sandbox: &Sandbox) {
    let ids = started(sandbox);
    assert!(!ids.is_empty());
    wait_until("the tasks' processes to end", || {
        let states = Outcome::of(Command::new("ps").args(["-o", "stat=", "-p", &ids.join(",")]));
        states.stdout.split_whitespace().all(|state| state.starts_with('Z'))
    });
    assert_eq!(sandbox.read("out/part-00000").trim(), "10000");
}

#[track_caller]
fn assert_fails(script: &str, properties: &str, message: &str) -> Sandbox {
    let sandbox = after_a_good_run(script, properties);
    sandbox.rjob("apply --yes").failure().says(message);
    assert_unharmed(&sandbox);
    sandbox
}

#[test]
fn a_mapper_that_crashes() {
    assert_fails(
        "read line; echo 'no such column' >&2; exit 3",
        "",
        "exited with 3: no such column",
    );
    assert_fails("kill -9 $$", "", "137");
}

#[test]
fn a_mapper_that_exits_early_or_never_reads() {
    assert_fails("read line; echo one", "", "exited after reading only 100 bytes");
    assert_fails("echo one", "", "exited after reading only 0 bytes");
}

#[test]
fn a_mapper_that_hangs() {
    let timeout = r#""mapreduce.task.timeout" = 6000"#;
    assert_fails("sleep 900", timeout, "the mapper timed out");
}

#[test]
fn a_mapper_that_floods_stderr() {
    let flood = "echo first words >&2; yes $(seq -s- 200) | head -n 30000 >&2";
    let sandbox = assert_fails(&format!("{flood}; echo last words >&2; exit 1"), "", "last words");
    let logs = sandbox.rjob("logs count").success().stdout_has("last words");
    assert!(logs.stdout.len() < 8 << 20, "{} bytes of logs", logs.stdout.len());
}

#[test]
fn a_full_disk_under_a_part_file() {
    let script = "ln -sf /dev/full \"${mapreduce_task_output_dir#file:}/part-00000\"; cat";
    assert_fails(script, "", "No space left on device");
}

#[test]
fn a_full_disk_under_the_spill_file() {
    let sandbox = after_a_good_run("awk '{ print NR $0 }'", "");
    let limited = "trap '' XFSZ; ulimit -f 400; exec \"$0\" apply --yes";
    Outcome::of(sandbox.program("sh").args(["-c", limited, env!("CARGO_BIN_EXE_rjob")]))
        .failure()
        .says("cannot write map output")
        .says("make room");
    assert_unharmed(&sandbox);
}

#[test]
fn the_tasks_end_with_rjob_even_if_it_is_killed_outright() {
    for end in [Running::interrupt, Running::kill] {
        let sandbox = after_a_good_run("sleep 900", "");
        let apply = sandbox.spawn("apply --yes");
        wait_until("a mapper to start", || !started(&sandbox).is_empty());
        assert_ne!(end(apply).code, Some(0));
        assert_unharmed(&sandbox);
    }
}
