//! Short names for the project, its jobs and its variables.

use std::collections::HashMap;

use itertools::Itertools as _;

use crate::import::draft::{Draft, base_name};
use crate::import::estate::Estate;
use crate::import::holes::is_fixed;
use crate::job::{Api, ClassRole};
use crate::translate::wiring;

const LONGEST: usize = 48;

/// Words that say nothing of a job.
const BLAND: &[&str] = &[
    "cat", "driver", "dt", "hadoop", "job", "main", "map", "mapper", "out", "output", "result",
    "results", "run", "start", "tmp", "workflow",
];

/// Names that a template gives another meaning.
const RESERVED: &[&str] = &[
    "and", "else", "env", "false", "if", "in", "input", "inputs", "is", "job", "none", "not", "or",
    "output", "project", "scratch", "target", "true",
];

/// Hands out each name once, with a number after the first time.
#[derive(Default)]
pub struct Names(HashMap<String, usize>);

impl Names {
    pub fn claim(&mut self, wanted: &str, separator: &str) -> String {
        let mut name = wanted.to_owned();
        while self.0.contains_key(&name) {
            let count = self.0.entry(wanted.to_owned()).or_default();
            *count += 1;
            name = format!("{wanted}{separator}{}", *count + 1);
        }
        self.0.insert(name.clone(), 0);
        name
    }
}

/// The words of a name in any convention, in lower-case ASCII.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (before, c) in [' '].into_iter().chain(text.chars()).tuple_windows() {
        if before.is_ascii_lowercase() && c.is_ascii_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

fn slug(text: &str) -> String {
    let mut slug = words(text).join("-");
    slug.truncate(LONGEST);
    slug.trim_end_matches('-').to_owned()
}

/// A name that a template can use.
pub fn identifier(text: &str) -> String {
    match words(text).join("_") {
        name if matches!(name.as_str(), "input" | "output" | "in") => name + "_path",
        name if RESERVED.contains(&name.as_str()) => name + "_name",
        name if name.starts_with(|c: char| c.is_ascii_alphabetic()) => name,
        name => format!("value{name}"),
    }
}

pub fn for_project(estate: &Estate<'_>) -> String {
    let folder = estate.root.file_name().unwrap_or_default().display().to_string();
    let candidates = estate.project.iter().chain([&folder]).map(|name| slug(name));
    let name = candidates.into_iter().find(|name| is_telling(name));
    name.unwrap_or_else(|| "imported".to_owned())
}

/// Names each job, and takes the project's name from a tag of rjob's own.
pub fn for_jobs(estate: &mut Estate<'_>, drafts: &mut [Draft]) -> Vec<String> {
    let mut names = Names::default();
    let named = drafts.iter_mut().map(|draft| {
        if let Some(tags) = draft.conf.get_mut("mapreduce.job.tags") {
            let (own, rest): (Vec<_>, Vec<_>) =
                tags.split(',').partition(|it| it.starts_with("rjob"));
            let project = own.iter().find_map(|tag| tag.strip_prefix("rjob:"));
            estate.project = project.map(str::to_owned).or(estate.project.take());
            *tags = rest.join(",");
        }
        names.claim(&wanted(draft).unwrap_or_else(|| for_project(estate)), "-")
    });
    named.collect()
}

fn wanted(draft: &Draft) -> Option<String> {
    let given = draft.name.as_ref().or(draft.conf.get("mapreduce.job.name"));
    if let Some(given) = given.map(|name| slug(name)).filter(|name| !name.is_empty()) {
        return Some(given);
    }
    let simple = |class: &String| class.rsplit('.').next().unwrap_or_default().to_owned();
    let driver = draft.driver.as_ref();
    let main = driver.and_then(|driver| driver.main.as_ref()).map(simple);
    let program = driver.and_then(|driver| driver.args.first().cloned());
    let program = program.filter(|word| word.chars().all(|c| c.is_ascii_alphabetic()));
    let folder = draft.outputs.first().and_then(|path| {
        let names = path.rsplit('/').filter(|name| is_fixed(name) && !name.contains(['=', ':']));
        names.take(2).find(|name| is_telling(&slug(name))).map(str::to_owned)
    });
    let mapper = [Api::New, Api::Old].map(|api| wiring::property(ClassRole::Mapper, api));
    let mapper = mapper.iter().find_map(|name| draft.conf.get(*name)).map(simple);
    let file = base_name(draft.origin.source().name()).split('.').next().map(str::to_owned);
    let candidates = [main, program, folder, mapper, file].into_iter().flatten();
    candidates.map(|it| slug(&it)).find(|it| is_telling(it))
}

fn is_telling(slug: &str) -> bool {
    slug.starts_with(|c: char| c.is_ascii_alphabetic()) && !BLAND.contains(&slug)
}
