//! Layers, final keys, deprecated names and `${}`.

use std::path::Path;

use rjob::diagnostic::Source;
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::site::Site;
use rjob::hadoop::xml::read_properties;

use crate::support::Sandbox;
use crate::targets::{environment, site_file};

/// Properties, each with what Hadoop's `Configuration.get` makes of it under [`VARIABLES`].
pub const EXPANSIONS: [(&str, &str, &str); 14] = [
    ("root", "/data", "/data"),
    ("nested", "${root}/${leaf}", "/data/x"),
    ("leaf", "x", "x"),
    ("name.x", "inner", "inner"),
    ("computed", "${name.${leaf}}", "inner"),
    ("unbound", "${leaf}${nothing}${leaf}", "x${nothing}${leaf}"),
    ("itself", "a${itself}", "a${itself}"),
    ("shell", "$HOME ${ } ${} ${leaf}", "$HOME ${ } ${} x"),
    ("variable", "${env.SET}", "yes"),
    ("unset", "${env.UNSET}", "${env.UNSET}"),
    ("defaults", "${env.UNSET-a}${env.EMPTY-b}${env.EMPTY:-c}${env.SET:-d}", "acyes"),
    ("option", "/usr/hdp/${hdp.version}", "/usr/hdp/3.1"),
    ("renamed", "${mapred.job.queue.name}", "etl"),
    ("mapreduce.job.queuename", "etl", "etl"),
];
pub const VARIABLES: [(&str, &str); 3] =
    [("SET", "yes"), ("EMPTY", ""), ("HADOOP_OPTS", "-Xmx1g -Dhdp.version=3.1")];

fn site(files: &[(&str, &str)]) -> Site {
    let folder = Sandbox::new();
    for (name, text) in files {
        folder.write(name, text);
    }
    let mut site = Site::new(&environment(&VARIABLES));
    site.read_folder(folder.root(), Path::new("conf")).unwrap();
    site
}

#[test]
fn expands_references() {
    let written = EXPANSIONS.map(|(name, written, _)| (name, written));
    let own = site_file(&[("ping", "${pong}"), ("pong", "${ping}"), ("tmp", "${hadoop.tmp.dir}")]);
    let site = site(&[("core-site.xml", &site_file(&written)), ("yarn-site.xml", &own)]);
    for (name, _, expanded) in EXPANSIONS {
        assert_eq!(site.get(name).unwrap(), expanded, "{name}");
    }
    assert_eq!(site.get("ping").unwrap(), "${pong}");
    assert_eq!(site.get("tmp").unwrap(), "/tmp/hadoop-sam");
}

#[test]
fn later_files_win_unless_empty_or_too_late() {
    let core = r#"<configuration>
        <property name="fs.default.name" value="hdfs://old"/>
        <property name="kept" value="core"/> <property name="replaced" value="core"/>
        <property name="locked" value="core" final="true"/>
        <property name="locked.empty" final="true"/>
      </configuration>"#;
    let mapred = [("kept", ""), ("replaced", "new"), ("locked", "new"), ("locked.empty", "new")];
    let site = site(&[
        ("core-site.xml", core),
        ("hdfs-site.xml", "\n"),
        ("mapred-site.xml", &site_file(&mapred)),
    ]);
    let all: Vec<_> = site.iter().collect();
    let expected =
        [("fs.defaultFS", "hdfs://old"), ("kept", "core"), ("locked", "core"), ("replaced", "new")];
    assert_eq!(all, expected);
    assert_eq!(site.get("fs.default.name").unwrap(), "hdfs://old");
    assert_eq!(site.origin("replaced").unwrap(), "conf/mapred-site.xml:3");

    let mut conf = JobConf::default();
    for (name, value) in [
        ("locked", "job"),
        ("locked.empty", "job"),
        ("kept", ""),
        ("replaced", "${kept}!"),
        ("hex", " -0x1F "),
        ("flag", " TRUE"),
    ] {
        conf.set(name, value);
    }
    let effective = site.with(&conf);
    assert_eq!(effective.get("locked").unwrap(), "core");
    assert_eq!(effective.get("locked.empty"), None);
    assert_eq!(effective.get("replaced").unwrap(), "core!");
    assert_eq!((effective.integer("hex"), effective.integer("flag")), (Some(-31), None));
    assert_eq!((effective.boolean("flag"), effective.boolean("hex")), (Some(true), None));
}

#[test]
fn a_job_carries_the_site_but_not_its_passwords() {
    let file = site_file(&[
        ("mapreduce.application.classpath", "$PWD/*:/usr/hdp/${hdp.version}/*:${env.SET}"),
        ("fs.s3a.secret.key", "hunter2"),
        ("hadoop.security.group.mapping.ldap.bind.password", "hunter2"),
    ]);
    let mut site = site(&[("core-site.xml", &file)]);
    site.set("acme.mode", "fast", "rjob.toml:3");
    site.set("rjob.http.retry-seconds", "5", "rjob.toml:4");
    let expected = [
        ("acme.mode", "fast"),
        ("mapreduce.application.classpath", "$PWD/*:/usr/hdp/3.1/*:${env.SET}"),
    ];
    assert_eq!(site.carried().iter().collect::<Vec<_>>(), expected);
    assert!(!format!("{site:?}").contains("hunter2"));
}

#[test]
fn a_daemon_fills_gaps_and_keeps_its_own_settings() {
    let reply = r#"<configuration>
        <property name="mapreduce.map.memory.mb" value="512" source="mapred-site.xml"/>
        <property name="mapreduce.job.queuename" value="daemon" source="mapred-site.xml"/>
        <property name="mapreduce.job.reduces" value="1" source="mapred-default.xml"/>
        <property name="yarn.nodemanager.log-dirs" value="/logs" source="yarn-site.xml"/>
      </configuration>"#;
    let mut site = Site::default();
    site.set("mapreduce.job.queuename", "mine", "rjob.toml:3");
    site.learn(read_properties(&Source::new("http://rm/conf", reply), None).unwrap());
    let carried = [("mapreduce.job.queuename", "mine"), ("mapreduce.map.memory.mb", "512")];
    assert_eq!(site.carried().iter().collect::<Vec<_>>(), carried);
    assert_eq!(site.origin("yarn.nodemanager.log-dirs").unwrap(), "http://rm/conf");
    assert_eq!(site.get("mapreduce.job.reduces"), None);
}
