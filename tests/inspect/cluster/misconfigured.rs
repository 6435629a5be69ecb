//! One cluster of its own, taken through the faults that the shared one must not have.

use std::time::{Duration, Instant};

use futures::future::join_all;
use rjob::engine::RunState;

use super::{Client, copy_project};
use crate::support::{Action, Daemon, OwnCluster, Proxy, Sandbox, millis, wait_until};

const SETTINGS: [&str; 4] = [
    // Otherwise a node leaves memory limits to cgroups, which this cluster does not have.
    "yarn.nodemanager.resource.memory.enforced=false",
    "yarn.nodemanager.container-monitor.interval-ms=250",
    "yarn.nodemanager.log-aggregation.compression-type=gz",
    "yarn.scheduler.capacity.root.etl.state=STOPPED",
];

#[test]
fn a_misconfigured_cluster_is_found_out() {
    let cluster = OwnCluster::start(23000, SETTINGS.map(|it| ["--set", it]).as_flattened());
    a_stopped_queue_is_refused(&cluster);
    a_container_killed_for_memory_is_explained(&cluster);
    a_nodes_settings_are_checked(&cluster);
    waiting_jobs_say_why_at_little_cost(&cluster);
    hundreds_of_runs_cost_a_few_requests_a_second(&cluster);
    safe_mode_is_refused(&cluster);
}

/// Restarts the NodeManager with other settings. An empty value stands for Hadoop's default.
fn restart_node(cluster: &OwnCluster, settings: &[(&str, &str)]) {
    let file = cluster.conf_dir().join("yarn-site.xml");
    let mut text = std::fs::read_to_string(&file).unwrap();
    for (key, value) in settings {
        let name = format!("<name>yarn.nodemanager.{key}</name>");
        let end = format!("<property>{name}<value>{value}</value></property></configuration>");
        text = text.replace(&name, "<name>unused</name>").replace("</configuration>", &end);
    }
    std::fs::write(file, text).unwrap();
    cluster.stop_daemon("nm");
    cluster.start_daemon("nm");
}

fn a_stopped_queue_is_refused(cluster: &OwnCluster) {
    let sandbox = copy_project(&cluster.target(), &cluster.folder(), "queue = \"etl\"");
    sandbox.rjob("apply --yes").failure().stderr_has("queue-stopped");
    assert!(cluster.applications("").is_empty());
}

/// With no history server from the start, so that the logs come from the node and then from HDFS.
fn a_container_killed_for_memory_is_explained(cluster: &OwnCluster) {
    let proxy = Proxy::start(cluster);
    proxy.rule(|seen| if seen.daemon == Daemon::History { Action::Drop } else { Action::Pass });
    let keys = "files = \"greedy.py\"\nmemory = { map = 512 }\n\
                properties = { \"mapreduce.map.maxattempts\" = 1, \"mapreduce.job.maps\" = 1 }";
    let sandbox = copy_project(&proxy.target(), &cluster.folder(), keys);
    sandbox.replace("rjob.toml", "\"cat\"", "\"python3 greedy.py\"").write(
        "greedy.py",
        "import sys, time\nprint('hungry', file=sys.stderr)\nheld = b'x' * (600 << 20)\ntime.sleep(60)\n",
    );
    let apply = sandbox.rjob("apply --yes").failure();
    apply
        .stderr_has("a map task was killed for using more memory than its container has")
        .stderr_has("of 512 MB")
        .stderr_has("memory.map (rjob.toml:")
        .stderr_has("/in/a:0+2");
    wait_until("aggregation", || {
        cluster.applications("")[0]["logAggregationStatus"] == "SUCCEEDED"
    });
    proxy.rule(|seen| match seen.daemon {
        Daemon::History | Daemon::NodeManager => Action::Drop,
        _ => Action::Pass,
    });
    sandbox.rjob("logs --failed").success().stdout_has("hungry");
}

fn a_nodes_settings_are_checked(cluster: &OwnCluster) {
    let stock = ["aux-services", "env-whitelist", "vmem-check-enabled"];
    restart_node(cluster, &stock.map(|key| (key, "")));
    let classpath = "\"mapreduce.application.classpath\" = \"$HADOOP_MAPRED_HOME/share/mr/*\"";
    let target = format!("{}properties = {{ {classpath} }}", cluster.target());
    let sandbox = copy_project(&target, &cluster.folder(), "");
    wait_until("the node's web service", || sandbox.rjob("plan").mentions("no-shuffle-service"));
    sandbox
        .rjob("plan")
        .stderr_has("no-shuffle-service")
        .failure()
        .stderr_has("needs $HADOOP_MAPRED_HOME, which the nodes do not hand to containers")
        .stderr_has("allow the map container 2150 MB of virtual memory");

    let fixes = "memory = 2048\nheapsize = 1024\n\
                 properties = { \"yarn.app.mapreduce.am.env\" = \"HADOOP_MAPRED_HOME=/opt\" }";
    copy_project(&target, &cluster.folder(), fixes)
        .rjob("plan")
        .stderr_has("no-shuffle-service")
        .never_says("mapreduce-jars-unreachable")
        .never_says("virtual-memory");
}

fn waiting_jobs_say_why_at_little_cost(cluster: &OwnCluster) {
    const JOBS: usize = 30;
    let full = ("disk-health-checker.max-disk-utilization-per-disk-percentage", "0");
    restart_node(cluster, &[("disk-health-checker.enable", "true"), full]);
    wait_until("the node to fall ill", || {
        let nodes = cluster.call(Daemon::ResourceManager, "GET", "/ws/v1/cluster/nodes", b"");
        nodes.json()["nodes"]["node"][0]["state"] == "UNHEALTHY"
    });
    let (folder, proxy) = (cluster.folder(), Proxy::start(cluster));
    folder.put("in/a", "a\n");
    let mut manifest =
        format!("project = {:?}\n{}parallel = {JOBS}\n", folder.name, proxy.target());
    manifest.extend((0..JOBS).map(|n| {
        format!(
            "[jobs.copy{n}]\ninput = \"{folder}/in\"\noutput = \"{folder}/out/{n}\"\n\
             streaming = {{ mapper = \"cat\" }}\n"
        )
    }));
    let sandbox = Sandbox::with_manifest(&manifest);
    let mut apply = sandbox.spawn("apply --yes");
    apply.wait_for_stderr("no-live-nodes");
    apply.wait_for_stderr("local-dirs");
    wait_until("every job", || cluster.applications("states=ACCEPTED").len() == JOBS);
    apply.wait_for_stderr("waiting in root.default: the cluster has no live node");

    let start = Instant::now();
    proxy.take_requests();
    std::thread::sleep(Duration::from_secs(3));
    let (requests, seconds) = (proxy.take_requests(), start.elapsed().as_secs_f64());
    // Each job's submission may still be confirmed once.
    let requests: Vec<_> = requests.iter().map(|seen| seen.path()).collect();
    let polls = requests.iter().filter(|path| !path.contains("/application_")).count();
    assert!(polls as f64 <= 3.0 * seconds && requests.len() <= polls + JOBS, "{requests:?}");
    apply.interrupt();
}

fn hundreds_of_runs_cost_a_few_requests_a_second(cluster: &OwnCluster) {
    let proxy = Proxy::start(cluster);
    // One node cannot hold so many masters, so the listing says that they run and move on.
    proxy.rule(|seen| match seen.path().ends_with("/apps") {
        true => Action::edit_json(|reply| {
            for app in reply["apps"]["app"].as_array_mut().into_iter().flatten() {
                app["state"] = "RUNNING".into();
                app["elapsedTime"] = 60_000.into();
                app["progress"] = fastrand::u8(..100).into();
            }
        }),
        false => Action::Pass,
    });
    let client = Client::new(&proxy.target());
    let others = cluster.as_user("colleague");
    let owner = |index| if index == 0 { &others } else { &**cluster };
    let runs: Vec<_> =
        (0..500).map(|index| client.run(&owner(index).idle_application(&[]))).collect();
    let round = || {
        let states = join_all(runs.iter().map(|run| client.inspector.state(run.get())));
        client.runtime.block_on(states).into_iter().map(Result::unwrap).collect::<Vec<_>>()
    };
    wait_until("the last submission", || {
        cluster.application(&runs[499].0.id)["state"] == "ACCEPTED"
    });

    let start = Instant::now();
    proxy.take_requests();
    for _ in 0..30 {
        assert!(round().iter().all(|state| matches!(state, RunState::Live(_))));
        std::thread::sleep(millis(100));
    }
    let (requests, seconds) = (proxy.take_requests(), start.elapsed().as_secs_f64());
    assert!(requests.iter().any(|seen| seen.path().starts_with("/proxy/")), "masters are asked");
    // A listing and two masters a second, and what is asked only at the start.
    assert!(requests.len() as f64 <= 3.0 * seconds + 6.0, "{} in {seconds} s", requests.len());

    cluster.kill(&runs[250].0.id);
    wait_until("one ending among many", || round()[250] == RunState::Killed);
}

fn safe_mode_is_refused(cluster: &OwnCluster) {
    let sandbox = copy_project(&cluster.target(), &cluster.folder(), "");
    cluster.hadoop(["dfsadmin", "-safemode", "enter"]).success();
    sandbox.rjob("plan").failure().stderr_has("safe-mode");
    sandbox.rjob("doctor").failure().stdout_has("HDFS is in safe mode");
}
