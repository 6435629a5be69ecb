//! What rjob knows of Hadoop's properties.

use rjob::hadoop::catalogue::{self, ValueType};

#[test]
fn deprecated_names_lead_to_their_successors() {
    for (old, current) in [
        ("mapred.reduce.tasks", "mapreduce.job.reduces"),
        ("fs.default.name", "fs.defaultFS"),
        ("dfs.block.size", "dfs.blocksize"),
        ("mapreduce.map.class", "mapreduce.job.map.class"),
        // The old API's names are still current.
        ("mapred.mapper.class", "mapred.mapper.class"),
        ("acme.gap", "acme.gap"),
    ] {
        assert_eq!(catalogue::current_name(old), current);
    }
}

#[test]
fn every_successor_is_a_known_current_name() {
    let rows = include_str!("../../src/hadoop/catalogue/properties.tsv").lines();
    let deprecated: Vec<_> = rows.filter_map(|row| row.split_once("\tdeprecated\t")).collect();
    assert!(deprecated.len() > 200);
    for (old, successor) in deprecated {
        assert_eq!(catalogue::lookup(old).map(|known| known.name), Some(successor));
    }
}

#[test]
fn types_and_defaults_come_from_hadoop() {
    for (name, value_type, default) in [
        ("io.sort.mb", ValueType::Integer, Some("100")),
        ("dfs.blocksize", ValueType::Size, Some("134217728")),
        ("mapreduce.map.speculative", ValueType::Boolean, Some("true")),
        ("stream.num.map.output.key.fields", ValueType::Integer, None),
        ("mapreduce.job.name", ValueType::Text, None),
    ] {
        let known = catalogue::lookup(name).unwrap();
        assert_eq!((known.value_type, known.default), (value_type, default), "{name}");
    }
}

#[test]
fn values_are_judged_as_hadoop_parses_them() {
    for (value_type, good, bad) in [
        (ValueType::Integer, [" 8 ", "-0x1F", "${n}"], ["2g", "1.0", "3000000000"]),
        (ValueType::Long, ["3000000000", "+1", "0xff"], ["128m", "1e3", "1_000"]),
        (ValueType::Boolean, ["TRUE", "false ", ""], ["yes", "1", "on"]),
        (ValueType::Float, [".5", "1e-3", "0.8f"], ["80%", "0,8", "half"]),
        (ValueType::Size, ["128M", "1g", "512"], ["128mb", "1.5g", "m"]),
        (ValueType::Duration, ["500ms", "30s", "10"], ["1w", "1.5h", "ms"]),
        (ValueType::Class, ["a.B$C", "B", " a.B "], ["a/B", "a B", "B,C"]),
    ] {
        good.iter().for_each(|value| assert!(value_type.accepts(value), "{value}"));
        bad.iter().for_each(|value| assert!(!value_type.accepts(value), "{value}"));
    }
}

#[test]
fn slips_get_a_suggestion_and_a_jobs_own_names_do_not() {
    for (written, meant) in [
        ("mapreduce.job.reducers", Some("mapreduce.job.reduces")),
        ("mapreduce.map.memory.MB", Some("mapreduce.map.memory.mb")),
        ("mapred.reduce.task", Some("mapreduce.job.reduces")),
        ("mapreduec.job.queuename", Some("mapreduce.job.queuename")),
        ("mapreduce.job.reduces", None),
        ("mapreduce.map.env.TZ", None),
        ("acme.session.gap", None),
        ("my.input.dir", None),
    ] {
        assert_eq!(catalogue::misspelling_of(written), meant, "{written}");
    }
    assert!(catalogue::is_unknown_to_hadoop("mapred.combine.class"));
    assert!(!catalogue::is_unknown_to_hadoop("acme.session.gap"));
}

#[test]
fn only_what_cannot_change_a_result_is_tuning() {
    for name in [
        "mapreduce.job.queuename",
        "mapreduce.reduce.memory.mb",
        "mapreduce.map.output.compress.codec",
        "mapreduce.task.io.sort.mb",
        "mapreduce.job.ubertask.enable",
    ] {
        assert!(catalogue::is_tuning(name), "{name}");
    }
    for name in [
        "mapreduce.job.reduces",
        "mapreduce.job.maps",
        "mapreduce.output.fileoutputformat.compress",
        "mapreduce.input.fileinputformat.split.maxsize",
        "mapreduce.map.failures.maxpercent",
        "mapreduce.map.output.key.class",
        "mapreduce.map.env",
        "acme.memory.mb",
    ] {
        assert!(!catalogue::is_tuning(name), "{name}");
    }
}

#[test]
fn jvm_options_count_without_their_heap_and_collector() {
    let significant = |value| catalogue::significant_value("mapreduce.map.java.opts", value);
    assert_eq!(significant("-Xmx2g -XX:+UseG1GC"), None);
    assert_eq!(significant("-Xmx2g -Duser.timezone=UTC").unwrap(), "-Duser.timezone=UTC");
}

#[test]
fn paths_and_staging_belong_to_rjob() {
    assert_eq!(catalogue::key_for_owned("mapreduce.job.cache.files.timestamps"), Some("files"));
    assert!(catalogue::is_owned_by_rjob("mapreduce.job.dir"));
    assert!(!catalogue::is_owned_by_rjob("mapreduce.job.cache.limit.max-resources"));
}
