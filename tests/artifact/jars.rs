//! A jar's identity, and jars that are damaged.

use rjob::artifact::Library;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime};

use crate::fixture::{Loaded, mutate, zip, zip_with};
use crate::support::Sandbox;

const MANIFEST: &str = "META-INF/MANIFEST.MF";

/// The digests of a jar, used as the job's jar and as a libjar.
#[track_caller]
fn digests(name: &str, jar: &[u8]) -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(name, jar);
    let keys = format!("jar = '{name}'\nlibjars = '{name}'\ndriver = {{ main = 'a.A' }}");
    Loaded::one(&sandbox, &keys).digests().into_values().collect()
}

#[test]
fn a_rebuilt_jar_has_the_same_digests() {
    let later = SimpleFileOptions::default()
        .compression_method(CompressionMethod::Stored)
        .last_modified_time(DateTime::from_date_and_time(2030, 1, 2, 3, 4, 6).unwrap())
        .large_file(true);
    let first = zip(&[
        (
            MANIFEST,
            b"Manifest-Version: 1.0\r\nBuilt-By: ada\r\nMain-Class: a.A\r\nSealed: true\r\n\r\n",
        ),
        ("a/A.class", b"one"),
        ("a/B.class", b"two"),
        ("lib/inner.jar", &zip(&[("c/C.class", b"three")])),
        ("META-INF/maven/a/a/pom.properties", b"version=1.0"),
    ]);
    let rebuilt = zip_with(
        &[
            ("lib/inner.jar", &zip_with(&[("c/C.class", b"three")], later)),
            ("a/", b""),
            ("a/B.class", b"two"),
            ("a/A.class", b"one"),
            ("git.properties", b"git.commit.id=4f2a9c1"),
            ("META-INF/maven/a/a/pom.properties", b"version=1.1"),
            (
                MANIFEST,
                b"Sealed: true\nBuild-Jdk: 17\nMain-Class: a\n .A\nImplementation-Version: 1.1\n",
            ),
        ],
        later,
    );
    let with_launcher = [b"#!/bin/sh\nexec java -jar \"$0\"\n", rebuilt.as_slice()].concat();
    assert_eq!(digests("app-1.0.jar", &first), digests("app-1.1.jar", &rebuilt));
    assert_eq!(digests("app-1.0.jar", &first), digests("app.jar", &with_launcher));
}

#[test]
fn every_change_of_code_changes_the_digests() {
    // These two words have the same length and the same CRC-32.
    let variants = [
        zip(&[("a/A.class", b"plumless")]),
        zip(&[("a/A.class", b"buckeroo")]),
        zip(&[("a/B.class", b"plumless")]),
        zip(&[("a/A.class", b"plumless"), ("empty.txt", b"")]),
        zip(&[("a/A.class", b"plumless"), (MANIFEST, b"Main-Class: a.A\n")]),
        zip(&[("a/A.class", b"plumless"), (MANIFEST, b"Multi-Release: true\n")]),
        zip(&[("a/A.class", b"plumless"), ("lib/x.jar", &zip(&[("c", b"plumless")]))]),
        zip(&[("a/A.class", b"plumless"), ("lib/x.jar", &zip(&[("c", b"buckeroo")]))]),
        zip(&[("a/A.class", b"plumless"), ("lib/x.jar", b"not a jar")]),
    ];
    let all = variants.iter().flat_map(|jar| digests("a.jar", jar).into_iter().enumerate());
    assert_eq!(all.collect::<std::collections::HashSet<_>>().len(), 2 * variants.len());
}

#[test]
fn a_large_jar_is_hashed_whole_on_several_threads() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut contents: Vec<(String, Vec<u8>)> = (0..300)
        .map(|n| (format!("c/{n:03}.class"), vec![0; if n == 7 { 300_000 } else { 3_000 }]))
        .collect();
    contents.iter_mut().for_each(|(_, content)| random.fill(content));
    let entries: Vec<_> = contents.iter().map(|(name, bytes)| (&**name, &**bytes)).collect();
    let sandbox = Sandbox::new();
    sandbox.write("a.jar", zip(&entries));
    let artifacts = Loaded::one(&sandbox, "jar = 'a.jar'\ndriver = { main = 'A' }").artifacts();
    let found = artifacts.shipped[0].local().unwrap().jar_entries().unwrap();
    assert_eq!(found.len(), entries.len());
    for (entry, (name, content)) in found.iter().zip(entries) {
        assert_eq!(entry.name, name);
        assert_eq!(entry.hash.to_le_bytes(), blake3::hash(content).as_bytes()[..8]);
    }
}

#[test]
fn a_damaged_jar_is_an_error_or_has_its_true_contents() {
    let text = b"a line that compresses well\n".repeat(20);
    let inner = zip(&[("c/C.class", &text)]);
    let sound =
        zip(&[(MANIFEST, b"Main-Class: a.A\n"), ("a/A.class", &text), ("lib/i.jar", &inner)]);
    let sandbox = Sandbox::new();
    let loaded = Loaded::one(&sandbox, "jar = 'a.jar'\ndriver = {}");
    let mut random = fastrand::Rng::with_seed(2);
    let mut refused = 0;
    for _ in 0..1500 {
        sandbox.write("a.jar", mutate(&sound, &mut random));
        let artifacts = Library::default().load(loaded.job());
        if let Some(problem) = artifacts.problems.first() {
            assert_eq!(problem.code, "corrupt-jar");
            refused += 1;
            continue;
        }
        let entries = artifacts.shipped[0].local().unwrap().jar_entries().unwrap();
        for entry in entries.iter().filter(|entry| entry.name == "a/A.class") {
            assert_eq!(entry.hash.to_le_bytes(), blake3::hash(&text).as_bytes()[..8]);
        }
    }
    assert!(refused > 750, "{refused}");
}

#[test]
fn a_temporary_folder_that_cannot_be_written_is_not_blamed_on_the_jar() {
    let sandbox = Sandbox::new();
    let absent = sandbox.path("absent");
    let sandbox = sandbox.with_env("TMPDIR", absent);
    sandbox.write("a.jar", zip(&[("lib/i.jar", &zip(&[("c/C.class", b"c")]))]));
    Loaded::one(&sandbox, "jar = 'a.jar'\ndriver = { main = 'A' }");
    sandbox
        .rjob("validate")
        .failure()
        .says("no-temporary-file")
        .says("TMPDIR")
        .never_says("corrupt");
}
