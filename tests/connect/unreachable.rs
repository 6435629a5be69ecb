//! A cluster that cannot be reached is named, with where its address came from.

use std::net::{SocketAddr, TcpListener};
use std::time::{Duration, Instant};

use tokio::net::TcpSocket;

use crate::support::Sandbox;
use crate::targets::site_file;

const JOB: &str = r#"project = "lost"
[jobs.count]
input = "/in"
output = "/out/count"
streaming = { mapper = "cat" }
[targets.prod]
default = true
"#;

/// An address that refuses connections for as long as the socket lives.
fn closed_port() -> (TcpSocket, SocketAddr) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

fn by_urls(address: SocketAddr) -> String {
    format!("{JOB}webhdfs = 'http://{address}'\nresource-manager = 'http://{address}'\n")
}

#[test]
fn a_url_that_refuses_is_not_waited_for() {
    let (_socket, address) = closed_port();
    let patient = "properties = { 'rjob.http.retry-seconds' = 600 }\n";
    let project = Sandbox::with_manifest(&(by_urls(address) + patient));
    let started = Instant::now();
    (project.rjob("apply --yes").failure())
        .says(&format!("cannot reach the ResourceManager at http://{address}"))
        .says("(from `resource-manager` in rjob.toml:9): Connection refused");
    assert!(started.elapsed() < Duration::from_secs(300), "it was taken for a failover");
    project.rjob("validate").success();
    project.rjob("render count").success();
}

#[test]
fn each_of_a_pair_is_named_with_its_site_file() {
    let ((_one, first), (_other, second)) = (closed_port(), closed_port());
    let project = Sandbox::with_manifest(&format!("{JOB}hadoop-conf = 'conf'\n"));
    project.write("conf/core-site.xml", site_file(&[("fs.defaultFS", "hdfs://prod")]));
    let hdfs = site_file(&[
        ("dfs.nameservices", "prod"),
        ("dfs.ha.namenodes.prod", "a,b"),
        ("dfs.namenode.http-address.prod.a", &first.to_string()),
        ("dfs.namenode.http-address.prod.b", &second.to_string()),
    ]);
    let yarn = site_file(&[("yarn.resourcemanager.webapp.address", &first.to_string())]);
    project.write("conf/hdfs-site.xml", hdfs).write("conf/yarn-site.xml", yarn);
    let from = |id, line| {
        format!("(from dfs.namenode.http-address.prod.{id} in conf/hdfs-site.xml:{line})")
    };
    (project.rjob("plan").failure())
        .says(&format!("the NameNode at http://{first} {}", from("a", 4)))
        .says(&format!("the NameNode at http://{second} {}", from("b", 5)));
}

#[test]
fn a_server_that_never_answers_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let hasty = "properties = { 'rjob.http.timeout-seconds' = 2 }\n";
    let project = Sandbox::with_manifest(&(by_urls(listener.local_addr().unwrap()) + hasty));
    project.rjob("plan").failure().says("no answer in 2 s");
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password() {
    let ((_one, cluster), (_other, proxy)) = (closed_port(), closed_port());
    let project = Sandbox::with_manifest(&by_urls(cluster))
        .with_env("HTTP_PROXY", format!("http://me:hunter2@{proxy}"));
    let through = format!("through the proxy http://{proxy}");
    project.rjob("-vv plan").failure().says(&through).never_says("hunter2");
    project.with_env("no_proxy", "127.0.0.1").rjob("plan").failure().never_says("the proxy");
}
