//! The oldest Hadoop through HttpFS behind nginx, and the newest directly.

use rjob::hadoop::connection::{ClusterSpec, SecretRef};

use super::shared::by_site_files;
use super::{contract, failover, on_own_cluster, workload};
use crate::support::{Cluster, Daemon};
use crate::targets::connect;

const SHORT_PAGES: &str = "dfs.ls.limit=3";

#[test]
fn hadoop_3_3_through_a_gateway() {
    on_own_cluster(&["--hadoop", "3.3.6", "--gateway", "--set", SHORT_PAGES], through_the_gateway);
}

#[test]
fn hadoop_3_5_with_three_failovers() {
    on_own_cluster(&["--hadoop", "3.5.0", "--ha", "--set", SHORT_PAGES], |cluster| {
        directly(cluster);
        on_a_framework_archive(cluster);
        failover::during_upload_run_and_publishing(cluster);
    });
}

fn directly(cluster: &Cluster) {
    let target = format!("hadoop-conf = {:?}\nuser = 'analyst'", cluster.conf_dir());
    let project = workload::project(cluster, 0, &target);
    let apply = project.spawn("apply --yes");
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let fs = by_site_files(cluster, &[]).await.fs;
        contract::check_all(&*fs).await;
        contract::pages(&*fs).await;
    });
    apply.wait().success();
    workload::check_all(&project);
}

fn through_the_gateway(cluster: &Cluster) {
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
    workload::check_all(&project);
}

/// The archive is all of the job's classpath, so job.xml alone tells it where the masters are.
fn on_a_framework_archive(cluster: &Cluster) {
    let mut archive = tar::Builder::new(Vec::new());
    let mut link = tar::Header::new_gnu();
    link.set_entry_type(tar::EntryType::Symlink);
    link.set_size(0);
    archive.append_link(&mut link, "jars", cluster.hadoop_home().join("share/hadoop")).unwrap();
    let apps = cluster.folder();
    apps.put("mapreduce.tar", archive.into_inner().unwrap());
    let classpath = ["common", "common/lib", "hdfs", "yarn", "mapreduce"]
        .map(|part| format!("$PWD/framework/jars/{part}/*"));
    let target = format!(
        "webhdfs = '{}'\nresource-manager = '{}'\n[targets.test.properties]\n\
         'mapreduce.application.framework.path' = '{apps}/mapreduce.tar#framework'\n\
         'mapreduce.application.classpath' = '{}'",
        cluster.url(Daemon::NameNode),
        cluster.url(Daemon::ResourceManager),
        classpath.join(","),
    );
    let project = workload::project(cluster, 0, &target);
    project.rjob("apply --yes words").success();
    workload::check_words(&project);
}
