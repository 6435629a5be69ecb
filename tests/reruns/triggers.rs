//! Which edits run a job again.

use std::io::Write as _;
use std::process::Command;

use crate::project::{MANIFEST, Project};
use crate::support::Sandbox;

/// A jar whose entries carry the time `year`.
fn jar(year: u16, entries: &[(&str, &str)]) -> Vec<u8> {
    let mut jar = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let time = zip::DateTime::from_date_and_time(year, 1, 1, 0, 0, 0).unwrap();
    for (name, content) in entries {
        jar.start_file(*name, zip::write::SimpleFileOptions::default().last_modified_time(time))
            .unwrap();
        jar.write_all(content.as_bytes()).unwrap();
    }
    jar.finish().unwrap().into_inner()
}

/// Java jobs are adopted here, since only their plans matter.
fn with_jar(entries: &[(&str, &str)]) -> Project {
    let project = Project::new();
    project.add("jar = 'lib/app-*.jar'");
    project.write("lib/app-1.0.jar", jar(2020, entries)).write("data/out/_SUCCESS", "");
    project.rjob("adopt --yes").success();
    project
}

#[test]
fn a_second_apply_runs_nothing() {
    let project = Project::applied();
    project.apply();
    assert_eq!((project.runs(), project.output().as_str()), (1, "a\tone\n"));
    project.rjob("plan --detailed-exitcode").exits(0);
}

#[test]
fn comments_key_order_and_the_jobs_name_change_nothing() {
    let project = Project::applied();
    let mut lines: Vec<_> = MANIFEST.lines().skip(3).collect();
    lines.reverse();
    project.write(
        "rjob.toml",
        format!("# Ours.\nproject = 'p'\n[jobs.renamed] # Too.\n{}\n", lines.join("\n")),
    );
    assert_eq!(project.actions()["renamed"], "unchanged");
}

#[test]
fn yaml_for_toml_changes_nothing() {
    let project = Project::applied();
    project.remove("rjob.toml").write(
        "rjob.yaml",
        "project: p\njobs:\n  tag:\n    input: [in/]\n    output: ./data/out\n    files: [./tag.sh]\n    reducers: 0\n    \
         streaming:\n      mapper: [sh, tag.sh]\n    env: {TAG: a}\n    properties:\n      mapreduce: {job: {maps: 1}}\n",
    );
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn a_copy_in_another_folder_with_an_empty_home_changes_nothing() {
    let project = Project::applied();
    let elsewhere = Sandbox::new();
    assert!(
        Command::new("cp")
            .arg("-a")
            .arg(project.path("."))
            .arg(elsewhere.root())
            .status()
            .unwrap()
            .success()
    );
    // A checkout gives the script a new time.
    elsewhere.write("tag.sh", project.read("tag.sh"));
    assert_eq!(elsewhere.actions()["tag"], "unchanged");
}

#[test]
fn tuning_is_noted_and_runs_nothing() {
    let project = Project::applied();
    project.add("heapsize = '2g'\nqueue = 'etl'\npriority = 'high'\ntags = 'x'\ntimeout = '1h'\nname = 'other'");
    project.replace("rjob.toml", "properties = {", "tuning = 'acme.log'\nproperties = { 'acme.log' = 'debug', 'mapreduce.task.timeout' = 5, 'mapreduce.map.java.opts' = '-XX:+UseG1GC',");
    assert_eq!(project.action(), "unchanged");
    project.rjob("plan").success().says("only tuning changed");
    project.replace("rjob.toml", "-XX:+UseG1GC", "-Duser.timezone=UTC");
    assert_eq!(project.reasons(), ["config"]);
}

#[test]
fn a_deprecated_property_counts_as_its_successor() {
    let project = Project::applied();
    project.replace("rjob.toml", "mapreduce.job.maps", "mapred.map.tasks");
    assert_eq!(project.action(), "unchanged");
    project.replace("rjob.toml", "reducers = 0\n", "").replace(
        "rjob.toml",
        "properties = {",
        "properties = { 'mapred.reduce.tasks' = 0,",
    );
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn a_rebuilt_jar_with_a_new_version_changes_nothing() {
    let stamped = |version| {
        [
            ("a/A.txt", "same"),
            ("META-INF/maven/g/app/pom.properties", version),
            ("git.properties", version),
        ]
    };
    let project = with_jar(&stamped("1.0"));
    project.remove("lib/app-1.0.jar").write("lib/app-1.1.jar", jar(2026, &stamped("1.1")));
    assert_eq!(project.action(), "unchanged");
}

#[test]
fn a_changed_jar_names_its_entries() {
    let project = with_jar(&[("a/A.txt", "1"), ("a/B.txt", "1"), ("a/C.txt", "1")]);
    project.write(
        "lib/app-1.0.jar",
        jar(2020, &[("a/A.txt", "2"), ("a/B.txt", "1"), ("a/D.txt", "1")]),
    );
    assert_eq!(project.reasons(), ["artifact"]);
    project
        .rjob("plan")
        .success()
        .says("a/A.txt changed, a/C.txt removed, a/D.txt added")
        .never_says("B.txt");
}

#[test]
fn a_large_jar_names_the_folder_that_changed() {
    let names: Vec<_> = (0..900).map(|n| format!("org/lib{}/C{n}.txt", n % 3)).collect();
    let mut entries: Vec<_> = names.iter().map(|name| (name.as_str(), "1")).collect();
    let project = with_jar(&entries);
    entries[4].1 = "2";
    project.write("lib/app-1.0.jar", jar(2020, &entries));
    project.rjob("plan").success().says("org/lib1/ changed").never_says("lib2");
}

#[test]
fn a_changed_setting_shows_before_and_after_and_reruns() {
    let project = Project::applied();
    project.retag("a", "b");
    let planned = project.planned("");
    assert_eq!(planned["action"], "rerun");
    let change = &planned["changes"][0];
    assert_eq!([&change["key"], &change["before"], &change["after"]], ["env.TAG", "a", "b"]);
    project.rjob("plan").success().says("a -> b").says("rjob.toml:9");
    project.apply();
    assert_eq!((project.runs(), project.output().as_str()), (2, "b\tone\n"));
}

#[test]
fn a_changed_script_reruns() {
    let project = Project::applied();
    project.replace("tag.sh", "sed", "rev | sed");
    assert_eq!(project.reasons(), ["artifact"]);
    project.apply();
    assert_eq!(project.output(), "a\teno\n");
}

#[test]
fn the_rerun_key_picks_the_kinds_that_count() {
    let project = Project::applied();
    project.add("rerun = ['input']").retag("a", "b");
    project.rjob("plan").success().says("not rerun because of its `rerun` key");
    project.write("in/2.txt", "two\n");
    assert_eq!(project.reasons(), ["input"]);
    project.replace("rjob.toml", "['input']", "'never'");
    assert_eq!(project.action(), "unchanged");
    project.rjob("apply --yes --rerun tag").success();
    assert_eq!(project.runs(), 2);
    project.replace("rjob.toml", "'never'", "'always'");
    project.apply();
    project.apply();
    assert_eq!(project.runs(), 4);
}

#[test]
fn a_frozen_instance_is_created_but_not_rerun() {
    let project = Project::new();
    project.replace("rjob.toml", "data/out", "data/{{ day }}");
    project.add(
        "for-each = { day = { from = '2020-01-01', to = '2020-01-02' } }\nfreeze-after = '2d'",
    );
    project.rjob("apply --yes --now 2021-01-01").success();
    assert_eq!(project.runs(), 2);
    project.retag("a", "b");
    project.rjob("plan --now 2020-01-04").success().says("1 to rerun").says("freeze-after");
}
