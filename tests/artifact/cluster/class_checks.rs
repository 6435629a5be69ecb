//! Checks of real class files, and the alarms that they must not raise.

use std::io::Read as _;
use std::path::Path;

use rjob::artifact::{ClassKind, ClassPath};
use rjob::observe::ClusterFacts;

use super::with_jars;
use crate::fixture::{Loaded, assert_verdicts, job, verdict, zip};
use crate::support::{Cluster, Jar, Outcome, Sandbox};

fn entries(jar: &Path) -> Vec<(String, Vec<u8>)> {
    let mut archive = zip::ZipArchive::new(std::fs::File::open(jar).unwrap()).unwrap();
    let each = (0..archive.len()).map(|index| {
        let (mut entry, mut content) = (archive.by_index(index).unwrap(), Vec::new());
        entry.read_to_end(&mut content).unwrap();
        (entry.name().unwrap().into_owned(), content)
    });
    each.collect()
}

fn pack(entries: &[(String, Vec<u8>)]) -> Vec<u8> {
    zip(&entries.iter().map(|(name, content)| (&**name, &**content)).collect::<Vec<_>>())
}

/// A class file that claims to be built for another Java release.
fn for_release(class: &[u8], release: u8) -> Vec<u8> {
    [&class[..7], &[44 + release], &class[8..]].concat()
}

#[test]
fn a_missing_class_comes_with_the_likely_one() {
    assert_verdicts(
        &with_jars(),
        "[defaults]\njar = 'acme.jar'",
        &[
            (
                "classes.mapper = 'acme.Sound.Lengths'",
                "error class-not-found",
                "`acme.Sound$Lengths`?",
            ),
            (
                "classes.mapper = 'acme.Sound$Lenghts'",
                "error class-not-found",
                "`acme.Sound$Lengths`?",
            ),
            ("classes.mapper = 'Lengths'", "error class-not-found", "`acme.Sound$Lengths`?"),
            ("classes.input-format = 'acme.Unheard'", "error class-not-found", "libjars"),
            ("classes.mapper = 'acme.Faulty$Inner'", "error class-not-constructible", "`static`"),
            (
                "classes = { mapper = 'acme.Sound$Lengths', api = 'old' }",
                "error mixed-api",
                "classes.api",
            ),
            ("classes.partitioner = 'acme.Sound'", "warning wrong-class-kind", ""),
            ("driver.main = 'acme.Faulty'", "error no-main-class", "public static void main"),
            ("driver.main = 'acme.Sound'", "", ""),
            ("libjars = 'lib.jar'\nclasses.mapper = 'acme.Sound$Derived'", "", ""),
            ("libjars = 'node:/lib.jar'\nclasses.mapper = 'acme.Faulty$UsesLibrary'", "", ""),
        ],
    );
}

#[test]
fn classes_are_held_against_the_nodes_java_and_libraries() {
    let sandbox = with_jars();
    let classes = entries(&sandbox.path("acme.jar")).into_iter();
    let newer: Vec<_> = classes.map(|(name, class)| (name, for_release(&class, 99))).collect();
    sandbox.write("newer.jar", pack(&newer));
    let guava = Jar::new()
        .file(
            "com/google/common/base/Strings.java",
            "package com.google.common.base; public class Strings {}",
        )
        .file(
            "META-INF/maven/com.google.guava/guava/pom.properties",
            "artifactId=guava\nversion=33.1.0-jre\n",
        );
    sandbox.copy(guava.build(), "guava.jar");

    let guava = "jar = 'acme.jar'\nlibjars = 'guava.jar'\nclasses.mapper = 'acme.Sound$UsesGuava'";
    for (keys, node_jar, expected) in [
        ("jar = 'newer.jar'\nclasses.mapper = 'acme.Sound$Lengths'", "", "error class-too-new"),
        (guava, "guava-27.0-jre.jar", "warning library-shadowed"),
        (guava, "guava-33.1.2-jre.jar", ""),
        (
            &format!("{guava}\nproperties.mapreduce.job.classloader = true"),
            "guava-27.0-jre.jar",
            "",
        ),
    ] {
        let mut loaded = Loaded::one(&sandbox, keys);
        let mut facts = ClusterFacts::default();
        (facts.java, facts.node_jars) = (Some(17), vec![node_jar.to_owned()]);
        loaded.cluster = Some(facts);
        let findings = loaded.findings(true);
        let own = findings
            .iter()
            .filter(|it| it.code.starts_with("class") || it.code.starts_with("library"));
        assert_eq!(verdict(own), expected, "{keys}");
    }
    let hadoop = |arguments: [&str; 3]| {
        Outcome::of(Cluster::shared().client("hadoop").current_dir(sandbox.root()).args(arguments))
    };
    hadoop(["jar", "newer.jar", "acme.Sound"]).failure().stderr_has("UnsupportedClassVersionError");
    hadoop(["jar", "acme.jar", "input"]).failure().stderr_has("ClassNotFoundException: input");
}

#[test]
fn a_jar_built_against_hadoop_1_is_recognised() {
    let api = "package org.apache.hadoop.mapreduce; public class Counter { public void increment(long n) {} }";
    let hadoop_1 = Jar::new().file("org/apache/hadoop/mapreduce/Counter.java", api).build();
    let main = "public class Old { static org.apache.hadoop.mapreduce.Counter counter;
        public static void main(String[] args) { counter.increment(1); } }";
    let sandbox = Sandbox::new();
    sandbox.copy(Jar::new().file("Old.java", main).against(hadoop_1).build(), "old.jar");
    assert_verdicts(
        &sandbox,
        "",
        &[("jar = 'old.jar'\ndriver.main = 'Old'", "warning built-for-hadoop-1", "")],
    );
}

#[test]
fn shaded_and_multi_release_jars_raise_no_alarm() {
    let sandbox = with_jars();
    let [own, library] = ["acme.jar", "lib.jar"].map(|jar| entries(&sandbox.path(jar)));

    // Relocates `lib` to `shd`, as a shading plugin does.
    let relocate = |(name, class): &(String, Vec<u8>)| {
        let pattern = regex::bytes::Regex::new("lib/(Base|Words)").unwrap();
        (name.replace("lib/", "shd/"), pattern.replace_all(class, &b"shd/$1"[..]).into_owned())
    };
    sandbox
        .write("shaded.jar", pack(&own.iter().chain(&library).map(relocate).collect::<Vec<_>>()));

    let versioned = |release: u8, (name, class): &(String, Vec<u8>)| {
        (format!("META-INF/versions/{release}/{name}"), for_release(class, release))
    };
    let mut layered = own.clone();
    layered.push(("META-INF/MANIFEST.MF".to_owned(), b"Multi-Release: true\n".to_vec()));
    layered.extend(own.iter().map(|entry| versioned(99, entry)));
    layered.extend(library.iter().map(|entry| versioned(9, entry)));
    sandbox.write("layered.jar", pack(&layered));

    for jar in ["shaded.jar", "layered.jar"] {
        for mapper in ["Sound$Derived", "Sound$Lengths"] {
            let keys = format!(
                "jar = '{jar}'\nclasses = {{ mapper = 'acme.{mapper}', reducer = 'acme.Sound$Mean' }}"
            );
            let mut loaded = Loaded::one(&sandbox, &keys);
            assert_eq!(verdict(&loaded.findings(true)), "", "{keys}");
            loaded.cluster.get_or_insert_default().java = Some(11);
            assert!(loaded.findings(true).iter().all(|it| it.code != "class-too-new"), "{keys}");
        }
    }
}

/// The classes of each job in Hadoop's examples, as its driver sets them.
const EXAMPLES: &[&str] = &[
    "input-format BaileyBorweinPlouffe$BbpInputFormat mapper BaileyBorweinPlouffe$BbpMapper reducer BaileyBorweinPlouffe$BbpReducer",
    "input-format .db.DBInputFormat mapper DBCountPageView$PageviewMapper combiner .reduce.LongSumReducer reducer DBCountPageView$PageviewReducer output-format .db.DBOutputFormat",
    "input-format MultiFileWordCount$MyInputFormat mapper MultiFileWordCount$MapClass combiner .reduce.IntSumReducer reducer .reduce.IntSumReducer",
    "input-format .input.SequenceFileInputFormat mapper QuasiMonteCarlo$QmcMapper reducer QuasiMonteCarlo$QmcReducer output-format .output.SequenceFileOutputFormat",
    "input-format RandomWriter$RandomInputFormat mapper RandomTextWriter$RandomTextMapper output-format .output.SequenceFileOutputFormat",
    "input-format RandomWriter$RandomInputFormat mapper RandomWriter$RandomMapper output-format .output.SequenceFileOutputFormat",
    "mapper SecondarySort$MapClass reducer SecondarySort$Reduce partitioner SecondarySort$FirstPartitioner grouping-comparator SecondarySort$FirstGroupingComparator",
    "mapper WordCount$TokenizerMapper combiner WordCount$IntSumReducer reducer WordCount$IntSumReducer",
    "mapper WordMean$WordMeanMapper combiner WordMean$WordMeanReducer reducer WordMean$WordMeanReducer",
    "mapper WordMedian$WordMedianMapper combiner WordMedian$WordMedianReducer reducer WordMedian$WordMedianReducer",
    "mapper WordStandardDeviation$WordStandardDeviationMapper reducer WordStandardDeviation$WordStandardDeviationReducer",
    "mapper dancing.DistributedPentomino$PentMap",
    "input-format pi.DistSum$MapSide$PartitionInputFormat mapper pi.DistSum$MapSide$SummingMapper",
    "input-format pi.DistSum$ReduceSide$SummationInputFormat mapper pi.DistSum$ReduceSide$PartitionMapper partitioner pi.DistSum$ReduceSide$IndexPartitioner reducer pi.DistSum$ReduceSide$SummingReducer",
    "input-format terasort.TeraInputFormat mapper terasort.TeraChecksum$ChecksumMapper reducer terasort.TeraChecksum$ChecksumReducer",
    "input-format terasort.TeraGen$RangeInputFormat mapper terasort.TeraGen$SortGenMapper output-format terasort.TeraOutputFormat",
    "input-format terasort.TeraInputFormat partitioner terasort.TeraSort$TotalOrderPartitioner output-format terasort.TeraOutputFormat",
    "input-format terasort.TeraInputFormat mapper terasort.TeraValidate$ValidateMapper reducer terasort.TeraValidate$ValidateReducer",
    "mapper .map.RegexMapper combiner .reduce.LongSumReducer reducer .reduce.LongSumReducer output-format .output.SequenceFileOutputFormat",
];

#[test]
fn every_mapper_and_reducer_of_hadoops_examples_passes() {
    let sandbox = Sandbox::new();
    sandbox.copy(Cluster::shared().examples_jar(), "examples.jar");
    let tables = EXAMPLES.iter().enumerate().map(|(n, classes)| {
        let words: Vec<_> = classes.split(' ').collect();
        let keys = words.chunks(2).map(|pair| {
            let package = if pair[1].starts_with('.') { "mapreduce.lib" } else { "examples." };
            format!("classes.{} = 'org.apache.hadoop.{package}{}'\n", pair[0], pair[1])
        });
        job(
            &format!("j{n}"),
            &format!("jar = 'examples.jar'\nreducers = 2\n{}", keys.collect::<String>()),
        )
    });
    let tables = tables.collect::<String>() + &job("driver", "jar = 'examples.jar'\ndriver = {}");
    let loaded = Loaded::new(&sandbox, &tables);
    let findings = loaded.findings(true);
    // DBCountPageView's main starts HSQLDB, which Hadoop does not bring.
    let alarms: Vec<_> = findings.iter().filter(|it| !it.message.contains("org.hsqldb")).collect();
    assert!(alarms.is_empty(), "{alarms:#?}");

    let artifacts = loaded.artifacts();
    let class_path = ClassPath::new(&artifacts);
    for name in class_path.names().filter(|name| name.starts_with("org.apache.hadoop.examples.")) {
        let ancestry = class_path.ancestry(&name);
        let is_stage = ["Mapper", "Reducer"]
            .iter()
            .any(|it| ancestry.includes(&format!("org.apache.hadoop.mapreduce.{it}")));
        if is_stage && ancestry.classes[0].kind == ClassKind::Constructible {
            assert!(tables.contains(&format!("'{name}'")), "{name} is not covered");
        }
    }
}

#[test]
fn the_examples_have_no_error() {
    let examples = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/examples")).unwrap();
    let folders: Vec<_> =
        examples.map(|entry| entry.unwrap().path()).filter(|it| it.is_dir()).collect();
    assert!(folders.len() >= 2);
    let cluster = Cluster::shared();
    for folder in folders {
        Sandbox::new().with_java(cluster).copy(folder, ".").rjob("validate").success();
    }
}
