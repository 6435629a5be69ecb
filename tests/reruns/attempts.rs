//! Runs that fail, time out, or are stopped.

use crate::project::Project;
use crate::support::{Running, wait_until};

/// A project with an output, and an apply whose run of a change is held up.
fn under_way() -> (Project, Running) {
    let project = Project::applied();
    project.retag("a", "b").write("hold", "");
    let apply = project.spawn("apply --yes");
    wait_until("the mapper", || project.runs() == 2);
    (project, apply)
}

#[test]
fn a_job_that_keeps_failing_runs_three_times_and_keeps_one_failed_folder() {
    let project = Project::applied();
    project.retag("a", "b").write("fail", "");
    for _ in 0..5 {
        project.rjob("apply --yes").failure();
    }
    assert_eq!((project.runs(), project.action().as_str()), (1 + 3, "failed"));
    assert_eq!(project.stored("_runs/.o-out/*").len(), 2, "the published run and one failed one");
    assert_eq!(project.output(), "a\tone\n");
    project.rjob("status").success().says("failed");

    project.add("heapsize = '2g'");
    assert_eq!(project.action(), "rerun", "tuning may mend a failure");
    project.replace("rjob.toml", "heapsize = '2g'", "");
    project.remove("fail").rjob("apply --yes --retry-failed").success();
    assert_eq!(project.output(), "b\tone\n");
}

#[test]
fn reverting_a_failing_change_needs_no_run() {
    let project = Project::applied();
    project.add("attempts = 1").retag("a", "b").write("fail", "").rjob("apply --yes").failure();
    assert_eq!(project.action(), "failed");
    assert_eq!(project.retag("b", "a").action(), "unchanged");
}

#[test]
fn ctrl_c_ends_a_local_run_and_uses_no_attempt() {
    let (project, apply) = under_way();
    apply.interrupt().failure().says("interrupted");
    assert_eq!(project.output(), "a\tone\n");
    project.add("attempts = 1").remove("hold").apply();
    assert_eq!(project.output(), "b\tone\n");
}

#[test]
fn a_killed_run_is_failed_until_retried() {
    let (project, apply) = under_way();
    assert_eq!(project.action(), "attach");
    project.rjob("status").success().says("running");
    project.rjob("kill --yes").success().says("Killed 1 job");
    apply.wait().failure();
    project.remove("hold").rjob("apply --yes").failure().says("was killed");
    assert_eq!(project.output(), "a\tone\n");
    project.rjob("apply --yes --retry-failed").success();
    assert_eq!(project.output(), "b\tone\n");
}

#[test]
fn a_second_apply_attaches_to_the_run_under_way() {
    let (project, first) = under_way();
    let mut second = project.spawn("apply --yes");
    second.wait_for_stderr("attached");
    project.remove("hold");
    first.wait().success();
    second.wait().success();
    assert_eq!((project.runs(), project.output().as_str()), (2, "b\tone\n"));
}

#[test]
fn a_run_that_dies_with_its_apply_is_run_again() {
    let (project, apply) = under_way();
    apply.kill();
    assert_eq!(project.output(), "a\tone\n");
    project.remove("hold").apply();
    assert_eq!(project.output(), "b\tone\n");
}

#[test]
fn a_run_past_its_timeout_is_killed() {
    let project = Project::applied();
    project.add("timeout = '1s'").retag("a", "b").write("hold", "");
    project.rjob("apply --yes").failure().says("`timeout`");
    assert_eq!(project.output(), "a\tone\n");
}

#[test]
fn a_failure_stops_only_what_needs_it_unless_told_to_fail_fast() {
    let project = Project::new();
    project.write("fail", "");
    project.add(
        "[jobs.after]\ninput = 'data/out'\noutput = 'data/after'\nstreaming = { mapper = 'cat' }",
    );
    project
        .add("[jobs.beside]\ninput = 'in'\noutput = 'data/beside'\nstreaming = { mapper = 'cat' }");
    project.rjob("apply --yes --fail-fast --parallel 1").failure();
    assert!(!project.path("data/beside").exists());
    project.rjob("apply --yes --parallel 1").failure();
    assert!(project.path("data/beside").exists() && !project.path("data/after").exists());
}

#[test]
fn parallel_bounds_the_jobs_that_run_at_once() {
    for (fleet_key, flag, most) in [("parallel = 2", "--parallel 6", 2), ("", "--parallel 3", 3)] {
        let project = Project::new();
        project.replace("rjob.toml", "data/out", "data/{{ n }}").write("hold", "");
        project.add(&format!("for-each = {{ n = {{ from = 1, to = 6 }} }}\n{fleet_key}"));
        let apply = project.spawn(&format!("apply --yes {flag}"));
        wait_until("the first jobs", || project.stored("_state/*/*.run.*").len() >= most);
        project.rjob("status").success();
        assert_eq!(project.stored("_runs/*").len(), most);
        project.remove("hold");
        apply.wait().success();
        assert_eq!(project.runs(), 6);
    }
}
