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
    assert_eq!(names.sorted().collect::<Vec<_>>(), ["streaming", "wordcount"]);
}

#[test]
fn streaming() {
    let sandbox = example("streaming");
    apply_once(&sandbox, "");
    let expected = "/docs\t2\n/home\t3\n/pricing\t1\n/signup\t1\n";
    assert_eq!(sandbox.read("out/views/part-00000"), expected);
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
