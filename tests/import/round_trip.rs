//! Importing what `render` prints gives the job's settings back.

use fastrand::Rng;
use rjob::artifact::Library;
use rjob::hadoop::connection::{Place, Setup, TargetSpec};
use rjob::hadoop::environment::Environment;
use rjob::translate::render::Rendering;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::{Import, load};

const TEXTS: &[&str] = &[
    "plain",
    "two words",
    "it's",
    "\"q\"",
    "a\\b",
    "$HOME `x`",
    "<&>",
    "é日本",
    "\t",
    "\u{1}",
    "022",
    "1.10",
    "true",
    "a=b,c",
    "#",
    "%2B+",
    "-k1,1 -k2nr",
    "${user.name}",
    "{ }",
    "line\nbreak",
    "jobs:\n  a: b\n\n",
    "no",
    "a\u{2028}b",
];

fn pick<T: Clone>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())].clone()
}

/// A job in the form that import prefers, where a manifest has several for one meaning.
fn random_job(random: &mut Rng, kind: &str) -> Value {
    let mut job =
        json!({ "input": pick(random, &[json!("/in/a b"), json!(["/in/{x,y}/*", "/in/é"])]) });
    job["output"] = pick(random, &["/out/a", "/out/dt=1 %+"]).into();
    let optional = [
        ("reducers", vec![json!(1), json!(12)]),
        ("queue", vec![json!("etl"), json!("root.a")]),
        ("priority", vec![json!("very-high"), json!(7)]),
        ("name", vec![json!("A \"name\""), json!("né")]),
        ("tags", vec![json!("a"), json!(["a", "b"])]),
        ("heapsize", vec![json!("2g"), json!(700), json!({ "map": 300, "master": 2000 })]),
        ("memory", vec![json!("4g"), json!({ "reduce": 5000 })]),
        ("vcores", vec![json!(2), json!({ "map": 3, "master": 2 })]),
        ("files", vec![json!("m.py"), json!(["a b.txt#link", "target:/shared/t"])]),
        ("archives", vec![json!("g.tgz#geo")]),
        ("libjars", vec![json!("l.jar")]),
        ("env", TEXTS.iter().map(|text| json!({ "A": text, "B": "b" })).collect()),
        (
            "properties",
            TEXTS.iter().map(|text| json!({ "acme.a": text, "io.sort.mb": 50 })).collect(),
        ),
    ];
    for (key, choices) in optional {
        if random.bool() {
            job[key] = pick(random, &choices);
        }
    }
    job[kind] = match kind {
        "streaming" => json!({
            "mapper": pick(random, &["tr a b", "cut -d, -f1", "awk '{print $1 + 1}'"]),
            "reducer": pick(random, &[json!("uniq -c"), json!("aggregate"), json!({ "class": "a.Sum" })]),
            "partitioner": "org.apache.hadoop.mapred.lib.KeyFieldBasedPartitioner",
            "input-format": pick(random, &["a.Format", "org.apache.hadoop.mapred.lib.NLineInputFormat"]),
            "io": pick(random, &["rawbytes", "text"]),
        }),
        "classes" => json!({
            "mapper": "a.Count$Map",
            "reducer": pick(random, &["a.Sum", "b.c.Max"]),
            "combiner": "a.Sum",
            "sort-comparator": "a.Order",
            "output-key": "org.apache.hadoop.io.Text",
            "map-output-key": "a.Pair",
        }),
        _ => {
            json!({ "main": "a.Main", "args": ["-i", "{{ input }}", "--out={{ output }}", "-x", pick(random, TEXTS)] })
        }
    };
    if kind != "streaming" {
        job["jar"] = "app.jar".into();
    }
    job
}

fn cluster(sandbox: &Sandbox) -> Setup {
    let spec = rjob::hadoop::connection::ClusterSpec {
        hadoop_conf: Some(sandbox.path("conf")),
        user: Some("etl".to_owned()),
        ..Default::default()
    };
    let spec = TargetSpec {
        place: Place::Cluster(Box::new(spec)),
        project_dir: sandbox.root().to_owned(),
        properties: Default::default(),
        hadoop_home: None,
        classpath: Vec::new(),
        origins: Default::default(),
    };
    Setup::load(&spec, &Environment::default()).unwrap()
}

fn round_trip(kinds: &[&str], file: &str, render: impl Fn(&Rendering<'_>) -> String) {
    let mut random = Rng::with_seed(3);
    let mut sandbox = Sandbox::new();
    let site = [("fs.defaultFS", "hdfs://nn", ""), ("yarn.resourcemanager.hostname", "rm", "")];
    sandbox.write("conf/core-site.xml", crate::job_conf::xml(&site));
    let empty_zip = [&b"PK\x05\x06"[..], &[0; 18]].concat();
    for name in ["m.py", "a b.txt", "g.tgz", "l.jar", "app.jar"] {
        sandbox.write(name, &empty_zip);
    }
    let setup = cluster(&sandbox);
    for kind in kinds.iter().cycle().take(90) {
        let manifest = json!({ "project": "p", "jobs": { "j": random_job(&mut random, kind) } });
        let job =
            load(sandbox.write("rjob.json", manifest.to_string()), "rjob.json", &[]).remove(0);
        let artifacts = Library::default().load(&job);
        let rendered =
            render(&Rendering { project: "p", job: &job, artifacts: &artifacts, setup: &setup });
        sandbox.write(file, &rendered);
        let import = Import::on(sandbox, file, Some(&setup));
        let back = import.jobs(&[]).remove(0);
        assert_eq!(back.settings(), job.settings(), "{rendered}\n{}", import.manifest);
        sandbox = import.sandbox;
    }
}

#[test]
fn through_the_command_line() {
    round_trip(&["streaming", "classes", "driver"], "job.sh", |it| it.command_line(true).unwrap());
}

#[test]
fn through_job_xml() {
    round_trip(&["streaming", "classes"], "job.xml", |it| it.properties().unwrap().to_xml());
}
