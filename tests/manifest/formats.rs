//! TOML, YAML and JSON as people save them, and the limits on each.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::project::{file, job, toml, yaml};

const TOML: &str = r#"project = "p"
[jobs."zählung"]
input = ["/in/größe", "/in/b"]
output = "/out"
heapsize = "2g"
reducers = 4
env = { LANG = "C" }
streaming = { mapper = ["sh", "-c", "tr a-z A-Z"], reducer = """
uniq
 -c""" }
[jobs."zählung".properties]
acme.version = 1.10
acme.umask = "022"
"acme.country" = "no"
acme.day = 2026-12-01
acme.separator = "\u0001"
acme.smile = "😀"
"#;

const YAML: &str = r#"project: p
jobs:
  zählung:
    streaming:
      reducer: |
        uniq
         -c
      mapper: [sh, -c, tr a-z A-Z]
    input: [/in/größe, /in/b]
    output: /out
    heapsize: 2048
    reducers: 4
    env: {LANG: C}
    properties:
      acme: {version: 1.10, umask: 022, country: no}
      acme.day: 2026-12-01
      acme.separator: "\x01"
      acme.smile: 😀
"#;

const JSON: &str = "{\"$schema\":\"x\",\"project\":\"p\",\"jobs\":{\"z\\u00e4hlung\":{\n\
    \t\"input\":[\"\\/in/größe\",\"/in/b\"],\"output\":\"/out\",\"heapsize\":\"2048m\",\n\
    \t\"reducers\":4,\"env\":{\"LANG\":\"C\"},\n\
    \t\"streaming\":{\"mapper\":[\"sh\",\"-c\",\"tr a-z A-Z\"],\"reducer\":\"uniq\\n -c\"},\n\
    \t\"properties\":{\"acme.version\":1.10,\"acme.umask\":\"022\",\"acme.country\":\"no\",\n\
    \t\"acme.day\":\"2026-12-01\",\"acme.separator\":\"\\u0001\",\"acme.smile\":\"\\ud83d\\ude00\"}}}}";

const SAMPLES: [(&str, &str); 3] = [("rjob.toml", TOML), ("rjob.yaml", YAML), ("rjob.json", JSON)];

#[test]
fn scalars_keep_their_written_text() {
    let job = file("rjob.yaml", YAML).job();
    let values: Vec<_> = job.properties.values().map(String::as_str).collect();
    assert_eq!(values, ["no", "2026-12-01", "\u{1}", "😀", "022", "1.10"]);
}

#[test]
fn every_format_and_way_of_saving_gives_the_same_job() {
    let expected = file("rjob.toml", TOML).settings();
    for (name, text) in SAMPLES {
        let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
        for saved in [text.into(), text.trim_end().into(), windows, utf16] {
            let job = file(name, &saved).job();
            assert_eq!((job.name.as_str(), &job.settings()), ("zählung", &expected), "{name}");
        }
    }
}

#[test]
fn toml_digit_separators_do_not_reach_hadoop() {
    assert_eq!(job("properties.size = 134_217_728").job().properties["size"], "134217728");
}

#[test]
fn other_encodings_are_named() {
    file("rjob.toml", b"project = 'p'\n# gr\xf6\xdfe\n")
        .fails("unreadable-file", &["line 2", "UTF-8"]);
}

#[test]
fn duplicate_keys_are_errors() {
    job("reducers = 1\nreducers = 2").fails("duplicate-key", &["rjob.toml:7", "`reducers`"]);
    yaml("jobs:\n  a: {}\n  a: {}").fails("duplicate-key", &["rjob.yaml:4", "rjob.yaml:3"]);
    file("m.json", "{\"project\": \"a\",\n\"project\": \"b\"}")
        .fails("duplicate-key", &["m.json:2"]);
    job("properties.a.b = 1\nproperties.'a.b' = 2").fails("duplicate-key", &[":7", ":6", "`a.b`"]);
}

#[test]
fn common_slips_get_their_fix() {
    let compress = "[jobs.j.properties]\nmap.compress = true\nmap.compress.codec = 'x'";
    job(compress).fails("syntax", &[":8", "whole name in quotes"]);
    job("properties.umask = 022").fails("syntax", &[":6", "quotes"]);
    job("queue = “etl”").fails("syntax", &[":6", "curly quotes"]);
    yaml("vars:\n  a: {{ root }}/x").fails("syntax", &[":3", "{{ in quotes"]);
    yaml("vars:\n  a: {{ root }}").fails("syntax", &[":3", "{{ in quotes"]);
    yaml("vars:\n  a: *.jar").fails("syntax", &[":3", "* in quotes"]);
    yaml("vars:\n\ta: 1").fails("syntax", &[":3", "tabs"]);
    yaml("vars:\n  a:\u{a0}1\n  b: 2").fails("syntax", &["no-break space"]);
    yaml("vars: !include vars.yaml").fails("syntax", &["!include"]);
    yaml("---\njobs: {}").fails("syntax", &["second YAML document"]);
    file("rjob.yaml", "- a").fails("syntax", &["keys and their values"]);
    file("rjob.yaml", "").fails("missing-key", &["`project`"]);
    file("jobs.ini", "").fails("syntax", &["format of jobs.ini"]);
}

#[test]
fn a_comment_in_json_is_not_taken_for_part_of_a_value() {
    let with_end = |end: &str| {
        file(
            "rjob.json",
            format!("{{\"project\": \"p\", \"vars\": {{\"a\": \"\\\"//\",\n\"n\": 5 {end}\n}}}}"),
        )
    };
    assert_eq!(with_end("").project().name, "p");
    for comment in ["// five", "/* five */"] {
        with_end(comment).fails("syntax", &["rjob.json:2", "no comments"]);
    }
}

#[test]
fn anchors_and_merge_keys_work() {
    let jobs = yaml(
        "jobs:
  a: &base {input: /in, output: /a, queue: etl, streaming: {mapper: cat}}
  b: {output: /b, <<: [{queue: first}, *base]}",
    );
    let b = &jobs.project().jobs[1];
    assert_eq!((b.outputs[0].path.as_str(), b.queue.as_deref()), ("/b", Some("first")));
    yaml("vars: &a {b: *a}").fails("syntax", &["alias"]);
}

#[test]
fn a_file_past_the_size_limit_is_refused_unread() {
    let case = toml("");
    let manifest = std::fs::File::options().write(true).open(case.sandbox.path("rjob.toml"));
    manifest.unwrap().set_len(1 << 40).unwrap();
    case.fails("limit", &["64 MB"]);
}

#[test]
fn deep_nesting_is_refused() {
    for depth in [70, 100_000] {
        let list = format!("{}{}", "[".repeat(depth), "]".repeat(depth));
        let dotted = vec!["a"; depth].join(".");
        let cases = [
            toml(&format!("vars.a = {list}")),
            toml(&format!("vars.{dotted} = 1")),
            toml(&format!("[vars.{dotted}]")),
            yaml(&format!("vars: {{a: {list}}}")),
            yaml(&format!("vars:\n  a:\n    {}x", "- ".repeat(depth))),
        ];
        for case in cases {
            case.fails("limit", &["64 levels"]);
        }
    }
    let chain = (1..100).map(|n| format!("  v{n}: &v{n} [*v{}]\n", n - 1)).collect::<String>();
    yaml(&format!("vars:\n  v0: &v0 x\n{chain}")).fails("limit", &["64 levels"]);
}

#[test]
fn an_alias_bomb_is_refused() {
    let level = |n| format!("  v{n}: &v{n} [{}]\n", format!("*v{}, ", n - 1).repeat(10));
    let levels: String = (1..20).map(level).collect();
    yaml(&format!("vars:\n  v0: &v0 x\n{levels}")).fails("limit", &["aliases", "million"]);
}

proptest! {
    #![proptest_config(Config {
        cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default()
    })]

    #[test]
    fn a_damaged_file_gives_jobs_or_placed_errors(
        sample in 0..3_usize,
        at: prop::sample::Index,
        removed in 0..12_usize,
        inserted in r##"[\[\]{}:,=.&*!|>'"#\n é0-]{0,4}"##,
    ) {
        let (name, text) = SAMPLES[sample];
        let start = text.floor_char_boundary(at.index(text.len()));
        let end = text.ceil_char_boundary(start + removed);
        if let Err(errors) = file(name, [&text[..start], &inserted, &text[end..]].concat()).load() {
            prop_assert!(errors.has_errors());
            prop_assert!(errors.iter().all(|error| error.span.is_some()), "{errors:#?}");
        }
    }

    #[test]
    fn any_text_arrives_from_every_format(value in r"[^{]{0,20}") {
        let quoted: String = value.chars().map(|c| format!("\\U{:08X}", c as u32)).collect();
        let from_toml = job(&format!("properties.a = \"{quoted}\""));
        let keys = "input: /in, output: /out, streaming: {}";
        let from_yaml = yaml(&format!("jobs: {{j: {{{keys}, properties: {{a: \"{quoted}\"}}}}}}"));
        prop_assert_eq!(&from_toml.job().properties["a"], &value);
        prop_assert_eq!(&from_yaml.job().properties["a"], &value);
    }
}
