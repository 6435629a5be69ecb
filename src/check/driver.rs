//! A driver's main class, arguments and input globs.

use super::class_files;
use super::examined::Examined;
use crate::artifact::{Role, Shipped};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::glob::{Glob, Segment};
use crate::hadoop::path::Namespace;
use crate::job::{Driver, InputSource, Job, JobKind, RunOn, Word, WordPart};

/// Data lies this many components below the folder that holds `.rjob`, or deeper.
const DEPTH_OF_DATA: usize = 5;

/// The class whose `main` runs, and where it was named.
pub(super) fn main_class<'a>(examined: &Examined<'a>) -> Option<(String, &'a Span)> {
    let JobKind::Driver(driver) = &examined.job.kind else { return None };
    if let Some(main) = &driver.main {
        return Some((main.clone(), examined.job.origin("driver.main")));
    }
    let jar = job_jar(examined)?;
    Some((jar.local()?.main_class()?.replace('/', "."), &jar.span))
}

fn job_jar<'a>(examined: &Examined<'a>) -> Option<&'a Shipped> {
    examined.artifacts.shipped.iter().find(|shipped| shipped.role == Role::Jar)
}

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let JobKind::Driver(driver) = &examined.job.kind else { return };
    findings.extend(check_main(examined, driver));
    findings.extend(late_option(driver).map(|it| it.at(examined.job.origin("driver.args"))));
}

fn check_main(examined: &Examined<'_>, driver: &Driver) -> Option<Diagnostic> {
    let jar = job_jar(examined).and_then(Shipped::local);
    let entries = jar.and_then(|jar| jar.jar_entries()).unwrap_or_default();
    let holds = |suffix| entries.iter().any(|entry| entry.name.ends_with(suffix));
    if holds(".java") && !holds(".class") && examined.job.libjars.is_empty() {
        return Some(
            Diagnostic::error("no-main-class", "the jar holds sources, and no classes")
                .at(examined.job.origin("jar"))
                .with_help("name the jar that the build makes beside it"),
        );
    }
    let Some((name, span)) = main_class(examined) else {
        return jar.map(|_| {
            Diagnostic::error("no-main-class", "the jar's manifest has no Main-Class")
                .at(examined.job.origin("driver"))
                .with_label("Hadoop would take the first argument for a class name")
                .with_help("name the class in `driver.main`")
        });
    };
    // This machine's own classpath may add to the job's.
    let may_be_installed = driver.run_on == Some(RunOn::Client) || jar.is_none();
    if let Err(problem) = class_files::load(examined, &name, may_be_installed) {
        return Some(problem.at(span));
    }
    let ancestry = examined.class_path.ancestry(&name);
    let lacks_main = ancestry.unknown.is_empty()
        && !ancestry.classes.is_empty()
        && !ancestry.classes.iter().any(|class| class.has_main);
    lacks_main.then(|| {
        Diagnostic::error(
            "no-main-class",
            format!("`{name}` has no `public static void main(String[])`"),
        )
        .at(span)
        .with_label("NoSuchMethodException")
        .with_help("name the class that starts the job; for a mapper and a reducer, use `classes`")
    })
}

/// Hadoop stops reading generic options at the first other argument. A program's name may come first,
/// as in Hadoop's examples, so only a path counts as that argument.
fn late_option(driver: &Driver) -> Option<Diagnostic> {
    let is_path = |word: &&Word| matches!(word.0.first(), Some(WordPart::Placeholder(_)));
    let mut after = driver.args.iter().skip_while(|word| !is_path(word)).map(ToString::to_string);
    let (option, key) = after.find_map(|word| {
        let key = match word.as_str() {
            "-files" | "-libjars" | "-archives" => word[1..].to_owned(),
            _ if word == "-D" || word.starts_with("-D") && word.contains('=') => {
                "properties".to_owned()
            }
            _ => return None,
        };
        Some((word.split('=').next()?.to_owned(), key))
    })?;
    Some(
        Diagnostic::warning("late-generic-option", format!("`{option}` follows a path"))
            .with_label("Hadoop would pass it on as a plain argument")
            .with_help(format!("use the job's `{key}`, which reach every driver")),
    )
}

/// A driver's own `FileInputFormat` expands its globs, and hides only their last component.
pub(super) fn check_globs(job: &Job, namespace: &Namespace, findings: &mut Vec<Diagnostic>) {
    if !matches!(job.kind, JobKind::Driver(_)) {
        return;
    }
    let reaches_data = |segments: &[Segment]| {
        segments[0].matches(".rjob")
            && (segments[1].matches("_runs") || segments[1].matches("_state"))
            && segments[2].matches(".o-")
    };
    for input in &job.inputs {
        if let InputSource::Target(written) = &input.source
            && written.contains('*')
            && let Ok(pattern) = namespace.resolve_pattern(written)
            && let Ok(glob) = Glob::parse(&pattern)
            && glob.alternatives().iter().any(|it| it.windows(DEPTH_OF_DATA).any(reaches_data))
        {
            findings.push(
                Diagnostic::warning(
                    "deep-glob",
                    format!("`{written}` can reach into a `.rjob` folder"),
                )
                .at(&input.span)
                .with_label("the driver could read earlier or unfinished outputs")
                .with_help("write `[!.]*` for the first `*`"),
            );
        }
    }
}
