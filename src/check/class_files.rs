//! Whether each class of a job exists, fits its role, and can be made.

use std::sync::Arc;

use super::examined::{Examined, finding, simple};
use crate::artifact::{Ancestry, Class, ClassKind, Handler, Lookup};
use crate::diagnostic::{Diagnostic, Severity, Span};
use crate::job::{Api, ClassRole, JobKind};
use crate::translate::wiring;

/// The packages of which rjob knows every class that a job may name.
const TABULATED: [&str; 3] =
    ["org.apache.hadoop.io.", "org.apache.hadoop.mapred", "org.apache.hadoop.streaming."];

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    for (role, name) in examined.classes() {
        let mut found = Vec::new();
        // Sites install formats on their nodes, but not a job's own code.
        let may_be_installed = matches!(role, ClassRole::InputFormat | ClassRole::OutputFormat);
        match load(examined, name, may_be_installed) {
            Ok(Some(class)) => found.extend(check_role(examined, role, &class)),
            Ok(None) => found.extend(unread(examined, role, name)),
            Err(problem) => found.push(problem),
        }
        // With one reducer, Hadoop never makes the partitioner.
        let is_idle = role == ClassRole::Partitioner
            && examined.conf.integer("mapreduce.job.reduces").unwrap_or(1) == 1;
        for mut finding in found {
            if is_idle {
                finding.severity = Severity::Warning;
            }
            findings.push(finding.at(examined.class_span(role, name)));
        }
    }
}

/// A class that a JVM is asked for by name. `None` if it cannot be seen from here.
pub(super) fn load(
    examined: &Examined<'_>,
    name: &str,
    may_be_installed: bool,
) -> Result<Option<Arc<Class>>, Diagnostic> {
    let class_path = &examined.class_path;
    let not_found = |is_certain, help: String| {
        finding(is_certain, "class-not-found", format!("there is no class `{name}`"))
            .with_label("ClassNotFoundException")
            .with_help(help)
    };
    let did_you_mean = |near| format!("did you mean `{near}`?");
    match class_path.find(name) {
        Lookup::Found(class) if class.name == name => Ok(Some(class)),
        Lookup::Found(class) => {
            let help = format!(
                "its file holds `{}`: pack the jar from the folder where packages start",
                class.name
            );
            Err(not_found(true, help))
        }
        Lookup::Unreadable(why) => Err(Diagnostic::error(
            "corrupt-class",
            format!("the class file of `{name}` is damaged: {why}"),
        )
        .with_label("ClassFormatError")
        .with_help("build the jar again, with no resource filtering of class files")),
        // Another version of Hadoop may have a class that rjob's table lacks.
        Lookup::Provided => match suggestion(examined, name) {
            Some(near) if is_slip(name, &near) => {
                let is_certain = TABULATED.iter().any(|package| name.starts_with(package));
                Err(not_found(is_certain && !class_path.is_partial(), did_you_mean(near)))
            }
            _ => Ok(None),
        },
        Lookup::Absent if class_path.is_partial() => Ok(None),
        Lookup::Absent => Err(match suggestion(examined, name) {
            Some(near) => {
                not_found(!may_be_installed || is_own(examined, name), did_you_mean(near))
            }
            None => {
                let key = if examined.job.jar.is_none() { "jar" } else { "libjars" };
                let help = format!(
                    "name its jar in `{key}`; one that the nodes have is written `node:/path/to.jar`"
                );
                not_found(!may_be_installed || is_own(examined, name), help)
            }
        }),
    }
}

/// Whether the job's jars would hold a class of this name, if it existed.
fn is_own(examined: &Examined<'_>, name: &str) -> bool {
    name.rsplit_once('.').is_none_or(|(package, _)| examined.class_path.has_package(package))
}

fn is_slip(written: &str, real: &str) -> bool {
    strsim::osa_distance(written, &real.replace('$', ".")) <= 2
        || strsim::osa_distance(written, real) <= 2
}

/// The known class that `name` most likely stands for: one that is nested, misspelt, or in another package.
fn suggestion(examined: &Examined<'_>, name: &str) -> Option<String> {
    examined.shared.suggestions.get(&examined.class_key(name), || {
        fn last(name: &str) -> &str {
            name.rsplit(['.', '$']).next().unwrap_or(name)
        }
        let wanted = last(name).to_lowercase();
        let allowed = (wanted.len() / 4).clamp(1, 3);
        let dotted = name.replace('$', ".");
        let near = examined.class_path.names().filter(|candidate| {
            let end = last(candidate);
            candidate != name
                && end.len().abs_diff(wanted.len()) <= allowed
                && strsim::osa_distance(&end.to_lowercase(), &wanted) <= allowed
        });
        near.min_by_key(|candidate| strsim::osa_distance(&candidate.replace('$', "."), &dotted))
    })
}

/// Warns where rjob had to guess, because a mapper lies in a jar that it cannot read.
fn unread(examined: &Examined<'_>, role: ClassRole, name: &str) -> Option<Diagnostic> {
    let JobKind::Classes(classes) = &examined.job.kind else { return None };
    let is_guess = role == ClassRole::Mapper
        && classes.api.is_none()
        && examined.artifacts.problems.is_empty();
    is_guess.then(|| {
        Diagnostic::warning("class-unread", format!("`{name}` is in no jar on this machine"))
            .with_label("its API, keys and values cannot be read")
            .with_help(
                "set `classes.api`, and the key and value classes that are not Hadoop's defaults",
            )
    })
}

fn check_role(examined: &Examined<'_>, role: ClassRole, class: &Class) -> Option<Diagnostic> {
    let name = &class.name;
    let api = examined.wiring.api(role);
    let ancestry = examined.class_path.ancestry(name);
    let Some(base) = wiring::base(role, api) else {
        // Only what passes through the shuffle is read back.
        let is_read = matches!(role, ClassRole::MapOutputKey | ClassRole::MapOutputValue)
            && ancestry.includes("org.apache.hadoop.io.Writable");
        return unconstructible(class).filter(|_| is_read);
    };
    if ancestry.includes(base) {
        return unconstructible(class).or_else(|| misdeclared(role, name, &ancestry, base));
    }
    let (other, adjective) = match api {
        Api::Old => (Api::New, "old"),
        Api::New => (Api::Old, "new"),
    };
    let what = role.key().replace('-', " ");
    if wiring::base(role, other).is_some_and(|base| ancestry.includes(base)) {
        let package = if api == Api::Old { "mapred" } else { "mapreduce" };
        let (user, or) = match &examined.job.kind {
            JobKind::Streaming(_) => ("streaming", ""),
            JobKind::Classes(classes) if classes.api.is_some() => {
                ("this job", ", or change `classes.api`")
            }
            _ => ("the rest of this job", ""),
        };
        let message = format!("`{name}` is not of the {adjective} API, which {user} uses");
        return Some(
            Diagnostic::error("mixed-api", message)
                .with_label(format!("class {} not {base}", simple(name)))
                .with_help(format!("use a {what} built on `org.apache.hadoop.{package}`{or}")),
        );
    }
    ancestry.unknown.is_empty().then(|| {
        Diagnostic::error("wrong-class-kind", format!("`{name}` cannot be the {what}"))
            .with_label(format!("class {} not {base}", simple(name)))
            .with_help(format!("name a class that derives from `{base}`"))
    })
}

fn unconstructible(class: &Class) -> Option<Diagnostic> {
    let (why, help) = match class.kind {
        ClassKind::Constructible => return None,
        ClassKind::NeedsArguments => {
            ("has no constructor without arguments", "add one; it need not be public")
        }
        ClassKind::Inner => ("is an inner class", "declare it `static`"),
        ClassKind::Abstract => ("is abstract", "name a concrete subclass"),
        ClassKind::Interface => ("is an interface", "name a class that implements it"),
    };
    Some(
        Diagnostic::error("class-not-constructible", format!("`{}` {why}", class.name))
            .with_label("a task cannot make an instance of it")
            .with_help(help),
    )
}

/// A `reduce` that takes an `Iterator` compiles, and the job succeeds with the wrong result.
fn misdeclared(role: ClassRole, name: &str, ancestry: &Ancestry, base: &str) -> Option<Diagnostic> {
    let method = match role {
        ClassRole::Mapper => "map",
        ClassRole::Combiner | ClassRole::Reducer => "reduce",
        _ => return None,
    };
    (ancestry.handler(base) == Handler::Misdeclared).then(|| {
        Diagnostic::warning("method-not-called", format!("`{name}` does not override `{method}`"))
            .with_label("records would pass through unchanged")
            .with_help(format!(
                "mark its `{method}` with `@Override`, and the compiler will show what differs"
            ))
    })
}

/// Checks a class that a property names, such as a codec.
pub(super) fn check_named(examined: &Examined<'_>, name: &str, span: &Span) -> Option<Diagnostic> {
    let mut finding = load(examined, name, true).err()?;
    // Hadoop may never read the property.
    finding.severity = Severity::Warning;
    Some(finding.at(span))
}
