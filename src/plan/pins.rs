//! Hashes the facts that a job's action rests on, so that a saved plan can tell when they move.

use super::{Pins, Upstream};
use crate::hadoop::path::Namespace;
use crate::observe::Observation;
use crate::store::{Digest, Fingerprint};

impl Pins {
    /// Pins what was seen, less the input that pending jobs are about to replace.
    pub fn of(seen: &Observation, upstream: &Upstream<'_>, namespace: &Namespace) -> Self {
        let mut inputs = Digest::default();
        for input in &seen.inputs {
            let staying = input
                .listed
                .files
                .iter()
                .filter(|file| !upstream.replaces(&namespace.locate(file.path())));
            match upstream.pending.is_empty() {
                true => inputs.text(&input.listed.hash),
                false => inputs.text(&Fingerprint::hash_files(staying)),
            };
        }
        let head = seen.head.as_ref().map(ToString::to_string).unwrap_or_default();
        Self {
            settings: Digest::default().pairs(&seen.spec.settings).finish(),
            artifacts: Digest::default().pairs(&seen.spec.artifacts).finish(),
            inputs: inputs.finish(),
            output: Digest::default()
                .text(&head)
                .text(seen.signature.as_deref().unwrap_or_default())
                .finish(),
        }
    }

    /// Which facts differ in `now`, in words.
    pub fn moved(&self, now: &Self) -> Vec<&'static str> {
        let facts = [
            (self.settings != now.settings, "settings"),
            (self.artifacts != now.artifacts, "artifacts"),
            (self.inputs != now.inputs, "input"),
            (self.output != now.output, "output"),
        ];
        facts.into_iter().filter(|(has_moved, _)| *has_moved).map(|(_, fact)| fact).collect()
    }
}
