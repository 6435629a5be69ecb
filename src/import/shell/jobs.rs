//! Makes drafts of what a script would do, with its file commands as evidence of inputs and outputs.

use std::collections::HashSet;

use itertools::Itertools as _;

use super::{Event, Invocation, launch};
use crate::diagnostic::{Diagnostic, Span};
use crate::import::draft::{Note, lies_in};
use crate::import::driver::{self, Evidence};
use crate::import::estate::Estate;
use crate::import::job_conf;

/// File commands that change nothing, or make what rjob makes itself.
const QUIET: &[&str] = &[
    "-cat", "-count", "-df", "-du", "-head", "-ls", "-lsr", "-mkdir", "-stat", "-tail", "-test",
    "-text",
];
const DELETES: &[&str] = &["-rm", "-rmr", "-rmdir"];
const READS: &[&str] =
    &["-cat", "-copyToLocal", "-get", "-getmerge", "-head", "-ls", "-tail", "-text"];
const WRITES: &[&str] = &["-copyFromLocal", "-cp", "-moveFromLocal", "-mv", "-put"];

/// A path that was deleted, and that no job has written since.
struct Deletion {
    path: String,
    at: Span,
}

#[derive(Default)]
struct Collector {
    deletions: Vec<Deletion>,
    written: Vec<String>,
    /// The jobs that the next one waits for, and those that run in the background.
    latest: Vec<usize>,
    running: Vec<usize>,
}

pub fn collect(estate: &mut Estate<'_>, events: &[Event]) -> Result<(), Diagnostic> {
    let mut collector = Collector::default();
    let mut seen = HashSet::new();
    for (index, event) in events.iter().enumerate() {
        match event {
            Event::Note(note) => estate.notes.push(note.clone()),
            Event::Wait if collector.running.is_empty() => {}
            Event::Wait => collector.latest = std::mem::take(&mut collector.running),
            // Two branches or two rounds may well hold one and the same job.
            Event::Hadoop(call) if launch::is_job(&call.words) => {
                if seen.insert((&call.words, &call.environment, &call.folder)) {
                    collector.job(estate, call, &events[index + 1..])?;
                }
            }
            Event::Hadoop(call) => collector.other(estate, call),
        }
    }
    for Deletion { path, at } in collector.deletions {
        let text =
            format!("deleting `{path}` is not carried over: rjob replaces only its own outputs");
        estate.notes.push(Note::new(&at, text));
    }
    Ok(())
}

/// The command of `hadoop fs`, and its operands.
fn file_command(call: &Invocation) -> Option<(&str, Vec<&str>)> {
    let (subcommand, words) = call.words.split_first()?;
    let rest = crate::hadoop::options::parse(words, crate::hadoop::options::Parser::Generic);
    let mut rest = rest.into_iter().filter(|it| it.flag.is_none()).map(|it| it.value);
    let command = rest.next().filter(|_| subcommand == "fs" || subcommand == "dfs")?;
    Some((command, rest.filter(|word| !word.starts_with('-')).collect()))
}

impl Collector {
    fn other(&mut self, estate: &mut Estate<'_>, call: &Invocation) {
        let Some((command, operands)) = file_command(call) else {
            let subcommand = call.words.first().map_or("", String::as_str);
            if !matches!(subcommand, "classpath" | "version") {
                estate
                    .note(&call.at, format!("Hadoop's `{subcommand}` command is not carried over"));
            }
            return;
        };
        let mut paths = operands.iter().map(|path| estate.target_path(path)).collect_vec();
        if DELETES.contains(&command) {
            for path in paths {
                let path = path.strip_suffix("/*").unwrap_or(&path).to_owned();
                self.written.retain(|written| !lies_in(written, &path));
                self.deletions.push(Deletion { path, at: call.at.clone() });
            }
        } else if WRITES.contains(&command) {
            if let Some(path) = paths.pop() {
                self.deletions.retain(|deletion| !lies_in(&path, &deletion.path));
                self.written.push(path);
            }
            let hint =
                if matches!(command, "-cp" | "-mv") { "" } else { "; a `file:` input is uploaded" };
            estate.note(&call.at, format!("`fs {command}` is not carried over{hint}"));
        } else if READS.contains(&command) && (call.writes_file || !QUIET.contains(&command)) {
            estate.note(
                &call.at,
                format!("`fs {command}` is not carried over; `rjob cat` prints an output"),
            );
        } else if !QUIET.contains(&command) {
            estate.note(&call.at, format!("`fs {command}` is not carried over"));
        }
    }

    fn job(
        &mut self,
        estate: &mut Estate<'_>,
        call: &Invocation,
        later: &[Event],
    ) -> Result<(), Diagnostic> {
        let mut written = Vec::new();
        if let [subcommand, _, file, ..] = call.words.as_slice()
            && subcommand == "job"
        {
            let Ok(file) = estate.open(&call.folder.join(file)) else {
                estate.note(&call.at, format!("`{file}` could not be read: import it too"));
                return Ok(());
            };
            job_conf::read_file(estate, &file)?;
        } else {
            let mut draft = launch::draft(estate, call);
            if draft.driver.is_some() {
                let evidence = self.evidence(estate, later);
                written = driver::find_paths(estate, &mut draft, &evidence);
            }
            estate.add(draft)?;
        }
        let index = estate.jobs.len() - 1;
        let draft = &mut estate.jobs[index];
        if let Some(condition) = &call.condition {
            draft.note(format!(
                "the script ran this job only under the condition at {condition}; see `when`"
            ));
        }
        written.extend(draft.outputs.clone());
        self.deletions.retain(|deletion| !written.iter().any(|path| lies_in(path, &deletion.path)));
        self.written.extend(draft.outputs.clone());
        draft.after.clone_from(&self.latest);
        match call.in_background {
            true => self.running.push(index),
            false => self.latest = vec![index],
        }
        Ok(())
    }

    fn evidence(&self, estate: &mut Estate<'_>, later: &[Event]) -> Evidence {
        let calls = later.iter().filter_map(|event| match event {
            Event::Hadoop(call) => Some(call),
            _ => None,
        });
        let commands =
            calls.take_while(|call| !launch::is_job(&call.words)).filter_map(file_command);
        let reads =
            commands.filter(|(command, _)| READS.contains(command)).flat_map(|(_, paths)| paths);
        Evidence {
            deleted: self.deletions.iter().map(|deletion| deletion.path.clone()).unique().collect(),
            written: self.written.clone(),
            read_later: reads.map(|path| estate.target_path(path)).collect(),
        }
    }
}
