//! Hadoop's property names, types and deprecations.
//!
//! The facts are in `properties.tsv`, which `Derive.java` writes from Hadoop's jars.

mod owned;
mod tuning;
mod value_type;

use std::collections::HashMap;
use std::sync::LazyLock;

pub use owned::{is_owned_by_rjob, key_for_owned};
pub use tuning::{is_tuning, significant_value};
pub use value_type::{ValueType, whole_number};

/// A property that Hadoop reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    /// Its current name.
    pub name: &'static str,
    /// How Hadoop parses it.
    pub value_type: ValueType,
    /// Its value in the `*-default.xml` files, unexpanded. Defaults that live in code are not here.
    pub default: Option<&'static str>,
}

#[derive(Default)]
struct Catalogue {
    known: HashMap<&'static str, Known>,
    successors: HashMap<&'static str, &'static str>,
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut catalogue = Catalogue::default();
    catalogue.known.reserve(4096);
    for row in include_str!("properties.tsv").lines().filter(|row| !row.starts_with('#')) {
        let mut fields = row.splitn(3, '\t');
        match (fields.next(), fields.next(), fields.next()) {
            (Some(name), Some("deprecated"), Some(successor)) => {
                catalogue.successors.insert(name, successor);
            }
            (Some(name), Some(type_name), default) => {
                let value_type = ValueType::named(type_name);
                catalogue.known.insert(name, Known { name, value_type, default });
            }
            _ => {}
        }
    }
    catalogue
});

/// The namespaces in which the catalogue holds every name of Hadoop's own.
const NAMESPACES: &[&str] = &["mapred.", "mapreduce.", "stream.", "yarn.app.mapreduce."];

/// Names that Hadoop completes at run time, with a variable's name, an index or a scheme.
const OPEN_FAMILIES: &[&str] = &[
    "mapred.child.env.",
    "mapred.join.define.",
    "mapred.queue.",
    "mapreduce.admin.user.env.",
    "mapreduce.aggregate.descriptor.",
    "mapreduce.chain.",
    "mapreduce.join.define.",
    "mapreduce.map.env.",
    "mapreduce.map.resource.",
    "mapreduce.multipleoutputs.",
    "mapreduce.outputcommitter.factory.scheme.",
    "mapreduce.reduce.env.",
    "mapreduce.reduce.resource.",
    "mapreduce.workflow.",
    "stream.recordreader.",
    "yarn.app.mapreduce.am.admin.user.env.",
    "yarn.app.mapreduce.am.env.",
    "yarn.app.mapreduce.am.resource.",
];

/// The successor of a deprecated name; any other name as it is.
pub fn current_name(name: &str) -> &str {
    CATALOGUE.successors.get(name).copied().unwrap_or(name)
}

/// Every deprecated name with its successor, in no order.
pub fn deprecations() -> impl Iterator<Item = (&'static str, &'static str)> {
    CATALOGUE.successors.iter().map(|(old, current)| (*old, *current))
}

/// What is known of a property, under its current name or a deprecated one.
pub fn lookup(name: &str) -> Option<&'static Known> {
    CATALOGUE.known.get(current_name(name))
}

/// A property's value in the `*-default.xml` files, unexpanded.
pub fn default_value(name: &str) -> Option<&'static str> {
    lookup(name)?.default
}

/// Whether a name lies in MapReduce's own namespaces although Hadoop does not read it. A library or
/// the job's own code still may.
pub fn is_unknown_to_hadoop(name: &str) -> bool {
    has_prefix(name, NAMESPACES) && !has_prefix(name, OPEN_FAMILIES) && lookup(name).is_none()
}

/// The current name of the property that an unknown name most likely stands for.
pub fn misspelling_of(name: &str) -> Option<&'static str> {
    if lookup(name).is_some() || has_prefix(name, OPEN_FAMILIES) {
        return None;
    }
    // Outside Hadoop's namespaces a name is probably the job's own, so only a slip counts.
    let allowed = if has_prefix(name, NAMESPACES) {
        (name.len() / 5).min(4)
    } else {
        (name.len() / 12).min(2)
    };
    let written = name.to_lowercase();
    let (_, nearest) = (CATALOGUE.known.keys().chain(CATALOGUE.successors.keys()))
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&written, &candidate.to_lowercase()), *candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()?;
    Some(current_name(nearest))
}

fn has_prefix(name: &str, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}
