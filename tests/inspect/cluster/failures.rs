//! Real jobs that fail or are killed: what apply and `logs` then say.

use rjob::engine::RunState;
use serde_json::Value;

use super::Client;
use crate::support::{Action, Cluster, Daemon, Jar, Proxy, Sandbox, wait_for, wait_until};

const HOARDER: &str = "
    import java.util.*;
    import org.apache.hadoop.io.*;
    public class Hoarder extends org.apache.hadoop.mapreduce.Reducer<LongWritable, Text, Text, Text> {
        protected void reduce(LongWritable key, Iterable<Text> values, Context context) {
            for (List<long[]> all = new ArrayList<>();;) all.add(new long[1 << 21]);
        }
    }";

const PARSER: &str = r#"
import sys
print("\x1b[31mparsing\x1b]0;title\x07 begins", file=sys.stderr)
for line in sys.stdin:
    print(int(line))
"#;

const FAILING_JOBS: &str = r#"
[jobs.malformed]
input = "DIR/in"
output = "DIR/malformed"
files = "parse.py"
streaming = { mapper = "python3 parse.py" }
properties = { "mapreduce.map.maxattempts" = 2, "mapreduce.job.maps" = 1 }

[jobs.interpreter]
input = "DIR/in/good"
output = "DIR/interpreter"
files = "old.py"
streaming = { mapper = "./old.py" }
properties = { "mapreduce.map.maxattempts" = 1, "mapreduce.job.maps" = 1 }

[jobs.heap]
input = "DIR/in/good"
output = "DIR/heap"
jar = "hoarder.jar"
classes = { reducer = "Hoarder" }
heapsize = { reduce = 128 }
properties = { "mapreduce.reduce.maxattempts" = 1 }

[jobs.master]
input = "DIR/in/good"
output = "DIR/master"
streaming = { mapper = "cat" }
[jobs.master.properties]
"mapreduce.am.max-attempts" = 1
"yarn.app.mapreduce.am.job.client.port-range" = "none"

[jobs.silent]
input = "DIR/in/good"
output = "DIR/silent"
streaming = { mapper = "sleep 600" }
[jobs.silent.properties]
"mapreduce.map.maxattempts" = 1
"mapreduce.job.maps" = 1
"mapreduce.task.timeout" = 2000
"mapreduce.task.timeout.check-interval-ms" = 250
"#;

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

#[test]
fn failures_are_explained_with_and_without_a_history_server() {
    let cluster = Cluster::shared();
    let (folder, proxy) = (cluster.folder(), Proxy::start(cluster));
    folder.put("in/good", "1\n2\n").put("in/bad", "n\n1\n");
    let jobs = FAILING_JOBS.replace("DIR", &folder.to_string());
    let sandbox =
        Sandbox::with_manifest(&format!("project = {:?}\n{}{jobs}", folder.name, proxy.target()));
    sandbox
        .write("parse.py", PARSER)
        .script("old.py", "#!/usr/bin/env python1\nprint 1\n")
        .copy(Jar::new().file("Hoarder.java", HOARDER).build(), "hoarder.jar");

    let outcome = sandbox.rjob("apply --yes --format json").failure();
    let result = outcome.json();
    let job = |name: &str| {
        let mut jobs = result["jobs"].as_array().unwrap().iter();
        jobs.find(|job| job["name"] == name).unwrap()
    };
    for (name, key, words) in [
        ("interpreter", "streaming.mapper", "needs `python1`, which is not installed"),
        ("heap", "heapsize.reduce", "a reduce task ran out of heap"),
        ("silent", "properties.mapreduce.task.timeout", "no progress for 2 s"),
    ] {
        let cause = &job(name)["cause"];
        assert!(
            cause["key"] == key && text(&cause["summary"]).contains(words),
            "{name}: {cause:#}"
        );
    }
    assert!(text(&job("heap")["cause"]["excerpt"]).contains("Hoarder.reduce"), "{result:#}");
    let at_start = "the application master failed: java.lang.NumberFormatException";
    assert!(text(&job("master")["cause"]["summary"]).starts_with(at_start), "{result:#}");
    let cause = &job("malformed")["cause"];
    let (task, error) = (text(&cause["task"]), "ValueError: invalid literal for int()");
    assert!(task.starts_with("attempt_") && task.ends_with("_1"), "{cause:#}");
    assert!(text(&cause["split"]).ends_with("/in/bad:0+4"), "{cause:#}");
    let excerpt = text(&cause["excerpt"]);
    assert!(excerpt.starts_with("Traceback") && !excerpt.contains("PipeMapRed"), "{cause:#}");
    outcome.stderr_has(error).stderr_has(task).stderr_has("/in/bad:0+4").stderr_has("rjob logs");

    let id = text(&job("malformed")["run"]);
    wait_until("aggregation", || cluster.application(id)["logAggregationStatus"] == "SUCCEEDED");
    let failed_logs = || {
        let logs = sandbox.rjob("logs malformed --failed --only stderr").success();
        logs.stdout_has("parsing begins").stdout_has(error).stdout_has(task).stdout
    };
    let from_history = failed_logs();
    let all = sandbox.rjob("logs malformed --format json").success().json();
    let failed: Vec<_> =
        all["logs"].as_array().unwrap().iter().map(|log| log["failed"] == true).collect();
    assert!(
        failed[0] && !failed[failed.len() - 1] && failed.is_sorted_by(|a, b| a >= b),
        "{failed:?}"
    );

    proxy.rule(|seen| if seen.daemon == Daemon::History { Action::Drop } else { Action::Pass });
    assert_eq!(failed_logs(), from_history);
    let client = Client::new(&proxy.target());
    let report = client.runtime.block_on(client.inspector.report(client.run(id).get(), true));
    assert_eq!(&serde_json::to_value(report.cause).unwrap(), cause);
}

#[test]
fn a_running_job_shows_its_progress_and_its_logs_outlive_a_kill() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    folder.put("in/a", "fast\n");
    let sandbox = Sandbox::with_manifest(&format!(
        r#"project = {name:?}
        {target}
        [jobs.stuck]
        input = "{folder}/in"
        output = "{folder}/out"
        reducers = 0
        files = "map.sh"
        streaming = {{ mapper = "sh map.sh" }}
        properties = {{ "mapreduce.job.maps" = 1 }}"#,
        name = folder.name,
        target = cluster.target(),
    ));
    sandbox.write("map.sh", "cat; echo still here >&2; sleep 600");
    sandbox.rjob("logs").failure().stderr_has("stuck has not run");
    let started = sandbox.rjob("apply --yes --no-wait --format json").success().json();
    let id = text(&started["jobs"][0]["run"]);

    // All input is read. Only the master can tell that this is not half of maps and reduces.
    let client = Client::new(&cluster.target());
    let progress =
        wait_for("the master's progress", || match client.state(&client.run(id)).unwrap() {
            RunState::Live(progress) => {
                Some(progress).filter(|it| it.map == 100.0 && it.reduce == 0.0)
            }
            ended => panic!("{ended:?}"),
        });
    assert!(progress.running && progress.url.unwrap().contains(id));
    wait_until("the task's log", || sandbox.rjob("logs").success().mentions("still here"));
    // Before the kill, at which the task's JVM may add lines of its own.
    sandbox
        .rjob("logs --tail 5 --only stderr")
        .stdout_has("here")
        .never_says("still")
        .says("--whole");

    sandbox.rjob("kill stuck --yes").success();
    assert_eq!(cluster.application(id)["finalStatus"], "KILLED");
    sandbox.rjob(&format!("logs --run {id} --only stderr")).success().stdout_has("still here");
    sandbox.rjob("logs --run nothing").failure().stderr_has("has no run `nothing`");
}
