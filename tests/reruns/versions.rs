//! Retained outputs: restoring, rolling back, keeping and cleaning.

use std::os::unix::fs::PermissionsExt as _;

use crate::project::Project;

fn with_versions(tags: &[&str], keep: u32) -> Project {
    let project = Project::new();
    project.add(&format!("keep = {keep}")).apply();
    for pair in tags.windows(2) {
        project.retag(pair[0], pair[1]).apply();
    }
    project
}

#[test]
fn reverting_a_change_restores_with_no_run() {
    let project = with_versions(&["a", "b"], 1);
    assert_eq!(project.retag("b", "a").action(), "restore");
    project.apply();
    assert_eq!((project.runs(), project.output().as_str()), (2, "a\tone\n"));
    assert_eq!(project.retained(), ["b\tone\n"]);
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn a_retained_output_that_was_changed_is_neither_restored_nor_dropped() {
    let project = with_versions(&["a", "b"], 1);
    std::fs::write(&project.stored("_state/.o-out/*/*/part-00000")[0], "edited\n").unwrap();
    project.rjob("rollback tag --yes").failure().says("no earlier output");
    assert_eq!(project.retag("b", "a").action(), "rerun");
    project.apply();
    assert_eq!(project.retained(), ["b\tone\n", "edited\n"]);
}

#[test]
fn keep_bounds_the_retained_outputs() {
    assert_eq!(with_versions(&["a", "b", "c", "d"], 2).retained(), ["b\tone\n", "c\tone\n"]);
    let project = with_versions(&["a", "b"], 0);
    assert!(project.retained().is_empty());
    assert!(project.stored("_trash/*/*").is_empty());
}

#[test]
fn a_rollback_stays_until_the_job_changes() {
    let project = with_versions(&["a", "b"], 1);
    project.rjob("rollback tag").failure().says("--yes");
    project.rjob("rollback tag --yes").success();
    project.apply().says("rolled back");
    assert_eq!((project.runs(), project.output().as_str()), (2, "a\tone\n"));
    project.retag("b", "c").apply();
    // The output that was in use is the one to keep, though the rejected one is younger.
    assert_eq!(project.retained(), ["a\tone\n"]);
}

#[test]
fn clean_drops_what_is_retained_and_failed() {
    let project = with_versions(&["a", "b"], 1);
    project.retag("b", "c").write("fail", "").rjob("apply --yes").failure();
    project.rjob("clean --yes").success().says("drop 1 retained output and 1 failed run");
    assert!(project.retained().is_empty());
    assert_eq!(project.output(), "b\tone\n");
    let history = project.rjob("history --format json").success().json();
    let states: Vec<_> =
        history["jobs"][0]["runs"].as_array().unwrap().iter().map(|run| &run["state"]).collect();
    assert_eq!(states, ["published", "replaced"]);
}

#[test]
fn clean_keeps_the_newest_version_of_an_absent_output() {
    let project = with_versions(&["a", "b", "c"], 2);
    project.remove("data/out").rjob("clean --yes").success();
    assert_eq!(project.retained(), ["b\tone\n"]);
    project.rjob("rollback tag --yes").success();
    assert_eq!(project.output(), "b\tone\n");
}

#[test]
fn clean_does_not_take_a_changed_version_for_the_good_one() {
    let project = with_versions(&["a", "b", "c"], 2);
    let parts = project.stored("_state/.o-out/*/*/part-00000");
    let newest = parts.iter().find(|part| std::fs::read(part).unwrap() == b"b\tone\n").unwrap();
    std::fs::write(newest, "scrubbed\n").unwrap();
    project.remove("data/out").rjob("clean --yes").success();
    project.rjob("rollback tag --yes").success();
    assert_eq!(project.output(), "a\tone\n");
}

#[test]
fn a_deleted_output_is_created_again() {
    let project = Project::applied();
    assert_eq!(project.remove("data/out").action(), "create");
    project.apply();
    assert_eq!((project.runs(), project.output().as_str()), (2, "a\tone\n"));
}

#[test]
fn history_tells_who_ran_what_and_stays_bounded() {
    let project = Project::applied();
    let run = project.rjob("history --format json").success().json()["jobs"][0]["runs"][0].take();
    assert_eq!(run["counters"]["org.apache.hadoop.mapreduce.TaskCounter"]["MAP_INPUT_RECORDS"], 1);
    project.rjob("history tag").success().says(run["user"].as_str().unwrap()).says("published");
    project.rjob("status").success().says("published").says(run["id"].as_str().unwrap());
    for n in 0..45 {
        project.write(&format!("data/.rjob/_runs/.o-out/_old_{n}/_ticket/.keep"), "");
    }
    project.retag("a", "b").apply();
    assert!(project.stored("_runs/.o-out/*").len() <= 22);
    assert_eq!(project.retag("b", "a").action(), "restore");
}

#[test]
fn a_replaced_output_keeps_its_mode_and_its_records_are_no_more_open() {
    let project = Project::applied();
    std::fs::set_permissions(project.path("data/out"), std::fs::Permissions::from_mode(0o750))
        .unwrap();
    project.retag("a", "b").apply();
    for folder in ["data/out", "data/.rjob/_state/.o-out", "data/.rjob/_runs/.o-out"] {
        assert_eq!(
            project.path(folder).metadata().unwrap().permissions().mode() & 0o777,
            0o750,
            "{folder}"
        );
    }
    std::fs::set_permissions(project.path("data/out"), std::fs::Permissions::from_mode(0o700))
        .unwrap();
    project.rjob("rollback tag --yes").success();
    for folder in ["data/out", "data/.rjob/_state/.o-out", "data/.rjob/_runs/.o-out"] {
        assert_eq!(
            project.path(folder).metadata().unwrap().permissions().mode() & 0o777,
            0o700,
            "{folder}"
        );
    }
}

#[test]
fn records_follow_an_output_that_its_first_run_makes_private() {
    let project = Project::new();
    project.replace(
        "tag.sh",
        "sed",
        "chmod 700 \"${mapreduce_output_fileoutputformat_outputdir#file:}\"; sed",
    );
    project.apply();
    for folder in ["data/out", "data/.rjob/_state/.o-out", "data/.rjob/_runs/.o-out"] {
        assert_eq!(
            project.path(folder).metadata().unwrap().permissions().mode() & 0o777,
            0o700,
            "{folder}"
        );
    }
}
