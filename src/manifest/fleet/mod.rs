//! Expands each job of the manifest into its instances.

mod after;
mod axis;
mod table;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(super) use after::check_after;
use axis::Point;
use itertools::Itertools as _;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::decode::{decode, invalid};
use super::files::Files;
use super::layers::{self, Layers};
use super::model::Flag;
use super::resolve;
use super::template::{Expressions, Scope, Variables, has_expressions};
use super::time::Time;
use super::tree::{Entry, Node, ScalarKind};
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{Job, Origins};

/// How many jobs a project may have, before `when` drops any.
const MAX_JOBS: usize = 250_000;

/// How large the keys of all jobs may be once they are filled in, in bytes.
const MAX_TOTAL_SIZE: usize = 1 << 30;

fn too_many_jobs(span: &Span) -> Diagnostic {
    Diagnostic::error("limit", "the project would have more than 250,000 jobs")
        .at(span)
        .with_help("shorten a range, take a longer step, or split the project")
}

/// What all the jobs of a project are expanded with.
pub(super) struct Expander<'a> {
    pub files: &'a Files,
    pub layers: &'a Layers<'a>,
    pub expressions: &'a Expressions<'a>,
    pub variables: &'a Variables,
    /// Variables from the command line, which win over a job's own.
    pub overrides: &'a Variables,
    pub now: Timestamp,
    pub spent: Spent,
}

/// How much of each limit the jobs so far have used.
#[derive(Default)]
pub(super) struct Spent {
    jobs: AtomicUsize,
    size: AtomicUsize,
}

/// One entry of `jobs`, with what its instances share. A job with no axes has one instance.
pub(super) struct Fleet<'a> {
    entry: &'a Entry,
    keys: Node,
    when: Option<Node>,
    variables: Variables,
    axes: Vec<Arc<str>>,
    origins: Arc<Origins>,
    pub instances: Vec<Instance>,
}

/// A value for each axis.
#[derive(Clone, Default)]
pub(super) struct Instance(Vec<Arc<Point>>);

impl Instance {
    fn zone(&self) -> Option<&TimeZone> {
        self.0.iter().find_map(|point| point.zone.as_ref())
    }

    /// When the period of its first time axis ends.
    fn end(&self) -> Option<jiff::ZonedDateTime> {
        let time = self.0.iter().find_map(|point| Time::parse(&point.label))?;
        self.zone().unwrap_or(&TimeZone::UTC).to_zoned_datetime(time.last_second()).ok()
    }
}

impl Fleet<'_> {
    pub fn name_of(&self, instance: &Instance) -> String {
        std::iter::once(&self.entry.key).chain(instance.0.iter().map(|it| &it.label)).join("/")
    }
}

impl<'a> Expander<'a> {
    /// Merges a job's layers and multiplies its axes. An axis may use those before it.
    pub fn fleet(&self, entry: &'a Entry) -> Result<Fleet<'a>, Diagnostic> {
        let merged = self.layers.merged(entry)?;
        let mut fleet = Fleet {
            entry,
            keys: merged.without(&["vars", "for-each", "when"]),
            when: merged.get("when").cloned(),
            variables: Variables::of_job(merged.entries_at("vars"), self.variables, self.overrides),
            axes: merged.entries_at("for-each").iter().map(|it| Arc::clone(&it.key)).collect(),
            origins: resolve::origins(&entry.key_span, &merged),
            instances: vec![Instance::default()],
        };
        for axis in merged.entries_at("for-each") {
            fleet.instances = self.multiply(&fleet, axis)?;
        }
        let count = fleet.instances.len();
        if self.spent.jobs.fetch_add(count, Ordering::Relaxed) + count > MAX_JOBS {
            return Err(too_many_jobs(&entry.key_span));
        }
        if let Some(age) = entry.node.get("freeze-after")
            && fleet.instances.first().is_some_and(|first| first.end().is_none())
        {
            return Err(invalid("`freeze-after` needs an axis of dates", &age.span)
                .with_help("to run a job only once, write `rerun = \"never\"`"));
        }
        Ok(fleet)
    }

    fn multiply(&self, fleet: &Fleet<'_>, axis: &Entry) -> Result<Vec<Instance>, Diagnostic> {
        let (mut product, mut rest) = (Vec::new(), &fleet.instances[..]);
        while let Some(first) = rest.first() {
            let mut scope = self.scope(fleet, first, Node::clone);
            let points = axis::points(&scope.render(&axis.node)?, self.files, self.now)?;
            let alike;
            (alike, rest) = rest.split_at(if scope.has_read_an_axis() { 1 } else { rest.len() });
            if product.len() + points.len() * alike.len() > MAX_JOBS {
                return Err(too_many_jobs(&axis.key_span));
            }
            product.extend(alike.iter().cartesian_product(&points).map(|(prefix, point)| {
                Instance([&prefix.0, std::slice::from_ref(point)].concat())
            }));
        }
        Ok(product)
    }

    /// The variables of an instance, whose axes' values pass through `view`.
    fn scope<'s>(
        &'s self,
        fleet: &'s Fleet<'_>,
        instance: &'s Instance,
        view: fn(&Node) -> Node,
    ) -> Scope<'s> {
        let axes = fleet.axes.iter().zip(&instance.0);
        let axes = axes.map(|(name, point)| (&**name, point.value_of(&view(&point.node))));
        Scope::new(self.expressions, self.variables).in_job(
            (&fleet.entry.key, &fleet.variables),
            axes.collect(),
            instance.zone(),
        )
    }

    /// The keys of an instance with their templates filled in, unless `when` drops it.
    pub fn keys(
        &self,
        fleet: &Fleet<'_>,
        instance: &Instance,
    ) -> Result<Option<Node>, Vec<Diagnostic>> {
        let mut scope = self.scope(fleet, instance, Node::clone);
        if let Some(when) = &fleet.when {
            let holds = scope.render(when).and_then(|when| decode::<Flag>(&when));
            if !holds.map_err(|error| vec![error])?.0 {
                return Ok(None);
            }
        }
        let keys = match has_expressions(&fleet.keys) {
            true => layers::settle(&scope.render_job(&fleet.keys)?),
            false => fleet.keys.clone(),
        };
        self.charge(fleet, instance, &keys).map_err(|error| vec![error])?;
        self.check_paths(fleet, instance, &keys).map_err(|error| vec![error])?;
        Ok(Some(keys))
    }

    /// The job that an instance stands for, unless `when` drops it.
    pub fn job(
        &self,
        fleet: &Fleet<'_>,
        instance: &Instance,
    ) -> Result<Option<Job>, Vec<Diagnostic>> {
        let Some(keys) = self.keys(fleet, instance)? else {
            return Ok(None);
        };
        let facts = resolve::Instance {
            name: fleet.name_of(instance),
            fleet: &fleet.entry.key,
            origins: Arc::clone(&fleet.origins),
            end: keys.get("freeze-after").and_then(|_| instance.end()),
            now: self.now,
        };
        resolve::job(facts, &keys, self.files).map(Some)
    }

    /// Counts an instance towards the limit. The first stands for its whole fleet, so that a
    /// runaway is refused before it has filled the memory.
    fn charge(
        &self,
        fleet: &Fleet<'_>,
        instance: &Instance,
        keys: &Node,
    ) -> Result<(), Diagnostic> {
        let size = keys.size();
        let total = self.spent.size.fetch_add(size, Ordering::Relaxed) + size;
        let is_first = std::ptr::eq(instance, &fleet.instances[0]);
        if total > MAX_TOTAL_SIZE || (is_first && size * fleet.instances.len() > MAX_TOTAL_SIZE) {
            return Err(Diagnostic::error("limit", "the jobs' keys would take more than 1 GB")
                .at(&fleet.entry.key_span)
                .with_help("put large data in a file, and ship it with `files`"));
        }
        Ok(())
    }

    /// Refuses an empty cell or a `..` that takes a path out of the folder meant for it. Such a path
    /// has more gaps than it has with a plain name in the cell.
    fn check_paths(
        &self,
        fleet: &Fleet<'_>,
        instance: &Instance,
        keys: &Node,
    ) -> Result<(), Diagnostic> {
        let cells = instance.0.iter().flat_map(|point| point.node.entries());
        let doubtful: Vec<_> = cells.filter(|cell| is_doubtful(&cell.node)).collect();
        if doubtful.is_empty() {
            return Ok(());
        }
        let mut scope = self.scope(fleet, instance, with_plain_cells);
        for key in ["input", "output", "wait-for"] {
            let (Some(written), Some(actual)) = (fleet.keys.get(key), keys.get(key)) else {
                continue;
            };
            if scope.render(written).is_ok_and(|plain| gaps(&plain) < gaps(actual)) {
                let columns = doubtful.iter().map(|cell| &cell.key).join("` or `");
                let message = format!("`{columns}` is empty or holds `..`, which moves the {key}");
                return Err(Diagnostic::error("axis-value", message)
                    .at(&doubtful[0].node.span)
                    .with_help(format!("correct the value: it is used at {}", written.span)));
            }
        }
        Ok(())
    }
}

fn is_doubtful(cell: &Node) -> bool {
    cell.text().is_some_and(|text| matches!(text, "" | ".") || text.split('/').contains(&".."))
}

fn with_plain_cells(point: &Node) -> Node {
    if !point.is_table() {
        return point.clone();
    }
    let cells = point.entries().iter().map(|cell| match is_doubtful(&cell.node) {
        true => cell.holding(Node::scalar(ScalarKind::Text, "name", &cell.node.span)),
        false => cell.clone(),
    });
    Node::table(cells.collect::<Vec<_>>(), &point.span)
}

/// How many components of the paths below `node` name no folder of their own.
fn gaps(node: &Node) -> usize {
    match node.text() {
        Some(path) => path.split('/').filter(|name| matches!(*name, "" | "." | "..")).count(),
        None => node.children().map(gaps).sum(),
    }
}
