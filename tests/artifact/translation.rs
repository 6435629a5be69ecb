//! The properties that a job's keys stand for.

use rjob::hadoop::conf::JobConf;

use crate::fixture::{Loaded, assert_sets, job, property, site};
use crate::support::Sandbox;

const CAT: &str = "streaming = { mapper = 'cat' }";
const TEXT: &str = "org.apache.hadoop.io.Text";
const LONG: &str = "org.apache.hadoop.io.LongWritable";

#[track_caller]
fn conf(keys: &str) -> JobConf {
    conf_on("", keys)
}

#[track_caller]
fn conf_on(properties: &str, keys: &str) -> JobConf {
    let sandbox = Sandbox::new();
    Loaded::new(&sandbox, &format!("{}{}", site(&sandbox, properties), job("j", keys))).conf()
}

#[test]
fn plain_keys_become_their_properties() {
    let keys = "input = ['/a/{x,y}', 'rel']\nreducers = 3\nqueue = 'etl'\npriority = 'HIGH'\n\
        tags = ['daily']\nvcores = { map = 2 }\nproperties = { 'mapred.task.timeout' = 5, a.b = '${x}' }";
    assert_sets(
        &conf(&format!("{CAT}\n{keys}")),
        &[
            (
                "mapreduce.input.fileinputformat.inputdir",
                r"hdfs://nn.invalid/a/{x\,y},hdfs://nn.invalid/user/ada/rel",
            ),
            ("mapreduce.output.fileoutputformat.outputdir", "hdfs://nn.invalid/out/j"),
            ("mapreduce.job.name", "j"),
            ("mapreduce.job.reduces", "3"),
            ("mapreduce.job.queuename", "etl"),
            ("mapreduce.job.priority", "HIGH"),
            ("mapreduce.job.tags", "daily,rjob:demo"),
            ("mapreduce.map.cpu.vcores", "2"),
            ("mapreduce.task.timeout", "5"),
            ("mapred.task.timeout", ""),
            ("a.b", "${x}"),
        ],
    );
}

#[test]
fn containers_grow_to_fit_and_other_options_stay() {
    let site = [
        property("mapreduce.map.java.opts", "-Xms3g -Xmx3g -Dsite=1"),
        property("mapreduce.map.memory.mb", "4096"),
        property("mapreduce.reduce.memory.mb", "1024"),
    ];
    let sized = |keys| conf_on(&site.concat(), &format!("{CAT}\n{keys}"));
    assert_sets(
        &sized("heapsize = '2g'\nproperties = { 'mapred.child.java.opts' = '-ea' }"),
        &[("mapreduce.reduce.java.opts", "-ea -Xmx2048m"), ("mapreduce.reduce.memory.mb", "2560")],
    );
    assert_sets(
        &sized("heapsize = { map = 1000, master = '2g' }"),
        &[
            ("mapreduce.map.java.opts", "-Dsite=1 -Xmx1000m"),
            ("mapreduce.map.memory.mb", "4096"),
            ("yarn.app.mapreduce.am.command-opts", "-Xmx2048m"),
            ("yarn.app.mapreduce.am.resource.mb", "2560"),
            ("mapreduce.reduce.java.opts", ""),
        ],
    );
    assert_sets(
        &sized("memory = { map = 1000, reduce = 2000, master = 500 }"),
        &[
            ("mapreduce.map.java.opts", "-Dsite=1 -Xmx800m"),
            ("mapreduce.reduce.java.opts", ""),
            ("mapreduce.reduce.memory.mb", "2000"),
            ("yarn.app.mapreduce.am.command-opts", "-Xmx400m"),
        ],
    );
}

#[test]
fn a_property_that_a_key_sets_is_an_error_at_its_line() {
    for (keys, name, value, code) in [
        ("reducers = 2", "mapred.reduce.tasks", "2", "property-clash"),
        ("queue = 'a'", "mapreduce.job.queuename", "b", "property-clash"),
        ("heapsize = 500", "mapreduce.map.java.opts", "-Xmx1g", "property-clash"),
        ("heapsize = 500", "mapred.child.java.opts", "-Xmx1g", "property-clash"),
        ("memory = 500", "mapreduce.reduce.memory.mb", "600", "property-clash"),
        ("", "mapred.mapper.class", "a.B", "property-clash"),
        ("", "separator", "\\u0000", "bad-character"),
    ] {
        let keys = format!("{CAT}\n{keys}\n[jobs.j.properties]\n'{name}' = \"{value}\"");
        let errors = Loaded::one(&Sandbox::new(), &keys).translate().unwrap_err();
        let errors: Vec<_> = errors.into_iter().collect();
        let [error] = errors.as_slice() else { panic!("{keys}: {errors:?}") };
        assert_eq!((error.code, error.span.as_ref().unwrap().line()), (code, 8), "{keys}");
    }
}

#[test]
fn hadoops_own_classes_need_no_jar() {
    assert_sets(
        &conf(
            "[jobs.j.classes]\nmapper = 'org.apache.hadoop.mapred.lib.TokenCountMapper'\n\
             reducer = 'org.apache.hadoop.mapred.lib.LongSumReducer'",
        ),
        &[
            ("mapred.mapper.new-api", "false"),
            ("mapred.reducer.new-api", "false"),
            ("mapred.reducer.class", "org.apache.hadoop.mapred.lib.LongSumReducer"),
            ("mapreduce.map.output.value.class", LONG),
            ("mapreduce.job.output.key.class", TEXT),
        ],
    );
    // The types pass from the input format through the mapper's variables and the identity reducer.
    assert_sets(
        &conf("classes = { mapper = 'org.apache.hadoop.mapreduce.lib.map.InverseMapper' }"),
        &[
            ("mapred.mapper.new-api", "true"),
            ("mapreduce.map.output.key.class", TEXT),
            ("mapreduce.job.output.value.class", LONG),
        ],
    );
    assert_sets(
        &conf(
            "reducers = 0\nclasses.input-format = 'org.apache.hadoop.mapred.KeyValueTextInputFormat'",
        ),
        &[("mapred.mapper.new-api", "false"), ("mapreduce.job.output.key.class", TEXT)],
    );
}

#[test]
fn streaming_takes_aggregate_short_names_and_framing() {
    let conf = conf(
        "[jobs.j.streaming]\nmapper = ['awk', '{ print $1+1 }']\nreducer = 'aggregate'\n\
         io = 'typedbytes'\ninput-format = 'KeyValueTextInputFormat'",
    );
    assert_sets(
        &conf,
        &[
            ("stream.map.streamprocessor", "awk+%27%7B+print+%241%2B1+%7D%27"),
            (
                "mapred.combiner.class",
                "org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorCombiner",
            ),
            ("mapred.input.format.class", "org.apache.hadoop.mapred.KeyValueTextInputFormat"),
            ("mapreduce.map.output.key.class", "org.apache.hadoop.typedbytes.TypedBytesWritable"),
        ],
    );
}

#[test]
fn a_driver_gets_settings_but_no_classes_or_paths() {
    let conf =
        conf("jar = 'node:/x.jar'\ndriver = { main = 'a.B' }\nreducers = 2\nenv = { A = '$b' }");
    let names: Vec<_> = conf.iter().map(|(name, _)| name).collect();
    let expected = [
        "mapreduce.job.reduces",
        "mapreduce.job.tags",
        "mapreduce.map.env.A",
        "mapreduce.reduce.env.A",
    ];
    assert_eq!(names, expected);
}

#[test]
fn multiple_inputs_give_every_path_a_format_and_a_mapper() {
    let new = "org.apache.hadoop.mapreduce";
    let conf = conf(&format!(
        "input = ['/a', {{ path = '/b', mapper = '{new}.lib.map.TokenCounterMapper' }}]\n\
         classes = {{ mapper = '{new}.lib.map.RegexMapper' }}"
    ));
    let by_path =
        |a, b| format!("hdfs://nn.invalid/a;{new}.lib.{a},hdfs://nn.invalid/b;{new}.lib.{b}");
    assert_sets(
        &conf,
        &[
            ("mapreduce.job.map.class", &format!("{new}.lib.input.DelegatingMapper")),
            ("mapreduce.job.inputformat.class", &format!("{new}.lib.input.DelegatingInputFormat")),
            (
                "mapreduce.input.multipleinputs.dir.mappers",
                &by_path("map.RegexMapper", "map.TokenCounterMapper"),
            ),
            (
                "mapreduce.input.multipleinputs.dir.formats",
                &by_path("input.TextInputFormat", "input.TextInputFormat"),
            ),
            ("mapreduce.map.output.key.class", TEXT),
        ],
    );
    for input in ["{ path = '/{a,b}', mapper = 'A' }", "'/a', { path = '/a', mapper = 'A' }"] {
        let loaded =
            Loaded::one(&Sandbox::new(), &format!("input = [{input}]\nclasses.mapper = 'B'"));
        let errors = loaded.translate().unwrap_err();
        assert!(errors.iter().all(|error| error.code == "bad-multiple-inputs"), "{errors}");
    }
}
