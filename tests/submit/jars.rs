//! The Java that these tests run, and the files that it looks for.

use std::path::PathBuf;

use flate2::write::GzEncoder;

use crate::support::{Jar, Sandbox};

fn constant(package: &str, class: &str, text: &str) -> PathBuf {
    let body = format!("public static String text() {{ return {text:?}; }}");
    let source = format!("package {package}; public class {class} {{ {body} }}");
    Jar::new().file(&format!("{package}/{class}.java"), source).build()
}

/// Puts `probe.jar`, its libjar, and the files that `Probe` reads into a project. The jar's
/// Main-Class is `OldCount`, and one of its dependencies lies inside it.
pub fn add_probe(sandbox: &Sandbox) {
    let library = constant("lib", "Greeting", "hello");
    let nested = constant("nested", "Farewell", "goodbye");
    let probe = Jar::new()
        .file("probe/Errand.java", include_str!("java/Errand.java"))
        .file("probe/Halves.java", include_str!("java/Halves.java"))
        .file("probe/Hasty.java", include_str!("java/Hasty.java"))
        .file("probe/OldCount.java", include_str!("java/OldCount.java"))
        .file("probe/PlainMain.java", include_str!("java/PlainMain.java"))
        .file("probe/Probe.java", include_str!("java/Probe.java"))
        .file("lib/nested.jar", std::fs::read(&nested).unwrap())
        .main_class("probe.OldCount")
        .against(&library)
        .against(nested);
    sandbox
        .copy(probe.build(), "probe.jar")
        .copy(library, "lib/greeting.jar")
        .write("data/look up, now.txt", "linked")
        .write("data/tree/deep/leaf.txt", "in a folder")
        .write("data/geo.tgz", tarball([("cities/nl.txt".to_owned(), b"unpacked".to_vec())]));
}

pub fn tarball(entries: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), flate2::Compression::none()));
    for (name, content) in entries {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        header.set_mode(0o644);
        archive.append_data(&mut header, name, &content[..]).unwrap();
    }
    archive.into_inner().unwrap().finish().unwrap()
}

/// Text that a shell, YARN's launch script, Hadoop's own expansion or XML would change.
pub const AWKWARD: &str = "a  b 'c' \"d\" $HOME `id` $(id) \\n <LOG_DIR> & * ; é\nsecond line";

/// The keys, in TOML, that ship all of [`add_probe`] and set what `Probe` looks for.
pub fn probe_keys() -> String {
    format!(
        r#"
        jar = "probe.jar"
        libjars = "lib/*.jar"
        files = ["data/look up, now.txt#lookup", "data/look up, now.txt#cost$HOME", "data/tree"]
        archives = "data/geo.tgz#geo"
        env.PROBE = {AWKWARD:?}
        secrets.password = {{ env = "PASSWORD" }}
        properties."probe.value" = {AWKWARD:?}
        properties."probe.links" = "lookup,cost$HOME,tree/deep/leaf.txt,geo/cities/nl.txt"
        properties."mapreduce.output.textoutputformat.separator" = "\u0001"
        "#
    )
}

/// The value of the secret in [`probe_keys`].
pub const PASSWORD: &str = "open-sesame-7";

/// What `Probe` writes under [`probe_keys`] in a JVM whose heap is `heap`, as sorted lines.
pub fn probe_findings(heap: &[&str]) -> Vec<String> {
    let awkward = AWKWARD.replace('\n', "<LF>");
    let java_hash = |hash: i32, byte: u8| hash.wrapping_mul(31).wrapping_add(byte.into());
    let secret = PASSWORD.bytes().fold(0, java_hash).to_string();
    let findings = [
        ("cost$HOME", "linked"),
        ("env", &awkward),
        ("geo/cities/nl.txt", "unpacked"),
        ("libjar", "hello"),
        ("lookup", "linked"),
        ("nested", "goodbye"),
        ("property", &awkward),
        ("secret", &secret),
        ("tree/deep/leaf.txt", "in a folder"),
    ];
    let findings = findings.into_iter().chain(heap.iter().map(|heap| ("heap", *heap)));
    sorted(&findings.map(|(key, value)| format!("{key}\u{1}{value}\n")).collect::<String>())
}

pub fn sorted(text: &str) -> Vec<String> {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    lines.sort();
    lines
}
