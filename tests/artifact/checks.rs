//! What the manifest and a job's scripts show before anything is submitted.

use crate::fixture::{Loaded, assert_verdicts, job, property, site, verdict, zip};
use crate::support::Sandbox;

const CAT: &str = "[defaults]\nstreaming = { mapper = 'cat' }";

fn scripts() -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, text) in [
        ("src/map.py", "#!/usr/bin/env python3\nimport sys\n"),
        ("crlf.py", "#!/usr/bin/env python3\r\nimport sys\r\n"),
        ("crlf.pl", "#!/usr/bin/perl -w\r\n"),
        ("crlf.sh", "cat\r\n"),
        ("marked.py", "\u{feff}#!/usr/bin/env python3\n"),
        ("bare.py", "import sys\n"),
        ("bare.sh", "cat\n"),
        ("binary", "\u{7f}ELF\0\r\n"),
        ("two.py", "#!/usr/bin/env python\nfor x in y:\n  print \"%s\" % x\n"),
        (
            "three.py",
            "s = '\"\"\"' # '''\n\"\"\"\nprint the words\n\"\"\"\nprint (s)\nprint if s else s\nprinted = 1\n",
        ),
        ("main.py", "import os, helper as h\ntry:\n  import two\nexcept: pass\n"),
        ("helper.py", ""),
    ] {
        sandbox.write(name, text);
    }
    sandbox
}

#[test]
fn a_command_must_be_there_and_need_no_shell() {
    let sandbox = scripts();
    let absolute = format!(
        "files = 'src/map.py'\nstreaming.mapper = ['python3', {:?}]",
        sandbox.path("src/map.py")
    );
    assert_verdicts(
        &sandbox,
        site(&sandbox, ""),
        &[
            (
                "streaming.mapper = 'python3 -u map.py'",
                "error script-not-shipped",
                "add it to `files`",
            ),
            ("streaming.mapper = './map'", "error script-not-shipped", ""),
            ("streaming.mapper = 'awk -F , -f a.awk'", "error script-not-shipped", "a.awk"),
            (
                "files = 'src/map.py'\nstreaming.mapper = 'mop.py'",
                "error script-not-shipped",
                "did you mean `map.py`",
            ),
            (
                "files = 'src'\nstreaming.mapper = 'src/x.py'",
                "error script-not-shipped",
                "has no `x.py`",
            ),
            (
                "files = 'src/map.py'\nstreaming.mapper = 'src/map.py'",
                "error script-path",
                "write `map.py`",
            ),
            (
                "files = 'src/map.py#m'\nstreaming.mapper = 'map.py'",
                "error script-path",
                "write `m`",
            ),
            (&absolute, "warning script-path", "write `map.py`"),
            ("files = 'map.py'\nstreaming.mapper = 'map.py'", "error missing-file", ""),
            ("streaming.mapper = 'cat | sort'", "error needs-shell", "`|`"),
            ("streaming.mapper = 'cat 2>/dev/null'", "error needs-shell", ""),
            ("streaming.mapper = 'LC_ALL=C sort'", "error needs-shell", "`LC_ALL=`"),
            ("streaming.mapper = 'cut -d | -f1'", "warning needs-shell", ""),
            ("streaming.mapper = 'grep $WORD'", "warning needs-shell", ""),
            ("streaming.mapper = \"cut -d '|' -f1\"", "", ""),
            ("streaming.mapper = ['tr', '|', ';']", "", ""),
            ("streaming.mapper = \"bash -c 'cat | sort'\"", "", ""),
            ("streaming.mapper = 'python3 -m json.tool a.py'", "", ""),
            ("streaming.mapper = '/opt/tools/map.py'", "", ""),
            ("files = 'src/map.py'\nstreaming.mapper = './map.py'", "", ""),
            ("files = 'src'\nstreaming.mapper = 'python3 src/map.py'", "", ""),
            (
                "archives = 'hdfs:///env.tgz#env'\nstreaming.mapper = 'env/bin/python env/m.py'",
                "",
                "",
            ),
            ("reducers = 0\nstreaming = { mapper = 'cat', reducer = 'gone.py' }", "", ""),
        ],
    );
}

#[test]
fn a_script_must_be_able_to_start() {
    let sandbox = scripts();
    let head = format!(
        "{}[defaults]\nfiles = ['[bct]*', 'ma*.py']",
        site(&sandbox, "").replace("conf\"", ".conf\"")
    );
    std::fs::rename(sandbox.path("conf"), sandbox.path(".conf")).unwrap();
    assert_verdicts(
        &sandbox,
        &head,
        &[
            ("streaming.mapper = 'crlf.py'", "error script-line-ends", "LF"),
            ("streaming.mapper = 'sh crlf.sh'", "warning script-line-ends", ""),
            ("streaming.mapper = 'bare.py'", "error script-no-shebang", "python3 bare.py"),
            ("streaming.mapper = 'marked.py'", "error script-no-shebang", "byte order mark"),
            ("streaming.mapper = 'python3 two.py'", "error python-2", "line 3"),
            ("streaming.mapper = 'two.py'", "warning python-2", ""),
            ("streaming.mapper = 'python3 main.py'", "warning module-not-shipped", "helper.py"),
            (
                "files = 'helper.py'\nstreaming.mapper = 'python3 main.py'",
                "warning module-not-on-path",
                "",
            ),
            (
                "files = 'helper.py'\nenv.PYTHONPATH = '.'\nstreaming.mapper = 'python3 main.py'",
                "",
                "",
            ),
            ("streaming.mapper = 'python2.7 two.py'", "", ""),
            ("streaming.mapper = 'python3 three.py'", "", ""),
            ("streaming.mapper = 'python3 crlf.py'", "", ""),
            ("streaming.mapper = 'python3 marked.py'", "", ""),
            ("streaming.mapper = 'crlf.pl'", "", ""),
            ("streaming.mapper = 'bare.sh'", "", ""),
            ("streaming.mapper = './binary'", "", ""),
        ],
    );
}

#[test]
fn link_names_must_be_free() {
    let sandbox = scripts();
    sandbox.write("a.jar", zip(&[("a", b"")]));
    assert_verdicts(
        &sandbox,
        CAT,
        &[
            ("files = ['bare.py#x', 'bare.sh#x']", "error link-clash", "`x`"),
            ("files = 'a.jar'\narchives = 'a.jar'", "error link-clash", ""),
            ("files = 'bare.py#job.xml'", "error bad-link", "already has"),
            ("files = 'bare.py#a:b'", "error bad-link", ""),
            ("archives = 'bare.py'", "warning archive-not-unpacked", ""),
            ("files = 'a.jar'\nlibjars = 'a.jar'", "", ""),
        ],
    );
}

#[test]
fn properties_are_held_against_the_catalogue_and_the_site() {
    let sandbox = Sandbox::new();
    let fixed =
        |name, value| property(name, value).replace("</value>", "</value><final>true</final>");
    let finals = fixed("mapreduce.task.timeout", "5") + &fixed("mapreduce.map.memory.mb", "2048");
    assert_verdicts(
        &sandbox,
        &format!("{}{CAT}", site(&sandbox, &finals)),
        &[
            (
                "properties.mapreduce.job.reduce = 2",
                "warning unknown-property",
                "`mapreduce.job.reduces`",
            ),
            ("properties.mapreduce.no.such.thing.at.all = 2", "warning unknown-property", "allow"),
            ("properties.mapreduce.task.io.sort.mb = '1g'", "error property-type", "whole number"),
            ("properties.mapred.output.compress = 'yes'", "warning property-type", "true or false"),
            ("properties.mapreduce.job.maps = ''", "warning empty-property", ""),
            (r"properties.stream.map.output.field.separator = '\t'", "warning literal-escape", ""),
            (
                "properties.mapreduce.map.output.compress.codec = 'org.apache.hadoop.io.compress.GZipCodec'",
                "warning class-not-found",
                "compress.GzipCodec`?",
            ),
            ("properties.mapred.task.timeout = 9", "warning final-property", "core-site.xml"),
            ("memory = { map = 4096 }", "warning final-property", "mapreduce.map.memory.mb"),
            ("tags = 'täglich'", "warning tag-limit", "ASCII"),
            ("libjars = 'node:/a;b.jar'", "error node-path", ""),
            ("env.PATH = '/opt/bin:$PATH'", "warning env-not-expanded", ""),
            ("properties.mapreduce.task.timeout = 5", "", ""),
            (
                "properties = { acme.gap = '', mapred.map.tasks = '${n}', dfs.blocksize = '64m' }",
                "",
                "",
            ),
            ("properties.mapreduce.job.reduce = 2\nallow = 'unknown-property'", "", ""),
            ("allow = 'unknown-propety'", "warning unknown-code", "`unknown-property`?"),
            (
                "properties.mapreduce.job.maps = 'x'\nallow = 'property-type'",
                "error property-type",
                "",
            ),
        ],
    );
}

#[test]
fn heap_container_and_sort_buffer_must_fit() {
    let sandbox = Sandbox::new();
    assert_verdicts(
        &sandbox,
        &format!("{}{CAT}", site(&sandbox, "")),
        &[
            ("heapsize = '2g'\nmemory = '2g'", "warning heap-exceeds-container", "2048 MB"),
            (
                "properties = { mapreduce.reduce.java.opts = '-Xmx3g', mapreduce.reduce.memory.mb = 2048 }",
                "warning heap-exceeds-container",
                "3072 MB",
            ),
            ("heapsize = 96", "error sort-buffer", "raise `heapsize` to 200"),
            ("heapsize = 128", "warning sort-buffer", ""),
            ("properties.io.sort.mb = 900", "error sort-buffer", "820 MB"),
            ("heapsize = '8g'\nproperties.io.sort.mb = 2048", "error sort-buffer", "2047"),
            ("heapsize = 96\nreducers = 0", "", ""),
            ("heapsize = '4g'\nproperties.io.sort.mb = 1024", "", ""),
        ],
    );
}

#[test]
fn a_driver_needs_a_main_class_and_shallow_globs() {
    let sandbox = Sandbox::new();
    sandbox
        .write("plain.jar", zip(&[("a/A.class", b"")]))
        .write("sources.jar", zip(&[("a/A.java", b"")]));
    let remote = |keys| format!("jar = 'node:/a.jar'\ndriver.main = 'a.A'\n{keys}");
    assert_verdicts(
        &sandbox,
        site(&sandbox, ""),
        &[
            ("jar = 'plain.jar'\ndriver = {}", "error no-main-class", "driver.main"),
            ("jar = 'sources.jar'\ndriver.main = 'a.A'", "error no-main-class", "sources"),
            ("jar = 'plain.jar'\ndriver.main = 'a.A'", "error corrupt-class", "damaged"),
            ("jar = 'plain.jar'\ndriver.main = 'A'", "error class-not-found", "`a.A`"),
            (
                &remote("driver.args = ['{{ input }}', '-Da=b']"),
                "warning late-generic-option",
                "`properties`",
            ),
            (&remote("input = '/data/*/*/*/*/*'"), "warning deep-glob", "[!.]*"),
            (&remote("env.PATH = '/opt/bin'"), "warning env-path", ""),
            (&remote("driver.args = ['sort', '-Da=b', '{{ input }}']"), "", ""),
            (&remote("input = ['/data/*/*/*/*', '/data/[!.]*/*/*/*/*']"), "", ""),
            ("input = '/data/*/*/*/*/*'\nstreaming.mapper = 'cat'", "", ""),
        ],
    );
}

#[test]
fn a_class_that_cannot_be_seen_is_no_error() {
    assert_verdicts(
        &Sandbox::new(),
        "",
        &[
            ("jar = 'node:/a.jar'\nclasses.mapper = 'a.M'", "warning class-unread", "classes.api"),
            ("jar = 'node:/a.jar'\nclasses = { mapper = 'a.M', api = 'old' }", "", ""),
            ("classes.mapper = 'a.M'", "error class-not-found", "`jar`"),
            (
                "streaming = { mapper = 'cat', input-format = 'com.hadoop.Lzo' }",
                "warning class-not-found",
                "node:",
            ),
            (
                "streaming = { mapper = 'cat', input-format = 'org.apache.hadoop.mapred.NewerFormat' }",
                "",
                "",
            ),
            (
                "streaming = { mapper = 'cat', input-format = 'org.apache.hadoop.mapred.TextInputFromat' }",
                "error class-not-found",
                "mapred.TextInputFormat`?",
            ),
        ],
    );
}

#[test]
fn an_unbuilt_jar_is_an_error_only_for_a_job_that_runs() {
    let sandbox = Sandbox::new();
    let loaded = Loaded::one(&sandbox, "jar = 'target/a.jar'\nclasses.mapper = 'a.M'");
    assert_eq!(verdict(&loaded.findings(false)), "warning missing-jar");
    assert_eq!(verdict(&loaded.findings(true)), "error missing-jar");
    sandbox.rjob("validate").success().says("missing-jar");
    sandbox.rjob("validate --strict").failure();
}

#[test]
fn an_unsafe_output_is_refused_offline() {
    let tables = job("j", "streaming.mapper = 'cat'").replace("/out/j", "/tmp");
    assert_eq!(
        verdict(&Loaded::new(&Sandbox::new(), &tables).findings(false)),
        "error unsafe-output"
    );
}

#[test]
fn jobs_that_are_written_alike_each_get_their_own_line() {
    let mappers = ["cat", "gone.py", "cat", "gone.py"].iter().zip(["a", "b", "c", "d"]);
    let tables = mappers.map(|(mapper, name)| job(name, &format!("streaming.mapper = '{mapper}'")));
    let findings = Loaded::new(&Sandbox::new(), &tables.collect::<String>()).findings(false);
    let found: Vec<_> = findings
        .iter()
        .map(|it| (it.job.as_deref().unwrap(), it.span.as_ref().unwrap().line()))
        .collect();
    assert_eq!(found, [("b", 9), ("d", 17)]);
}

#[test]
fn a_fleet_shares_its_findings_and_one_odd_instance_is_found() {
    let fleet = r#"
        [jobs.f]
        for-each = { n = { from = 1, to = 2000 } }
        input = "/in/{{ n }}"
        output = "/out/{{ n }}"
        streaming.mapper = "cat"
        env.N = "{{ n }}"
        [jobs.f.properties]
        "acme.n" = "{{ n }}"
        "mapreduce.job.reduce" = 1
        "mapreduce.job.maps" = "{{ 'many' if n == 1234 else 1 }}"
    "#;
    let findings = Loaded::new(&Sandbox::new(), fleet).findings(false);
    let found: Vec<_> =
        findings.iter().map(|it| (it.code, it.job.as_deref().unwrap(), it.count)).collect();
    assert_eq!(found, [("unknown-property", "f/1", 2000), ("property-type", "f/1234", 1)]);
}
