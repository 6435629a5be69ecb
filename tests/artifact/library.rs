//! Globs, folders, link names and digests.

use std::sync::Arc;

use rjob::artifact::Location;

use crate::fixture::{Loaded, zip};
use crate::support::Sandbox;

const CAT: &str = "streaming = { mapper = \"cat\" }";

fn load(sandbox: &Sandbox, keys: &str) -> Loaded {
    Loaded::one(sandbox, &format!("{CAT}\n{keys}"))
}

fn links(sandbox: &Sandbox, keys: &str) -> Vec<String> {
    let artifacts = load(sandbox, keys).artifacts();
    assert!(artifacts.problems.is_empty(), "{:?}", artifacts.problems);
    artifacts.shipped.iter().map(|shipped| shipped.link.clone()).collect()
}

#[test]
fn globs_and_folders_expand_in_order() {
    let sandbox = Sandbox::new();
    sandbox.write("lib/b.jar", zip(&[("b", b"")])).write("lib/a.jar", zip(&[("a", b"")]));
    sandbox.write("lib/README", "").write("lib/.hidden.jar", "").write("odd [1].txt", "");
    for libjars in ["lib/*.jar", "lib/*", "lib", "**/?.jar"] {
        assert_eq!(links(&sandbox, &format!("libjars = '{libjars}'")), ["a.jar", "b.jar"]);
    }
    let files = "files = ['odd [1].txt', 'lib/README#read', 'lib', 'hdfs:///x/y.txt', 'lib']";
    assert_eq!(links(&sandbox, files), ["odd [1].txt", "read", "lib", "y.txt"]);
}

#[test]
fn a_folder_counts_by_names_and_contents_but_not_by_litter() {
    let sandbox = Sandbox::new();
    sandbox.write("pkg/b.py", "b").write("pkg/sub/a.py", "aa");
    let first = load(&sandbox, "files = 'pkg'");
    let before = first.digests();
    let artifacts = first.artifacts();
    let folder = artifacts.shipped[0].local().unwrap();
    assert_eq!(folder.members.as_deref().unwrap(), ["b.py", "sub/a.py"]);
    assert_eq!(folder.size, 3);

    sandbox.write("pkg/__pycache__/b.pyc", "x").write("pkg/sub/.DS_Store", "x");
    assert_eq!(load(&sandbox, "files = 'pkg'").digests(), before);
    assert!(folder.is_unchanged());
    std::fs::rename(sandbox.path("pkg/b.py"), sandbox.path("pkg/c.py")).unwrap();
    assert!(!folder.is_unchanged());
    assert_ne!(load(&sandbox, "files = 'pkg'").digests(), before);
}

#[test]
fn file_inputs_follow_hadoops_globs() {
    let sandbox = Sandbox::new();
    for name in ["a.txt", "b.txt", "c.txt", "_b.txt"] {
        sandbox.write(&format!("data/{name}"), name);
    }
    let keys = "input = ['/remote', 'file:data/{*b,a}.txt']";
    let loaded = load(&sandbox, keys);
    let names: Vec<_> = loaded.artifacts().local_inputs[&1].iter().map(|it| it.name()).collect();
    assert_eq!(names, ["a.txt", "b.txt"]);
    sandbox.write("data/c.txt", "changed");
    assert_eq!(load(&sandbox, keys).digests(), loaded.digests());
    sandbox.write("data/b.txt", "changed");
    assert_ne!(load(&sandbox, keys).digests()["input.1"], loaded.digests()["input.1"]);
}

#[test]
fn jobs_share_what_was_read() {
    let sandbox = Sandbox::new();
    sandbox.write("map.py", "");
    let loaded = Loaded::new(
        &sandbox,
        &format!(
            "[jobs.fleet]\n{CAT}\nfor-each = {{ n = [1, 2] }}\nfiles = 'map.py'\n\
             input = '/in'\noutput = '/out/{{{{ n }}}}'\n\
             [jobs.other]\n{CAT}\nfiles = 'map.py#m'\ninput = '/in'\noutput = '/other'"
        ),
    );
    let all: Vec<_> = loaded.project.jobs.iter().map(|job| loaded.library.load(job)).collect();
    assert!(Arc::ptr_eq(&all[0], &all[1]));
    let [Location::Local(a), Location::Local(b)] = [0, 2].map(|job| &all[job].shipped[0].location)
    else {
        panic!("{all:?}");
    };
    assert!(Arc::ptr_eq(a, b));
}

#[test]
fn what_cannot_be_shipped_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("mapper.py", "").write("a.jar", "text").write("b.jar", "");
    std::os::unix::fs::symlink("loop", sandbox.path("loop")).unwrap();
    for (keys, code, words) in [
        ("files = 'maper.py'", "missing-file", "did you mean `mapper.py`?"),
        ("files = 'loop'", "unreadable-file", "symbolic links"),
        ("archives = '*.tgz'", "missing-file", "matches nothing"),
        ("jar = 'target/x.jar'", "missing-jar", "build it"),
        ("jar = '*.jar'", "ambiguous-glob", "a.jar, b.jar"),
        ("files = '*.jar#one'", "ambiguous-glob", "`#link` takes one file"),
        ("jar = 'a.jar'", "corrupt-jar", "no zip file"),
        ("libjars = 'b.jar'", "corrupt-jar", "no zip file"),
        ("jar = '.'", "not-a-jar", "is a folder"),
        ("files = '[a'", "bad-glob", "not a valid glob"),
        ("files = '/dev/null'", "unreadable-file", "neither a regular file nor a folder"),
        ("input = 'file:nothing'", "input-missing", "does not exist"),
    ] {
        let artifacts = load(&sandbox, keys).artifacts();
        let [problem] = artifacts.problems.as_slice() else { panic!("{keys}: {artifacts:?}") };
        let text = format!("{} {}", problem.message, problem.help.as_deref().unwrap_or_default());
        assert_eq!(problem.code, code, "{keys}: {text}");
        assert!(text.contains(words), "{keys}: {text}");
        assert!(keys.contains(problem.span.as_ref().unwrap().text()), "{keys}");
    }
}

/// Records hold these hashes. If this test must change, every job reruns after an upgrade.
#[test]
fn digests_never_change() {
    let sandbox = Sandbox::new();
    let jar = zip(&[("a/A.class", b"a"), ("META-INF/MANIFEST.MF", b"Main-Class: a.A\n")]);
    sandbox.write("job.jar", zip(&[("lib/inner.jar", &jar)])).write("lib.jar", jar);
    sandbox.write("bots.txt", "bot\n").write("pkg/a.py", "pass\n").write("geo.tgz", "geo");
    let keys = "jar = 'job.jar'\nlibjars = 'lib.jar'\nfiles = ['bots.txt#bots', 'pkg']\n\
        archives = 'geo.tgz#geo'\ninput = 'file:bots.txt'";
    let digests = load(&sandbox, keys).digests();
    let lines: Vec<_> = digests.iter().map(|(key, hash)| format!("{key} {hash}")).collect();
    assert_eq!(
        lines,
        [
            "archives.geo c149ef992daecb937e88a3e74937f8eb",
            "files.bots 5510bc34c50383ade56703845b91a9d3",
            "files.pkg a9ef5033d8671f36c3c3e2c4d3c80a0f",
            "input.0 f692cbe7be7bdb8f6e7413d2260de97b",
            "jar c68240b3f64892358350fb1af62502f8",
            "libjars d1f7ed1913f4ebb5386a596048dd25f3"
        ]
    );
}
