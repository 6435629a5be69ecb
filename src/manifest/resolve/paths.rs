//! The paths that a job reads, writes and ships.

use indexmap::IndexMap;

use super::Reader;
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{Artifact, ArtifactSource, Input, InputSource, Output, WrittenPath};
use crate::manifest::decode::invalid;
use crate::manifest::model::{InputTable, List, OrTable, Text, items};

impl Reader<'_> {
    pub(super) fn artifacts(&mut self, key: &str, list: Option<List<String>>) -> Vec<Artifact> {
        let mut artifacts = Vec::<Artifact>::new();
        for (written, node) in items(list).iter().zip(self.keys.items_at(key)) {
            artifacts.extend(self.artifact(written, &node.span));
        }
        if artifacts.len() < 2 {
            return artifacts;
        }
        // Layers add up, so two of them may well name the same file.
        let identity = |artifact: &Artifact| (artifact.source.clone(), artifact.link.clone());
        itertools::Itertools::unique_by(artifacts.into_iter(), identity).collect()
    }

    pub(super) fn artifact(&mut self, written: &str, span: &Span) -> Option<Artifact> {
        let (path, link) = match written.rsplit_once('#') {
            Some((path, link)) => (path, Some(link)),
            None => (written, None),
        };
        if link.is_some_and(|link| matches!(link, "" | "." | "..") || link.contains('/')) {
            let help = "what follows `#` is a name in the task's folder, such as `words.txt#stop`";
            let error = invalid(format!("`{written}` has no usable link name"), span);
            self.errors.push(error.with_help(help));
            return None;
        }
        let (scheme, rest) = path.split_once(':').unwrap_or(("", path));
        self.keep(check_path(rest, span))?;
        let source = match scheme {
            "target" => ArtifactSource::Target(rest.to_owned()),
            "node" => ArtifactSource::Node(rest.to_owned()),
            "file" => ArtifactSource::Local(self.files.local_path(without_host(rest), span)),
            _ if !scheme.is_empty() && !scheme.contains('/') && rest.starts_with('/') => {
                ArtifactSource::Target(path.to_owned())
            }
            _ => ArtifactSource::Local(self.files.local_path(path, span)),
        };
        Some(Artifact { source, link: link.map(str::to_owned), span: span.clone() })
    }

    pub(super) fn inputs(&mut self, list: Vec<OrTable<Text, InputTable>>) -> Vec<Input> {
        let inputs = list.into_iter().zip(self.keys.items_at("input")).map(|(input, node)| {
            let (Text(path), mapper, input_format) = match input {
                OrTable::Plain(path) => (path, None, None),
                OrTable::Table(table) => (table.path, table.mapper, table.input_format),
            };
            let span = node.at("path").span.clone();
            self.keep(check_path(path.strip_prefix("file:").unwrap_or(&path), &span));
            let source = match path.strip_prefix("file:") {
                Some(rest) => InputSource::Local(self.files.local_path(without_host(rest), &span)),
                None => InputSource::Target(path),
            };
            Input { source, mapper, input_format, span }
        });
        inputs.collect()
    }

    pub(super) fn wait_for(&mut self, paths: Vec<String>) -> Vec<WrittenPath> {
        let paths = paths.into_iter().zip(self.keys.items_at("wait-for")).map(|(path, node)| {
            self.keep(check_path(&path, &node.span));
            WrittenPath { path, span: node.span.clone() }
        });
        paths.collect()
    }

    pub(super) fn outputs(
        &mut self,
        written: Option<OrTable<Text, IndexMap<String, Text>>>,
    ) -> Vec<Output> {
        let node = self.keys.at("output");
        let mut output = |name: Option<String>, Text(path)| {
            let span = name.as_ref().map_or(node, |name| node.at(name)).span.clone();
            self.keep(check_path(&path, &span));
            Output { name, path, span }
        };
        match written {
            None => Vec::new(),
            Some(OrTable::Plain(path)) => vec![output(None, path)],
            Some(OrTable::Table(named)) => {
                named.into_iter().map(|(name, path)| output(Some(name), path)).collect()
            }
        }
    }
}

/// The path of `file:///path`, given what follows the colon.
fn without_host(rest: &str) -> &str {
    rest.strip_prefix("//").unwrap_or(rest)
}

/// Refuses what is surely a slip, and would otherwise name some other path without a word.
fn check_path(path: &str, span: &Span) -> Result<(), Diagnostic> {
    if path.is_empty() {
        Err(invalid("the path is empty", span))
    } else if path.trim() != path || path.contains(char::is_control) {
        let message = format!("the path {path:?} holds stray white space or a control character");
        Err(invalid(message, span).with_help("remove it; several paths go in a list"))
    } else if path == "~" || path.starts_with("~/") {
        Err(invalid("`~` is not expanded in paths", span)
            .with_help("write a relative path, or {{ env('HOME') }}"))
    } else {
        Ok(())
    }
}
