//! How drivers start and end: their turn in the queue, a kill, and the death of rjob itself.

use serde_json::{Value, json};

use super::bench::{Bench, Place};
use super::project_on;
use crate::jars::add_probe;
use crate::processes::{is_running, names_below};
use crate::support::{Action, Cluster, Proxy, wait_for, wait_until};

/// Streaming's own driver, from where Hadoop is installed, with a mapper that runs `command`.
fn streaming_driver(place: Place, command: &str) -> Bench {
    let jar = Cluster::shared().streaming_jar();
    let jar = jar.file_name().unwrap().display();
    let bench = Bench::new(
        place,
        &format!(
            r#"
            [jobs.slow]
            jar = "node:$HADOOP_COMMON_HOME/share/hadoop/tools/lib/{jar}"
            input = "ROOT/in.txt"
            output = "ROOT/slow"
            files = "mapper.sh"
            reducers = 0
            heapsize.client = 200
            driver.args = [
                "-input", "{{{{ input }}}}", "-output", "{{{{ output }}}}", "-mapper", "sh mapper.sh",
            ]
            PLACE
            "#
        ),
    );
    let root = bench.sandbox.root().display();
    bench.sandbox.write("mapper.sh", format!("cd '{root}'\necho $$ >>pid\n{command}\n"));
    bench.put("in.txt", "a");
    bench
}

fn started_mapper(bench: &Bench) -> u32 {
    let pid = || std::fs::read_to_string(bench.sandbox.path("pid")).ok()?.trim().parse().ok();
    wait_for("the mapper to start", pid)
}

fn kill_ends_the_driver_and_its_job(place: Place) {
    let bench = streaming_driver(place, "exec sleep 900");
    let apply = bench.sandbox.spawn("apply --yes");
    let mapper = started_mapper(&bench);

    bench.sandbox.rjob("kill slow --yes").success();
    if let Some(folder) = &bench.folder {
        let jobs = Cluster::shared().applications_tagged(&format!("rjob:{}", folder.name));
        assert_eq!(jobs.len(), if place == Place::Launcher { 2 } else { 1 });
        assert!(jobs.iter().all(|job| job["finalStatus"] == "KILLED"), "{jobs:#?}");
    }
    apply.wait().exits(1).says("killed");
    wait_until("the mapper to end", || !is_running(mapper));
    assert!(!bench.exists("slow"));
    assert_eq!(names_below(&bench.sandbox.path("../tmp")), [""; 0]);
}

#[test]
fn kill_in_a_launcher() {
    kill_ends_the_driver_and_its_job(Place::Launcher);
}

#[test]
fn kill_on_the_client() {
    kill_ends_the_driver_and_its_job(Place::Client);
}

#[test]
fn kill_on_the_local_target() {
    kill_ends_the_driver_and_its_job(Place::Local);
}

fn driver_outlives_a_killed_apply_and_runs_once(place: Place) {
    let bench = streaming_driver(place, "while [ -e pid ] && [ ! -e go ]; do sleep 0.1; done; cat");
    let apply = bench.sandbox.spawn("apply --yes");
    started_mapper(&bench);
    apply.kill();

    assert_eq!(bench.sandbox.actions()["slow"], "attach");
    bench.sandbox.write("go", "");
    bench.sandbox.rjob("apply --yes").success();
    assert_eq!(bench.text("slow/part-00000"), "a\t\n");
    assert_eq!(bench.sandbox.read("pid").lines().count(), 1);
}

#[test]
fn killed_apply_on_the_client() {
    driver_outlives_a_killed_apply_and_runs_once(Place::Client);
}

#[test]
fn killed_apply_on_the_local_target() {
    driver_outlives_a_killed_apply_and_runs_once(Place::Local);
}

#[test]
fn job_that_a_driver_leaves_running_is_waited_for() {
    let bench = streaming_driver(Place::Client, "cat");
    bench.sandbox.replace("rjob.toml", r#""-input","#, r#""-background", "-input","#);
    bench.sandbox.rjob("apply --yes").success();
    assert_eq!(bench.text("slow/part-00000"), "a\t\n");
}

#[test]
fn local_job_that_ends_with_its_driver_is_not_published() {
    let bench = Bench::new(
        Place::Local,
        r#"
        [jobs.hasty]
        jar = "probe.jar"
        input = "ROOT/in.txt"
        output = "ROOT/hasty"
        driver = { main = "probe.Hasty", args = ["{{ input }}", "{{ output }}"] }
        "#,
    );
    bench.put("in.txt", "a");
    bench.sandbox.rjob("apply --yes").exits(1).says("was cut short");
    assert!(!bench.exists("hasty"));
}

/// Gives every queue of a scheduler's reply room for `megabytes` of masters.
fn limit_masters(reply: &mut Value, megabytes: u32) {
    if let Some(limit) = reply.get_mut("AMResourceLimit") {
        limit["memory"] = json!(megabytes);
    }
    match reply {
        Value::Array(items) => items.iter_mut().for_each(|item| limit_masters(item, megabytes)),
        Value::Object(map) => map.values_mut().for_each(|item| limit_masters(item, megabytes)),
        _ => {}
    }
}

/// The three drivers also stand for an output written in place, no output, and an exception.
#[test]
fn launchers_take_turns_in_a_small_queue() {
    let cluster = Cluster::shared();
    let (folder, proxy) = (cluster.folder(), Proxy::start(cluster));
    let rival = cluster.new_id();
    let queue_of = |megabytes| {
        let rival = rival.clone();
        proxy.rule(move |seen| {
            // Another command's launcher comes in just before the first. YARN ignores the repeats.
            if seen.is_submit() {
                cluster.submit_idle(&rival, "etl", &["rjob-launcher"]);
            }
            match seen.path().ends_with("/scheduler") {
                true => Action::edit_json(move |reply| limit_masters(reply, megabytes)),
                false => Action::Pass,
            }
        });
    };
    let sandbox = project_on(
        &proxy.target(),
        &folder,
        r#"
        [defaults]
        jar = "hdfs://ROOT/probe.jar"
        queue = "etl"
        heapsize.client = 100
        memory.master = 512
        driver.main = "probe.Errand"

        [jobs.in-place]
        output = "ROOT/in-place"
        driver.args = ["touch", "ROOT/in-place/made"]

        [jobs.no-output]
        driver.args = ["touch", "ROOT/side-effect"]

        [jobs.throws]
        driver.args = ["juggle"]
        "#,
    );
    add_probe(&sandbox);
    folder.put("probe.jar", std::fs::read(sandbox.path("probe.jar")).unwrap());

    queue_of(1024);
    sandbox.rjob("plan throws").exits(1).says("queue-too-small");
    sandbox.rjob("apply --yes throws").exits(1).says("would never start").says("run-on");
    assert!(!proxy.requests().iter().any(|seen| seen.is_submit()));

    queue_of(2048);
    let launchers = || cluster.applications_tagged(&format!("rjob:{}", folder.name));
    let is_withdrawn = |launcher: &Value| launcher["finalStatus"] == "KILLED";
    let apply = sandbox.spawn("apply --yes");
    wait_until("the launcher that came second to leave", || launchers().iter().any(is_withdrawn));
    cluster.kill(&rival);
    apply
        .wait()
        .exits(1)
        .says("waiting for etl to have room")
        .says("IllegalStateException: no such errand: juggle");
    assert!(folder.exists("in-place/made") && folder.exists("side-effect"));
    let actions = sandbox.actions();
    assert_eq!((&*actions["in-place"], &*actions["no-output"]), ("unchanged", "unchanged"));
    let launchers: Vec<_> = launchers().into_iter().filter(|it| !is_withdrawn(it)).collect();
    let time = |launcher: &Value, key: &str| launcher[key].as_i64().unwrap();
    let mut spans: Vec<_> =
        launchers.iter().map(|it| (time(it, "startedTime"), time(it, "finishedTime"))).collect();
    spans.sort();
    assert_eq!(spans.len(), 3);
    // The ResourceManager shows an outcome a moment before it notes the time.
    assert!(spans.windows(2).all(|pair| pair[0].1 < pair[1].0 + 1000), "{spans:?}");
}
