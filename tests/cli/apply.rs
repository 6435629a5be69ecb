//! What apply tells, on the local target.

use serde_json::json;

use crate::support::{Sandbox, wait_until};
use crate::{copy_project, fleet_project, on_a_terminal};

fn project_with_mapper(script: &str) -> Sandbox {
    let sandbox = copy_project();
    sandbox.script("map.sh", format!("#!/bin/sh\n{script}"));
    sandbox.replace("rjob.toml", "mapper = \"cat\" }", "mapper = './map.sh' }\nfiles = 'map.sh'");
    sandbox
}

#[test]
fn a_run_ends_with_its_counters_and_a_summary() {
    let sandbox = project_with_mapper("cat\necho reporter:counter:acme,bots,600 >&2\n");
    sandbox
        .rjob("apply --yes")
        .success()
        .stderr_has("copy: published out in")
        .stdout_has("2  map input records")
        .stdout_has("1,200  acme: bots")
        .stdout_has("Apply: 1 published, in");
}

#[test]
fn json_lists_the_paths_published() {
    let sandbox = copy_project();
    let applied = sandbox.rjob("apply --yes --format json").success().stderr_has("+ copy").json();
    assert_eq!(applied["published"], json!([sandbox.path("out")]));
    assert_eq!(applied["jobs"][0]["outcome"], "published");
    let again = sandbox.rjob("apply --format json").success().json();
    assert_eq!((&again["published"], &again["summary"]["unchanged"]), (&json!([]), &json!(1)));
}

#[test]
fn a_failure_is_explained_with_the_next_command() {
    let sandbox = project_with_mapper("printf 'no such \\033[2Jcolumn\\n' >&2\nexit 3\n");
    sandbox
        .rjob("apply --yes -t local")
        .failure()
        .stderr_has("error: copy failed")
        .stderr_has("no such")
        .stderr_has("`rjob logs copy -t local`")
        .never_says("\x1b")
        .stdout_has("Apply: 1 failed");
}

#[test]
fn ctrl_c_ends_a_local_run_and_publishes_nothing() {
    let marks = Sandbox::new();
    let started = marks.path("started");
    let sandbox = project_with_mapper(&format!("touch {started:?}\nexec sleep 600\n"));
    let running = sandbox.spawn("apply --yes");
    wait_until("the mapper starts", || started.exists());
    running.interrupt().failure().stderr_has("Interrupted");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn a_terminal_gets_bars_and_a_log_gets_lines() {
    let sandbox = fleet_project().with_env("TERM", "xterm");
    let log =
        sandbox.rjob("apply --yes day/2026-12-01").success().never_says("\r").never_says("\x1b");
    let events = log.stderr.lines().filter(|line| line.contains("day/2026-12-01/eu: "));
    assert!(events.count() >= 2 && log.mentions("started as"), "{log}");
    let screen = on_a_terminal(&sandbox, "apply --yes --color never", "").success();
    // The echo of Ctrl-C must fit behind the last line, or the bars lose their place.
    let pieces = screen.stdout.split(['\r', '\n', '\x1b']);
    let widths = pieces.filter(|it| it.contains(" of 7 done")).map(|it| it.chars().count());
    assert_eq!(widths.max(), Some(80 - "^C".len()), "{screen}");
    screen.stdout_has(" of 7 done").stdout_has("\x1b[2K").stdout_has(" out/2026-12-04/us in ");
}

#[test]
fn above_max_reruns_only_new_outputs_are_made() {
    let sandbox = fleet_project();
    sandbox.rjob("apply --yes day/2026-12-{01..03}").success();
    sandbox.replace("rjob.toml", "\"cat\" }\nprop", "'tr a-z A-Z' }\nprop");
    sandbox
        .rjob("apply --yes --max-reruns 5")
        .failure()
        .stderr_has("6 jobs would rerun")
        .stdout_has("2 published, 7 waiting");
    assert_eq!(sandbox.read("out/2026-12-04/eu/part-00000"), "EU\t4\n");
    assert_eq!(sandbox.read("out/2026-12-01/eu/part-00000"), "eu\t1\n");
    assert!(!sandbox.path("all").exists());
    sandbox.rjob("apply --yes --max-reruns 6").success().stdout_has("7 published");
}

#[test]
fn fail_fast_starts_nothing_more_and_retry_failed_tries_again() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "\"cat\" }\nprop", "\"awk /e/{exit(3)}\" }\nattempts = 1\nprop");
    let stopped = sandbox
        .rjob("apply --yes --parallel 1 --fail-fast")
        .failure()
        .stdout_has("Apply: 8 skipped, 1 failed");
    assert!((3..=4).contains(&stopped.stderr.matches(": skipped: ").count()), "{stopped}");
    sandbox
        .rjob("apply --yes")
        .failure()
        .stdout_has("failed day/2026-12-{02..04}/eu")
        .stdout_has("4 published");
    sandbox.rjob("plan").failure().stdout_has("! day/2026-12-{01..04}/eu failed, 4 jobs");
    sandbox.rjob("plan --retry-failed").success().stdout_has("5 to create");
}

#[test]
fn parallel_bounds_the_jobs_that_run_at_once() {
    let sandbox = fleet_project();
    let log = sandbox.rjob("apply --yes --parallel 1").success().stderr;
    let starts = log.lines().filter(|line| line.contains("started") || line.contains("published"));
    assert_eq!(
        starts.map(|line| line.contains("started")).collect::<Vec<_>>(),
        [true, false].repeat(9)
    );
    sandbox.rjob("apply --parallel 0").failure().stderr_has("1 or more");
}
