//! Included files, and how defaults, templates and targets merge.

use rjob::job::ArtifactSource;

use crate::project::{job, toml};

const LAYERED: &str = "
defaults = { queue = 'd', name = 'd', description = 'd', tags = 'd', env = { A = 'd', B = 'd' } }
templates.base = { queue = 'base', reducers = 1, tags = 'base', input = ['/a', '/b'] }
templates.one = { extends = 'base', queue = 'one', reducers = 2, name = 'one' }
templates.two = { extends = 'base', queue = 'two', classes.mapper = 'a.M', keep = 2 }
[jobs.j]
extends = ['one', 'two']
input = '/c'
output = '/out'
classes.reducer = 'a.R'
env.B = 'job'
keep = 4
attempts = 4
[targets.prod]
defaults = { name = 'prod', keep = 3, tags = ['prod', 'd'] }
jobs.j = { attempts = 5 }
";

#[test]
fn later_layers_win() {
    let job = toml(LAYERED).job();
    assert_eq!(job.description.as_deref(), Some("d"));
    assert_eq!((job.queue.as_deref(), job.reducers), (Some("two"), Some(2)));
    assert_eq!(job.display_name.as_deref(), Some("prod"));
    assert_eq!((job.policy.keep, job.policy.attempts), (4, 5));
    assert_eq!(job.tags, ["d", "base", "prod"]);
    let settings = job.settings();
    let keys = ["input", "env.A", "env.B", "classes.mapper", "classes.reducer"];
    assert_eq!(keys.map(|key| &*settings[key]), ["/c", "d", "job", "a.M", "a.R"]);
    assert_eq!(["env.A", "queue", "env.B"].map(|key| job.origin(key).line()), [3, 6, 12]);
    assert_eq!(toml(LAYERED).on("local").job().policy.attempts, 4);
}

#[test]
fn unset_drops_what_earlier_layers_gave() {
    let settings = job("unset = ['queue', 'files', 'properties.io.sort.mb', 'heapsize.client']
files = 'own'
[defaults]
queue = 'q'
files = 'shared'
heapsize = 100
properties = { 'mapreduce.task.io.sort.mb' = 1, kept = 2 }")
    .settings();
    let keys: Vec<_> = settings.keys().filter(|key| !key.contains("put")).collect();
    let expected =
        ["files", "heapsize.map", "heapsize.reduce", "kind", "properties.kept", "streaming.mapper"];
    assert_eq!((keys, &*settings["files"]), (expected.map(String::from).iter().collect(), "own"));
    job("unset = 'qeue'").fails("unknown-key", &[":6", "`queue`"]);
    job("unset = 'streaming.reduce'").fails("unknown-key", &[":6", "`reducer`"]);
}

#[test]
fn values_merge_however_they_are_spelled() {
    let settings = job("heapsize.reduce = '4g'
properties = { 'a.b' = 'job', 'mapreduce.task.io.sort.mb' = 2 }
env = '{{ more }}'
secrets.s.file = 'f'
vars.more.B = 'job'
[defaults]
heapsize = '1g'
properties = { a.b = 'default', a.c = 'default', 'io.sort.mb' = 1 }
env.A = 'default'
secrets.s.env = 'S'")
    .settings();
    for (key, value) in [
        ("heapsize.map", "1024"),
        ("heapsize.reduce", "4096"),
        ("properties.a.b", "job"),
        ("properties.a.c", "default"),
        ("properties.mapreduce.task.io.sort.mb", "2"),
        ("env.A", "default"),
        ("env.B", "job"),
        ("secrets.s", "file f"),
    ] {
        assert_eq!(settings[key], value, "{key}");
    }
}

#[test]
fn a_replaced_value_is_not_rendered() {
    assert_eq!(job("queue = 'q'\n[defaults]\nqueue = '{{ undefined }}'").settings()["queue"], "q");
}

#[test]
fn references_between_tables_are_checked() {
    job("extends = 'jva'\n[templates.java]").fails("unknown-template", &[":6", "`java`"]);
    toml("templates.a.extends = 'a'").fails("cycle", &["a -> a"]);
    job("[targets.t.jobs.k]").fails("unknown-job", &[":6", "`j`"]);
    job("after = 'jj/2026'").fails("unknown-job", &[":6", "`j`"]);
    toml("[jobs.'a/b']").fails("invalid-value", &["cannot be a name"]);
    let chain: String =
        (0..100).map(|n| format!("templates.t{n}.extends = 't{}'\n", n + 1)).collect();
    assert_eq!(toml(&format!("{chain}[templates.t100]")).errors()[0].code, "limit");
}

#[test]
fn included_files_add_jobs_whose_local_paths_start_beside_them() {
    let case = toml("include = ['**/*.yaml', 'jobs/a.yaml', '*.toml']\ntemplates.t.files = 'top'")
        .with_file("jobs/b/b.yaml", "jobs: {b: {extends: t, files: '{{ v }}', driver: {main: M}}}")
        .with_file("jobs/a.yaml", "vars: {v: own}\njobs: {a: {driver: {main: M}}}")
        .with_file("jobs/.#a.yaml", "[an editor's");
    let jobs = case.project().jobs;
    assert_eq!([&jobs[0].name, &jobs[1].name], ["a", "b"]);
    let paths = jobs[1].files.iter().map(|file| match &file.source {
        ArtifactSource::Local(path) => path.absolute(),
        other => panic!("{other:?}"),
    });
    assert_eq!(paths.collect::<Vec<_>>(), ["top", "jobs/b/own"].map(|it| case.sandbox.path(it)));
}

#[test]
fn includes_are_checked() {
    let including =
        |content: &str| toml("include = 'a.yaml'\nvars.v = 1").with_file("a.yaml", content);
    including("vars: {v: 2}").fails("duplicate-key", &["a.yaml:1", "rjob.toml:3"]);
    including("targets: {}").fails("unknown-key", &["a.yaml:1", "included file"]);
    including("jobs: {a: {qeue: q}}").fails("unknown-key", &["a.yaml:1", "`queue`"]);
    toml("include = 'gone.yaml'").fails("unreadable-file", &["rjob.toml:2", "gone.yaml"]);
    let warnings = toml("include = 'jobs/*.yaml'").project().warnings;
    assert_eq!(warnings.iter().map(|warning| warning.code).collect::<Vec<_>>(), ["empty-include"]);
}

#[test]
fn explain_gives_masked_values_with_their_origins() {
    let case = toml(
        "# A fleet of one.
defaults = { queue = 'etl', files = 'a', properties.db.password = 'hunter2' }
[jobs.j]
for-each.n = [7]
output = '/out/{{ n }}'
reducers = '{{ n }}'
files = 'b'
driver = { main = 'M', args = ['--token', 'hunter2', '{{ output }}'] }",
    );
    let file = case.sandbox.path("rjob.toml");
    let expected = r#"[jobs."j/7"]
queue = "etl"                                             # rjob.toml:3
files = [
  "a",                                                    # rjob.toml:3
  "b",                                                    # rjob.toml:8
]
properties."db.password" = "(sensitive)"                  # rjob.toml:3
output = "/out/7"                                         # rjob.toml:6
reducers = 7                                              # rjob.toml:7
driver.main = "M"                                         # rjob.toml:9
driver.args = ["--token", "(sensitive)", "{{ output }}"]  # rjob.toml:9
"#;
    assert_eq!(rjob::manifest::explain(&file, &case.options(), &["j/7"]).unwrap(), expected);
}
