//! The classes that come with Hadoop, from the table that `hadoop_classes.py` writes.

use std::sync::{Arc, LazyLock, OnceLock};

use super::class::{Class, ClassKind, Handler};
use super::class_path::Ancestry;
use super::signature::Signature;

/// One line of the table, parsed when it is first needed.
struct Row {
    name: &'static str,
    facts: &'static str,
    class: OnceLock<Option<Arc<Class>>>,
    ancestry: OnceLock<Arc<Ancestry>>,
}

/// Sorted by name. A name that ends in a dot is a package.
static ROWS: LazyLock<Vec<Row>> = LazyLock::new(|| {
    let lines = include_str!("hadoop-classes.tsv").lines().filter(|line| !line.starts_with('#'));
    let rows = lines.map(|line| {
        let (name, facts) = line.split_once('\t').unwrap_or((line, ""));
        Row { name, facts, class: OnceLock::new(), ancestry: OnceLock::new() }
    });
    rows.collect()
});

fn row(name: &str) -> Option<&'static Row> {
    ROWS.binary_search_by_key(&name, |row| row.name).ok().map(|index| &ROWS[index])
}

/// A class that can play a part in a job, or a supertype of one.
pub(super) fn class(name: &str) -> Option<Arc<Class>> {
    let row = row(name)?;
    row.class.get_or_init(|| parse(row).map(Arc::new)).clone()
}

/// Where the ancestry of one of these classes is kept, which is the same for every job.
pub(super) fn ancestry(name: &str) -> Option<&'static OnceLock<Arc<Ancestry>>> {
    Some(&row(name)?.ancestry)
}

/// The names that [`class`] knows.
pub(super) fn names() -> impl Iterator<Item = &'static str> {
    ROWS.iter().map(|row| row.name).filter(|name| !name.ends_with('.'))
}

/// Whether a class lies in a package of the JDK, of Hadoop, or of a library that Hadoop brings.
pub(super) fn is_in_provided_package(name: &str) -> bool {
    name.match_indices('.').any(|(dot, _)| row(&name[..=dot]).is_some())
}

fn parse(row: &Row) -> Option<Class> {
    let (flags, signature) = row.facts.split_once('\t')?;
    let kind = match flags.chars().next()? {
        'C' => ClassKind::Constructible,
        'N' => ClassKind::NeedsArguments,
        'A' => ClassKind::Abstract,
        _ => ClassKind::Interface,
    };
    Some(Class {
        name: row.name.to_owned(),
        kind,
        signature: Signature::parse(signature)?,
        handler: if flags.contains('c') { Handler::Typed } else { Handler::Untyped },
        needs_hadoop_1: false,
        has_main: flags.contains('m'),
        java_release: None,
        references: Vec::new(),
    })
}
