//! `rjob render`, with no cluster.

use std::collections::BTreeMap;

use crate::support::{Outcome, Sandbox};

const STREAMING: &str = r#"
project = "p"

[jobs.count]
input = ["in/a b", "in/{x,y}"]
output = "out"
files = ["map.sh#m"]
heapsize = "1g"
reducers = 2
env = { LANG = "C" }
streaming = { mapper = "sh m 'it is' $HOME", reducer = "aggregate" }
properties = { "acme.separator" = "\u0001", "acme.text" = "it's `x` <&>" }
"#;

fn project(manifest: &str) -> Sandbox {
    let sandbox = Sandbox::with_manifest(manifest);
    sandbox.write("map.sh", "cat\n");
    sandbox
}

/// What bash makes of a rendered command: its heap size, then its arguments.
fn as_bash_reads(sandbox: &Sandbox, command: &str) -> Vec<String> {
    let script = format!("mapred() {{ printf '%s\\0' \"$HADOOP_HEAPSIZE\" \"$@\"; }}\n{command}");
    let printed = Outcome::of(sandbox.program("/bin/bash").args(["-c", &script])).success().stdout;
    printed.split_terminator('\0').map(str::to_owned).collect()
}

#[test]
fn bash_hands_each_option_over_as_written() {
    let sandbox = project(STREAMING);
    let command = sandbox.rjob("render count --format options").success().stdout;
    let words = as_bash_reads(&sandbox, &command);
    assert_eq!(words[..2], ["1024", "streaming"]);
    let root = sandbox.root().display();
    let pairs: Vec<_> = words[2..].chunks(2).map(|pair| pair.join(" ")).collect();
    for expected in [
        "-D acme.separator=\u{1}",
        "-D acme.text=it's `x` <&>",
        "-D mapreduce.map.java.opts=-Xmx1024m",
        &format!("-input file:{root}/in/a b"),
        &format!("-input file:{root}/in/{{x,y}}"),
        "-mapper sh m 'it is' $HOME",
        "-reducer aggregate",
        "-numReduceTasks 2",
        "-cmdenv LANG=C",
    ] {
        assert!(pairs.iter().any(|pair| pair == expected), "{expected} in {pairs:#?}");
    }
    let last_generic = pairs.iter().rposition(|pair| pair.starts_with("-files")).unwrap();
    assert!(pairs[last_generic + 1..].iter().all(|pair| !pair.starts_with("-D")), "{pairs:#?}");
    assert!(!command.contains('\u{1}') && !command.contains(".class="), "{command}");
}

#[test]
fn xml_and_json_hold_the_same_properties() {
    let sandbox = project(STREAMING);
    let xml = sandbox.rjob("render").success().says("control character").stdout;
    let source = rjob::diagnostic::Source::new("job.xml", xml);
    let read = rjob::hadoop::xml::read_properties(&source, None).unwrap();
    let read: BTreeMap<_, _> = read.into_iter().map(|it| (it.name, it.value)).collect();
    let json = sandbox.rjob("render --format json").success().json();
    assert_eq!(json, serde_json::json!([{ "name": "count", "properties": read }]));
    assert_eq!(read["acme.separator"], "\u{1}");
    assert!(read["tmpfiles"].ends_with("/map.sh#m"));
}

#[test]
fn toml_and_yaml_render_the_same_bytes() {
    let sandbox = project(STREAMING);
    let tree: toml::Value = toml::from_str(STREAMING).unwrap();
    sandbox.write("other.yaml", serde_yaml::to_string(&tree).unwrap());
    for format in ["xml", "options", "json"] {
        let [toml, yaml] = ["rjob.toml", "other.yaml"]
            .map(|file| sandbox.rjob(&format!("render -f {file} --format {format}")).success());
        assert_eq!(toml.stdout, yaml.stdout);
    }
}

#[test]
fn sensitive_values_show_only_on_request() {
    let sandbox = project(
        r#"
        project = "p"
        [jobs.load]
        input = "in"
        output = "out"
        env = { DB_PASSWORD = "hunter1", API_TOKEN = "two hunter2" }
        streaming.mapper = "load --password hunter3"
        properties."db.password" = "hunter4"
        [jobs.drive]
        env = { DB_PASSWORD = "hunter5" }
        driver = { main = "Load", args = ["--token", "hunter6"], java-opts = "-Dsecret=hunter7" }
        "#,
    );
    for command in ["load", "--format json", "--format options"] {
        sandbox
            .rjob(&format!("render {command}"))
            .success()
            .never_says("hunter")
            .stderr_has("--show-sensitive");
    }
    let shown = sandbox.rjob("render --format options --show-sensitive").success();
    assert!((1..=7).all(|n| shown.stdout.contains(&format!("hunter{n}"))), "{}", shown.stdout);
}

#[test]
fn job_xml_is_refused_for_several_jobs_and_for_a_driver() {
    let sandbox = project(&format!("{STREAMING}\n[jobs.other]\ndriver.main = 'Main'\n"));
    sandbox.rjob("render").failure().says("one job, and 2 are selected");
    sandbox.rjob("render other").failure().says("--format options");
    let command = sandbox.rjob("render other --format options").success().stdout;
    assert!(
        command.starts_with("# Only a driver") && command.contains("\nhadoop Main"),
        "{command}"
    );
}

#[test]
fn a_missing_file_is_an_error() {
    Sandbox::with_manifest(STREAMING).rjob("render").failure().says("map.sh");
}
