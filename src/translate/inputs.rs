//! A job's input paths, as `FileInputFormat` and `MultipleInputs` write them.

use std::collections::HashSet;

use itertools::Itertools as _;

use super::draft::Draft;
use super::wiring::{self, Wiring};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::hadoop::path::Namespace;
use crate::job::{Api, ClassRole, Input, InputSource, Job, JobKind};

pub(super) const FORMATS: &str = "mapreduce.input.multipleinputs.dir.formats";
pub(super) const MAPPERS: &str = "mapreduce.input.multipleinputs.dir.mappers";

/// Each input as a list of one qualified glob; a `file:` input as it lies on this machine.
pub fn input_patterns(job: &Job, namespace: &Namespace) -> Result<Vec<Vec<String>>, Diagnostics> {
    let patterns = job.inputs.iter().map(|input| match &input.source {
        InputSource::Target(written) => match namespace.resolve_pattern(written) {
            Ok(pattern) => Ok(vec![namespace.qualify(&pattern)]),
            Err(error) => Err(error.finding("input-path").at(&input.span).in_job(&job.name)),
        },
        InputSource::Local(path) => Ok(vec![format!("file:{}", path.pattern())]),
    });
    let (patterns, errors): (Vec<_>, Vec<_>) = patterns.partition_result();
    if errors.is_empty() { Ok(patterns) } else { Err(errors.into_iter().collect()) }
}

pub(super) fn translate(draft: &mut Draft<'_>, patterns: &[Vec<String>]) {
    let job = draft.job;
    let is_driver = matches!(job.kind, JobKind::Driver(_));
    match job.inputs.iter().find(|input| input.mapper.is_some() || input.input_format.is_some()) {
        Some(input) if is_driver => {
            let message = "a driver chooses the mapper and format of its inputs itself";
            draft.fail(refusal(input, message, "give the path alone"));
        }
        Some(_) => multiple(draft, patterns),
        None if is_driver || patterns.is_empty() => {}
        None => {
            let escape = |pattern: &String| pattern.replace('\\', "\\\\").replace(',', "\\,");
            let list = patterns.iter().flatten().map(escape).join(",");
            draft.set("input", "mapreduce.input.fileinputformat.inputdir", list);
        }
    }
}

fn multiple(draft: &mut Draft<'_>, patterns: &[Vec<String>]) {
    let job = draft.job;
    let wiring = Wiring::new(draft.effective());
    let api = wiring.api(ClassRole::Mapper);
    let [format, mapper] = [ClassRole::InputFormat, ClassRole::Mapper]
        .map(|role| wiring.class(role).unwrap_or_default().to_owned());
    let has_mappers = job.inputs.iter().any(|input| input.mapper.is_some());
    let (mut formats, mut mappers) = (Vec::new(), Vec::new());
    let mut seen = HashSet::new();
    for (input, patterns) in job.inputs.iter().zip(patterns) {
        if input.mapper.is_some() && matches!(job.kind, JobKind::Streaming(_)) {
            let help = "let the one mapper tell its inputs apart by the variable `mapreduce_map_input_file`";
            draft.fail(refusal(input, "a streaming job has one mapper for all inputs", help));
        }
        for pattern in patterns {
            if pattern.contains([',', ';']) {
                let message = "MultipleInputs cannot take a path with `,` or `;`";
                draft.fail(refusal(
                    input,
                    message,
                    "write each choice of a `{a,b}` as an input of its own",
                ));
            } else if !seen.insert(pattern) {
                let message = "MultipleInputs reads a path only once, with its last mapper";
                draft.fail(refusal(input, message, "name the path once"));
            }
            formats.push(format!("{pattern};{}", input.input_format.as_ref().unwrap_or(&format)));
            mappers.push(format!("{pattern};{}", input.mapper.as_ref().unwrap_or(&mapper)));
        }
    }
    let package = match api {
        Api::Old => "org.apache.hadoop.mapred.lib",
        Api::New => "org.apache.hadoop.mapreduce.lib.input",
    };
    let property = |role| wiring::property(role, api);
    draft.set("input", FORMATS, formats.join(","));
    draft.conf.set(property(ClassRole::InputFormat), format!("{package}.DelegatingInputFormat"));
    if has_mappers {
        draft.set("input", MAPPERS, mappers.join(","));
        draft.conf.set(property(ClassRole::Mapper), format!("{package}.DelegatingMapper"));
    }
}

fn refusal(input: &Input, message: &str, help: &str) -> Diagnostic {
    Diagnostic::error("bad-multiple-inputs", message).at(&input.span).with_help(help)
}
