//! What each key of a job resolves to, and what is refused.

use std::time::Duration;

use rjob::hadoop::connection::SecretRef;
use rjob::job::{
    ArtifactSource, ClassRole, InputSource, JobKind, PerProcess, Program, ReasonKind, Rerun,
    WaitForInput,
};

use crate::project::{job, summary, toml, yaml};

#[test]
fn one_size_covers_the_usual_processes() {
    let sized = job("heapsize = 1000\nmemory = '1.5g'\nvcores = 2").job();
    let each = |client, size| PerProcess { client, map: size, reduce: size, master: None };
    assert_eq!(sized.heapsize, each(Some(1000), Some(1000)));
    assert_eq!(sized.memory, each(None, Some(1536)));
    assert_eq!(sized.vcores, each(None, Some(2)));
    let table = job("heapsize = { reduce = '512m', master = '2GB' }").job().heapsize;
    assert_eq!(table, PerProcess { reduce: Some(512), master: Some(2048), ..Default::default() });
}

#[test]
fn artifacts_are_told_apart_by_scheme() {
    let case = job("files = ['a.txt#b', 'hdfs://nn/c#d', 'target:e', 'node:/f', 'file:///g']");
    let found = case.job().files.into_iter().map(|file| match file.source {
        ArtifactSource::Local(path) => {
            format!("local {} {:?}", path.absolute().display(), file.link)
        }
        other => format!("{other:?} {:?}", file.link),
    });
    let expected = [
        &format!("local {} Some(\"b\")", case.sandbox.path("a.txt").display()),
        "Target(\"hdfs://nn/c\") Some(\"d\")",
        "Target(\"e\") None",
        "Node(\"/f\") None",
        "local /g None",
    ];
    assert_eq!(found.collect::<Vec<_>>(), expected);
}

#[test]
fn a_java_job_keeps_its_classes_and_inputs() {
    let java = toml(
        "[jobs.j]
classes = { reducer = 'a.R$1', output-key = 'a.K' }
input = ['file:in/*.txt', { path = '/b', mapper = 'a.M' }]
output = '/out'",
    )
    .job();
    let JobKind::Classes(classes) = &java.kind else { panic!("{java:?}") };
    let named: Vec<_> = classes.named.iter().map(|(role, name)| (*role, name.as_str())).collect();
    assert_eq!(named, [(ClassRole::Reducer, "a.R$1"), (ClassRole::OutputKey, "a.K")]);
    assert!(matches!(&java.inputs[0].source, InputSource::Local(it) if it.written == "in/*.txt"));
    assert_eq!(java.inputs[1].mapper.as_deref(), Some("a.M"));
    assert_eq!(java.origin("classes.reducer").text(), "'a.R$1'");
    assert_eq!(java.origin("queue").text(), "j");
}

#[test]
fn streaming_programs_take_every_form() {
    let keys = "streaming.combiner = { class = 'a.C' }\nstreaming.reducer = 'aggregate'";
    let JobKind::Streaming(streaming) = job(keys).job().kind else { panic!() };
    assert_eq!(streaming.mapper, Some(Program::Line("cat".into())));
    assert_eq!(streaming.combiner, Some(Program::Class("a.C".into())));
    assert_eq!(streaming.reducer, Some(Program::Aggregate));
}

#[test]
fn policy_keys_resolve() {
    let resolved = job("timeout = '1h30m'
priority = 'very-high'
rerun = ['input', 'upstream']
wait-for-input = '_SUCCESS'
keep = 0.0
properties.list = ['a', 2]
secrets.db = { env = 'DB' }")
    .job();
    assert_eq!(resolved.timeout, Some(Duration::from_secs(5400)));
    assert_eq!(resolved.priority.as_deref(), Some("VERY_HIGH"));
    assert_eq!(resolved.policy.rerun, Rerun::Only(vec![ReasonKind::Input, ReasonKind::Upstream]));
    assert_eq!(resolved.policy.wait_for_input, WaitForInput::Flag("_SUCCESS".into()));
    assert_eq!((resolved.policy.keep, resolved.policy.attempts), (0, 3));
    assert_eq!(resolved.properties["list"], "a,2");
    assert_eq!(resolved.secrets["db"], SecretRef::Env("DB".into()));
    assert_eq!(job("rerun = 'never'").job().policy.rerun, Rerun::Only(vec![]));
    assert_eq!(job("wait-for-input = true").job().policy.wait_for_input, WaitForInput::Exists);
}

#[test]
fn every_mistake_in_a_file_is_reported_at_once() {
    let errors = yaml(
        "jobs:
  a:
    reducer_s: 2
    heapsize: lots
    queue:
    streaming: {maper: cat}
  b:
    mapper: cat
    mapreduce.job.maps: 2
    reducers: '2'
    inputs: /in
    driver: {run-on: laptop}
    input: [{mapper: a.M}]",
    )
    .errors();
    let expected = [
        "rjob.yaml:4: unknown key `reducer_s`; did you mean `reducers`?",
        "rjob.yaml:5: `heapsize` must be megabytes such as 1000, or a size such as \"512m\" or \"2g\"",
        "rjob.yaml:6: `queue` has no value; give it a string, a number or a boolean, or remove the key",
        "rjob.yaml:7: unknown key `maper`; did you mean `mapper`?",
        "rjob.yaml:9: unknown key `mapper`; `mapper` is a key of `streaming` or `classes`: move it there",
        "rjob.yaml:10: unknown key `mapreduce.job.maps`; Hadoop properties go below `properties`",
        "rjob.yaml:11: `reducers` must be a whole number from 0 to 2147483647; remove the quotes",
        "rjob.yaml:12: unknown key `inputs`; did you mean `input`?",
        "rjob.yaml:13: `run-on` must be one of \"cluster\", \"client\"",
        "rjob.yaml:14: `path` is missing; add it to this table",
    ];
    assert_eq!(errors.iter().map(summary).collect::<Vec<_>>(), expected);
}

#[test]
fn values_that_cannot_work_are_refused_at_their_line() {
    for (keys, words) in [
        ("reducers = 5000000000", "whole number"),
        ("reducers = -1", "whole number"),
        ("heapsize = '0g'", "megabytes"),
        ("wait-for = '/a/_SUCCESS '", "stray white space"),
        ("timeout = 600", "duration"),
        ("timeout = '0s'", "above zero"),
        ("rerun = ['never', 'input']", "stand alone"),
        ("env.'A B' = 1", "environment variable"),
        ("files = 'a#'", "link name"),
        ("files = '~/a'", "not expanded"),
        ("files = ['']", "empty"),
        ("jar = 'a.jar '", "white space"),
        ("streaming.reducer = ''", "empty"),
        ("streaming.reducer = 'wc\u{a0}-l'", "no-break space"),
        ("wait-for-input = 'yes'", "true, false"),
        ("properties.'a b' = 1", "white space"),
        ("secrets.a = { env = 'A', file = 'a' }", "exactly one"),
    ] {
        job(keys).fails("invalid-value", &["rjob.toml:6", words]);
    }
    yaml("defaults: {properties: {a: null}}").fails("invalid-value", &["`a` has no value"]);
}

#[test]
fn a_secret_written_in_place_is_not_quoted() {
    let errors = job("secrets.db = 'hunter2'").errors();
    assert!(errors[0].span.is_none() && errors[0].message.contains("rjob.toml:6"), "{errors:?}");
    assert!(!summary(&errors[0]).contains("hunter2"));
}

#[test]
fn a_job_has_exactly_one_kind_and_what_that_kind_needs() {
    job("classes = {}").fails("conflicting-keys", &[":6", "`streaming` and `classes`"]);
    toml("[jobs.j]\ninput = '/in'").fails("missing-key", &[":2", "what to run"]);
    toml("[jobs.j]\nclasses = {}\ninput = '/in'").fails("missing-key", &["`output`"]);
    toml("[jobs.j]\nclasses = {}\ninput = []\noutput = '/o'").fails("missing-key", &["`input`"]);
    toml("[jobs.j]\nclasses = {}\ninput = '/i'\noutput.a = '/o'")
        .fails("invalid-value", &["driver"]);
    toml("[jobs.j]\ndriver = {}").fails("missing-key", &["`jar`"]);
}

#[test]
fn properties_that_rjob_sets_are_refused_under_any_name() {
    for name in ["mapreduce.output.fileoutputformat.outputdir", "mapred.output.dir"] {
        job(&format!("properties.'{name}' = '/x'")).fails("reserved-property", &[":6", name]);
    }
    job("properties.'io.sort.mb' = 1\nproperties.'mapreduce.task.io.sort.mb' = 2")
        .fails("duplicate-key", &[":7", ":6"]);
}
