//! Drivers, and jobs whose splits need Java: in a launcher, on the client, and on the local target.

use super::bench::{Bench, Place};
use super::{uber_keys, uber_options};
use crate::jars::{AWKWARD, PASSWORD, probe_findings, probe_keys, sorted};
use crate::processes::names_below;
use crate::support::Cluster;

fn plain_main_receives_every_kind_of_setting(place: Place) {
    let keys = probe_keys();
    let bench = Bench::new(
        place,
        &format!(
            r#"
            [jobs.probe]
            input = ["file:in.txt", "ROOT/unused.txt"]
            output = {{ found = "ROOT/found", notes = "ROOT/notes" }}
            heapsize = {{ client = 222, master = 333 }}
            reducers = 1
            tags = "nightly"
            driver.main = "probe.PlainMain"
            driver.java-opts = ["-Dprobe.option=two  $words"]
            driver.args = [
                "{{{{ inputs[0] }}}}", "{{{{ output.found }}}}", "{{{{ output.notes }}}}",
                "{{{{ scratch }}}}", {AWKWARD:?}, "", "${{user.name}}", "@lookup",
            ]
            PLACE
            {keys}
            "#
        ),
    );
    bench.sandbox.write("in.txt", "one\ntwo\n");
    bench.put("unused.txt", "three\n");
    bench.sandbox.rjob("apply --yes").success().never_says(PASSWORD);

    assert_eq!(
        bench.text("notes/notes"),
        format!(
            "property={AWKWARD}\nenv={AWKWARD}\noption=two  $words\nclasses=hello goodbye\n\
             file=linked\nheap=-Xmx222m\narg={AWKWARD}\narg=\narg=${{user.name}}\narg=@lookup\n\
             fresh scratch=true\nrecords=2\n"
        )
    );
    // A task runs in its master, or locally in the client, whose default heap comes first.
    let heaps: &[&str] =
        if place == Place::Local { &["-Xmx1000m", "-Xmx222m"] } else { &["-Xmx333m"] };
    assert_eq!(sorted(&bench.text("found/part-r-00000")), probe_findings(heaps));
    let logs = bench.sandbox.rjob("logs probe").success();
    logs.stdout_has("said on stdout").stdout_has("said on stderr");
    assert_eq!(bench.sandbox.actions()["probe"], "unchanged");
    assert_eq!(names_below(&bench.sandbox.path("../tmp")), [""; 0]);
    if place != Place::Launcher {
        assert_eq!(bench.sandbox.read("left.txt"), "kept");
    }
    if let Some(folder) = &bench.folder {
        let tagged = Cluster::shared().applications_tagged(&format!("rjob:{}", folder.name));
        assert_eq!(tagged.len(), if place == Place::Launcher { 2 } else { 1 });
        let tags = tagged.last().unwrap()["applicationTags"].as_str().unwrap();
        assert!(tags.contains("nightly") && tags.contains("rjob-run:"), "{tags}");
    }
}

#[test]
fn plain_main_in_a_launcher() {
    plain_main_receives_every_kind_of_setting(Place::Launcher);
}

#[test]
fn plain_main_on_the_client() {
    plain_main_receives_every_kind_of_setting(Place::Client);
}

#[test]
fn plain_main_on_the_local_target() {
    plain_main_receives_every_kind_of_setting(Place::Local);
}

const POEM: &str = "to be or not to be\nthat is the question\nto sleep to dream\n";

/// Runs `grep`, which chains two jobs, and the three jobs of TeraSort. Returns what `grep` found.
fn examples_run(place: Place) -> (Bench, String) {
    let bench = Bench::new(
        place,
        r#"
        [jobs.grep]
        jar = "examples.jar"
        input = "ROOT/poem.txt"
        output = "ROOT/grep"
        heapsize.client = 200
        driver.args = ["grep", "{{ input }}", "{{ output }}", "t[a-z]+"]
        PLACE
        [jobs.gen]
        jar = "examples.jar"
        output = "ROOT/gen"
        heapsize.client = 200
        driver.args = ["teragen", "1000", "{{ output }}"]
        PLACE
        [jobs.sort]
        jar = "examples.jar"
        input = "ROOT/gen"
        output = "ROOT/sort"
        heapsize.client = 200
        driver.args = ["terasort", "{{ input }}", "{{ output }}"]
        PLACE
        [jobs.validate]
        jar = "examples.jar"
        input = "ROOT/sort"
        output = "ROOT/validate"
        heapsize.client = 200
        driver.args = ["teravalidate", "{{ input }}", "{{ output }}"]
        PLACE
        "#,
    );
    bench.put("poem.txt", POEM);
    bench.sandbox.rjob("apply --yes").success();

    // Records out of order would add a line each.
    assert_eq!(bench.text("validate/part-r-00000"), "checksum\t1f9ffe645ec\n");
    assert!(bench.sandbox.actions().values().all(|action| action == "unchanged"));
    let found = bench.text("grep/part-r-00000");
    assert_eq!(sorted(&found), ["1\tthat", "1\tthe", "1\ttion", "4\tto"]);
    (bench, found)
}

#[test]
fn examples_in_launchers_equal_hadoop_jar() {
    let (bench, found) = examples_run(Place::Launcher);
    let (cluster, folder) = (Cluster::shared(), bench.folder.unwrap());
    let start = ["jar", cluster.examples_jar().to_str().unwrap(), "grep"].map(String::from);
    let end = [folder.path("poem.txt"), folder.path("java"), "t[a-z]+".to_owned()];
    cluster.hadoop([&start[..], &uber_options(), &end].concat()).success();
    assert_eq!(found, folder.text("java/part-r-00000"));
}

#[test]
fn examples_on_the_client() {
    examples_run(Place::Client);
}

#[test]
fn examples_on_the_local_target() {
    examples_run(Place::Local);
}

/// `PlainMain` exits with 0 and makes both outputs, though its job fails on a missing link.
fn driver_that_ignores_its_failed_job_fails_the_run(place: Place) {
    let bench = Bench::new(
        place,
        r#"
        [jobs.probe]
        jar = "probe.jar"
        libjars = "lib/*.jar"
        files = "data/look up, now.txt#lookup"
        input = "ROOT/in.txt"
        output = { found = "ROOT/found", notes = "ROOT/notes" }
        heapsize.client = 200
        # An uber master may exit with no history if a reduce is queued behind the failed map.
        reducers = 0
        properties."probe.links" = "absent"
        driver.main = "probe.PlainMain"
        driver.args = ["{{ input }}", "{{ output.found }}", "{{ output.notes }}", "{{ scratch }}"]
        PLACE
        "#,
    );
    bench.put("in.txt", "one\n");
    bench.sandbox.rjob("apply --yes").exits(1).says("NoSuchFileException");
    bench.sandbox.rjob("logs probe").stdout_has("exited with 0, but its last job did not succeed");
    assert!(!bench.exists("found") && !bench.exists("notes"));
}

#[test]
fn ignored_failure_in_a_launcher() {
    driver_that_ignores_its_failed_job_fails_the_run(Place::Launcher);
}

#[test]
fn ignored_failure_on_the_local_target() {
    driver_that_ignores_its_failed_job_fails_the_run(Place::Local);
}

fn own_input_format_cuts_the_splits(place: Place) {
    let uber = if place == Place::Local { String::new() } else { uber_keys() };
    let bench = Bench::new(
        place,
        &format!(
            r#"
            [jobs.halves]
            jar = "probe.jar"
            input = "ROOT/in.txt"
            output = "ROOT/halves"
            heapsize.client = 200
            memory.master = 1024
            classes.input-format = "probe.Halves"
            classes.mapper = "org.apache.hadoop.mapreduce.lib.map.TokenCounterMapper"
            classes.reducer = "org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer"
            {uber}
            "#
        ),
    );
    bench.put("in.txt", "aa\naa\nbb\ncc\n");
    let applied = bench.sandbox.rjob("apply --yes --format json").success();
    assert_eq!(bench.text("halves/part-r-00000"), "aa\t2\n");
    applied.stdout_has("\"MAP_INPUT_RECORDS\": 2");
}

#[test]
fn own_input_format_on_the_cluster() {
    own_input_format_cuts_the_splits(Place::Launcher);
}

#[test]
fn own_input_format_on_the_local_target() {
    own_input_format_cuts_the_splits(Place::Local);
}
