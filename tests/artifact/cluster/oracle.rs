//! Each job here is judged twice: by the checks, and by Hadoop's own client and local runner.

use std::collections::BTreeMap;

use rjob::translate;

use super::with_jars;
use crate::fixture::{Loaded, verdict};
use crate::support::{Cluster, Outcome};

const SUCCEEDS: &str = "fate: succeeded";

/// A job's keys, the verdict of the checks, and what Hadoop says.
const JOBS: &[(&str, &str, &str)] = &[
    (
        "classes.mapper = 'acme.Sound.Lengths'",
        "error class-not-found",
        "Class acme.Sound.Lengths not found",
    ),
    (
        "classes.mapper = 'acme.Faulty$UsesLibrary'",
        "warning missing-dependency",
        "NoClassDefFoundError: lib/Words",
    ),
    (
        "classes.mapper = 'acme.Sound$Derived'",
        "warning missing-dependency",
        "NoClassDefFoundError: lib/Base",
    ),
    ("classes.mapper = 'acme.Sound$Mean'", "error wrong-class-kind", "cannot be cast to"),
    (
        "streaming = { mapper = 'cat', input-format = 'NEW.lib.input.TextInputFormat' }",
        "error mixed-api",
        "not org.apache.hadoop.mapred.InputFormat",
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', map-output-value = 'IO.Text' }",
        "error map-output-type-mismatch",
        "Type mismatch in value from map",
    ),
    (
        "classes.mapper = 'acme.Faulty$WantsText'",
        "error input-type-mismatch",
        "LongWritable cannot be cast to",
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', reducer = 'NEW.lib.reduce.LongSumReducer' }",
        "error reduce-type-mismatch",
        "IntWritable cannot be cast to",
    ),
    (
        "classes.mapper = 'acme.Faulty$Inner'",
        "error class-not-constructible",
        "Faulty$Inner.<init>()",
    ),
    (
        "classes.mapper = 'acme.Faulty$PointValues'",
        "error class-not-constructible",
        "Faulty$Point.<init>()",
    ),
    (
        "classes.mapper = 'acme.Faulty$PointKeys'",
        "error class-not-constructible, error not-writable",
        "Unable to initialize any output collector|Initialization of all the collectors failed",
    ),
    (
        "classes.mapper = 'acme.Faulty$StringValues'",
        "error not-writable",
        "received java.lang.String",
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', combiner = 'acme.Sound$Mean' }",
        "error combiner-type-mismatch",
        "wrong value class",
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', reducer = 'acme.Sound$Mean', output-value = 'IO.Text', \
         output-format = 'NEW.lib.output.SequenceFileOutputFormat' }",
        "error output-type-mismatch",
        "wrong value class",
    ),
    ("streaming.mapper = 'gone.py'", "error script-not-shipped", "error=2"),
    ("streaming.mapper = 'cat - | sort'", "warning needs-shell", "subprocess failed with code 1"),
    ("streaming.mapper = 'LC_ALL=C sort'", "error needs-shell", "error=2"),
    ("files = 'src/map.sh'\nstreaming.mapper = 'src/map.sh'", "error script-path", "error=2"),
    (
        "files = 'crlf.sh'\nstreaming.mapper = 'crlf.sh'",
        "error script-line-ends",
        "failed with code 127",
    ),
    (
        "files = 'bare.py'\nstreaming.mapper = 'bare.py'",
        "error script-no-shebang",
        "failed with code 2",
    ),
    ("files = 'two.py'\nstreaming.mapper = 'python3 two.py'", "error python-2", "SyntaxError"),
    (
        "files = 'main.py'\nstreaming.mapper = 'python3 main.py'",
        "warning module-not-shipped",
        "ModuleNotFoundError",
    ),
    (
        "streaming.mapper = 'cat'\nproperties.mapreduce.task.io.sort.mb = 4000",
        "error sort-buffer",
        "Invalid \"mapreduce.task.io.sort.mb\"",
    ),
    (
        "streaming.mapper = 'cat'\nproperties.mapreduce.task.io.sort.factor = 'two'",
        "error property-type",
        "NumberFormatException",
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', reducer = 'acme.Faulty$NeverCalled' }",
        "warning method-not-called",
        SUCCEEDS,
    ),
    ("classes = { mapper = 'acme.Sound$Lengths', reducer = 'acme.Sound$Mean' }", "", SUCCEEDS),
    (
        "classes = { mapper = 'acme.Sound$OldLengths', reducer = 'acme.Sound$OldKeys' }",
        "",
        SUCCEEDS,
    ),
    ("classes = { mapper = 'acme.Sound$OldLengths', reducer = 'acme.Sound$Mean' }", "", SUCCEEDS),
    ("classes = { mapper = 'acme.Sound$Vague', reducer = 'acme.Sound$Mean' }", "", SUCCEEDS),
    ("classes = { mapper = 'acme.Sound$Raw', reducer = 'acme.Sound$Mean' }", "", SUCCEEDS),
    ("classes = { mapper = 'acme.Sound$Arrays', output-value = 'acme.Sound$Texts' }", "", SUCCEEDS),
    ("classes.mapper = 'acme.Faulty$StringValues'\nreducers = 0", "", SUCCEEDS),
    (
        "classes = { mapper = 'acme.Faulty$WantsText', input-format = 'NEW.lib.input.KeyValueTextInputFormat' }",
        "",
        SUCCEEDS,
    ),
    (
        "classes = { mapper = 'acme.Sound$Lengths', reducer = 'acme.Sound$Mean' }\n\
         input = ['in', { path = 'in2', mapper = 'NEW.lib.map.TokenCounterMapper' }]",
        "",
        SUCCEEDS,
    ),
    (
        "classes.reducer = 'acme.Sound$OldKeys'\ninput = [{ path = 'in', mapper = 'acme.Sound$OldLengths' }]",
        "",
        SUCCEEDS,
    ),
    ("files = 'src/map.sh'\nstreaming = { mapper = 'map.sh', reducer = 'cat' }", "", SUCCEEDS),
    ("streaming.reducer = 'cat'", "", SUCCEEDS),
];

#[test]
fn hadoop_fails_as_the_checks_foretell() {
    let sandbox = with_jars();
    for (name, text) in [
        ("in", "a b\n"),
        ("in2", "c\n"),
        ("src/map.sh", "cat\n"),
        ("crlf.sh", "#!/usr/bin/env sh\r\ncat\r\n"),
        ("bare.py", "for line in open(0): print(line)\n"),
        ("two.py", "print 'a'\n"),
        ("main.py", "import helper\n"),
        ("helper.py", ""),
        ("empty/core-site.xml", "<configuration/>"),
    ] {
        sandbox.write(name, text);
    }
    let tables = JOBS.iter().enumerate().map(|(n, (keys, ..))| {
        let keys = keys
            .replace("NEW.", "org.apache.hadoop.mapreduce.")
            .replace("IO.", "org.apache.hadoop.io.");
        let input = if keys.contains("input =") { "" } else { "input = 'in'" };
        format!("[jobs.j{n}]\njar = 'acme.jar'\n{input}\noutput = 'out/{n}'\n{keys}\n")
    });
    let loaded = Loaded::new(&sandbox, &tables.collect::<String>());
    let findings = loaded.findings(true);

    let cluster = Cluster::shared();
    let mut hadoop = cluster.client("hadoop");
    hadoop.args(["jar", "../acme.jar", "Submit"]).current_dir(sandbox.path("empty"));
    hadoop
        .env("HADOOP_CONF_DIR", sandbox.path("empty"))
        .env("HADOOP_CLASSPATH", cluster.streaming_jar());
    for job in &loaded.project.jobs {
        let artifacts = loaded.library.load(job);
        let mut conf = translate::job_conf("demo", job, &artifacts, &loaded.setup).unwrap();
        conf.set("hadoop.tmp.dir", sandbox.path("tmp").display());
        conf.set("mapreduce.jobtracker.staging.root.dir", sandbox.path("staging").display());
        if conf.get("mapreduce.task.io.sort.mb").is_none() {
            conf.set("mapreduce.task.io.sort.mb", 1);
        }
        if let Some(file) = artifacts.shipped.get(1) {
            conf.set("tmpfiles", format!("file:{}", file.local().unwrap().path.display()));
        }
        sandbox.write(&format!("xml/{}", job.name), conf.to_xml());
        hadoop.arg(sandbox.path(&format!("xml/{}", job.name)));
    }
    let printed = Outcome::of(&mut hadoop).success().stdout;
    let logs: BTreeMap<_, _> =
        printed.split("\n== ").filter_map(|log| log.split_once('\n')).collect();

    let wrong =
        JOBS.iter().zip(&loaded.project.jobs).filter_map(|((keys, expected, says), job)| {
            let verdict = verdict(findings.iter().filter(|it| it.job.as_ref() == Some(&job.name)));
            let log = logs[&*job.name];
            let agrees = says.split('|').any(|words| log.contains(words))
                && log.contains(SUCCEEDS) == (*says == SUCCEEDS);
            let causes =
                log.lines().filter(|line| !line.starts_with('\t')).collect::<Vec<_>>().join("\n");
            (verdict != *expected || !agrees).then(|| format!("{keys}\n=> {verdict}\n{causes}\n"))
        });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
