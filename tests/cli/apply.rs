//! What apply tells, on the local target.

use serde_json::json;

use crate::copy_project;
use crate::support::wait_until;

#[test]
fn a_run_ends_with_its_counters_and_a_summary() {
    let sandbox = copy_project();
    sandbox.script("map.sh", "#!/bin/sh\ncat\necho reporter:counter:acme,bots,1200 >&2\n");
    sandbox.replace("rjob.toml", "mapper = \"cat\" }", "mapper = './map.sh' }\nfiles = 'map.sh'");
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
    let sandbox = copy_project();
    sandbox.script("map.sh", "#!/bin/sh\nprintf 'no such \\033[2Jcolumn\\n' >&2\nexit 3\n");
    sandbox.replace("rjob.toml", "mapper = \"cat\" }", "mapper = './map.sh' }\nfiles = 'map.sh'");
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
    let sandbox = copy_project();
    let started = sandbox.path("started");
    sandbox.script("map.sh", format!("#!/bin/sh\ntouch {started:?}\nexec sleep 600\n"));
    sandbox.replace("rjob.toml", "mapper = \"cat\" }", "mapper = './map.sh' }\nfiles = 'map.sh'");
    let running = sandbox.spawn("apply --yes");
    wait_until("the mapper starts", || started.exists());
    running.interrupt().failure().stderr_has("Interrupted");
    assert!(!sandbox.path("out").exists());
}
