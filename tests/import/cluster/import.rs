//! An estate moves over: what was imported is adopted, and runs to the same result.

use crate::oozie::{COORDINATOR, WORKFLOW};
use crate::support::{Cluster, Sandbox, wait_for};

/// Imports into `rjob.toml`, under a project name of its own, and adds the cluster as its target.
fn import(cluster: &Cluster, sandbox: &Sandbox, file: &str, project: &str) {
    let imported = sandbox.rjob(&format!("import {file} --strict")).success().stdout;
    let (_, rest) = imported.split_once("\n\n").unwrap();
    sandbox.write("rjob.toml", format!("project = \"{project}\"\n{rest}\n{}", cluster.target()));
}

#[test]
fn a_script_is_adopted_and_reruns_to_the_same_bytes() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    folder.put("in/a", "b a\nc a b\n").put("in/b", "a d\n");
    let script = format!(
        r#"
        ROOT={folder}
        UBER="-D mapreduce.job.ubertask.enable=true"
        hadoop fs -rm -r -f $ROOT/words
        hadoop jar examples.jar wordcount $UBER $ROOT/in $ROOT/words
        mapred streaming $UBER -D mapred.job.name={name} \
          -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
          -D mapred.text.key.comparator.options=-k1,1nr -file swap.awk \
          -input $ROOT/words -output $ROOT/ranked -cmdenv MARK=+ -mapper 'awk -f swap.awk'
        "#,
        name = folder.name,
    );
    let sandbox = Sandbox::new();
    sandbox.write("run.sh", &script).copy(cluster.examples_jar(), "examples.jar");
    sandbox.write("swap.awk", r#"{ print $2 "\t" ENVIRON["MARK"] $1 }"#);
    super::run_in_bash(cluster, &sandbox, &script);
    let by_hadoop = ["words", "ranked"].map(|output| folder.parts(output));
    assert!(folder.output("ranked").starts_with("3\t+a\n2\t+b\n"));

    import(cluster, &sandbox, "run.sh", &folder.name);
    sandbox.rjob("adopt --yes").success();
    sandbox.rjob("plan --detailed-exitcode").success();

    // The same job, by its id. The history server learns of it a little after its end.
    let id = cluster.applications_named(&folder.name)[0]["id"].as_str().unwrap().to_owned();
    let past = wait_for("the job's history", || {
        Some(sandbox.rjob(&format!("import {id}"))).filter(|outcome| outcome.code == Some(0))
    });
    sandbox.write("past.toml", past.stdout);
    let from_history = crate::load(&sandbox, "past.toml", &[]).remove(0).settings();
    let mut from_script = crate::load(&sandbox, "rjob.toml", &[]).remove(1).settings();
    from_script.retain(|key, _| key != "name" || from_history.contains_key(key));
    assert_eq!(from_history, from_script);

    let identity =
        || ["words", "ranked"].map(|output| folder.status(output).unwrap()["fileId"].clone());
    let before = identity();
    sandbox.rjob("apply --yes --rerun wordcount+").success();
    assert!(identity().iter().zip(&before).all(|(now, before)| now != before));
    assert_eq!(["words", "ranked"].map(|output| folder.parts(output)), by_hadoop);
}

#[test]
fn a_coordinator_and_its_workflow_run() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    folder.put("raw/2026/12/01/a", "ab c\n").put("raw/2026/12/02/a", "c def\n");
    folder.put("raw/2026/12/03/a", "not complete\n");
    folder.put("raw/2026/12/01/READY", "").put("raw/2026/12/02/READY", "");
    let sandbox = Sandbox::new();
    sandbox.write("app/workflow.xml", WORKFLOW).write("app/coordinator.xml", COORDINATOR);
    sandbox.write("app/job.properties", format!("nameNode=hdfs://old\nroot=${{nameNode}}{folder}"));
    sandbox.copy(cluster.examples_jar(), "app/lib/examples.jar");
    import(cluster, &sandbox, "app/coordinator.xml", &folder.name);

    sandbox.rjob("apply --yes").success();
    let output = |name: &str| folder.output(&format!("daily/dt=20261202/{name}"));
    assert_eq!(output("words"), "AB\t1\nC\t2\nDEF\t1\n");
    assert_eq!(output("lengths"), "count\t4\nlength\t7\n");
    assert_eq!(output("merged").trim(), "3");
    for (job, action) in sandbox.actions() {
        assert_eq!(action, if job.ends_with("02") { "unchanged" } else { "wait" }, "{job}");
    }
}
