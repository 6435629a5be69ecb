//! Variables, with the layers that set them merged.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use crate::manifest::layers::merge;
use crate::manifest::tree::{Entry, Node};

/// The variables that rjob sets, besides axes.
pub(in crate::manifest) const GIVEN_NAMES: [&str; 3] = ["project", "target", "job"];

/// The variables of a project, or those that one job sets.
#[derive(Default)]
pub(in crate::manifest) struct Variables(IndexMap<Arc<str>, Variable>);

/// A variable. It is rendered only when it is used.
pub(super) struct Variable {
    pub node: Node,
    /// Its result, once found, for all scopes that agree on the names that it read.
    pub shared: OnceLock<Evaluated>,
}

#[derive(Clone)]
pub(super) struct Evaluated {
    pub value: minijinja::Value,
    pub reads: Arc<[Arc<str>]>,
}

impl Variables {
    /// Lays entries over each other. Later wins.
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let mut all = Self::default();
        for entry in entries {
            all.lay(&entry.key, &entry.node);
        }
        all
    }

    /// A job's variables: `own` over those of `project`, and under `overrides`.
    pub fn of_job(own: &[Entry], project: &Self, overrides: &Self) -> Self {
        let mut all = Self::default();
        for Entry { key, node, .. } in own {
            let [below, above] = [project, overrides].map(|it| it.get(key).map(|it| &it.node));
            [below, Some(node), above].into_iter().flatten().for_each(|node| all.lay(key, node));
        }
        all
    }

    fn lay(&mut self, name: &Arc<str>, node: &Node) {
        let node = self.get(name).map_or_else(|| node.clone(), |below| merge(&below.node, node));
        self.0.insert(Arc::clone(name), Variable { node, shared: OnceLock::new() });
    }

    pub(super) fn get(&self, name: &str) -> Option<&Variable> {
        self.0.get(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }
}
