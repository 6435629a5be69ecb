//! One job of each kind, with paths relative to the user's home.

use crate::support::{Cluster, Jar, Sandbox, unique};

pub const SECRET: &str = "top-hunter2-secret";

/// Runs a job, waits, and only then reads a counter, which by that time is the history server's.
const DRIVER: &str = r#"
import org.apache.hadoop.fs.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;

public class LateReader {
  public static void main(String[] args) throws Exception {
    Job job = Job.getInstance();
    job.getConfiguration().setBoolean("mapreduce.job.ubertask.enable", true);
    job.getConfiguration().setInt("mapreduce.client.completion.pollinterval", 200);
    job.setNumReduceTasks(0);
    FileInputFormat.setInputPaths(job, args[0]);
    FileOutputFormat.setOutputPath(job, new Path(args[1] + "/copy"));
    if (!job.waitForCompletion(false)) System.exit(1);
    Thread.sleep(1000L * Integer.parseInt(args[3]));
    long lines = job.getCounters().findCounter(TaskCounter.MAP_INPUT_RECORDS).getValue();
    Path result = new Path(args[2], "result");
    try (FSDataOutputStream out = result.getFileSystem(job.getConfiguration()).create(result)) {
      out.writeBytes(lines + " lines\n");
    }
  }
}"#;

/// Prints the secret backwards, and the job.xml that the task was given.
const PEEK: &str = r#"#!/bin/sh
cat >/dev/null
grep -ao 'top-[a-z0-9]*-secret' "$HADOOP_TOKEN_FILE_LOCATION" | rev
cat job.xml
"#;

/// A project with the jobs `words`, `peek` and `driver`, whose driver waits `pause` seconds.
pub fn project(cluster: &Cluster, pause: u32, target: &str) -> Sandbox {
    let name = unique("work");
    let project = Sandbox::with_manifest(&format!(
        r#"project = "{name}"

        [jobs.words]
        jar = "examples.jar"
        input = "file:lines.txt"
        output = "{name}/words"
        classes.mapper = "org.apache.hadoop.examples.WordCount$TokenizerMapper"
        classes.reducer = "org.apache.hadoop.examples.WordCount$IntSumReducer"

        [jobs.peek]
        input = "file:lines.txt"
        output = "{name}/peek"
        files = "peek.sh"
        reducers = 0
        streaming.mapper = "sh peek.sh"
        secrets.password = {{ env = "JOB_SECRET" }}
        properties = {{ "mapreduce.job.ubertask.enable" = true, "mapreduce.job.maps" = 1 }}

        [jobs.driver]
        jar = "driver.jar"
        input = "file:lines.txt"
        output = "{name}/driver"
        driver.args = ["{{{{ input }}}}", "{{{{ scratch }}}}", "{{{{ output }}}}", "{pause}"]

        [targets.test]
        default = true
        {target}"#
    ));
    let driver = Jar::new().file("LateReader.java", DRIVER).main_class("LateReader").build();
    project.copy(driver, "driver.jar").copy(cluster.examples_jar(), "examples.jar");
    project.write("lines.txt", "to be\nor not\nto be\n").script("peek.sh", PEEK);
    project.with_env("JOB_SECRET", SECRET)
}

#[track_caller]
pub fn check_words(project: &Sandbox) {
    assert_eq!(project.rjob("cat words").success().stdout, "be\t2\nnot\t1\nor\t1\nto\t2\n");
}

/// Gives what the task printed.
#[track_caller]
pub fn check_peek(project: &Sandbox) -> String {
    let printed = project.rjob("cat peek").success().stdout;
    assert!(printed.starts_with(&SECRET.chars().rev().collect::<String>()), "{printed:.200}");
    assert!(printed.contains("mapreduce.job.user.name"), "job.xml is missing");
    printed
}

#[track_caller]
pub fn check_driver(project: &Sandbox) {
    assert_eq!(project.rjob("cat driver").success().stdout, "3 lines\n");
}

#[track_caller]
pub fn check_all(project: &Sandbox) {
    check_words(project);
    check_peek(project);
    check_driver(project);
    project.rjob("plan --detailed-exitcode").success();
    project.rjob("history words --format json").success().stdout_has("MAP_INPUT_RECORDS");
}
