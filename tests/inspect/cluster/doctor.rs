//! `rjob doctor`.

use crate::support::{Action, Cluster, Daemon, Proxy, Reply, Sandbox};

#[test]
fn outside_a_project_it_runs_a_job_on_hadoops_own_cluster_and_leaves_nothing() {
    let cluster = Cluster::shared();
    let user = crate::support::unique("doctor");
    let sandbox = Sandbox::new().with_env("HADOOP_CONF_DIR", cluster.conf_dir());
    let report =
        sandbox.with_env("HADOOP_USER_NAME", &user).rjob("doctor --run --queue etl").success();
    report
        .stdout_has(&format!("ok Identity {user}"))
        .stdout_has(&format!("ok HDFS {}, Hadoop 3.", cluster.url(Daemon::NameNode)))
        .stdout_has(&format!("ok History server {}, Hadoop 3.", cluster.url(Daemon::History)))
        .stdout_has("ok Nodes 1 live")
        .stdout_has("gave the right output");
    let applications = cluster.applications(&format!("user={user}"));
    assert!(applications.len() == 1 && applications[0]["queue"] == "root.etl", "{applications:?}");
    let left = cluster.folder().list(&format!("/tmp/hadoop-yarn/staging/{user}/.staging"));
    assert!(!left.iter().any(|name| name.starts_with("rjob-doctor")), "{left:?}");
}

#[test]
fn each_service_that_fails_is_named_and_nothing_runs() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let sandbox = super::copy_project(&proxy.target(), &cluster.folder(), "queue = \"elt\"");
    sandbox.rjob("doctor --run").failure().stdout_has("the queue `elt` does not exist");

    proxy.rule(|seen| match seen.daemon {
        Daemon::History => Action::Drop,
        _ if seen.method == "POST" => {
            Action::Answer(Reply::new(403, "App submission via REST is disabled."))
        }
        _ => Action::Pass,
    });
    let report = sandbox.rjob("doctor --run --format json").failure().json();
    let rows = report["checks"].as_array().unwrap();
    let status = |name: &str| &rows.iter().find(|row| row["name"] == name).unwrap()["status"];
    let statuses = ["HDFS", "ResourceManager", "History server"].map(status);
    assert_eq!(
        (statuses.map(|it| it.as_str().unwrap()), &report["ok"]),
        (["ok", "error", "warning"], &false.into())
    );
    assert!(!proxy.requests().iter().any(|seen| seen.is_submit() || seen.method == "PUT"));
}

#[test]
fn the_local_target_runs_its_job_with_no_java() {
    Sandbox::new().rjob("doctor --run").success().stdout_has("gave the right output");
}
