//! Every example is applied, gives the right result, and then has nothing to do.

use std::path::Path;

use itertools::Itertools as _;

use crate::support::Sandbox;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");

/// A copy of an example, without the outputs of anyone who has tried it.
pub fn example(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(Path::new(EXAMPLES).join(name), "");
    std::fs::remove_dir_all(sandbox.path("out")).ok();
    sandbox
}

#[track_caller]
pub fn apply_once(sandbox: &Sandbox, options: &str) {
    sandbox.rjob(&format!("validate --strict {options}")).success();
    sandbox.rjob(&format!("plan --detailed-exitcode {options}")).exits(2);
    sandbox.rjob(&format!("apply --yes {options}")).success();
    sandbox.rjob(&format!("plan --detailed-exitcode {options}")).exits(0);
}

#[test]
fn no_example_lacks_a_test() {
    let entries = std::fs::read_dir(EXAMPLES).unwrap().map(|entry| entry.unwrap().path());
    let names =
        entries.filter(|path| path.is_dir()).map(|path| path.file_name().unwrap().to_owned());
    assert_eq!(
        names.sorted().collect::<Vec<_>>(),
        ["customers", "daily", "gitops", "streaming", "wordcount"]
    );
}

#[test]
fn streaming() {
    let sandbox = example("streaming");
    apply_once(&sandbox, "");
    let expected = "/docs\t2\n/home\t3\n/pricing\t1\n/signup\t1\n";
    assert_eq!(sandbox.read("out/views/part-00000"), expected);
}

#[test]
fn daily() {
    let sandbox = example("daily");
    apply_once(&sandbox, "");
    assert_eq!(sandbox.read("out/monthly/2026-11/part-00000"), "/docs\t1\n/home\t3\n");
    sandbox.write("logs/2026/11/30/late.log", "2026-11-30T23:59:59 GET /docs 200\n");
    sandbox.replace("rjob.toml", "2026-12-02", "2026-12-03");
    let actions = sandbox.actions().into_iter().filter(|(_, action)| action != "unchanged");
    let expected = "daily/2026-11-30 rerun, daily/2026-12-03 wait, \
        monthly/2026-11 rerun, monthly/2026-12 wait";
    assert_eq!(actions.map(|(job, action)| format!("{job} {action}")).join(", "), expected);
}

#[test]
fn customers() {
    let sandbox = example("customers");
    apply_once(&sandbox, "");
    assert_eq!(sandbox.read("out/us/acme/part-00000"), "anvil\t120 USD\nrope\t15 USD\n");
    assert!(sandbox.path("out/eu/globex/part-00001").exists());
    assert!(!sandbox.path("out/us/initech").exists());
}

#[test]
fn gitops() {
    let sandbox = example("gitops");
    apply_once(&sandbox, "");
    assert_eq!(sandbox.read("out/all-views/part-00000"), "/docs\t1\n/home\t3\n");
    assert_eq!(sandbox.read("out/errors/dt=2026-12-01/part-00000"), "404\t1\n500\t1\n");
    sandbox.rjob("validate --strict -t prod --now 2027-01-01").success().stdout_has("63 jobs");
}

#[test]
fn the_commands_of_the_workflow_and_the_crontab_parse() {
    let sandbox = example("gitops");
    let text = sandbox.read(".github/workflows/rjob.yml") + &sandbox.read("crontab");
    let commands = text.lines().filter_map(|line| {
        let (_, command) = line.split_once("run: rjob ").or(line.split_once("bin/rjob "))?;
        shlex::split(&format!("rjob {}", command.split(" >>").next()?))
    });
    let parsed = commands.map(<rjob::cli::args::Cli as clap::Parser>::try_parse_from);
    assert_eq!(parsed.map(Result::unwrap).count(), 4);
}

mod cluster {
    use super::{apply_once, example};
    use crate::support::Cluster;

    #[test]
    fn wordcount() {
        let (cluster, folder) = (Cluster::shared(), Cluster::shared().folder());
        let sandbox = example("wordcount").with_env("HADOOP_CONF_DIR", cluster.conf_dir());
        sandbox.replace("rjob.toml", "out/wordcount", &folder.path("counts"));
        apply_once(&sandbox, "");
        let counts = folder.output("counts");
        assert!(counts.contains("\nmill\t3\n") && counts.contains("\nthe\t5\n"), "{counts}");
    }
}
