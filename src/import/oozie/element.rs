//! Oozie's XML, read by local names, since each schema version has a namespace of its own.

use roxmltree::{Document, Node, ParsingOptions};

use crate::diagnostic::{Diagnostic, Span};
use crate::import::CORRECT_IT;
use crate::import::estate::File;

const NODE_LIMIT: u32 = 200_000;
const DEPTH_LIMIT: usize = 32;

pub fn parse(file: &File) -> Result<Document<'_>, Diagnostic> {
    let refuse = |line: usize, problem: &str| {
        let message = format!("cannot read {} as Oozie's XML: {problem}", file.source.name());
        Diagnostic::error("import-syntax", message)
            .at(&file.source.line(line))
            .with_help(CORRECT_IT)
    };
    let options = ParsingOptions { nodes_limit: NODE_LIMIT, ..ParsingOptions::default() };
    let document =
        Document::parse_with_options(file.source.text(), options).map_err(|error| match error {
            roxmltree::Error::DtdDetected => refuse(1, "it has a DOCTYPE, which Oozie refuses too"),
            roxmltree::Error::NodesLimitReached => {
                refuse(1, &format!("it has more than {NODE_LIMIT} nodes"))
            }
            error => refuse(error.pos().row as usize, &error.to_string()),
        })?;
    match document.descendants().any(|node| node.ancestors().nth(DEPTH_LIMIT).is_some()) {
        true => Err(refuse(1, &format!("its elements nest deeper than {DEPTH_LIMIT}"))),
        false => Ok(document),
    }
}

/// An element, and the file that it is in.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub file: &'a File,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn root(file: &'a File, document: &'a Document<'a>) -> Self {
        Self { file, node: document.root_element() }
    }

    pub fn name(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// An attribute's value; empty if it is absent.
    pub fn attribute(self, name: &str) -> &'a str {
        self.node.attribute(name).unwrap_or_default().trim()
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        self.node.children().filter(Node::is_element).map(move |node| Self { node, ..self })
    }

    pub fn all(self, name: &'static str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |element| element.name() == name)
    }

    pub fn child(self, name: &'static str) -> Option<Self> {
        self.all(name).next()
    }

    /// The text, trimmed as Oozie trims it.
    pub fn text(self) -> String {
        let texts = self.node.children().filter(Node::is_text).filter_map(|node| node.text());
        texts.collect::<String>().trim().to_owned()
    }

    /// The names and `value` elements of the `property` children of the child called `list`.
    pub fn properties(self, list: &'static str) -> impl Iterator<Item = (String, Self)> {
        let properties = self.all(list).flat_map(|list| list.all("property"));
        properties
            .filter_map(|property| Some((property.child("name")?.text(), property.child("value")?)))
    }

    /// The first line of the element.
    pub fn span(self) -> Span {
        let range = self.node.range();
        let text = &self.file.source.text()[range.clone()];
        let length = text.find(['\r', '\n']).unwrap_or(text.len());
        self.file.source.span(range.start..range.start + length.min(200))
    }
}
