//! Hadoop's own client runs what `rjob render` prints.

use crate::support::{Cluster, Folder, Sandbox};

/// A project with a Java job and a streaming job that needs its file, variable and property.
fn project(cluster: &Cluster) -> (Sandbox, Folder) {
    let folder = cluster.folder();
    folder.put("in/a,b c", "one two\ntwo\n");
    let sandbox = Sandbox::with_manifest(&format!(
        r#"
        project = "{name}"

        [jobs.words]
        jar = "{jar}"
        input = "{folder}/in"
        output = "{folder}/words"
        classes.mapper = "org.apache.hadoop.examples.WordCount$TokenizerMapper"
        classes.reducer = "org.apache.hadoop.examples.WordCount$IntSumReducer"
        properties."mapreduce.job.ubertask.enable" = true

        [jobs.lines]
        input = "{folder}/in/a,b c"
        output = "{folder}/lines"
        files = "tag lines.sh#tag"
        env.GREETING = "it's me"
        streaming = {{ mapper = "sh tag", reducer = "uniq -c" }}
        properties = {{ "mapreduce.job.ubertask.enable" = true, "acme.mark" = "<\t$" }}

        {target}
        "#,
        name = folder.name,
        jar = cluster.examples_jar().display(),
        target = cluster.target(),
    ));
    sandbox.write("tag lines.sh", "while read -r line; do echo \"$GREETING$acme_mark\"; done\n");
    (sandbox, folder)
}

const TAGGED_LINES: &str = "      2 it's me<\t$\n";

#[test]
fn job_xml_runs_under_mapred_job_submit() {
    let cluster = Cluster::shared();
    let (sandbox, folder) = project(cluster);
    let applications = ["words", "lines"].map(|job| {
        sandbox.write("job.xml", sandbox.rjob(&format!("render {job}")).success().stdout);
        let file = sandbox.path("job.xml").display().to_string();
        let created = cluster.mapred(["job", "-submit", &file]).success().stdout;
        let (_, id) = created.trim().rsplit_once("job_").unwrap();
        format!("application_{id}")
    });
    for application in applications {
        assert_eq!(cluster.wait_for_end(&application), "SUCCEEDED");
    }
    assert_eq!(folder.output("words"), "one\t1\ntwo\t2\n");
    assert_eq!(folder.output("lines"), TAGGED_LINES);
}

#[test]
fn the_streaming_command_line_runs() {
    let cluster = Cluster::shared();
    let (sandbox, folder) = project(cluster);
    let command = sandbox.rjob("render lines --format options").success().stdout;
    super::run_in_bash(cluster, &sandbox, &command);
    assert_eq!(folder.output("lines"), TAGGED_LINES);
}
