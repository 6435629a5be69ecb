//! What real class files tell of a job.

use std::io::Read as _;
use std::process::Command;

use rjob::artifact::Class;
use rjob::hadoop::conf::JobConf;

use super::with_jars;
use crate::fixture::{Loaded, mutate, zip};
use crate::support::{Cluster, Outcome};

/// The API flags, then the map output and the output classes, by their simple names.
fn inferred(conf: &JobConf) -> String {
    let names = [
        "mapred.mapper.new-api",
        "mapred.reducer.new-api",
        "mapreduce.map.output.key.class",
        "mapreduce.map.output.value.class",
        "mapreduce.job.output.key.class",
        "mapreduce.job.output.value.class",
    ];
    names.map(|name| conf.get(name).unwrap_or("-").rsplit('.').next().unwrap()).join(" ")
}

#[test]
fn api_and_types_come_from_the_class_files() {
    let sandbox = with_jars();
    sandbox.copy(Cluster::shared().examples_jar(), "examples.jar");
    for (classes, expected) in [
        (
            "mapper = 'org.apache.hadoop.examples.WordCount$TokenizerMapper', \
             reducer = 'org.apache.hadoop.examples.WordCount$IntSumReducer'",
            "true true Text IntWritable Text IntWritable",
        ),
        (
            "mapper = 'acme.Sound$Lengths', reducer = 'acme.Sound$Mean'",
            "true true Text IntWritable Text DoubleWritable",
        ),
        (
            "mapper = 'acme.Sound$OldLengths', reducer = 'acme.Sound$OldKeys'",
            "false false Text IntWritable Text NullWritable",
        ),
        (
            "mapper = 'acme.Sound$OldLengths', reducer = 'acme.Sound$Mean'",
            "false true Text IntWritable Text DoubleWritable",
        ),
        ("mapper = 'acme.Sound$Derived'", "true true Text IntWritable Text IntWritable"),
        ("mapper = 'acme.Sound$Raw'", "true true - - - -"),
        (
            "mapper = 'acme.Sound$Vague', reducer = 'acme.Sound$Mean'",
            "true true Text IntWritable Text DoubleWritable",
        ),
        (
            "mapper = 'acme.Sound$Arrays', output-value = 'acme.Sound$Texts'",
            "true true Text Sound$Texts Text Sound$Texts",
        ),
    ] {
        let jars = "jar = 'acme.jar'\nlibjars = ['lib.jar', 'examples.jar']";
        let conf = Loaded::one(&sandbox, &format!("{jars}\nclasses = {{ {classes} }}")).conf();
        assert_eq!(inferred(&conf), expected, "{classes}");
    }
}

#[test]
fn a_job_jar_may_hold_its_libraries() {
    let sandbox = with_jars();
    let [acme, library] =
        ["acme.jar", "lib.jar"].map(|it| std::fs::read(sandbox.path(it)).unwrap());
    sandbox.write("job.jar", zip(&[("lib/acme.jar", &acme), ("lib/lib.jar", &library)]));
    let conf =
        Loaded::one(&sandbox, "jar = 'job.jar'\nclasses.mapper = 'acme.Sound$Derived'").conf();
    assert_eq!(inferred(&conf), "true true Text IntWritable Text IntWritable");
}

#[test]
fn the_jdks_jar_tool_rebuilds_the_same_digests() {
    let sandbox = with_jars();
    let mut archive = zip::ZipArchive::new(std::fs::File::open(sandbox.path("acme.jar")).unwrap());
    archive.as_mut().unwrap().extract(sandbox.path("classes")).unwrap();
    let sandbox = sandbox.with_java(Cluster::shared());
    Outcome::of(sandbox.program("jar").args(["cf", "acme-2.jar", "-C", "classes", "."])).success();
    let [first, rebuilt] = ["acme.jar", "acme-2.jar"].map(|jar| {
        Loaded::one(&sandbox, &format!("jar = '{jar}'\nclasses.mapper = 'acme.Sound$Raw'"))
            .digests()
    });
    assert_eq!(first, rebuilt);
}

#[test]
fn a_damaged_class_file_is_refused_without_a_panic() {
    let sandbox = with_jars();
    let file = std::fs::File::open(sandbox.path("acme.jar")).unwrap();
    let mut archive = zip::ZipArchive::new(file).unwrap();
    let mut random = fastrand::Rng::with_seed(4);
    let mut refused = 0;
    for index in 0..archive.len() {
        let mut sound = Vec::new();
        archive.by_index(index).unwrap().read_to_end(&mut sound).unwrap();
        assert_eq!(Class::parse(&sound).unwrap().java_release, Some(8));
        refused += (0..400).filter(|_| Class::parse(&mutate(&sound, &mut random)).is_err()).count();
    }
    assert!(refused > 100 * archive.len());
}

#[test]
fn the_table_of_hadoops_classes_is_what_its_script_writes() {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/src/artifact/hadoop_classes.py");
    let mut python = Command::new("python3");
    let written = Outcome::of(python.arg(script).arg(Cluster::shared().hadoop_home())).success();
    // The packages follow from whichever libraries this installation has.
    let classes =
        |table: &str| table.lines().filter(|it| it.contains('\t')).collect::<Vec<_>>().join("\n");
    assert_eq!(
        classes(&written.stdout),
        classes(include_str!("../../../src/artifact/hadoop-classes.tsv"))
    );
}
