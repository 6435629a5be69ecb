//! The folder names that hold an output's state.
//!
//! A head is `_SERIAL.PHASE.CURRENT.INCOMING.NOTE`, and must fit in the 255 bytes of a name.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools as _;

use super::{Digest, Fingerprint};

const NONE: &str = "none";

/// How a version names the project that owns it.
pub fn project_mark(project: &str) -> String {
    Digest::default().text(project).finish()[..8].to_owned()
}

/// One output, as one run made it or as it was adopted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    /// The id of the run, which names its record.
    pub id: String,
    /// What it was made from.
    pub fingerprint: Fingerprint,
    /// The hash of its files' names, sizes and times; none until its run has ended well.
    pub signature: Option<String>,
    /// The [mark](project_mark) of its project.
    pub project: String,
}

/// Something that is on its way to the trash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doomed {
    /// The retained data of the version with this id.
    Retained(String),
    /// The folder of the run with this id.
    Run(String),
}

/// What is being done to an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Nothing. All work starts from here.
    Idle,
    /// The output is moved aside, for a run that writes in its place.
    Clear(Version),
    /// A run is claimed.
    Run(Version),
    /// The incoming data and the output are both moved into the head.
    Take(Option<Version>),
    /// The incoming data is moved to the output's path.
    Put(Option<Version>),
    /// Something is moved to the trash.
    Drop(Doomed),
}

/// Why a fingerprint is not to be run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Note {
    /// Its runs failed this many times in a row.
    Failed(Fingerprint, u16),
    /// Its run was killed.
    Killed(Fingerprint),
    /// It was wanted when the output was rolled back.
    Rejected(Fingerprint),
}

/// An output's state. Renaming it is a compare-and-swap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Head {
    /// Rises with each rename, so that no name ever comes back.
    pub serial: u64,
    /// What is being done.
    pub phase: Phase,
    /// The version that was last published.
    pub current: Option<Version>,
    /// What is not to be run.
    pub note: Option<Note>,
}

impl Head {
    /// The head of an output that rjob has done nothing to.
    pub const FIRST: Self = Self { serial: 0, phase: Phase::Idle, current: None, note: None };

    /// The head that follows this one, in `phase`.
    pub fn then(&self, phase: Phase) -> Self {
        Self { serial: self.serial.saturating_add(1), phase, ..self.clone() }
    }

    /// The version that is being made or swapped in.
    pub fn incoming(&self) -> Option<&Version> {
        match &self.phase {
            Phase::Clear(version) | Phase::Run(version) => Some(version),
            Phase::Take(version) | Phase::Put(version) => version.as_ref(),
            Phase::Idle | Phase::Drop(_) => None,
        }
    }

    /// Whether the current or the incoming version has this id.
    pub fn names(&self, id: &str) -> bool {
        self.current.iter().chain(self.incoming()).any(|version| version.id == id)
    }

    /// How many runs of `fingerprint` have failed in a row.
    pub fn failures_of(&self, fingerprint: &Fingerprint) -> u16 {
        match &self.note {
            Some(Note::Failed(failed, count)) if failed == fingerprint => *count,
            _ => 0,
        }
    }
}

/// A version whose data lies inside the head.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retained {
    /// The head's serial when it moved in: the newest has the highest.
    pub serial: u64,
    /// What it is.
    pub version: Version,
}

impl Retained {
    /// The name of the folder that holds the version's output number `index`.
    pub(super) fn name(&self, index: usize) -> String {
        format!("_{}.{}.{index}", self.serial, self.version)
    }

    /// The version and output number that a folder holds.
    pub(super) fn parse(name: &str) -> Option<(Self, usize)> {
        let (serial, version, index) = name.strip_prefix('_')?.split('.').collect_tuple()?;
        let retained = Self { serial: serial.parse().ok()?, version: version.parse().ok()? };
        Some((retained, index.parse().ok()?))
    }
}

/// Ids become path components, so a name that holds anything else is refused.
pub(super) fn parse_id(text: &str) -> Result<String, ()> {
    let is_id =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_id { Ok(text.to_owned()) } else { Err(()) }
}

fn show(value: Option<&impl ToString>) -> String {
    value.map_or_else(|| NONE.to_owned(), ToString::to_string)
}

fn optional<T: FromStr>(text: &str) -> Result<Option<T>, ()> {
    (text != NONE).then(|| text.parse().map_err(drop)).transpose()
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}-{}-{}-{}",
            self.id,
            self.fingerprint,
            show(self.signature.as_ref()),
            self.project
        )
    }
}

impl FromStr for Version {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (id, fingerprint, signature, project) = text.split('-').collect_tuple().ok_or(())?;
        Ok(Self {
            id: parse_id(id)?,
            fingerprint: fingerprint.parse()?,
            signature: optional(signature)?,
            project: parse_id(project)?,
        })
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed(fingerprint, count) => write!(f, "f{count}-{fingerprint}"),
            Self::Killed(fingerprint) => write!(f, "k-{fingerprint}"),
            Self::Rejected(fingerprint) => write!(f, "r-{fingerprint}"),
        }
    }
}

impl FromStr for Note {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (kind, fingerprint) = text.split_once('-').ok_or(())?;
        let fingerprint = fingerprint.parse()?;
        match kind {
            "k" => Ok(Self::Killed(fingerprint)),
            "r" => Ok(Self::Rejected(fingerprint)),
            _ => Ok(Self::Failed(
                fingerprint,
                kind.strip_prefix('f').ok_or(())?.parse().map_err(drop)?,
            )),
        }
    }
}

impl fmt::Display for Head {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let incoming = show(self.incoming());
        let (phase, subject) = match &self.phase {
            Phase::Idle => ("idle", incoming),
            Phase::Clear(_) => ("clear", incoming),
            Phase::Run(_) => ("run", incoming),
            Phase::Take(_) => ("take", incoming),
            Phase::Put(_) => ("put", incoming),
            Phase::Drop(Doomed::Retained(id)) => ("drop", format!("data-{id}")),
            Phase::Drop(Doomed::Run(id)) => ("drop", format!("run-{id}")),
        };
        let (current, note) = (show(self.current.as_ref()), show(self.note.as_ref()));
        write!(f, "_{}.{phase}.{current}.{subject}.{note}", self.serial)
    }
}

impl FromStr for Head {
    type Err = ();

    fn from_str(name: &str) -> Result<Self, ()> {
        let fields = name.strip_prefix('_').ok_or(())?.split('.');
        let (serial, phase, current, subject, note) = fields.collect_tuple().ok_or(())?;
        let phase = match (phase, subject.split_once('-')) {
            ("idle", None) => Phase::Idle,
            ("clear", _) => Phase::Clear(subject.parse()?),
            ("run", _) => Phase::Run(subject.parse()?),
            ("take", _) => Phase::Take(optional(subject)?),
            ("put", _) => Phase::Put(optional(subject)?),
            ("drop", Some(("data", id))) => Phase::Drop(Doomed::Retained(parse_id(id)?)),
            ("drop", Some(("run", id))) => Phase::Drop(Doomed::Run(parse_id(id)?)),
            _ => return Err(()),
        };
        let serial = serial.parse().map_err(drop)?;
        let head = Self { serial, phase, current: optional(current)?, note: optional(note)? };
        // A head is renamed by its spelling, so another spelling of it would never move.
        if head.to_string() == name { Ok(head) } else { Err(()) }
    }
}
