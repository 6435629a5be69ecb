//! The GitOps loop on a real cluster.

use std::collections::BTreeMap;

use crate::support::{Cluster, Folder, Proxy, Sandbox};

/// A fleet of two days, whose mapper fails on the word `poison`, and their roll-up.
fn project(target: &str, folder: &Folder) -> Sandbox {
    let name = &folder.name;
    let sandbox = Sandbox::with_manifest(&format!(
        r#"project = "{name}"

[defaults.properties]
"mapreduce.job.ubertask.enable" = true

[jobs.day]
for-each = {{ day = {{ from = "2026-12-01", to = "2026-12-02" }} }}
input = "{folder}/in/{{{{ day }}}}"
wait-for-input = "_SUCCESS"
output = "{folder}/out/{{{{ day }}}}"
files = "map.sh"
streaming = {{ mapper = "sh map.sh" }}
properties = {{ "mapreduce.map.maxattempts" = 1, "mapreduce.am.max-attempts" = 1 }}

[jobs.all]
input = "{folder}/out/*"
output = "{folder}/all"
streaming = {{ mapper = "cat" }}

{target}"#
    ));
    sandbox
        .write("map.sh", "awk '/poison/ { print \"bad record\" > \"/dev/stderr\"; exit 3 } 1'\n");
    sandbox
}

fn actions(first: &str, second: &str, all: &str) -> BTreeMap<String, String> {
    let actions = [("day/2026-12-01", first), ("day/2026-12-02", second), ("all", all)];
    actions.into_iter().map(|(name, action)| (name.to_owned(), action.to_owned())).collect()
}

/// One story, since each step needs the outputs of those before it, and a job is slow.
#[test]
fn a_fleet_with_a_roll_up_runs_only_what_it_must() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    let sandbox = project(&cluster.target(), &folder);
    let runs = || {
        let history =
            |name| sandbox.rjob(&format!("history {name} --format json")).success().stdout;
        ["day/2026-12-01", "day/2026-12-02", "all"].map(history)
    };

    // A missing partition makes the roll-up wait.
    folder.put("in/2026-12-01/a", "a\t1\n").put("in/2026-12-01/_SUCCESS", "");
    folder.put("in/2026-12-02/a", "poison\n");
    assert_eq!(sandbox.actions(), actions("create", "wait", "wait"));
    sandbox
        .rjob("apply --yes --no-wait")
        .success()
        .stderr_has("`rjob apply` attaches")
        .stdout_has("1 left running, 2 waiting");

    // A failed instance stops the roll-up, and not its sibling.
    folder.put("in/2026-12-02/_SUCCESS", "");
    sandbox
        .rjob("apply --yes")
        .failure()
        .stderr_has("error: day/2026-12-02 failed")
        .stdout_has("1 published, 1 skipped, 1 failed");
    assert_eq!(folder.output("out/2026-12-01"), "a\t1\n");
    assert!(!folder.exists("out/2026-12-02") && !folder.exists("all"));

    // A saved plan is refused while its input differs, and for another cluster or user.
    sandbox.rjob("plan --out saved").success();
    folder.delete("in/2026-12-02/a").put("in/2026-12-02/b", "b\t2\n");
    sandbox
        .rjob("apply --plan saved --yes")
        .failure()
        .stderr_has("its input changed")
        .never_says("started");
    sandbox.rjob("plan --out saved").success();
    let proxy = Proxy::start(cluster);
    let elsewhere = project(&proxy.target(), &folder);
    elsewhere.copy(sandbox.path("saved"), "saved");
    elsewhere.rjob("apply --plan saved --yes").failure().stderr_has("the target `test` is now");

    // It applies from another checkout, once.
    let checkout = project(&cluster.target(), &folder);
    checkout.copy(sandbox.path("saved"), "saved");
    checkout
        .rjob("apply --plan saved --yes")
        .success()
        .stdout_has("2 published, 1 unchanged")
        .stdout_has("map input records");
    assert_eq!(folder.output("all"), "a\t1\nb\t2\n");
    let before = runs();
    checkout.rjob("apply --plan saved --yes").failure().stderr_has("its output changed");
    assert_eq!(runs(), before);

    // Late data reruns its instance and the roll-up, and nothing else.
    folder.put("in/2026-12-02/late", "c\t3\n");
    assert_eq!(sandbox.actions(), actions("unchanged", "rerun", "rerun"));
    sandbox.rjob("apply --yes").success().stdout_has("2 published, 1 unchanged");
    assert_eq!(folder.output("all"), "a\t1\nb\t2\nc\t3\n");
    assert_eq!(runs()[0], before[0]);
    assert_eq!(sandbox.actions(), actions("unchanged", "unchanged", "unchanged"));
}
