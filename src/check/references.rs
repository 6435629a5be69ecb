//! Whether the code that a job's classes use is there, and links on the nodes.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::sync::Arc;

use itertools::Itertools as _;

use super::driver;
use super::examined::{Examined, finding, simple};
use crate::artifact::{ClassPath, Lookup};
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{JobKind, RunOn};

/// How many classes are read for one class of a job, nearest first.
const MOST_CLASSES: usize = 2000;

/// What one class uses, directly or through the job's own code.
#[derive(Default)]
pub(super) struct Reach {
    /// Classes that are nowhere, each with the first class that uses it.
    missing: Vec<(String, String)>,
    /// The versions of libraries that the job brings though the nodes have the package too.
    duplicates: BTreeMap<String, String>,
    /// The first class that only Hadoop 1 can link.
    for_hadoop_1: Option<String>,
    /// The newest Java release that a class was built for, and that class.
    newest: Option<(u16, String)>,
}

impl Reach {
    /// Follows only the classes of the root's own organisation. Libraries refer to optional others.
    fn of(root: &str, class_path: &ClassPath<'_>) -> Self {
        let mut reach = Self::default();
        let mut seen = HashSet::from([root.to_owned()]);
        let mut queue = VecDeque::from_iter(class_path.class(root));
        let mut read = 0;
        while let Some(class) = queue.pop_front().filter(|_| read < MOST_CLASSES) {
            read += 1;
            let Some(release) = class.java_release else { continue };
            if reach.newest.as_ref().is_none_or(|(newest, _)| *newest < release) {
                reach.newest = Some((release, class.name.clone()));
            }
            let is_own = organisation(&class.name) == organisation(root);
            if is_own && class.needs_hadoop_1 {
                reach.for_hadoop_1.get_or_insert_with(|| class.name.clone());
            }
            let supertypes = class.signature.supertypes.iter().map(|supertype| &supertype.name);
            for name in supertypes.chain(class.references.iter().filter(|_| is_own)) {
                if name.starts_with("java.") || !seen.insert(name.clone()) {
                    continue;
                }
                match class_path.find(name) {
                    Lookup::Absent => reach.missing.push((name.clone(), class.name.clone())),
                    Lookup::Found(used) => {
                        match class_path.duplicates(name).filter(|_| !is_beside(name, root)) {
                            Some(components) => reach.duplicates.extend(
                                components.iter().map(|it| (it.name.clone(), it.version.clone())),
                            ),
                            None => queue.push_back(used),
                        }
                    }
                    Lookup::Provided | Lookup::Unreadable(_) => {}
                }
            }
        }
        reach
    }
}

/// Whether two classes are in one package.
fn is_beside(a: &str, b: &str) -> bool {
    a.strip_suffix(simple(a)) == b.strip_suffix(simple(b))
}

/// The part of a class's package that tells who wrote it: `com.acme`, or a package's first word.
fn organisation(class: &str) -> &str {
    let package = class.rsplit_once('.').map_or("", |(package, _)| package);
    let mut dots = package.match_indices('.').map(|(at, _)| at);
    match dots.next() {
        Some(first) if first > 3 => &package[..first],
        _ => &package[..dots.next().unwrap_or(package.len())],
    }
}

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let classes = examined.classes().into_iter().unique_by(|(_, name)| *name);
    let own = classes.filter(|(_, name)| {
        examined.class_path.class(name).is_some_and(|it| it.java_release.is_some())
    });
    let roots = own.map(|(role, name)| (name.to_owned(), examined.class_span(role, name)));
    let mut said = HashSet::new();
    for (root, span) in roots.chain(driver::main_class(examined)) {
        let reach = || Arc::new(Reach::of(&root, &examined.class_path));
        let reach = examined.shared.reach.get(&examined.class_key(&root), reach);
        let found = judge(examined, &root, &reach, span);
        findings.extend(found.into_iter().filter(|finding| said.insert(finding.code)));
    }
}

fn judge(examined: &Examined<'_>, root: &str, reach: &Reach, span: &Span) -> Vec<Diagnostic> {
    let mut findings = Vec::new();
    if let (Some((name, user)), false) = (reach.missing.first(), examined.class_path.is_partial()) {
        let more = match reach.missing.len() - 1 {
            0 => String::new(),
            count => format!(", nor are {count} more"),
        };
        let message =
            format!("`{name}`, which `{}` uses, is in none of the job's jars{more}", simple(user));
        findings.push(
            Diagnostic::warning("missing-dependency", message)
                .with_label("NoClassDefFoundError, unless the nodes have it")
                .with_help("add its jar to `libjars`"),
        );
    }
    if let Some(class) = &reach.for_hadoop_1 {
        findings.push(
            Diagnostic::warning(
                "built-for-hadoop-1",
                format!("`{class}` was compiled against Hadoop 1"),
            )
            .with_label("IncompatibleClassChangeError")
            .with_help("compile it again, against the cluster's Hadoop"),
        );
    }
    if let Some(cluster) = examined.cluster {
        let runs_here =
            matches!(&examined.job.kind, JobKind::Driver(it) if it.run_on == Some(RunOn::Client));
        let picks_java =
            examined.job.env.contains_key("JAVA_HOME")
                || examined.conf.conf.iter().any(|(name, value)| {
                    name.contains("JAVA_HOME") || value.contains("JAVA_HOME=")
                });
        if let (Some((release, class)), Some(java), false) =
            (&reach.newest, cluster.java, picks_java)
            && u32::from(*release) > java
        {
            let message =
                format!("`{class}` is built for Java {release}, but the nodes run Java {java}");
            findings.push(
                finding(class == root && !runs_here, "class-too-new", message)
                    .with_label("UnsupportedClassVersionError")
                    .with_help(format!("build with `--release {java}`")),
            );
        }
        findings.extend(shadowed(examined, reach, &cluster.node_jars));
    }
    findings.into_iter().map(|finding| finding.at(span)).collect()
}

/// The nodes' own copy of a library comes first on the classpath, and an older one lacks methods.
fn shadowed(examined: &Examined<'_>, reach: &Reach, node_jars: &[String]) -> Option<Diagnostic> {
    let is_on = |name| examined.conf.boolean(name) == Some(true);
    if is_on("mapreduce.job.user.classpath.first") || is_on("mapreduce.job.classloader") {
        return None;
    }
    let numbers = |version: &str| -> Vec<u32> {
        version.split(['.', '-']).take(2).map_while(|number| number.parse().ok()).collect()
    };
    let mut libraries = reach.duplicates.iter().filter(|(name, _)| !name.starts_with("hadoop-"));
    libraries.find_map(|(name, version)| {
        let theirs = node_jars.iter().find_map(|jar| {
            let rest = jar.strip_prefix(name.as_str())?.strip_prefix('-')?.strip_suffix(".jar")?;
            rest.starts_with(|c: char| c.is_ascii_digit()).then_some(rest)
        })?;
        (numbers(theirs) < numbers(version)).then(|| {
            let message =
                format!("the job brings {name} {version}, but tasks get the nodes' {theirs}");
            Diagnostic::warning("library-shadowed", message)
                .with_label("NoSuchMethodError, on a method that is newer")
                .with_help(
                    "set the property `mapreduce.job.classloader` to true, or relocate the library",
                )
        })
    })
}
