//! What one job's decision must know of the jobs that it needs.

use std::collections::BTreeMap;

use super::Action;
use crate::hadoop::glob::Glob;
use crate::hadoop::path::FsPath;

/// Where a needed job stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its output is there, and stays.
    Settled,
    /// This apply gives it a new output.
    Pending,
    /// It cannot be relied on, and this apply does not change that.
    Stuck,
}

impl Standing {
    /// The standing of a job that would get `action`, were it selected.
    pub fn of(action: Action, is_selected: bool) -> Self {
        match action {
            _ if is_selected && action.is_work() => Self::Pending,
            Action::Unchanged | Action::Rerun | Action::Restore => Self::Settled,
            Action::Create | Action::Attach | Action::Wait | Action::Failed | Action::Blocked => {
                Self::Stuck
            }
        }
    }
}

/// The jobs that one job needs.
#[derive(Debug, Default)]
pub struct Upstream<'a> {
    pub(super) stuck: Vec<&'a str>,
    pub(super) pending: Vec<&'a str>,
    /// The outputs that the job reads, each with its maker and whether it is pending.
    outputs: BTreeMap<&'a str, (&'a str, bool)>,
}

impl<'a> Upstream<'a> {
    /// Adds a needed job, with its outputs if they are read.
    pub fn add(&mut self, name: &'a str, standing: Standing, read_outputs: &'a [FsPath]) {
        match standing {
            Standing::Stuck => self.stuck.push(name),
            Standing::Pending if !read_outputs.is_empty() => self.pending.push(name),
            Standing::Pending | Standing::Settled => {}
        }
        let maker = (name, standing == Standing::Pending);
        self.outputs.extend(read_outputs.iter().map(|output| (output.as_str(), maker)));
    }

    /// The job whose output holds `path`, and whether that is pending.
    pub(super) fn maker_of(&self, path: &FsPath) -> Option<(&'a str, bool)> {
        let path = path.as_str();
        let mut ends = path.match_indices('/').map(|(at, _)| at).chain([path.len()]);
        ends.find_map(|end| self.outputs.get(&path[..end])).copied()
    }

    /// Whether a pending job replaces `path`.
    pub(super) fn replaces(&self, path: &FsPath) -> bool {
        !self.pending.is_empty() && self.maker_of(path).is_some_and(|(_, is_pending)| is_pending)
    }

    /// Whether a pending job writes where `pattern` looks.
    pub(super) fn may_provide(&self, pattern: &FsPath) -> bool {
        let Ok(glob) = Glob::parse(pattern) else {
            return false;
        };
        glob.alternatives().iter().any(|segments| {
            let literal = segments.iter().map_while(|segment| segment.literal());
            let top = literal.fold(FsPath::root(), |path, name| path.join(name));
            let mut below = self
                .outputs
                .range(top.as_str()..)
                .take_while(|(path, _)| path.starts_with(top.as_str()));
            self.replaces(&top)
                || below.any(|(path, (_, is_pending))| {
                    *is_pending
                        && segments
                            .iter()
                            .zip(path.split('/').skip(1))
                            .all(|(segment, name)| segment.matches(name))
                })
        })
    }
}
