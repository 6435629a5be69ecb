//! Jobs that rjob submits itself, with no Java on its PATH.

use std::io::Write as _;

use super::{project, uber_keys, uber_options};
use crate::jars::{PASSWORD, add_probe, probe_findings, probe_keys, sorted, tarball};
use crate::support::{Cluster, Folder};

/// Inputs of every sort that listing, splitting or a URL could get wrong.
fn put_mixed_inputs(folder: &Folder) {
    let mut random = fastrand::Rng::with_seed(7);
    let mut words = |lines: usize| -> String {
        let line = |_| format!("w{} {}\n", random.u8(..40), "x".repeat(random.usize(150..250)));
        (0..lines).map(line).collect()
    };
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(words(50).as_bytes()).unwrap();
    let mut bzip2 = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    bzip2.write_all(words(50).as_bytes()).unwrap();
    folder
        .put_with("in/blocks.txt", words(12_000), "blocksize=1048576")
        .put("in/empty.txt", "")
        .put("in/packed.gz", gzip.finish().unwrap())
        .put("in/packed.bz2", bzip2.finish().unwrap())
        .put("in/_hidden", "never counted\n")
        .put("in/.hidden", "never counted\n")
        .put("in/a b+c%20;d=é.txt", "oddly named\nno final newline");
}

#[test]
fn output_equals_that_of_hadoop_jar() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    put_mixed_inputs(&folder);
    let (uber, examples) = (uber_keys(), cluster.examples_jar());
    let sandbox = project(
        &folder,
        &format!(
            r#"
            [jobs.new]
            jar = {examples:?}
            input = "ROOT/in"
            output = "ROOT/rjob/new"
            classes.mapper = "org.apache.hadoop.examples.WordCount$TokenizerMapper"
            classes.combiner = "org.apache.hadoop.examples.WordCount$IntSumReducer"
            classes.reducer = "org.apache.hadoop.examples.WordCount$IntSumReducer"
            {uber}
            [jobs.old]
            jar = "probe.jar"
            input = "ROOT/in"
            output = "ROOT/rjob/old"
            classes.mapper = "probe.OldCount$Map"
            classes.reducer = "org.apache.hadoop.mapred.lib.LongSumReducer"
            {uber}
            [jobs.streaming]
            input = "ROOT/in/*"
            output = "ROOT/rjob/streaming"
            files = "first.awk"
            streaming = {{ mapper = "awk -f first.awk", reducer = "uniq -c" }}
            {uber}
            "#
        ),
    );
    add_probe(&sandbox);
    sandbox.write("first.awk", "{ print $1 }\n");
    sandbox.rjob("apply --yes").success();

    let text = |path: std::path::PathBuf| path.to_str().unwrap().to_owned();
    let reference = |start: &[&str], end: &[&str]| {
        let options = uber_options();
        let options = options.iter().map(String::as_str);
        cluster.hadoop(start.iter().copied().chain(options).chain(end.iter().copied())).success();
    };
    let (input, output) = (folder.path("in"), |name| folder.path(&format!("java/{name}")));
    reference(&["jar", &text(examples), "wordcount"], &[&input, &output("new")]);
    reference(&["jar", &text(sandbox.path("probe.jar"))], &[&input, &output("old")]);
    reference(
        &["jar", &text(cluster.streaming_jar()), "-files", &text(sandbox.path("first.awk"))],
        &[
            "-input",
            &format!("{input}/*"),
            "-output",
            &output("streaming"),
            "-mapper",
            "awk -f first.awk",
            "-reducer",
            "uniq -c",
        ],
    );

    for name in ["new", "old", "streaming"] {
        let (ours, theirs) = (format!("rjob/{name}"), format!("java/{name}"));
        assert_eq!(folder.list(&ours), folder.list(&theirs), "{name}");
        assert_eq!(folder.parts(&ours), folder.parts(&theirs), "{name}");
    }
    let splits = folder.output("rjob/old");
    assert!(splits.contains("blocks.txt@1048576\t") && splits.contains("a b+c%20;d=é.txt@0\t2"));
    assert!(!folder.output("rjob/new").contains("never"));
}

#[test]
fn task_sees_all_that_the_job_gives_it() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    let keys = probe_keys();
    let sandbox = project(
        &folder,
        &format!(
            r#"
            # Whatever the test cluster sets by hand, a master must start without it.
            properties."yarn.app.mapreduce.am.admin-command-opts" = "-XX:TieredStopAtLevel=1"

            [jobs.probe]
            input = "file:in.txt"
            output = "ROOT/out"
            classes.mapper = "probe.Probe"
            heapsize.map = 321
            reducers = 2
            queue = "etl"
            name = "{name}"
            tags = "nightly"
            {keys}
            "#,
            name = folder.name,
        ),
    )
    .with_env("PASSWORD", PASSWORD);
    add_probe(&sandbox);
    sandbox.write("in.txt", "one line\n");
    sandbox.rjob("apply --yes").success().never_says(PASSWORD);

    assert_eq!(sorted(&folder.output("out")), probe_findings(&["-Xmx321m"]));
    assert_eq!(folder.list("out"), ["_SUCCESS", "part-r-00000", "part-r-00001"]);
    let [application] = &cluster.applications_named(&folder.name)[..] else {
        panic!("one application should have run");
    };
    assert!(application["queue"].as_str().unwrap().ends_with("etl"));
    assert!(application["applicationTags"].as_str().unwrap().contains("nightly"));
    assert_eq!(application["priority"], 0);
}

/// MultipleInputs needs Java's client, so the launcher and the job that it starts both use the archive.
#[test]
fn multiple_inputs_run_on_a_framework_archive() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    let share = cluster.hadoop_home().join("share");
    let jars = ["hadoop/mapreduce", "hadoop/tools/lib"].into_iter().flat_map(|part| {
        let files = std::fs::read_dir(share.join(part)).unwrap().map(|file| file.unwrap().path());
        files.filter(|path| path.is_file()).map(move |path| {
            let name = format!("share/{part}/{}", path.file_name().unwrap().display());
            (name, std::fs::read(path).unwrap())
        })
    });
    folder.put("mr.tar.gz", tarball(jars)).put("words.txt", "a b a\n").put("pairs.txt", "k\tb c\n");
    let of_nodes = ["common", "common/lib", "hdfs", "yarn"];
    let of_nodes =
        of_nodes.map(|part| format!(",$HADOOP_COMMON_HOME/share/hadoop/{part}/*")).concat();
    let (uber, counter) = (uber_keys(), "org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper");
    let sandbox = project(
        &folder,
        &format!(
            r#"
            properties."mapreduce.application.framework.path" = "ROOT/mr.tar.gz#mr"
            properties."mapreduce.application.classpath" = "$PWD/mr/share/hadoop/mapreduce/*{of_nodes}"

            [jobs.both]
            input = [
                {{ path = "ROOT/words.txt", mapper = "{counter}" }},
                {{ path = "ROOT/pairs.txt", mapper = "{counter}", input-format = "org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat" }},
                {{ path = "file:more.txt", mapper = "{counter}" }},
            ]
            output = "ROOT/out"
            heapsize.client = 200
            memory.master = 1024
            classes.reducer = "org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer"
            {uber}
            "#
        ),
    );
    sandbox.write("more.txt", "c d\n");
    sandbox.rjob("apply --yes").success();
    assert_eq!(folder.output("out"), "a\t2\nb\t2\nc\t2\nd\t1\n");
}
