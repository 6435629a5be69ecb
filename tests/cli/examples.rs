//! Every `rjob` line in an `sh` block of the docs, and so every example of `--help`, is run. A local
//! target stands in for `prod`.

use crate::docs::{blocks, pages};
use crate::help::assert_parses;
use crate::support::{Outcome, Sandbox};
use crate::{on_a_terminal, shell_line};

/// Importing a past run needs a history server, so a cluster test of `import` runs that.
const PAST_RUN: &str = "job_1700000000000_0042 ";

/// A job with named outputs, which only a driver can have.
const SPLIT: &str = r#"project = "docs"

[jobs.split]
jar = "split.jar"
output = { good = "good", rejects = "rejects" }
driver.args = ["{{ output.good }}", "{{ output.rejects }}"]
"#;

/// The jobs and target that the examples name.
const MANIFEST: &str = r#"project = "docs"
targets = { local = { default = true }, prod = { local = true } }
defaults.streaming.mapper = "cat"

[jobs.sessions]
for-each = { day = { from = "2026-12-31", to = "2027-01-01" }, region = ["eu"] }
input = "in"
output = "sessions/{{ day }}/{{ region }}"

[jobs.monthly]
for-each.month = ["2026-12"]
input = "sessions/{{ month }}-*/*"
output = "monthly/{{ month }}"

[jobs.top-pages]
input = "sessions/*/*"
output = "top-pages"
"#;

const WORKFLOW: &str = "<workflow-app name='w'><start to='a'/><action name='a'><map-reduce>
  <streaming><mapper>cat</mapper></streaming><configuration>
  <property><name>mapred.input.dir</name><value>/in</value></property>
  <property><name>mapred.output.dir</name><value>/out/${day}</value></property>
  </configuration></map-reduce><ok to='end'/><error to='end'/></action><end name='end'/>
  </workflow-app>";

const COORDINATOR: &str = "<coordinator-app name='c' frequency='${coord:days(1)}'
  start='2027-01-01T00:00Z' end='2030-01-01T00:00Z' timezone='UTC'><action><workflow>
  <app-path>${app}</app-path><configuration><property><name>day</name>
  <value>${coord:formatTime(coord:nominalTime(), 'yyyyMMdd')}</value></property></configuration>
  </workflow></action></coordinator-app>";

fn project() -> Sandbox {
    let sandbox = Sandbox::with_manifest(MANIFEST);
    sandbox.write("in/a.txt", "a\t1\n");
    let set_up = "set -e; rjob apply --yes; rjob render top-pages > past.xml
        git init -q; git add rjob.toml; git -c user.name=a -c user.email=a@example.com commit -qm a
        git update-ref refs/remotes/origin/main HEAD
        mkdir -p ~/.zfunc ~/.local/share/bash-completion/completions";
    Outcome::of(sandbox.program("bash").args(["-c", &shell_line(set_up)])).success();
    sandbox
}

/// A folder with things to import, and no manifest.
fn before_rjob(project: &Sandbox) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("nightly.sh", "mapred streaming -input in -output out -mapper cat\n")
        .write("in/a.txt", "a\n")
        .write("out/_SUCCESS", "")
        .write("workflow.xml", WORKFLOW)
        .write("coordinator.xml", COORDINATOR)
        .write("job.properties", "app=/apps/w\n")
        .write("job_1700000000000_0042_conf.xml", project.read("past.xml"));
    sandbox
}

#[test]
fn the_commands_in_the_docs_run() {
    let (project, split) = (project(), Sandbox::with_manifest(SPLIT));
    split.write("rejects/part-00000", "bad record\n");
    let mut ran = 0;
    let blocks = pages().into_iter().flat_map(|page| blocks(&page));
    for (_, block) in blocks.filter(|(language, _)| language == "sh") {
        let starts_afresh = block.starts_with("rjob init") || block.starts_with("rjob import");
        let fresh = starts_afresh.then(|| before_rjob(&project));
        for line in block.lines().filter(|line| line.starts_with("rjob ")) {
            assert_parses(line);
            if !line.contains(PAST_RUN) {
                let usual = if line.starts_with("rjob cat split") { &split } else { &project };
                on_a_terminal(fresh.as_ref().unwrap_or(usual), &line[5..], "y\n").success();
                ran += 1;
            }
        }
    }
    assert!(ran >= 50, "only {ran} commands were found");
}
