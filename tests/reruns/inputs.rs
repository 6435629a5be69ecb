//! Input that comes, goes, changes or is late, and the jobs that make it.

use crate::project::Project;
use crate::support::wait_until;

const READER: &str =
    "[jobs.copy]\ninput = 'data/o*'\noutput = 'data/copy'\nstreaming = { mapper = 'cat' }";

#[test]
fn changed_input_is_counted() {
    let project = Project::new();
    project.write("in/2.txt", "two\n").write("in/3.txt", "three\n");
    project.apply();
    project
        .write("in/1.txt", "uno y dos\n")
        .remove("in/2.txt")
        .write("in/4.txt", "4\n")
        .write("in/5.txt", "5\n");
    assert_eq!(project.reasons(), ["input"]);
    project.rjob("plan").success().says("2 files added, 1 removed, 1 changed");
}

#[test]
fn hidden_files_are_no_input() {
    let project = Project::applied();
    project.write("in/_SUCCESS", "").write("in/.1.txt.crc", "x");
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn lost_input_leaves_the_output() {
    let project = Project::new();
    project.write("in/2.txt", "two\n");
    project.apply();
    let before = project.output();
    for lost in ["in/2.txt", "in/1.txt", "in"] {
        project.remove(lost);
        project.apply().says("input was lost");
        project.retag("a", "b");
        assert_eq!(project.action(), "wait", "after losing {lost}");
        project.apply();
        project.retag("b", "a");
    }
    assert_eq!((project.runs(), project.output()), (1, before));
}

#[test]
fn rerun_overrides_lost_input() {
    let project = Project::new();
    project.write("in/2.txt", "two\n");
    project.apply();
    project.remove("in/2.txt").rjob("apply --yes --rerun tag").success();
    assert_eq!(project.output(), "a\tone\n");
}

#[test]
fn an_input_narrowed_on_purpose_reruns() {
    let project = Project::new();
    project.write("in/2.txt", "two\n");
    project.apply();
    project.replace("rjob.toml", "\"in\"", "\"in/2*\"");
    project.apply();
    assert_eq!(project.output(), "a\ttwo\n");
}

#[test]
fn a_missing_input_is_an_error_that_changes_nothing() {
    let project = Project::new();
    project.remove("in").rjob("apply --yes").failure().says("does not exist").says("rjob.toml:4");
    assert!(!project.path("data").exists());
}

#[test]
fn a_subfolder_is_an_error_unless_it_is_entered_or_skipped() {
    let project = Project::new();
    project.write("in/sub/2.txt", "two\n").rjob("plan").failure().says("input-subfolder");
    project.replace(
        "rjob.toml",
        "properties = {",
        "properties = { 'mapreduce.input.fileinputformat.input.dir.recursive' = true,",
    );
    project.apply();
    project.write("in/sub/2.txt", "deux\n");
    assert_eq!(project.reasons(), ["input"]);
}

#[test]
fn a_job_waits_for_its_flag_and_further_paths() {
    let project = Project::new();
    project.add("wait-for-input = '_DONE'\nwait-for = 'ready'").remove("in");
    project.apply().says("wait: ready");
    project.write("ready", "");
    project.apply().says("wait: in/_DONE");
    project.write("in/1.txt", "one\n");
    project.apply().says("wait: in/_DONE");
    assert_eq!(project.runs(), 0);
    project.write("in/_DONE", "");
    project.apply();
    assert_eq!(project.output(), "a\tone\n");
}

#[test]
fn a_job_waits_for_each_name_in_braces_and_for_any_match_of_a_wildcard() {
    let project = Project::new();
    project.replace("rjob.toml", "\"in\"", "'raw/{eu,us}/*.{txt,csv}'");
    project.add("wait-for-input = true\nwait-for = ['flags/*/_SUCCESS', 'done/{a,b}/_S*']");
    project.write("raw/eu/1.txt", "one\n").write("flags/x/other", "").write("done/a/_SUCCESS", "");
    project.write("raw/us/_unfinished.txt", "");
    for (awaited, file) in [
        ("flags/*/_SUCCESS", "flags/y/_SUCCESS"),
        ("done/b/_S*", "done/b/_SUCCESS"),
        ("raw/us/*.{txt,csv}", "raw/us/1.csv"),
    ] {
        project.apply().says(&format!("wait: {awaited}"));
        project.write(file, "two\n");
    }
    project.apply();
    assert_eq!(project.output(), "a\tone\na\ttwo\n");
}

#[test]
fn a_reader_follows_its_maker() {
    let project = Project::new();
    project.add(READER);
    project.apply();
    project.retag("a", "b");
    let plan = project.rjob("plan --format json").success().json();
    assert_eq!(plan["jobs"][1]["reasons"][0]["kind"], "upstream");
    project.rjob("apply --yes tag").success();
    assert_eq!(project.planned("copy")["reasons"][0]["kind"], "upstream");
    project.apply();
    assert_eq!(project.rjob("cat copy").success().stdout, "b\tone\n");

    project.retag("b", "a");
    project.apply().says("2 restored");
    assert_eq!(project.rjob("cat copy").success().stdout, "a\tone\n");
}

#[test]
fn a_reader_waits_for_a_maker_that_is_not_selected() {
    let project = Project::new();
    project.add(READER);
    project.write("data/other/1.txt", "part of the data\n");
    project.rjob("apply --yes copy").success().says("wait: tag");
    assert!(!project.path("data/copy").exists());
}

#[test]
fn a_maker_that_writes_fewer_files_is_no_loss() {
    let project = Project::new();
    project.write("in/2.txt", "two\n");
    project.add(READER);
    project.apply();
    project.remove("in/2.txt").rjob("apply --yes --rerun tag").success();
    assert_eq!(project.rjob("cat copy").success().stdout, "a\tone\n");
}

#[test]
fn a_result_is_not_published_if_its_input_was_replaced_meanwhile() {
    let project = Project::applied();
    project.retag("a", "b").write("hold", "");
    let apply = project.spawn("apply --yes");
    wait_until("the mapper", || project.runs() == 2);
    project.write("new.txt", "replaced\n");
    std::fs::rename(project.path("new.txt"), project.path("in/1.txt")).unwrap();
    project.remove("hold");
    apply.wait().failure().says("was replaced while it ran");
    assert_eq!(project.output(), "a\tone\n");
    project.apply();
    assert_eq!(project.output(), "b\treplaced\n");
}
