//! One finding, and the set that a command collects before it reports.

use std::fmt;
use std::ops::{Deref, DerefMut};

use indexmap::IndexMap;
use indicatif::HumanCount;

use super::Span;

/// Whether a finding stops the command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// A doubt.
    Warning,
    /// Certain to fail.
    Error,
}

/// A problem, where it is, and what to do about it. Boxed, so that it is cheap in a `Result`.
#[derive(Clone, Debug)]
pub struct Diagnostic(Box<Details>);

/// The parts of a [`Diagnostic`].
#[derive(Clone, Debug)]
pub struct Details {
    /// Whether it stops the command.
    pub severity: Severity,
    /// A stable kebab-case name, listed in `docs/checks.md`.
    pub code: &'static str,
    /// What is wrong, as a lower-case phrase.
    pub message: String,
    /// Where it is.
    pub span: Option<Span>,
    /// A few words shown at the span, such as what would have happened.
    pub label: Option<String>,
    /// The fix.
    pub help: Option<String>,
    /// The first job that it was found in.
    pub job: Option<String>,
    /// How many jobs share it.
    pub count: usize,
}

impl Diagnostic {
    /// A finding that stops the command.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            severity: Severity::Error,
            code,
            message: message.into(),
            span: None,
            label: None,
            help: None,
            job: None,
            count: 1,
        }))
    }

    /// A finding that the user may overrule.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        let mut finding = Self::error(code, message);
        finding.severity = Severity::Warning;
        finding
    }

    /// Points at a place.
    pub fn at(mut self, span: &Span) -> Self {
        self.span = Some(span.clone());
        self
    }

    /// Sets the words shown at the place.
    pub fn with_label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Sets the fix.
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Names the job that it was found in.
    pub fn in_job(mut self, name: impl Into<String>) -> Self {
        self.job = Some(name.into());
        self
    }
}

impl Deref for Diagnostic {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl DerefMut for Diagnostic {
    fn deref_mut(&mut self) -> &mut Details {
        &mut self.0
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.job, self.count) {
            (None, _) => f.write_str(&self.message),
            (Some(job), 1) => write!(f, "{} (job {job})", self.message),
            (Some(job), count) => {
                write!(f, "{} (job {job} and {} more)", self.message, HumanCount(count as u64 - 1))
            }
        }
    }
}

impl std::error::Error for Diagnostic {}

/// What makes two findings the same one: instances of a fleet share a span, though not a message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Identity {
    code: &'static str,
    span: Option<Span>,
    message: Option<String>,
}

/// Findings in the order found. Those that several jobs share at one place are kept once, with a
/// count.
#[derive(Clone, Debug, Default)]
pub struct Diagnostics(Box<IndexMap<Identity, Diagnostic>>);

impl Diagnostics {
    /// Adds a finding.
    pub fn push(&mut self, finding: Diagnostic) {
        let mut identity =
            Identity { code: finding.code, span: finding.span.clone(), message: None };
        let stands_alone = finding.span.is_none()
            || self
                .0
                .get(&identity)
                .is_some_and(|first| first.job == finding.job && first.message != finding.message);
        if stands_alone {
            identity.message = Some(finding.message.clone());
        } else if self.0.contains_key(&identity) {
            // A further finding at this place may already stand alone under its message.
            let alone = Identity { message: Some(finding.message.clone()), ..identity.clone() };
            if self.0.contains_key(&alone) {
                identity = alone;
            }
        }
        match self.0.get_mut(&identity) {
            Some(first) if first.job == finding.job => {}
            Some(first) => {
                first.count += finding.count;
                if finding.severity == Severity::Error {
                    first.severity = Severity::Error;
                }
            }
            None => {
                self.0.insert(identity, finding);
            }
        }
    }

    /// The findings.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.values()
    }

    /// Whether nothing was found.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether any finding is an error.
    pub fn has_errors(&self) -> bool {
        self.iter().any(|finding| finding.severity == Severity::Error)
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(finding: Diagnostic) -> Self {
        std::iter::once(finding).collect()
    }
}

impl Extend<Diagnostic> for Diagnostics {
    fn extend<I: IntoIterator<Item = Diagnostic>>(&mut self, findings: I) {
        findings.into_iter().for_each(|finding| self.push(finding));
    }
}

impl FromIterator<Diagnostic> for Diagnostics {
    fn from_iter<I: IntoIterator<Item = Diagnostic>>(findings: I) -> Self {
        let mut all = Self::default();
        all.extend(findings);
        all
    }
}

impl IntoIterator for Diagnostics {
    type Item = Diagnostic;
    type IntoIter = std::vec::IntoIter<Diagnostic>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_values().collect::<Vec<_>>().into_iter()
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&itertools::join(self.iter(), "; "))
    }
}

impl std::error::Error for Diagnostics {}

/// The candidate that `written` is most likely a misspelling of.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let written = written.to_lowercase();
    let allowed = (written.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(written.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}
