//! Importing job.xml and history files.

use crate::Import;
use crate::support::Sandbox;

/// A configuration of names, values and sources.
pub fn xml(rows: &[(&str, &str, &str)]) -> String {
    let rows = rows.iter().map(|(name, value, source)| {
        let source =
            if source.is_empty() { String::new() } else { format!("<source>{source}</source>") };
        format!("<property><name>{name}</name><value>{value}</value>{source}</property>\n")
    });
    format!(
        "<?xml version=\"1.0\"?>\n<configuration>\n{}</configuration>\n",
        rows.collect::<String>()
    )
}

pub fn past_run() -> String {
    let own = "programmatically";
    xml(&[
        ("fs.defaultFS", "hdfs://old:8020", "core-site.xml"),
        ("mapreduce.map.memory.mb", "4096", "mapred-site.xml"),
        ("mapreduce.task.timeout", "600000", "mapred-default.xml"),
        ("mapreduce.job.name", "Daily Count", own),
        ("mapred.input.dir", "hdfs://old:8020/in/a\\,b,hdfs://old:8020/in/{x\\,y}", own),
        ("mapreduce.output.fileoutputformat.outputdir", "hdfs://old:8020/out", own),
        ("mapred.mapper.new-api", "true", own),
        ("mapreduce.map.class", "a.Count$Map", own),
        ("mapreduce.job.reduces", "1", own),
        ("mapreduce.job.maps", "212", own),
        ("mapreduce.job.dir", "/tmp/me/.staging/job_1_0001", own),
        ("mapreduce.job.jar", "/tmp/me/.staging/job_1_0001/job.jar", own),
        ("mapreduce.job.submithostname", "edge", own),
        ("mapreduce.job.cache.files", "hdfs://old:8020/lib/geo.db#geo", own),
        ("mapreduce.job.cache.files.timestamps", "1700000000000", own),
        ("mapreduce.reduce.java.opts", "-Xmx3g -Duser.timezone=UTC", "from command line"),
        ("acme.db.password", "hunter1", own),
        ("fs.s3a.secret.key", "hunter2", "core-site.xml"),
    ])
}

#[test]
fn a_past_run_keeps_only_what_the_job_set() {
    let expected = r#"# Imported from job_1_0001_conf.xml.
# Paths that were on hdfs://old:8020 are now the target's.
project = "project"

[vars]
# job_1_0001_conf.xml: looks like a secret, and was not copied
acme_db_password = "{{ env('ACME_DB_PASSWORD') }}"

# job_1_0001_conf.xml: the run kept no record of where its jar came from: set `jar`
[jobs.daily-count]
name = "Daily Count"
input = ["/in/a,b", "/in/{x,y}"]
output = "/out"
files = "target:/lib/geo.db#geo"
classes = { mapper = "a.Count$Map" }
reducers = 1
heapsize = { reduce = "3g" }

[jobs.daily-count.properties]
"mapreduce.reduce.java.opts" = "-Duser.timezone=UTC"
"acme.db.password" = "{{ acme_db_password }}"
"#;
    let import = Import::of(&[("job_1_0001_conf.xml", &past_run())]);
    assert_eq!(import.manifest, expected);
    assert_eq!(import.jobs(&[("ACME_DB_PASSWORD", "x")]).len(), 1);
    import.sandbox.rjob("import job_1_0001_conf.xml").success().never_says("hunter");
}

#[test]
fn a_dump_with_no_sources_loses_hadoops_defaults() {
    let table = include_str!("../../src/hadoop/catalogue/properties.tsv").lines();
    let mut rows: Vec<_> = table
        .filter_map(|row| itertools::Itertools::collect_tuple(row.split('\t')))
        .filter(|(name, kind, default): &(&str, &str, &str)| {
            *kind != "deprecated" && !name.starts_with('#') && !default.contains(['<', '&'])
        })
        .map(|(name, _, default)| (name, default, ""))
        .collect();
    rows.extend([
        ("dfs.replication", "2", ""),
        ("mapred.input.dir", "/i", ""),
        ("mapred.output.dir", "/o", ""),
        ("stream.map.streamprocessor", "cut+-f1%2C2", ""),
        ("acme.gap", "30", ""),
    ]);
    let import = Import::of(&[("job.xml", &xml(&rows))]);
    let job = &import.warns(&["0: job.xml: the file does not say who set"]).jobs(&[])[0];
    assert_eq!(job.properties.keys().collect::<Vec<_>>(), ["acme.gap"]);
    assert_eq!(job.settings()["streaming.mapper"], "cut -f1,2");
}

#[test]
fn a_history_file_leads_to_the_configuration_beside_it() {
    let sandbox = Sandbox::new();
    let name = "job_1_0001-1700000000000-me-count-1700000001000-1-1-SUCCEEDED-default-1.jhist";
    sandbox.write(name, b"Avro-Binary\n\xff\0");
    sandbox.rjob(&format!("import {name}")).failure().says("job_1_0001_conf.xml");
    sandbox.write("job_1_0001_conf.xml", past_run());
    sandbox.rjob(&format!("import {name}")).success().stdout_has("[jobs.daily-count]");
}

#[test]
fn a_site_file_is_no_job() {
    let sandbox = Sandbox::new();
    sandbox.write("core-site.xml", xml(&[("fs.defaultFS", "hdfs://a", "")]));
    sandbox.rjob("import core-site.xml").failure().says("sets no mapper, input or output");
}

#[test]
fn a_job_id_needs_a_cluster() {
    Sandbox::new().rjob("import job_1700000000000_0042").failure().says("no cluster to ask");
}
