//! A job's `properties` and `env`, against Hadoop's catalogue and the site.

use super::class_files;
use super::examined::{Examined, finding};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::catalogue::{self, ValueType};
use crate::job::{Job, JobKind};
use crate::translate::resources::{MAP, MASTER, REDUCE};
use crate::translate::submission;

/// YARN takes ten, and rjob adds one for the project and one for the run.
const MOST_TAGS: usize = 8;
const LONGEST_TAG: usize = 100;

pub(super) fn check(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let job = examined.job;
    for (written, value) in &job.properties {
        let span = job.origin(&format!("properties.{written}"));
        let found =
            check_name(examined, written).or_else(|| check_value(examined, written, value, span));
        findings.extend(found.map(|finding| finding.at(span)));
    }
    for (name, value) in &job.env {
        let found = check_variable(examined, name, value);
        findings.extend(found.map(|finding| finding.at(job.origin(&format!("env.{name}")))));
    }
    findings.extend(check_priority(examined));
    check_finals(examined, findings);
}

/// Only YARN reads it.
fn check_priority(examined: &Examined<'_>) -> Option<Diagnostic> {
    let is_read = !examined.setup.namespace.is_local();
    let error = submission::priority(examined.conf).err().filter(|_| is_read)?;
    let span = examined.property_span("mapreduce.job.priority");
    Some(error.at(span.unwrap_or(&examined.job.origins.job)))
}

fn check_name(examined: &Examined<'_>, written: &str) -> Option<Diagnostic> {
    if catalogue::lookup(written).is_some() || examined.setup.site.get(written).is_some() {
        return None;
    }
    let near = examined
        .shared
        .misspellings
        .get(&written.to_owned(), || catalogue::misspelling_of(written));
    let help = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None if catalogue::is_unknown_to_hadoop(written) => {
            "remove it; if the job's own code reads it, add `allow = [\"unknown-property\"]`"
                .to_owned()
        }
        None => return None,
    };
    Some(
        Diagnostic::warning("unknown-property", format!("Hadoop has no property `{written}`"))
            .with_label("it would have no effect")
            .with_help(help),
    )
}

fn check_value(
    examined: &Examined<'_>,
    written: &str,
    value: &str,
    span: &Span,
) -> Option<Diagnostic> {
    if value.is_empty() {
        let inherited = examined.setup.site.get(written).is_some()
            || catalogue::default_value(written).is_some_and(|it| !it.is_empty());
        return inherited.then(|| {
            Diagnostic::warning("empty-property", format!("`{written}` is empty"))
                .with_label("Hadoop drops an empty value, so the site's or its default stays")
                .with_help("write a space, or `${env.UNSET:-}`, which Hadoop expands to nothing")
        });
    }
    let known = catalogue::lookup(written)?;
    if !known.value_type.accepts(value) {
        let is_certain = known.value_type != ValueType::Boolean;
        let label = if is_certain {
            "Hadoop would fail to parse it"
        } else {
            "Hadoop would use its default"
        };
        let message = format!("`{written}` expects {}", known.value_type.expected());
        return Some(finding(is_certain, "property-type", message).with_label(label));
    }
    // Hadoop reads some class names, such as a codec's, as text.
    let is_class = known.value_type == ValueType::Class || value.starts_with("org.apache.hadoop.");
    if is_class && ValueType::Class.accepts(value) && !value.contains("${") {
        let is_checked = examined.classes().iter().any(|(_, name)| *name == value.trim());
        return if is_checked {
            None
        } else {
            class_files::check_named(examined, value.trim(), span)
        };
    }
    let is_escape = matches!(value, r"\t" | r"\n" | r"\r\n")
        || value.starts_with(r"\u00")
        || value.starts_with(r"\00");
    // This one is a regular expression.
    let is_separator = (known.name.contains("separator") || known.name.contains("delimiter"))
        && known.name != "mapreduce.fieldsel.data.field.separator";
    (is_escape && is_separator).then(|| {
        Diagnostic::warning(
            "literal-escape",
            format!("`{written}` is the {} characters `{value}`", value.len()),
        )
        .with_label("Hadoop reads no escapes in a value")
        .with_help("write it between double quotes, where TOML and YAML read `\\t` and `\\u0001`")
    })
}

fn check_variable(examined: &Examined<'_>, name: &str, value: &str) -> Option<Diagnostic> {
    if value.contains(&format!("${name}")) || value.contains(&format!("${{{name}}}")) {
        return Some(
            Diagnostic::warning("env-not-expanded", format!("`${name}` arrives as it is written"))
                .with_label("no shell reads the values of `env`")
                .with_help(format!("spell the value out, or set the properties `mapreduce.map.env.{name}` and `mapreduce.reduce.env.{name}`, which YARN expands")),
        );
    }
    let reaches_yarn = examined.conf.conf.get("mapreduce.map.env.PATH").is_some()
        && !examined.setup.namespace.is_local();
    let has_tools =
        value.split(':').any(|folder| matches!(folder.trim_end_matches('/'), "/bin" | "/usr/bin"));
    (name == "PATH" && reaches_yarn && !has_tools).then(|| {
        Diagnostic::warning("env-path", "`PATH` leaves out /usr/bin and /bin")
            .with_label("YARN's launch script would not find `ln`")
            .with_help("add `:/usr/bin:/bin`")
    })
}

/// Holds a job's tags against YARN's default limits, which a site may raise.
pub(super) fn check_tags(job: &Job) -> Option<Diagnostic> {
    let is_refused = |tag: &&String| tag.len() > LONGEST_TAG || !tag.is_ascii();
    let message = match job.tags.iter().find(is_refused) {
        Some(tag) => format!("the tag `{tag}` is not ASCII of at most {LONGEST_TAG} characters"),
        None if job.tags.len() > MOST_TAGS => format!("the job has more than {MOST_TAGS} tags"),
        None => return None,
    };
    Some(
        Diagnostic::warning("tag-limit", message)
            .at(job.origin("tags"))
            .with_label("YARN would refuse the job")
            .with_help("shorten or remove tags"),
    )
}

/// Finds what the job asks for and the site forbids.
fn check_finals(examined: &Examined<'_>, findings: &mut Vec<Diagnostic>) {
    let site = &examined.setup.site;
    for (name, value) in examined.conf.conf.iter().filter(|(name, _)| site.is_final(name)) {
        if site.get(name).is_some_and(|fixed| fixed.trim() == value.trim()) {
            continue;
        }
        let Some(span) = examined.property_span(name).or_else(|| key_span(examined, name)) else {
            continue;
        };
        let place = site.origin(name).map(|origin| format!(" ({origin})")).unwrap_or_default();
        findings.push(
            Diagnostic::warning("final-property", format!("the site marks `{name}` final{place}"))
                .at(span)
                .with_label("Hadoop would keep the site's value")
                .with_help("remove the setting, or ask the cluster's administrator"),
        );
    }
}

/// Where the key that stands for a property was written.
fn key_span<'a>(examined: &Examined<'a>, name: &str) -> Option<&'a Span> {
    let job = examined.job;
    let sizes = [MAP, REDUCE, MASTER].into_iter().find_map(|process| {
        let tables = [
            (process.vcores, "vcores", &job.vcores),
            (process.memory, "memory", &job.memory),
            (process.options, "heapsize", &job.heapsize),
            (process.memory, "heapsize", &job.heapsize),
        ];
        let (_, table, _) = tables
            .into_iter()
            .find(|(it, _, sizes)| *it == name && (process.pick)(sizes).is_some())?;
        Some(job.origin(&format!("{table}.{}", process.key)))
    });
    sizes.or_else(|| {
        job.origins.keys.get(match (name, &job.kind) {
            ("mapreduce.job.reduces", _) => "reducers",
            ("mapreduce.job.queuename", _) => "queue",
            ("mapreduce.job.priority", _) => "priority",
            ("stream.addenvironment", JobKind::Streaming(_)) => "env",
            _ => return None,
        })
    })
}
