//! Outputs that are not rjob's to replace.

use crate::project::Project;
use crate::support::{Sandbox, wait_until};

#[test]
fn a_foreign_output_is_blocked_and_untouched_even_by_rerun() {
    let project = Project::new();
    project.write("data/out/part-00000", "theirs\n");
    assert_eq!(project.action(), "blocked");
    project.rjob("apply --yes --rerun tag").failure().says("rjob adopt");
    assert_eq!((project.runs(), project.output().as_str()), (0, "theirs\n"));
    assert!(!project.path("data/.rjob").exists());
}

#[test]
fn adopt_needs_no_input_and_asks_for_force_without_success() {
    let project = Project::new();
    project.rjob("adopt --yes").success().says("no output to adopt");
    project.remove("in").write("data/out/part-00000", "theirs\n");
    project.rjob("adopt --yes").failure().says("--force");
    project.rjob("adopt --yes --force").success();
    assert_eq!(project.action(), "unchanged");
    assert_eq!(project.retag("a", "b").action(), "wait");
    project.write("in/1.txt", "one\n");
    project.apply();
    assert_eq!(project.retained(), ["theirs\n"]);
}

#[test]
fn adopt_accepts_a_change_to_the_job() {
    let project = Project::applied();
    project.retag("a", "b").rjob("adopt --yes").success();
    project.apply();
    assert_eq!((project.runs(), project.output().as_str()), (1, "a\tone\n"));
}

#[test]
fn an_edited_output_is_blocked_until_adopted_or_rerun() {
    let project = Project::applied();
    project.write("data/out/part-00000", "scrubbed\n");
    project.retag("a", "b").rjob("apply --yes").failure().says("--rerun");
    assert_eq!(project.output(), "scrubbed\n");
    project.rjob("apply --yes --rerun tag").success();
    project.retag("b", "c").apply();
    assert_eq!(project.retained(), ["b\tone\n", "scrubbed\n"]);
    project.write("data/out/more", "compacted\n").rjob("adopt --yes").success();
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn another_projects_output_is_blocked() {
    let project = Project::applied();
    project.replace("rjob.toml", "\"p\"", "\"q\"");
    project.rjob("apply --yes --rerun tag").failure().says("the project `p`");
    project.rjob("adopt --yes").success();
    assert_eq!((project.runs(), project.action().as_str()), (1, "unchanged"));
}

#[test]
fn an_output_that_appears_during_the_run_is_left_alone() {
    let project = Project::new();
    project.write("hold", "");
    let apply = project.spawn("apply --yes");
    wait_until("the mapper", || project.runs() == 1);
    project.write("data/out/part-00000", "theirs\n");
    project.remove("hold");
    apply.wait().failure().says("someone else has made");
    assert_eq!((project.action().as_str(), project.output().as_str()), ("blocked", "theirs\n"));
    project.remove("data/out").apply();
    assert_eq!((project.runs(), project.output().as_str()), (1, "a\tone\n"));
}

#[test]
fn removing_a_job_leaves_its_data() {
    let project = Project::applied();
    project.replace("rjob.toml", "jobs.tag", "jobs.other").replace(
        "rjob.toml",
        "data/out",
        "data/other",
    );
    project.apply();
    project.rjob("clean --yes").success();
    assert_eq!(project.read("data/out/part-00000"), "a\tone\n");
}

#[test]
fn an_output_that_cannot_be_swapped_safely_is_refused() {
    let long = "x".repeat(253);
    for (output, why) in [
        ("/", "root"),
        (".", "holds the project"),
        ("..", "holds the project"),
        ("/home/someone", "home folder"),
        ("data/.rjob/out", "`.rjob`"),
        ("s3a://bucket/out", "file system"),
        (long.as_str(), "252 bytes"),
    ] {
        let job =
            format!("output = '{output}'\njar = 'node:/app.jar'\ndriver = {{ main = 'App' }}");
        let project = Sandbox::with_manifest(&format!("project = 'p'\n[jobs.j]\n{job}"));
        for command in ["validate", "plan"] {
            project.rjob(command).failure().says(why).says("rjob.toml:3");
        }
    }
}
