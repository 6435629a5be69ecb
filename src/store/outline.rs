//! A jar's content in a few hundred hashes: small enough for every record, and exact about the job's
//! own classes.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools as _;
use serde::{Deserialize, Serialize};

use super::Digest;
use crate::artifact::{JarEntry, JobArtifacts, LocalFile, Location, Role};
use crate::job::{ClassRole, Job, JobKind};

/// The most entries that are listed one by one.
const MOST_ENTRIES: usize = 500;

/// Hashes by entry name or, ending in a slash, by folder.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outline(BTreeMap<String, String>);

impl Outline {
    fn new(entries: &[JarEntry], own_folder: &str) -> Self {
        let is_own =
            |entry: &JarEntry| !own_folder.is_empty() && entry.name.starts_with(own_folder);
        let own_count = entries.iter().filter(|entry| is_own(entry)).count();
        let mut groups: BTreeMap<&str, Digest> = BTreeMap::new();
        for entry in entries {
            let name = entry.name.as_str();
            let group = match is_own(entry) {
                _ if entries.len() <= MOST_ENTRIES => name,
                true if own_count <= MOST_ENTRIES => name,
                true => folder_of(name, usize::MAX),
                false => folder_of(name, 2),
            };
            let group = if group.is_empty() { "./" } else { group };
            groups.entry(group).or_default().text(name).number(entry.hash);
        }
        let hashes = groups
            .into_iter()
            .map(|(group, digest)| (group.to_owned(), digest.finish()[..8].to_owned()));
        Self(hashes.collect())
    }

    /// Each entry or folder that differs in `now`, with `added`, `removed` or `changed`.
    pub fn differences<'a>(&'a self, now: &'a Self) -> Vec<(&'a str, &'static str)> {
        let names = self.0.keys().merge(now.0.keys()).dedup();
        let differences = names.filter_map(|name| {
            let how = match (self.0.get(name), now.0.get(name)) {
                (before, after) if before == after => return None,
                (Some(_), Some(_)) => "changed",
                // The jar grew or shrank past the limit, so the two list this part differently.
                (None, _) if self.lists_otherwise(name) => return None,
                (_, None) if now.lists_otherwise(name) => return None,
                (None, _) => "added",
                (_, None) => "removed",
            };
            Some((name.as_str(), how))
        });
        differences.sorted_by_key(|(_, how)| *how != "changed").collect()
    }

    fn lists_otherwise(&self, name: &str) -> bool {
        if name.ends_with('/') {
            let mut below = self.0.range(name.to_owned()..).map(|(listed, _)| listed);
            return below.next().is_some_and(|listed| listed.starts_with(name));
        }
        [2, usize::MAX].iter().any(|&depth| self.0.contains_key(folder_of(name, depth)))
    }
}

/// The first `depth` folders of an entry's name, with the final slash.
fn folder_of(name: &str, depth: usize) -> &str {
    let end = name.match_indices('/').take(depth).last().map_or(0, |(at, _)| at + 1);
    &name[..end]
}

/// Makes each outline once, however many jobs share the jar.
#[derive(Default)]
pub struct Outlines(Mutex<HashMap<(String, String), Arc<Outline>>>);

impl Outlines {
    /// The outline of a job's jar, if that is a local file.
    pub fn of(&self, job: &Job, artifacts: &JobArtifacts) -> Option<Arc<Outline>> {
        let shipped = artifacts.shipped.iter().find(|shipped| shipped.role == Role::Jar)?;
        let Location::Local(jar) = &shipped.location else {
            return None;
        };
        let entries = jar.jar_entries()?;
        let own_class = own_class(job, jar).unwrap_or_default().replace('.', "/");
        let own_folder = folder_of(&own_class, 2);
        let mut made = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let outline = made.entry((jar.content_hash.clone(), own_folder.to_owned()));
        Some(Arc::clone(outline.or_insert_with(|| Arc::new(Outline::new(entries, own_folder)))))
    }
}

fn own_class<'a>(job: &'a Job, jar: &'a LocalFile) -> Option<&'a str> {
    let named = match &job.kind {
        JobKind::Classes(classes) => {
            classes.named.get(&ClassRole::Mapper).or(classes.named.get(&ClassRole::Reducer))
        }
        JobKind::Driver(driver) => driver.main.as_ref(),
        JobKind::Streaming(_) => None,
    };
    named.map(String::as_str).or(jar.main_class())
}
