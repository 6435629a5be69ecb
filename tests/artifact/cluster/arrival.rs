//! Awkward words and environment values reach real tasks as they were written.

use super::with_jars;
use crate::support::Cluster;

const VALUES: [&str; 8] = [
    "it's \"quoted\"",
    "$HOME ${user.name} $(id) `id` \\$ \\",
    "a,B=c",
    "two\nlines X=1\n",
    "<LOG_DIR> <CPS> }} { {{",
    "",
    " padded\t",
    "plain",
];

/// A TOML string that no template reads: `{{` is written as an expression that gives it.
fn literal(text: &str) -> String {
    serde_json::to_string(&text.replace("{{", "{{ '{' ~ '{' }}")).unwrap()
}

#[test]
fn env_and_words_arrive_exactly() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    folder.put("in", "one line\n");
    let sandbox = with_jars();
    let env = VALUES.iter().enumerate().map(|(n, value)| format!("V{n} = {}", literal(value)));
    let env = env.collect::<Vec<_>>().join(", ");
    let words =
        VALUES.iter().chain(&["é"]).map(|word| literal(word)).collect::<Vec<_>>().join(", ");
    let shared = format!("input = \"{folder}/in\"\nreducers = 0\nenv = {{ {env} }}");
    // Not executable, and in hex because streaming would cut the lines at tabs. The assertion is the
    // ground for the warning `module-not-on-path`.
    sandbox.write("helper.py", "").write(
        "show.py",
        "#!/usr/bin/env python3\nimport importlib.util, os, sys\nsys.stdin.read()\n\
         assert os.path.exists('helper.py') and not importlib.util.find_spec('helper')\n\
         values = [os.environ['V%d' % n] for n in range(8)] + sys.argv[1:]\n\
         print(b'\\0'.join(map(os.fsencode, values)).hex())\n",
    );
    sandbox.write(
        "rjob.toml",
        format!(
            r#"project = "{name}"
{target}
[jobs.java]
{shared}
output = "{folder}/java"
jar = "acme.jar"
classes.mapper = "acme.Sound$ShowEnv"

[jobs.uber]
{shared}
output = "{folder}/uber"
jar = "acme.jar"
classes.mapper = "acme.Sound$ShowEnv"
properties = {{ "mapreduce.job.ubertask.enable" = true }}

[jobs.streaming]
{shared}
output = "{folder}/streaming"
files = ["show.py", "helper.py"]
streaming.mapper = ["show.py", {words}]
properties = {{ "mapreduce.job.ubertask.enable" = true, "mapreduce.job.maps" = 1 }}
"#,
            name = folder.name,
            target = cluster.target(),
        ),
    );
    sandbox.rjob("apply --yes").success();
    let joined = VALUES.join("\0");
    assert_eq!(folder.output("java"), format!("{joined}\0\n"));
    assert_eq!(folder.output("uber"), format!("{joined}\0\n"));
    let hex =
        format!("{joined}\0{joined}\0é").bytes().map(|it| format!("{it:02x}")).collect::<Vec<_>>();
    assert_eq!(folder.output("streaming").trim_end(), hex.concat());
}
