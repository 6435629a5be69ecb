//! Finding the manifest and choosing a target.

use rjob::hadoop::connection::{Auth, Place, SecretRef};
use rjob::manifest;

use crate::project::toml;

const TWO: &str = "targets.dev.local = true
[targets.prod]
hadoop-conf = 'conf'
webhdfs = ['http://a:9870', 'http://b:9870']
auth = 'basic'
password.file = 'pw'
parallel = 4
properties.hdp.version = 3.10
";

#[test]
fn the_manifest_is_found_from_below_and_must_be_the_only_one() {
    let case = toml("").with_file("a/b/notes", "");
    let found = manifest::find(&case.sandbox.path("a/b"));
    assert_eq!(found.unwrap(), case.sandbox.path("rjob.toml"));
    case.sandbox.write("rjob.yml", "");
    assert_eq!(manifest::find(&case.sandbox.path("a")).unwrap_err().code, "ambiguous-manifest");
    let above = case.sandbox.root().parent().unwrap();
    assert_eq!(manifest::find(above).unwrap_err().code, "no-manifest");
}

#[test]
fn a_cluster_target_resolves() {
    let case = toml(TWO).on("prod");
    let target = case.project().target;
    let Place::Cluster(cluster) = &target.spec.place else { panic!("{target:?}") };
    assert_eq!(cluster.hadoop_conf, Some(case.sandbox.path("conf")));
    assert_eq!(cluster.webhdfs, ["http://a:9870", "http://b:9870"]);
    assert_eq!(cluster.auth, Some(Auth::Basic));
    assert_eq!(cluster.password, Some(SecretRef::File(case.sandbox.path("pw"))));
    assert_eq!((target.parallel, &*target.spec.properties["hdp.version"]), (Some(4), "3.10"));
    assert_eq!(target.spec.origins["webhdfs"].line(), 5);
}

#[test]
fn the_target_is_the_named_the_default_or_the_only_one() {
    assert!(matches!(toml("").project().target.spec.place, Place::Ambient));
    assert!(matches!(toml(TWO).on("local").project().target.spec.place, Place::Local));
    assert_eq!(toml(&format!("{TWO}default = true")).project().target.name, "prod");
    assert_eq!(toml("targets.one.local = true").project().target.name, "one");
}

#[test]
fn a_target_is_never_guessed() {
    toml(TWO).fails("no-target", &["dev, prod", "-t NAME"]);
    toml(TWO).on("pord").fails("unknown-target", &["did you mean `prod`?"]);
    toml("targets.a.default = true\ntargets.b.default = true").fails("invalid-value", &[":3"]);
    toml("[targets.a]\nlocal = true\nwebhdfs = 'http://a'").fails("conflicting-keys", &[":4"]);
}

#[test]
fn only_a_target_may_name_the_file_system() {
    let line = "properties.'fs.defaultFS' = 'hdfs://nn'";
    let target = toml(&format!("[targets.t]\n{line}")).project().target;
    assert_eq!(target.spec.properties["fs.defaultFS"], "hdfs://nn");
    crate::project::job(line).fails("reserved-property", &["fs.defaultFS"]);
}
