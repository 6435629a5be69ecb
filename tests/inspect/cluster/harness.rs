//! The harness must really do what other tests take it to do.

use std::io::Read as _;

use crate::support::{Action, Cluster, Daemon, Jar, Outcome, Proxy, Reply, Sandbox, request};

#[test]
fn the_sandbox_has_tools_but_no_java() {
    let sandbox = Sandbox::new();
    let run = |script| Outcome::of(sandbox.program("sh").args(["-c", script]));
    run("echo a | tr a b").success().stdout_has("b");
    run("java -version").exits(127);
}

#[test]
fn a_folder_keeps_odd_names() {
    let folder = Cluster::shared().folder();
    folder.put("in/a;b +é", "text").put("in/_SUCCESS", "");
    assert_eq!(folder.list("in"), ["_SUCCESS", "a;b +é"]);
    assert_eq!(folder.output("in"), "text");
    assert!(!folder.delete("in").exists("in"));
}

#[test]
fn the_proxy_loses_requests_and_replies() {
    let cluster = Cluster::shared();
    let (folder, proxy) = (cluster.folder(), Proxy::start(cluster));
    let url = |name: &str, op: &str| {
        let base = proxy.url(Daemon::NameNode);
        format!("{base}/webhdfs/v1{folder}/{name}?op={op}&user.name={}", cluster.user)
    };
    let client = |name: &str| {
        let url = url(name, "MKDIRS");
        std::thread::spawn(move || request("PUT", &url, b"").status).join().ok()
    };
    proxy.once(|seen| seen.is_op("MKDIRS"), Action::Drop);
    assert_eq!(client("dropped"), None);
    proxy.once(|seen| seen.is_op("MKDIRS"), Action::LoseReply);
    assert_eq!(client("lost"), None);
    proxy.once(|seen| seen.is_op("MKDIRS"), Action::Answer(Reply::new(503, "busy")));
    assert_eq!(client("refused"), Some(503));

    let redirect = request("PUT", &url("file", "CREATE"), b"");
    request("PUT", redirect.header("location").unwrap(), b"data").success();
    assert_eq!(folder.list(""), ["file", "lost"]);
    assert_eq!(proxy.requests().last().unwrap().daemon, Daemon::DataNode);
}

#[test]
fn a_jar_is_compiled_against_hadoop() {
    let source = "package a; public class B extends org.apache.hadoop.io.Text {}";
    let jar = Jar::new().file("a/B.java", source).main_class("a.B").build();
    let mut zip = zip::ZipArchive::new(std::fs::File::open(jar).unwrap()).unwrap();
    let mut magic = [0; 4];
    zip.by_name("a/B.class").unwrap().read_exact(&mut magic).unwrap();
    assert_eq!((magic, zip.len()), ([0xca, 0xfe, 0xba, 0xbe], 2));
}
