//! Runs on the local target that need no Java: their lock, their end, and what they leave behind.

use std::path::Path;

use crate::support::{Sandbox, wait_for, wait_until};

fn project(job: &str) -> Sandbox {
    let sandbox = Sandbox::with_manifest(&format!(
        "project = 'here'\n[jobs.count]\ninput = 'in.txt'\noutput = 'out/count'\n{job}"
    ));
    sandbox.write("in.txt", "b\na\nb\n");
    sandbox
}

/// A project whose mapper writes its child's id to `pid`, and ends once `go` exists.
fn waiting_project() -> Sandbox {
    let sandbox = project("files = 'wait.sh'\nstreaming.mapper = 'sh wait.sh'\nreducers = 0");
    let root = sandbox.root().display();
    let wait = format!("until [ -e '{root}/go' ] || [ ! -e '{root}' ]; do sleep 0.1; done");
    let script = format!("({wait}) &\necho $! >>'{root}/pid'\nwait\ncat\n");
    sandbox.write("wait.sh", script);
    sandbox
}

fn waiting_process(sandbox: &Sandbox) -> u32 {
    let first = || std::fs::read_to_string(sandbox.path("pid")).ok()?.lines().next()?.parse().ok();
    wait_for("the mapper to start", first)
}

/// A process that has ended stays listed until someone collects it.
pub fn is_running(pid: u32) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

/// The names of all files and folders below `folder`.
pub fn names_below(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).min_depth(1).into_iter().map(Result::unwrap);
    entries.map(|entry| entry.file_name().to_str().unwrap().to_owned()).collect()
}

#[test]
fn streaming_job_runs_with_nothing_installed_and_leaves_no_working_files() {
    let sandbox = project("streaming = { mapper = 'cat', reducer = 'uniq -c' }");
    sandbox.rjob("apply --yes").success();

    let words = sandbox.read("out/count/part-00000");
    assert_eq!(words.split_whitespace().collect::<Vec<_>>(), ["1", "a", "2", "b"]);
    assert_eq!(sandbox.actions()["count"], "unchanged");
    assert!(!names_below(&sandbox.path("out")).contains(&"_work".to_owned()));
    assert_eq!(names_below(&sandbox.path("../tmp")), [""; 0]);
}

#[test]
fn failed_run_keeps_its_logs_and_the_earlier_output() {
    let sandbox = project("streaming.mapper = ['sh', '-c', 'cat']");
    sandbox.rjob("apply --yes").success();
    let before = sandbox.read("out/count/part-00000");

    sandbox.replace("rjob.toml", "'cat'", "'echo no such column >&2; exit 3'");
    sandbox.rjob("apply --yes").exits(1).says("no such column");
    sandbox.rjob("logs count").success().stdout_has("no such column");
    assert_eq!(sandbox.read("out/count/part-00000"), before);
}

#[test]
fn second_apply_waits_for_the_run_of_the_first() {
    let sandbox = waiting_project();
    let first = sandbox.spawn("apply --yes");
    waiting_process(&sandbox);
    assert_eq!(sandbox.actions()["count"], "attach");
    let second = sandbox.spawn("apply --yes");
    sandbox.write("go", "");

    first.wait().success();
    second.wait().success();
    assert_eq!(sandbox.read("pid").lines().count(), 2, "one run has two map tasks");
    assert_eq!(sandbox.actions()["count"], "unchanged");
}

#[test]
fn kill_from_another_command_leaves_no_process() {
    let sandbox = waiting_project();
    let apply = sandbox.spawn("apply --yes");
    let pid = waiting_process(&sandbox);

    sandbox.rjob("kill count --yes").success();
    apply.wait().exits(1).says("killed");
    wait_until("the mapper's child to end", || !is_running(pid));
    assert!(!sandbox.path("out/count").exists());
}

#[test]
fn interrupt_leaves_no_process() {
    let sandbox = waiting_project();
    let apply = sandbox.spawn("apply --yes");
    let pid = waiting_process(&sandbox);

    apply.interrupt().failure();
    wait_until("the mapper's child to end", || !is_running(pid));
}

#[test]
fn run_that_died_with_its_command_is_run_again() {
    let sandbox = waiting_project();
    let apply = sandbox.spawn("apply --yes");
    waiting_process(&sandbox);
    apply.kill();

    sandbox.write("go", "");
    sandbox.rjob("apply --yes").success();
    assert_eq!(sandbox.actions()["count"], "unchanged");
    assert_eq!(names_below(&sandbox.path("../tmp")), [""; 0]);
}

#[test]
fn task_reads_a_secret_that_is_kept_nowhere() {
    let sandbox = project(
        r#"
        secrets.password = { env = "PASSWORD" }
        reducers = 0
        streaming.mapper = ['sh', '-c', 'cat >/dev/null; grep -c "open.sesame" "$HADOOP_TOKEN_FILE_LOCATION"']
        "#,
    );
    sandbox.rjob("apply --yes").exits(1).says("PASSWORD is not set");

    let sandbox = sandbox.with_env("PASSWORD", "open-sesame");
    sandbox.rjob("apply --yes").success().never_says("open-sesame");
    assert_eq!(sandbox.read("out/count/part-00000"), "1\t\n");
    let search = sandbox.program("grep").args(["-rl", "open-sesame", ".."]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&search.stdout), "");
}

#[test]
fn job_that_needs_hadoop_says_why_and_how_to_supply_it() {
    let sandbox = project(
        "streaming = { mapper = 'cat', output-format = \
         'org.apache.hadoop.mapred.SequenceFileOutputFormat' }",
    );
    sandbox.rjob("plan").success().stderr_has("warning[needs-hadoop]").stdout_has("1 to create");
    sandbox.rjob("apply --yes").exits(1).says("SequenceFileOutputFormat").says("hadoop-home");
    assert!(!sandbox.path("out/count").exists());

    let sandbox = sandbox.with_env("HADOOP_HOME", "nowhere");
    sandbox.rjob("apply --yes").exits(1).says("has no share/hadoop/common");
    sandbox.write("nowhere/share/hadoop/common/a.jar", "");
    sandbox.rjob("apply --yes").exits(1).says("there is no `java` here").says("JAVA_HOME");
}

#[test]
fn plan_warns_of_input_that_only_hadoop_reads_unless_that_is_allowed() {
    let sandbox = project("streaming.mapper = 'cat'");
    sandbox.rjob("plan").success().never_says("needs-hadoop");
    sandbox.write("in.lz4", "").replace("rjob.toml", "in.txt", "in.lz4");
    sandbox.rjob("plan").success().stderr_has("does not decompress").stderr_has("in.lz4");
    sandbox.replace("rjob.toml", "streaming.", "allow = 'needs-hadoop'\nstreaming.");
    sandbox.rjob("plan").success().never_says("needs-hadoop");
}
