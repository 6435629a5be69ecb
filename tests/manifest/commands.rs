//! The commands that need only the manifest.

use crate::support::Sandbox;

const JOB: &str = "project = 'p'
[jobs.count]
input = 'in'
output = 'out'
streaming = { mapper = 'cat', reducer = 'wc -l' }
properties = { acme.version = 1.10, acme.a = 'x < y' }
";

#[test]
fn validate_reports_in_every_format() {
    let sandbox = Sandbox::with_manifest(JOB);
    sandbox.rjob("validate").success().stdout_has("Valid: 1 job on target default.");
    sandbox.write("rjob.toml", format!("{JOB}reducres = 2\nheapsize = 'big'\n"));
    let text = sandbox.rjob("validate").exits(1);
    text.says("rjob.toml:7").says("did you mean `reducers`?").says("rjob.toml:8");
    let json = sandbox.rjob("validate --format json").exits(1).json();
    assert_eq!(json["valid"], false);
    assert_eq!(json["findings"][0]["code"], "unknown-key");
    assert_eq!(json["findings"][1]["line"], 8);
    let github = sandbox.rjob("validate --format github").exits(1);
    github.stdout_has("::error file=rjob.toml,line=7,col=1,title=unknown-key::");
}

#[test]
fn an_unbuilt_jar_is_a_warning_unless_strict() {
    let sandbox = Sandbox::with_manifest(
        "project = 'p'\njobs.j = { jar = 'target/app.jar', driver = { main = 'a.Main' } }",
    );
    sandbox.rjob("validate").success().says("target/app.jar").stdout_has("with 1 warning");
    sandbox.rjob("validate --strict").exits(1).says("target/app.jar");
}

#[test]
fn a_missing_manifest_or_file_is_named() {
    let sandbox = Sandbox::new();
    sandbox.rjob("validate").exits(1).says("rjob init");
    sandbox.rjob("validate -f gone.yaml").exits(1).says("cannot read gone.yaml");
    sandbox.write("rjob.toml", format!("{JOB}files = 'words.txt'"));
    sandbox.rjob("validate").exits(1).says("words.txt").says("rjob.toml:7");
}

#[test]
fn toml_and_yaml_render_the_same_bytes() {
    let sandbox = Sandbox::with_manifest(JOB);
    sandbox.write(
        "other.yaml",
        "jobs:
  count:  # keys in another order
    properties: {acme.a: x < y, acme: {version: 1.10}}
    streaming: {reducer: wc -l, mapper: cat}
    output: out
    input: [in]
project: p",
    );
    for format in ["xml", "options", "json"] {
        let render = |file| sandbox.rjob(&format!("render count --format {format} -f {file}"));
        let from_toml = render("rjob.toml").success().stdout_has("1.10");
        assert_eq!(from_toml.stdout, render("other.yaml").success().stdout);
    }
}

#[test]
fn schema_prints_the_schema_with_no_project() {
    assert_eq!(Sandbox::new().rjob("schema").success().stdout, rjob::manifest::schema());
}

#[test]
fn graph_draws_fleets_or_their_instances() {
    let sandbox = Sandbox::with_manifest(
        r#"project = 'p'
defaults.classes = {}
jobs.end = { input = 'parts', output = 'end' }
jobs.part = { for-each.x = ['a', '"<b>`'], input = 'in', output = 'parts/{{ x }}' }
jobs.mail = { input = 'in', output = 'mail', after = 'end' }"#,
    );
    let fleets = "flowchart LR
  j0[[\"part (2 jobs)\"]]
  j1[\"end\"]
  j2[\"mail\"]
  j0 --> j1
  j1 -.-> j2
";
    assert_eq!(sandbox.rjob("graph").success().stdout, fleets);
    let instances = sandbox.rjob("graph +end --expand").success().never_says("mail");
    instances.stdout_has("j1[\"part/#34;#60;b#62;#96;\"]").stdout_has("j1 --> j2");
    let json = sandbox.rjob("graph mail --format json").success().json();
    assert_eq!(
        json["jobs"],
        serde_json::json!([{ "name": "mail", "needs": ["end"], "reads": [] }])
    );
}

#[test]
fn init_writes_a_project_that_runs_at_once() {
    // A cluster in the environment must not draw the first run away from this machine.
    let sandbox = Sandbox::new().with_env("HADOOP_CONF_DIR", "/nonexistent");
    for (format, folder) in [("toml", "Größe 1"), ("yaml", "2027")] {
        sandbox
            .rjob(&format!("init '{folder}' --format {format}"))
            .success()
            .stdout_has("rjob apply");
        crate::examples::apply_once(&sandbox, &format!("-C '{folder}'"));
        sandbox.rjob(&format!("cat views -C '{folder}'")).success().stdout_has("/home\t3\n");
        assert!(sandbox.read(&format!("{folder}/rjob.{format}")).contains("./rjob.schema.json\n"));
        assert_eq!(sandbox.read(&format!("{folder}/rjob.schema.json")), rjob::manifest::schema());
    }
}

#[test]
fn init_overwrites_nothing() {
    for existing in ["rjob.yml", "sum.awk"] {
        let sandbox = Sandbox::new();
        sandbox.write(existing, "mine").rjob("init").exits(1).says(existing);
        assert_eq!(std::fs::read_dir(sandbox.root()).unwrap().count(), 1);
    }
    let sandbox = Sandbox::new();
    sandbox.write(".gitignore", "mine").rjob("init").success();
    assert_eq!(sandbox.read(".gitignore"), "mine");
}

#[test]
fn a_bad_manifest_changes_nothing() {
    let sandbox = Sandbox::with_manifest(JOB);
    sandbox.write("in/a.txt", "x\n").rjob("apply --yes").success();
    let before = sandbox.read("out/part-00000");
    sandbox.write("in/b.txt", "y\n");
    for (line, cause) in [("reducres = 2", "unknown key"), ("input = 'in'", "duplicate key")] {
        sandbox.write("rjob.toml", format!("{JOB}{line}")).rjob("apply --yes").exits(1).says(cause);
        assert_eq!(sandbox.read("out/part-00000"), before);
    }
}
