//! The oldest and the newest Hadoop, directly and through HttpFS behind nginx.

use rjob::hadoop::connection::{ClusterSpec, SecretRef};

use super::shared::by_site_files;
use super::{contract, failover, on_own_cluster, workload};
use crate::support::Cluster;
use crate::targets::connect;

const SHORT_PAGES: &str = "dfs.ls.limit=3";

#[test]
fn hadoop_3_3_through_a_gateway() {
    on_own_cluster(&["--hadoop", "3.3.6", "--gateway", "--set", SHORT_PAGES], through_the_gateway);
}

#[test]
fn hadoop_3_5_through_a_gateway_and_three_failovers() {
    on_own_cluster(&["--hadoop", "3.5.0", "--gateway", "--ha", "--set", SHORT_PAGES], |cluster| {
        through_the_gateway(cluster);
        failover::during_upload_run_and_publishing(cluster);
    });
}

pub fn through_the_gateway(cluster: &Cluster) {
    let gateway = std::fs::read_to_string(cluster.dir.join("gateway.url")).unwrap();
    let target = format!(
        "webhdfs = '{gateway}'\nresource-manager = '{gateway}/resourcemanager'\n\
         history-server = '{gateway}/jobhistory'\n\
         user = 'analyst'\npassword = {{ file = 'password' }}"
    );
    let project = workload::project(cluster, 0, &target);
    project.write("password", "open barley\n");
    project.rjob("-vv plan").failure().says("`user` and `password`").never_says("barley");
    project.write("password", "open sesame\r\n");
    let apply = project.spawn("-vv apply --yes");

    let spec = ClusterSpec {
        webhdfs: vec![gateway.clone()],
        resource_manager: vec![format!("{gateway}/resourcemanager")],
        user: Some("analyst".to_owned()),
        password: Some(SecretRef::Env("PASSWORD".to_owned())),
        ..ClusterSpec::default()
    };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        for route in [connect(spec, &[]).await, by_site_files(cluster, &[]).await] {
            contract::check_all(&*route.fs).await;
            contract::pages(&*route.fs).await;
        }
    });

    let applied = apply.wait().success().never_says("sesame").never_says("Basic ");
    // No DataNode was asked.
    let mut requests = applied.stderr.lines().filter(|line| line.contains("?op=")).peekable();
    assert!(requests.peek().is_some());
    assert_eq!(requests.find(|line| !line.contains(&gateway)), None);
    workload::check_words(&project);
    workload::check_peek(&project);
    workload::check_driver(&project);
    project.rjob("plan --detailed-exitcode").success();
    project.rjob("logs words").success().says("MRAppMaster");
}
