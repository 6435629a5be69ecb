//! `rjob diff`.

use serde_json::json;

use crate::support::{Outcome, Sandbox};

const MANIFEST: &str = "project = 'p'
include = '../shared/*.yaml'
targets.prod = { webhdfs = 'http://nn.invalid', resource-manager = 'http://rm.invalid' }
[jobs.daily]
for-each.day = { from = 2026-12-01, to = 'today-1d' }
input = '/in/{{ day }}'
output = '/out/{{ day }}'
files = ['scripts/*.awk', 'built.txt']
streaming.mapper = 'cat'
properties = { gap = '{{ gap }}', db.password = 'hunter2' }
[jobs.old]
jar = 'unbuilt.jar'
driver.main = 'M'
";

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    Outcome::of(sandbox.program("git").args(identity).args(arguments.split(' '))).success().stdout
}

/// A repository with one commit, and the project in its folder `etl`.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("etl/rjob.toml", MANIFEST).write("shared/vars.yaml", "vars: {gap: 1800}");
    sandbox.write("etl/scripts/a.awk", "1").write("etl/scripts/b.awk", "2");
    for command in ["init -q", "add .", "commit -q -m first"] {
        git(&sandbox, command);
    }
    sandbox.write("etl/built.txt", "");
    sandbox
}

fn diff(sandbox: &Sandbox, options: &str) -> Outcome {
    sandbox.rjob(&format!("diff HEAD -C etl --now 2027-01-01 {options}"))
}

#[test]
fn a_change_of_form_is_no_change() {
    let sandbox = repository();
    sandbox.write("shared/vars.yaml", "# Seconds.\nvars:\n  gap: '1800'\n");
    let status = git(&sandbox, "status --porcelain");
    let shown = diff(&sandbox, "").success().stdout_has("No changes.");
    shown.stdout_has("not compared: etl/built.txt, unbuilt.jar");
    assert_eq!(git(&sandbox, "status --porcelain"), status);
}

#[test]
fn changes_are_resolved_collapsed_and_masked() {
    let sandbox = repository();
    sandbox.write("shared/vars.yaml", "vars: {gap: 900}").write("etl/scripts/a.awk", "changed");
    std::fs::remove_file(sandbox.path("etl/scripts/b.awk")).unwrap();
    sandbox.replace("etl/rjob.toml", "hunter2' }", "hunter3' }\nrerun = 'never'");
    sandbox.replace("etl/rjob.toml", "jobs.old", "jobs.new").replace(
        "etl/rjob.toml",
        "nn.",
        "nn2.",
    );
    let text = diff(&sandbox, "").success().never_says("hunter");
    let text = text.stdout_has("daily/2026-12-{01..31}").stdout_has("1800 -> 900");
    text.stdout_has("Diff: 1 added, 31 changed, 1 removed, target changed.");
    diff(&sandbox, "--format markdown").success().stdout_has("### Diff:").never_says("hunter");
    let json = diff(&sandbox, "--format json").success().never_says("hunter").json();
    let changes = json["jobs"][0]["changes"].as_array().unwrap();
    let keys: Vec<_> = changes.iter().map(|change| &change["key"]).collect();
    let files = ["etl/scripts/a.awk", "etl/scripts/b.awk"];
    assert_eq!(keys, ["properties.db.password", "properties.gap", "rerun", files[0], files[1]]);
    assert_eq!(json["target_changes"][0]["after"], "http://nn2.invalid");
    assert_eq!(json["jobs"][32], json!({ "name": "old", "action": "removed", "changes": [] }));
}

#[test]
fn a_project_target_or_variable_may_be_newer_than_the_revision() {
    let sandbox = repository();
    sandbox.write("new/rjob.toml", "project = 'n'\njobs.j.driver.main = 'M'");
    sandbox.rjob("diff HEAD -C new").success().stdout_has("Diff: 1 added.");
    sandbox.replace("etl/rjob.toml", "'M'", "'{{ main }}'");
    diff(&sandbox, "--var main=N").success().stdout_has("M -> N");
    sandbox.replace("etl/rjob.toml", "targets.prod", "targets.live");
    diff(&sandbox, "--var main=N -t live").success().stdout_has("Diff: 32 added.");
}

#[test]
fn what_cannot_be_compared_is_an_error() {
    let sandbox = repository();
    sandbox.rjob("diff origin/main -C etl").exits(1).says("no revision `origin/main`");
    sandbox.write("etl/rjob.toml", "project = 'p'\nbroken = 1");
    git(&sandbox, "commit -q -a -m second");
    sandbox.write("etl/rjob.toml", MANIFEST);
    diff(&sandbox, "").exits(1).says("as it was at HEAD").says("`broken`");
    Sandbox::with_manifest("project = 'p'").rjob("diff HEAD").exits(1).says("git repository");
}
