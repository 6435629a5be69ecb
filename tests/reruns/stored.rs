//! What an earlier version stored must open whole, and what is damaged or too new must stop rjob.

use std::time::{Duration, UNIX_EPOCH};

use serde_json::Value;

use crate::project::Project;
use crate::support::Sandbox;

/// A project as the first release left it, after two applies. Git keeps neither times nor empty folders,
/// so it is a list of paths, each with its time and content. Never regenerate it: add another.
fn first_format() -> Sandbox {
    let sandbox = Sandbox::new();
    let entries: Vec<Value> = serde_json::from_str(include_str!("stored-v1.json")).unwrap();
    for entry in entries {
        let path = entry["path"].as_str().unwrap();
        let Some(content) = entry["content"].as_str() else {
            std::fs::create_dir_all(sandbox.path(path)).unwrap();
            continue;
        };
        let modified = UNIX_EPOCH + Duration::from_millis(entry["modified"].as_u64().unwrap());
        std::fs::File::open(sandbox.write(path, content).path(path))
            .unwrap()
            .set_modified(modified)
            .unwrap();
    }
    sandbox
}

#[test]
fn the_first_format_plans_as_unchanged_and_still_restores() {
    let sandbox = first_format();
    assert_eq!(sandbox.actions()["tag"], "unchanged");
    let history = sandbox.rjob("history --format json").success().json();
    assert_eq!(
        [&history["jobs"][0]["runs"][0]["state"], &history["jobs"][0]["runs"][1]["state"]],
        ["published", "retained"]
    );
    sandbox.replace("rjob.toml", "TAG = \"b\"", "TAG = \"a\"");
    assert_eq!(sandbox.actions()["tag"], "restore");
    // The record has nanoseconds, which a saved plan would lose.
    let plan = sandbox.rjob("plan --format json").success().json();
    assert_eq!(plan["jobs"][0]["last_run"]["seconds"], 0.043);
    sandbox.rjob("apply --yes").success();
    assert_eq!(sandbox.read("data/out/part-00000"), "a\tone\n");
}

/// Renames the head as `edit` says.
fn rename_head(project: &Project, edit: impl Fn(&str) -> String) {
    let head = project.stored("_state/.o-out/*").remove(0);
    let name = edit(head.file_name().unwrap().to_str().unwrap());
    std::fs::rename(&head, head.with_file_name(name)).unwrap();
}

#[test]
fn hashes_that_another_version_made_rerun_nothing() {
    let project = Project::applied();
    rename_head(&project, |name| {
        let fingerprint = name.split('-').nth(1).unwrap();
        name.replace(fingerprint, &"0".repeat(fingerprint.len()))
    });
    let record = project.stored("_runs/.o-out/*/_record").remove(0);
    let older =
        std::fs::read_to_string(&record).unwrap().replace("mapreduce.job.maps", "mapred.map.tasks");
    std::fs::write(record, older.replacen('{', "{\"unheard_of\":[1],", 1)).unwrap();
    assert_eq!(project.action(), "unchanged");
    assert_eq!(project.retag("a", "b").reasons(), ["config"]);
}

#[test]
fn a_record_that_cannot_be_read_is_named_and_changes_nothing() {
    type Damage = fn(String) -> Option<String>;
    let damages: [(Damage, &str); 4] = [
        (|text| Some(text.replace("\"format_version\":1", "\"format_version\":2")), "newer rjob"),
        (|text| Some(text[..text.len() / 2].to_owned()), "damaged"),
        (|_| Some(String::new()), "damaged"),
        (|_| None, "missing"),
    ];
    for (damage, said) in damages {
        let project = Project::applied();
        let record = project.stored("_runs/.o-out/*/_record").remove(0);
        match damage(std::fs::read_to_string(&record).unwrap()) {
            Some(text) => std::fs::write(&record, text).unwrap(),
            None => std::fs::remove_file(&record).unwrap(),
        }
        project.retag("a", "b").rjob("apply --yes").failure().says(said).says("_record");
        project.rjob("clean --yes").success();
        assert_eq!((project.runs(), project.output().as_str()), (1, "a\tone\n"));
        project.rjob("adopt --yes").success();
        assert_eq!(project.action(), "unchanged");
    }
}

#[test]
fn a_state_that_cannot_be_read_stops_every_command() {
    let project = Project::applied();
    rename_head(&project, |name| name.replace(".idle.", ".dream."));
    for command in
        ["plan", "apply --yes --rerun tag", "adopt --yes", "clean --yes", "rollback tag --yes"]
    {
        project.rjob(command).failure().says("newer rjob").says(".o-out");
    }
    assert_eq!((project.runs(), project.output().as_str()), (1, "a\tone\n"));
}
