//! Hadoop's configuration XML: site files, job.xml and a daemon's `/conf`.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use quick_xml::escape::{resolve_xml_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use regex::Regex;

use crate::diagnostic::{Diagnostic, Source, Span};

/// The most text that one configuration may hold, with its includes and entities expanded.
pub const SIZE_LIMIT: u64 = 16 << 20;
/// The most files that one configuration may include. This also ends a cycle.
const INCLUDE_LIMIT: usize = 64;

/// One `<property>`.
#[derive(Clone, Debug)]
pub struct Property {
    /// Its name, trimmed.
    pub name: String,
    /// Its value as written.
    pub value: String,
    /// Whether later resources may not override it.
    pub is_final: bool,
    /// Its `<source>` elements.
    pub sources: Vec<String>,
    /// Where it stands.
    pub span: Span,
}

/// The properties of a `<configuration>`, in order. XIncludes resolve against `folder`.
pub fn read_properties(
    source: &Arc<Source>,
    folder: Option<&Path>,
) -> Result<Vec<Property>, Diagnostic> {
    let mut found = Found::default();
    Document::new(source, folder, &mut found).read(Some("configuration"))?;
    Ok(found.properties)
}

/// Whether XML has a way to write every character of `text`.
pub fn can_hold(text: &str) -> bool {
    !text.contains(['\0', '\u{fffe}', '\u{ffff}'])
}

/// A `<configuration>` that Hadoop reads back as exactly these names and values.
pub(super) fn write_properties<'a>(properties: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let mut rows = String::new();
    let mut version = "1.0";
    for (name, value) in properties {
        for (markup, text) in [("  <property><name>", name), ("</name><value>", value)] {
            rows.push_str(markup);
            for character in text.chars() {
                match character {
                    '&' => rows.push_str("&amp;"),
                    '<' => rows.push_str("&lt;"),
                    '>' => rows.push_str("&gt;"),
                    '\t' | '\n' => rows.push(character),
                    // Written raw, these are refused, or are read as line feeds.
                    '\0'..='\u{1f}' | '\u{7f}'..='\u{9f}' | '\u{2028}' => {
                        if character < ' ' && character != '\r' {
                            version = "1.1";
                        }
                        rows.push_str(&format!("&#{};", u32::from(character)));
                    }
                    _ => rows.push(character),
                }
            }
        }
        rows.push_str("</value></property>\n");
    }
    format!(
        "<?xml version=\"{version}\" encoding=\"UTF-8\"?>\n<configuration>\n{rows}</configuration>\n"
    )
}

/// What a file and its includes have yielded so far.
#[derive(Default)]
struct Found {
    properties: Vec<Property>,
    includes: usize,
    added_bytes: u64,
}

/// One file, read as a stream of events as `Configuration.Parser` reads it.
struct Document<'a> {
    source: &'a Arc<Source>,
    folder: Option<&'a Path>,
    found: &'a mut Found,
    reader: Reader<&'a [u8]>,
    /// The bytes of the latest event.
    at: Range<usize>,
    entities: HashMap<String, String>,
}

impl<'a> Document<'a> {
    fn new(source: &'a Arc<Source>, folder: Option<&'a Path>, found: &'a mut Found) -> Self {
        let mut reader = Reader::from_str(source.text());
        reader.config_mut().expand_empty_elements = true;
        Self { source, folder, found, reader, at: 0..0, entities: HashMap::new() }
    }

    fn read(mut self, expected_root: Option<&str>) -> Result<(), Diagnostic> {
        let mut open: Vec<Range<usize>> = Vec::new();
        let mut has_root = false;
        let mut property: Option<Property> = None;
        let mut text = String::new();
        let mut missing_include = None;
        loop {
            match self.next()? {
                Event::Start(tag) => {
                    let name = tag.local_name().into_inner();
                    if let Some(root) = expected_root.filter(|root| !has_root && name != *root) {
                        let problem = format!("its root element is <{name}>, not <{root}>");
                        return Err(self.invalid(problem));
                    }
                    has_root = true;
                    open.push(self.at.clone());
                    match name {
                        "property" => property = Some(self.start_property(&tag)?),
                        "name" | "value" | "final" | "source" => text.clear(),
                        "fallback" => missing_include = None,
                        "include" => {
                            missing_include = self.include(&tag)?;
                            if missing_include.is_none() {
                                self.reader
                                    .read_to_end(tag.name())
                                    .map_err(|e| self.malformed(&e))?;
                                open.pop();
                            }
                        }
                        _ => {}
                    }
                }
                Event::End(tag) => {
                    let start = open.pop().unwrap_or_default().start;
                    match (tag.local_name().into_inner(), &mut property) {
                        ("name", Some(property)) => property.name = text.trim().to_owned(),
                        ("value", Some(property)) => property.value = std::mem::take(&mut text),
                        ("final", Some(property)) => property.is_final = text == "true",
                        ("source", Some(property)) => property.sources.push(text.clone()),
                        ("property", property) => {
                            let span = self.source.span(start..self.at.end);
                            let named = property.take().filter(|it| !it.name.is_empty());
                            self.found.properties.extend(named.map(|it| Property { span, ..it }));
                        }
                        ("include", _) => missing_include.take().map_or(Ok(()), Err)?,
                        _ => {}
                    }
                }
                Event::Text(content) => text.push_str(&content.xml10_content()),
                Event::CData(content) => text.push_str(&content.xml10_content()),
                Event::GeneralRef(name) => text.push_str(&self.unescape(&format!("&{};", &*name))?),
                Event::DocType(declarations) => self.declare_entities(&declarations)?,
                Event::Eof => break,
                _ => {}
            }
        }
        if let Some(unclosed) = open.pop() {
            self.at = unclosed;
            return Err(self.invalid("it ends before this element is closed"));
        }
        if has_root { Ok(()) } else { Err(self.invalid("it holds no <configuration> element")) }
    }

    fn next(&mut self) -> Result<Event<'a>, Diagnostic> {
        let event = self.reader.read_event();
        self.at = self.at.end..self.reader.buffer_position() as usize;
        event.map_err(|error| self.malformed(&error))
    }

    fn start_property(&self, tag: &BytesStart<'_>) -> Result<Property, Diagnostic> {
        Ok(Property {
            name: self.attribute(tag, "name")?.unwrap_or_default().trim().to_owned(),
            value: self.attribute(tag, "value")?.unwrap_or_default(),
            is_final: self.attribute(tag, "final")?.is_some_and(|value| value == "true"),
            sources: self.attribute(tag, "source")?.into_iter().collect(),
            span: self.source.span(self.at.clone()),
        })
    }

    fn attribute(&self, tag: &BytesStart<'_>, name: &str) -> Result<Option<String>, Diagnostic> {
        let Some(attribute) = tag.try_get_attribute(name).map_err(|e| self.malformed(&e))? else {
            return Ok(None);
        };
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        Ok(Some(value.map_err(|error| self.malformed(&error))?.into_owned()))
    }

    /// Reads an included file. If there is none, gives the error that a fallback would avert.
    fn include(&mut self, tag: &BytesStart<'_>) -> Result<Option<Diagnostic>, Diagnostic> {
        let Some(href) = self.attribute(tag, "href")? else { return Ok(None) };
        let file = href.strip_prefix("file:").unwrap_or(&href);
        if file.contains("://") {
            let error = self.invalid(format!("it includes {href}, and rjob fetches no includes"));
            return Err(error.with_help("save that file beside this one, and include it by name"));
        }
        let Some(path) = self.folder.map(|dir| dir.join(file)).filter(|path| path.exists()) else {
            let error = self.invalid(format!("it includes {href}, which does not exist"));
            return Ok(Some(error.with_help("copy that file too, or give the include a fallback")));
        };
        self.found.includes += 1;
        if self.found.includes > INCLUDE_LIMIT {
            let problem = format!("it includes itself, or more than {INCLUDE_LIMIT} files");
            return Err(self.invalid(problem));
        }
        let name = Path::new(self.source.name()).with_file_name(file).display().to_string();
        let source = Source::read(&path, name, SIZE_LIMIT)
            .map_err(|error| self.invalid(format!("its include {href} is unreadable: {error}")))?;
        self.spend(source.text().len())?;
        Document::new(&source, path.parent(), self.found).read(None)?;
        Ok(None)
    }

    fn declare_entities(&mut self, declarations: &str) -> Result<(), Diagnostic> {
        let entity = Regex::new(r#"<!ENTITY\s+(\S+)\s+(?:"([^"]*)"|'([^']*)')"#).expect("is valid");
        for (_, [name, value]) in entity.captures_iter(declarations).map(|it| it.extract()) {
            let value = self.unescape(value)?;
            if value.contains("<property") {
                return Err(self.invalid(format!("the entity `{name}` holds elements")));
            }
            self.entities.entry(name.to_owned()).or_insert(value);
        }
        Ok(())
    }

    fn unescape(&mut self, escaped: &str) -> Result<String, Diagnostic> {
        let references = escaped.split('&').filter_map(|rest| Some(rest.split_once(';')?.0));
        let added = references.filter_map(|name| self.entities.get(name)).map(String::len).sum();
        self.spend(added)?;
        let lookup = |name: &str| {
            resolve_xml_entity(name).or_else(|| self.entities.get(name).map(String::as_str))
        };
        Ok(unescape_with(escaped, lookup).map_err(|error| self.malformed(&error))?.into_owned())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Diagnostic> {
        self.found.added_bytes += bytes as u64;
        if self.found.added_bytes > SIZE_LIMIT {
            let limit = SIZE_LIMIT >> 20;
            return Err(self.invalid(format!("its includes and entities exceed {limit} MB")));
        }
        Ok(())
    }

    fn malformed(&self, error: &dyn std::error::Error) -> Diagnostic {
        self.invalid(error.source().unwrap_or(error))
    }

    fn invalid(&self, problem: impl std::fmt::Display) -> Diagnostic {
        let name = self.source.name();
        let message = format!("cannot read {name} as a Hadoop configuration: {problem}");
        Diagnostic::error("invalid-xml", message)
            .at(&self.source.span(self.at.clone()))
            .with_help("correct the file, or copy it from the cluster again")
    }
}
