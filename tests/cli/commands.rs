//! The commands that report on jobs and outputs, on the local target.

use serde_json::json;
use snapbox::{assert_data_eq, str};

use crate::support::Sandbox;
use crate::{copy_project, fleet_project};

#[test]
fn a_large_fleet_takes_a_row_for_each_state() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "2026-12-04", "2028-04-13");
    for (day, region) in itertools::iproduct!(5..=6, ["eu", "us"]) {
        sandbox.write(&format!("in/2026-12-0{day}/{region}/a.txt"), "a\n");
    }
    sandbox.rjob("apply --yes").success();
    assert_data_eq!(
        sandbox.rjob("status -t local").success().stdout,
        str![[r#"
Target local (this machine)

Job                                   State      Started                  Run
day/2026-12-{01..06}/{eu,us}          published  [..] UTC  12 jobs
day/{2026-12-07..2028-04-13}/{eu,us}  none                                988 jobs
all                                   none

"#]]
    );
    let rows = |arguments| sandbox.rjob(arguments).success().stdout.matches("\nday/").count();
    assert_eq!(["status --expand", "status day/2026-12-{01..05}"].map(rows), [1000, 10]);
    let listed = sandbox.rjob("status --format json").success().json();
    assert_eq!(listed["jobs"].as_array().unwrap().len(), 1001);
    assert_eq!(
        listed["jobs"][1000],
        json!({"name": "all", "state": "none", "run": null, "started": null, "detail": null,
            "progress": null})
    );
    let cleaned = sandbox.rjob("clean day").success();
    cleaned.stdout_has("day/{2026-12-01..2028-04-13}/{eu,us} (1,000 jobs) nothing to drop");
}

#[test]
fn the_resolved_manifest_gives_each_value_its_line() {
    let sandbox = fleet_project();
    sandbox
        .rjob("render day/2026-12-02/us --format manifest")
        .success()
        .stdout_has("output = \"out/2026-12-02/us\" # rjob.toml:7")
        .never_says("2026-12-01");
    sandbox.rjob("render --format manifest --show-sensitive").failure().stderr_has("--format json");
}

#[test]
fn json_holds_no_raw_control_character_and_reads_back() {
    let sandbox = copy_project();
    sandbox.replace("rjob.toml", "output =", "properties.note = \"é\\u009b\\u202e\"\noutput =");
    let rendered = sandbox.rjob("render --format json").success().stdout_has(r"é\u009b\u202e");
    assert_eq!(rendered.json()[0]["properties"]["note"], "é\u{9b}\u{202e}");
}

#[test]
fn json_that_an_error_cuts_short_is_no_document() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "output = \"all\"", "output = 'all'\nfiles = 'absent.awk'");
    for last_day in ["2026-12-04", "2027-02-01"] {
        sandbox.replace("rjob.toml", "2026-12-04", last_day);
        let cut = sandbox.rjob("render --format json").failure().stderr_has("absent.awk");
        assert_eq!(cut.stdout.is_empty(), last_day == "2026-12-04");
        assert!(serde_json::from_str::<serde_json::Value>(&cut.stdout).is_err());
    }
}

#[test]
fn cat_says_when_it_leaves_a_file_packed() {
    let sandbox = copy_project();
    sandbox.write("out/part-00000.snappy", "a").write("out/part-00001.snappy", "b");
    let printed = sandbox.rjob("cat").success();
    assert_eq!((&*printed.stdout, printed.stderr.matches("cannot unpack").count()), ("ab", 1));
    sandbox.rjob("cat --raw").success().never_says("unpack");
    sandbox.rjob("cat --output rejects").failure().stderr_has("leave out --output");
}

#[test]
fn doctor_needs_no_project_but_passes_over_no_broken_one() {
    let sandbox = Sandbox::new();
    sandbox.rjob("doctor -t local").success().stdout_has("ok Runner");
    sandbox.write("rjob.toml", "project = 'a'").write("rjob.yaml", "project: b");
    sandbox.rjob("doctor").failure().stderr_has("choose with -f");
}

#[test]
fn a_project_with_no_jobs_is_told_so() {
    let sandbox = Sandbox::with_manifest("project = 'p'");
    sandbox.rjob("status").success().stdout_has("There are no jobs.");
    for command in ["logs", "render"] {
        sandbox.rjob(command).failure().stderr_has("help: add one");
    }
    sandbox.write("sub/.keep", "").rjob("-C sub init new").success().stdout_has("cd sub/new");
}
