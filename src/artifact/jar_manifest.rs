//! A jar's META-INF/MANIFEST.MF.

use itertools::Itertools as _;

/// Attributes that tell of the build, not of the code. Records depend on this list.
const STAMPS: [&str; 13] = [
    "ant-version",
    "archiver-version",
    "bnd-lastmodified",
    "bundle-version",
    "created-by",
    "gradle-version",
    "implementation-build",
    "implementation-build-date",
    "implementation-version",
    "manifest-version",
    "originally-created-by",
    "specification-version",
    "tool",
];
const STAMP_PREFIXES: [&str; 4] = ["build-", "built-", "git-", "scm-"];

/// A manifest's attributes, with lower-case names: the main section's first.
#[derive(Debug, Default)]
pub(super) struct JarManifest {
    sections: Vec<Vec<(String, String)>>,
}

impl JarManifest {
    pub(super) fn parse(bytes: &[u8]) -> Self {
        // Lines are folded at 72 bytes, even within a character, so they are joined before decoding.
        let mut lines: Vec<Vec<u8>> = Vec::new();
        for line in bytes.split(|&byte| byte == b'\n') {
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            match (line.strip_prefix(b" "), lines.last_mut()) {
                (Some(rest), Some(last)) => last.extend(rest),
                _ => lines.push(line.to_vec()),
            }
        }
        let attribute = |line: &Vec<u8>| {
            let line = String::from_utf8_lossy(line);
            let (name, value) = line.split_once(':').unwrap_or((&line, ""));
            (name.to_ascii_lowercase(), value.trim().to_owned())
        };
        let sections =
            lines.split(Vec::is_empty).map(|lines| lines.iter().map(attribute).collect());
        Self { sections: sections.collect() }
    }

    /// An attribute of the main section, by its lower-case name.
    pub(super) fn get(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.sections.first()?.iter().find(|(name, _)| name == wanted)?;
        Some(value)
    }

    /// The attributes other than build stamps, in an order that does not depend on the build tool.
    pub(super) fn essence(&self) -> String {
        let sections = self.sections.iter().map(|section| {
            let kept = section.iter().filter(|(name, _)| {
                !STAMPS.contains(&name.as_str())
                    && !STAMP_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
            });
            kept.map(|(name, value)| format!("{name}:{value}\n")).sorted().join("")
        });
        sections.filter(|section| !section.is_empty()).sorted().join("\n")
    }
}
