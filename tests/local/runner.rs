//! What the built-in runner gives its tasks, and what it refuses. `cluster::runner` checks results.

use std::io::Write as _;
use std::sync::{Arc, Mutex};

use rjob::engine::builtin::{self, CacheEntry};

use crate::streaming::{REDUCERS, Streaming, bzip2, gzip};

fn map_only(mapper: &str) -> Streaming {
    let mut job = Streaming::new(mapper);
    job.input("in", "line\n").set(REDUCERS, 0);
    job
}

fn ship(job: &mut Streaming, name: &str, link: &str, unpack: bool) {
    job.cache.push(CacheEntry { link: link.to_owned(), path: job.sandbox.path(name), unpack });
}

#[test]
fn a_task_has_copies_of_its_files_and_archives() {
    let mut tar = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(4);
    tar.append_data(&mut header, "deep/a", &b"tar\n"[..]).unwrap();
    let tar = tar.into_inner().unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("b", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(b"zip\n").unwrap();

    // The script has neither an execute bit nor a `#!` line.
    let mut job = map_only("run");
    let script = "cat t/deep/a g/deep/a z/b lib/c; chmod u+w lib/c; echo changed > lib/c";
    job.sandbox.write("map.sh", script).write("folder/c", "folder\n");
    job.sandbox.write("a.tar", &tar).write("a.TGZ", gzip(&tar));
    job.sandbox.write("a.zip", zip.finish().unwrap().into_inner());
    for (name, link) in [("a.tar", "t"), ("a.TGZ", "g"), ("a.zip", "z")] {
        ship(&mut job, name, link, true);
    }
    ship(&mut job, "map.sh", "run", false);
    ship(&mut job, "folder", "lib", false);
    assert_eq!(job.output(), "tar\t\ntar\t\nzip\t\nfolder\t\n");
    assert_eq!(job.sandbox.read("folder/c"), "folder\n");
}

#[test]
fn a_task_has_hadoops_environment() {
    let mut job = map_only("env");
    job.set("acme.greeting", "hello, ${acme.name}").set("acme.name", "world");
    job.set("stream.addenvironment", "A=b=c acme_name=over");
    let output = job.output();
    for variable in [
        "acme_greeting=hello, world",
        "A=b=c",
        "acme_name=over",
        "mapreduce_job_id=job_local7_0001",
        "mapreduce_task_attempt_id=attempt_local7_0001_m_000000_0",
        "mapred_task_id=attempt_local7_0001_m_000000_0",
        "mapreduce_job_reduces=0",
        &format!("map_input_file=file:{}", job.sandbox.path("in").display()),
        &format!(
            "TMPDIR={}/attempt_local7_0001_m_000000_0/tmp",
            job.sandbox.path("work").display()
        ),
    ] {
        assert!(output.contains(&format!("{variable}\t\n")), "no {variable} in {output}");
    }
}

#[test]
fn reporter_lines_become_counters_and_the_rest_a_log() {
    let lines = r"reporter:counter:g,n,2\nreporter:counter:g,n,x\nreporter:status:s\nplain\r\n\
        reporter:counter:g,n,-5";
    let job = map_only(&format!("sh -c 'printf \"{}\" >&2'", lines.replace("\\\n        ", "")));
    assert_eq!(job.run().unwrap()["g"]["n"], -3);
    assert_eq!(job.sandbox.read("logs/attempt_local7_0001_m_000000_0.stderr"), "plain\n");
}

#[test]
fn values_keep_their_order_through_every_spill_and_progress_completes() {
    let lines: Vec<_> = (0..40_000).map(|n| format!("{}\t{n:>20}\n", n % 3)).collect();
    let mut job = Streaming::new("cat");
    job.input("in", lines.concat()).set("mapreduce.task.io.sort.mb", 0).command("reducer", "cat");
    let latest = Arc::new(Mutex::new((0.0, 0.0)));
    let mut local = job.local_job();
    let told = Arc::clone(&latest);
    local.progress = Box::new(move |map, reduce| *told.lock().unwrap() = (map, reduce));
    builtin::run(&local).unwrap();

    let mut sorted = lines;
    sorted.sort();
    assert!(job.sandbox.read("out/part-00000") == sorted.concat());
    assert_eq!(*latest.lock().unwrap(), (100.0, 100.0));
}

#[test]
fn a_line_may_be_longer_than_any_buffer() {
    let long = "x".repeat(1_500_000);
    let mut job = Streaming::new("cat");
    job.input("in", format!("{long}\t{long}\r\na\n"))
        .split_size(1_000_000)
        .command("reducer", "cat");
    assert!(job.output() == format!("a\t\n{long}\t{long}\n"));
}

#[test]
fn damaged_compressed_input_is_an_error() {
    let text = "some words\n".repeat(100);
    let cut = |bytes: Vec<u8>| bytes[..bytes.len() - 12].to_vec();
    let mut flipped = bzip2(text.as_bytes());
    flipped[11] ^= 1;
    for (name, content) in [
        ("cut.gz", cut(gzip(text.as_bytes()))),
        ("cut.bz2", cut(bzip2(text.as_bytes()))),
        ("flipped.bz2", flipped),
        ("plain.gz", text.clone().into()),
        ("plain.bz2", text.clone().into()),
    ] {
        let mut job = Streaming::new("cat");
        let cause = job.input(name, content).run().unwrap_err();
        assert!(
            cause.summary.starts_with("cannot read") && cause.summary.contains(name),
            "{cause:?}"
        );
    }
}

#[test]
fn what_is_not_modelled_is_refused_by_name() {
    for (name, value) in [
        ("mapred.input.format.class", "org.apache.hadoop.mapred.SequenceFileInputFormat"),
        ("mapred.output.format.class", "org.apache.hadoop.mapred.lib.LazyOutputFormat"),
        ("mapred.partitioner.class", "com.acme.Partitioner"),
        ("mapred.reducer.class", "org.apache.hadoop.mapred.lib.aggregate.ValueAggregatorReducer"),
        ("mapreduce.input.linerecordreader.line.maxlength", "80"),
        ("mapreduce.job.output.group.comparator.class", "com.acme.Group"),
        ("mapreduce.job.reduces", "2000000000"),
        ("mapreduce.map.env.NAME", "value"),
        ("mapreduce.map.failures.maxpercent", "5"),
        ("mapreduce.output.fileoutputformat.compress", "true"),
        ("stream.map.output", "typedbytes"),
        ("stream.map.output.field.separator", "\n"),
        ("textinputformat.record.delimiter", "|"),
    ] {
        let reason = map_only("cat").set(name, value).unsupported();
        assert!(reason.as_ref().is_some_and(|it| it.contains(name)), "{name}: {reason:?}");
    }
    let reason = map_only("cat").set("mapreduce.jdbc.password", "hunter2").unsupported();
    assert_eq!(reason.unwrap(), "it does not model mapreduce.jdbc.password = (sensitive)");
    assert!(map_only("cat").input("a.snappy", "").unsupported().unwrap().contains("a.snappy"));
    for (name, value) in [
        ("acme.anything", "1"),
        ("mapreduce.job.queuename", "etl"),
        ("mapreduce.map.java.opts", "-Xmx2g"),
        ("mapreduce.output.fileoutputformat.compress", "false"),
    ] {
        assert_eq!(map_only("cat").set(name, value).unsupported(), None);
    }
}

#[test]
fn random_key_options_are_refused_or_sort_every_line() {
    let mut rng = fastrand::Rng::with_seed(6);
    let mut text = |alphabet: &[u8], length| -> String {
        (0..length).map(|_| char::from(crate::sample::pick(&mut rng, alphabet))).collect()
    };
    let mut sorted = 0;
    for length in (1..6).cycle().take(100) {
        let input = text(b"0019.-e\t\n", 600) + "\n";
        let mut job = Streaming::new("cat");
        job.input("in", &input).set("stream.num.map.output.key.fields", 99);
        let class = "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator";
        job.set("mapreduce.job.output.key.comparator.class", class);
        job.set(
            "mapreduce.partition.keycomparator.options",
            format!("-n -k{}", text(b"0112.,r", length)),
        );
        match job.unsupported() {
            Some(reason) => assert!(reason.contains("keycomparator.options"), "{reason}"),
            None => {
                assert_eq!(job.output().len(), input.len() + input.lines().count());
                sorted += 1;
            }
        }
    }
    assert!(sorted > 10);
}
