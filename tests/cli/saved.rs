//! Saved plans.

use crate::support::Sandbox;
use crate::{copy_project, fleet_project, repository};

const APPLY: &str = "apply --plan saved --yes";

#[test]
fn a_saved_plan_applies_what_it_showed_and_only_once() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "\"2026-12-04\"", "'today'");
    sandbox.rjob("apply --yes --now 2026-12-02").success();
    sandbox.replace("rjob.toml", "1800", "'{{ gap }}'");
    let shown = sandbox.rjob("plan --now 2026-12-03 --var gap=900 --out saved").success().stdout;
    assert!(shown.contains("1800 -> 900"), "{shown}");

    let applied = sandbox.rjob(APPLY).success().stdout_has("Apply: 7 published");
    assert!(applied.stdout.starts_with(&shown), "{applied}");
    assert!(!sandbox.path("out/2026-12-04").exists());
    sandbox.rjob("plan --now 2026-12-03 --var gap=900").success().stdout_has("No changes");
    sandbox
        .rjob(APPLY)
        .failure()
        .stderr_has("output changed after the plan was saved")
        .never_says("started");
}

#[test]
fn the_command_that_plan_suggests_applies_the_plan() {
    let sandbox = Sandbox::new();
    sandbox.copy(copy_project().root(), "etl");
    std::fs::rename(sandbox.path("etl/rjob.toml"), sandbox.path("etl/night.toml")).unwrap();
    let said = sandbox.rjob("plan -C etl -f night.toml --out 'my plan'").success().stderr;
    let suggested = said.split('`').nth(1).unwrap().strip_prefix("rjob ").unwrap();
    sandbox.rjob(&format!("{suggested} --yes")).success().stdout_has("1 published");
}

#[test]
fn a_forced_rerun_is_saved_and_runs_once() {
    let sandbox = copy_project();
    sandbox.rjob("apply --yes").success();
    sandbox.rjob("plan --rerun copy --out saved").success();
    sandbox.rjob(APPLY).success().stdout_has("1 published");
    sandbox.rjob(APPLY).failure().stdout_has("1 refused");
}

#[test]
fn a_job_that_waited_does_not_run_when_its_input_has_come() {
    let sandbox = fleet_project();
    sandbox.replace("rjob.toml", "12-04", "12-05").rjob("plan --out saved").success();
    sandbox.write("in/2026-12-05/eu/a", "a\n").write("in/2026-12-05/us/a", "a\n");
    sandbox.rjob(APPLY).success().stdout_has("8 published, 3 waiting");
    assert!(!sandbox.path("out/2026-12-05/eu").exists() && !sandbox.path("all").exists());
}

#[test]
fn only_the_jobs_whose_facts_moved_are_refused() {
    let job = |name| {
        format!(
            "[jobs.{name}]\ninput = 'in/{name}'\noutput = 'out/{name}'\nfiles = '{name}.sh'\nstreaming.mapper = 'sh {name}.sh'\n"
        )
    };
    let names = ["input", "vanished", "output", "artifact", "settings", "removed", "same"];
    let sandbox = Sandbox::with_manifest(&format!("project = 'p'\n{}", names.map(job).concat()));
    for name in names {
        sandbox.write(&format!("in/{name}/a"), "a\n").write(&format!("{name}.sh"), "cat\n");
    }
    sandbox.rjob("plan --out saved").success();
    sandbox
        .write("in/input/late", "b\n")
        .write("out/output/theirs", "kept")
        .write("artifact.sh", "rev\n");
    std::fs::remove_dir_all(sandbox.path("in/vanished")).unwrap();
    sandbox.replace("rjob.toml", "[jobs.settings]", "[jobs.settings]\nreducers = 2");
    sandbox.replace("rjob.toml", &job("removed"), &job("added"));
    sandbox
        .rjob(APPLY)
        .failure()
        .stderr_has("input: refused: its input changed")
        .stderr_has("vanished: refused: its input changed")
        .stderr_has("output: refused: its output changed")
        .stderr_has("artifact: refused: its artifacts changed")
        .stderr_has("settings: refused: its settings changed")
        .stderr_has("removed did not run")
        .stdout_has("Apply: 1 published, 5 refused");
    assert_eq!(sandbox.read("out/same/part-00000"), "a\t\n");
    assert_eq!(sandbox.read("out/output/theirs"), "kept");
}

#[test]
fn secrets_stay_out_of_the_file_and_are_asked_for_again() {
    let sandbox = copy_project();
    let properties =
        "properties = { 'db.password' = '{{ word }}', 'db.host' = '{{ host }}', a = '{{ a }}' }";
    sandbox.rjob("apply --yes").success();
    sandbox
        .replace("rjob.toml", "output =", &format!("{properties}\noutput ="))
        .write("vars.toml", "a = 1");
    let variables = "--var word=hunter2 --var host=db1 --var-file vars.toml";
    sandbox.rjob(&format!("plan {variables} --out saved")).success().never_says("hunter");
    let saved = sandbox.read("saved");
    assert!(
        !saved.contains("hunter") && !saved.contains(sandbox.root().to_str().unwrap()),
        "{saved}"
    );
    sandbox.rjob(APPLY).failure().stderr_has("--var word=");
    let with_word =
        |word| sandbox.rjob(&format!("-C in apply --plan ../saved --yes --var word={word}"));
    with_word("wrong").failure().stderr_has("settings changed");
    with_word("hunter2").success().stdout_has("1 published");
}

#[test]
fn a_plan_for_something_else_is_refused() {
    let sandbox = copy_project();
    sandbox.rjob("plan -t local --out saved").success();
    sandbox.rjob(&format!("{APPLY} -t prod")).failure().stderr_has("for the target `local`");
    sandbox.rjob(&format!("{APPLY} copy")).failure().stderr_has("cannot be used with");
    sandbox
        .replace("rjob.toml", "demo", "other")
        .rjob(APPLY)
        .failure()
        .stderr_has("project `demo`");
    assert!(!sandbox.path("out").exists());
}

#[test]
fn other_files_are_neither_applied_nor_overwritten() {
    let sandbox = copy_project();
    sandbox.rjob("plan --out rjob.toml").failure().stderr_has("is no saved plan");
    sandbox.rjob("plan --out absent/saved").failure().stderr_has("cannot write absent/saved");
    sandbox.rjob(APPLY).failure().stderr_has("cannot read saved");
    sandbox.rjob("plan --out saved").success();
    let (saved, json) =
        (sandbox.read("saved"), sandbox.rjob("plan --out saved --format json").success().stdout);
    let refusal = |content: &str| sandbox.write("saved", content).rjob(APPLY).failure();
    refusal(&json).stderr_has("is no saved plan").stderr_has("--out FILE");
    refusal(&saved[..saved.len() / 2]).stderr_has("damaged");
    refusal(&saved.replace("\"rjob_saved_plan\": 1", "\"rjob_saved_plan\": 2"))
        .stderr_has("newer rjob");
    assert!(!sandbox.path("out").exists());
    sandbox
        .write("saved", format!("\u{feff}{}", saved.replace('\n', "\r\n")))
        .rjob(APPLY)
        .success();
}

/// The file was saved by the first release. Never regenerate it: add one for each new version.
#[test]
fn a_plan_of_version_1_still_applies() {
    let sandbox = Sandbox::new();
    sandbox.copy(repository("tests/cli/saved-v1"), ".");
    sandbox.rjob("apply --plan v1.plan --yes").success().stdout_has("2 published, 1 waiting");
    assert_eq!(sandbox.read("out/2028-02-29/part-00000"), "leap\t\n");
}
