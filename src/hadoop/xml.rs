//! Reads Hadoop's configuration XML: site files, job.xml and a daemon's `/conf`.

use std::path::Path;
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source, Span};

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
    _source: &Arc<Source>,
    _folder: Option<&Path>,
) -> Result<Vec<Property>, Diagnostic> {
    todo!()
}
