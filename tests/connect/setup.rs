//! What a target's file system, user and addresses are taken to be, with nothing contacted.

use rjob::diagnostic::Diagnostic;
use rjob::hadoop::connection::{ClusterSpec, Place, SecretRef, Setup};
use secrecy::ExposeSecret as _;

use crate::support::Sandbox;
use crate::targets::{cluster_target, environment, site_file, target};

fn load(properties: &[(&str, &str)]) -> Result<Setup, Diagnostic> {
    let folder = Sandbox::new();
    folder.write("core-site.xml", site_file(properties));
    let spec = ClusterSpec { hadoop_conf: Some(folder.root().into()), ..ClusterSpec::default() };
    Setup::load(&cluster_target(spec, &[]), &environment(&[]))
}

/// The addresses of HDFS, YARN and the history server.
fn addresses(properties: &[(&str, &str)]) -> [String; 3] {
    load(properties).unwrap().addresses().unwrap().map(|urls| urls.join(" "))
}

fn by_urls(webhdfs: &str) -> Result<Setup, Diagnostic> {
    let spec = ClusterSpec {
        webhdfs: vec![webhdfs.to_owned()],
        resource_manager: vec!["http://rm:8088/cluster".to_owned()],
        ..ClusterSpec::default()
    };
    let environment = environment(&[("HADOOP_CONF_DIR", "/unread"), ("HADOOP_USER_NAME", "etl")]);
    Setup::load(&cluster_target(spec, &[]), &environment)
}

#[test]
fn hosts_imply_ports_and_wildcards_borrow_hosts() {
    let sparse = [("fs.defaultFS", " hdfs://nn:9000/\n"), ("yarn.resourcemanager.hostname", "rm")];
    assert_eq!(addresses(&sparse), ["http://nn:9870", "http://rm:8088", "http://rm:19888"]);
    let wildcards = [
        ("fs.default.name", "hdfs://nn"),
        ("dfs.namenode.http-address", "0.0.0.0:50070"),
        ("yarn.resourcemanager.address", "rm:8050"),
        ("yarn.resourcemanager.webapp.address", "${yarn.resourcemanager.hostname}:8188"),
        ("mapreduce.jobhistory.address", "history:10020"),
    ];
    assert_eq!(
        addresses(&wildcards),
        ["http://nn:50070", "http://rm:8188", "http://history:19888"]
    );
    let alone = [("fs.defaultFS", "hdfs://box:9000")];
    assert_eq!(addresses(&alone), ["http://box:9870", "http://box:8088", "http://box:19888"]);
}

#[test]
fn pairs_and_tls_come_from_the_site() {
    let pairs = [
        ("dfs.http.policy", "HTTPS_ONLY"),
        ("dfs.nameservices", "other, prod"),
        ("dfs.ha.namenodes.prod", "a, b"),
        ("dfs.namenode.https-address", "a:1"),
        ("dfs.namenode.rpc-address.prod.a", "a:8020"),
        ("dfs.namenode.https-address.prod.a", "a:50470"),
        ("dfs.namenode.rpc-address.prod.b", "b:8020"),
        ("yarn.http.policy", "HTTPS_ONLY"),
        ("yarn.resourcemanager.ha.enabled", "true"),
        ("yarn.resourcemanager.ha.rm-ids", "1,2"),
        ("yarn.resourcemanager.hostname.1", "r1"),
        ("yarn.resourcemanager.webapp.https.address.2", "r2:8443"),
        ("mapreduce.jobhistory.http.policy", "HTTPS_ONLY"),
        ("mapreduce.jobhistory.address", "h:10020"),
    ];
    let expected =
        ["https://a:50470 https://b:1", "https://r1:8090 https://r2:8443", "https://h:19890"];
    for filesystem in ["hdfs://prod", "hdfs://b:8020"] {
        assert_eq!(addresses(&[&pairs[..], &[("fs.defaultFS", filesystem)]].concat()), expected);
    }
}

#[test]
fn urls_are_taken_as_people_copy_them() {
    for (written, base) in [
        ("nn:9870", "http://nn:9870"),
        (" http://nn:9870/ ", "http://nn:9870"),
        ("http://nn:9870/dfshealth.html#tab-overview", "http://nn:9870"),
        ("swebhdfs://nn:9871", "https://nn:9871"),
        ("https://knox:8443/gateway/default/webhdfs/v1/", "https://knox:8443/gateway/default"),
    ] {
        let setup = by_urls(written).unwrap();
        assert_eq!(setup.addresses().unwrap()[..2], [[base], ["http://rm:8088"]]);
        assert_eq!((setup.conf_dir, setup.namespace.home.as_str()), (None, "/user/etl"));
    }
    assert!(by_urls("hdfs://nn:8020").unwrap_err().message.contains("must be the http://"));
    let with_password = by_urls("https://me:hunter2@knox").unwrap_err();
    assert!(!format!("{with_password:?}").contains("hunter2"));
}

#[test]
fn a_site_without_hdfs_is_refused_plainly() {
    for (properties, problem) in [
        (&[("fs.defaultFS", "viewfs://all")][..], "core-site.xml:2, but rjob needs HDFS"),
        (&[("fs.defaultFS", "maprfs:///")], "but rjob needs HDFS"),
        (&[("fs.defaultFS", "hdfs://${master}:9000")], "names no NameNode"),
        (&[("fs.defaultFS", "file:///")], "sets fs.defaultFS to HDFS"),
        (&[], "sets fs.defaultFS to HDFS"),
    ] {
        let error = load(properties).unwrap_err();
        assert!(error.message.contains(problem), "{error}");
    }
}

#[test]
fn with_no_target_rjob_looks_where_hadoop_does() {
    let machine = Sandbox::new();
    machine.write("conf/core-site.xml", site_file(&[("fs.defaultFS", "hdfs://first")]));
    machine.write("home/etc/hadoop/core-site.xml", site_file(&[("fs.defaultFS", "hdfs://second")]));
    machine.write("fresh/etc/hadoop/core-site.xml", site_file(&[]));
    let filesystem = |place, variables: &[(&str, &str)]| {
        let mut environment = environment(variables);
        environment.current_dir = machine.root().into();
        let setup = Setup::load(&target(place, machine.root(), &[]), &environment);
        setup.map(|setup| setup.namespace.filesystem).unwrap_or_else(|error| error.to_string())
    };
    let both = [("HADOOP_CONF_DIR", "conf"), ("HADOOP_HOME", "home")];
    assert_eq!(filesystem(Place::Ambient, &both), "hdfs://first");
    assert_eq!(filesystem(Place::Ambient, &both[1..]), "hdfs://second");
    assert_eq!(filesystem(Place::Ambient, &[("HADOOP_HOME", "fresh")]), "file://");
    assert_eq!(filesystem(Place::Ambient, &[]), "file://");
    assert_eq!(filesystem(Place::Local, &both), "file://");
    assert!(filesystem(Place::Ambient, &[("HADOOP_CONF_DIR", "typo")]).contains("not a folder"));
}

#[test]
fn a_password_file_is_read_as_editors_save_it() {
    let folder = Sandbox::new();
    let read = |text: &str| {
        folder.write("password", text);
        let password = SecretRef::File(folder.path("password")).read_password(&environment(&[]));
        password.map(|password| password.expose_secret().to_owned())
    };
    for text in ["open sésame", "\u{feff}open sésame\r\n", "open sésame \n  \n\n"] {
        assert_eq!(read(text).unwrap(), "open sésame", "{text:?}");
    }
    assert!(read(" \n").unwrap_err().ends_with("password is empty"));
    assert!(read("open\nsesame\n").unwrap_err().ends_with("password holds several lines"));

    let variable = SecretRef::Env("P".to_owned()).read_password(&environment(&[("P", " a \n")]));
    assert_eq!(variable.unwrap().expose_secret(), " a ");
}
