//! Makes one tidy manifest of all the drafts.

mod classes;
mod keys;
mod names;
mod resources;
mod secrets;
mod template;
mod toml;
mod yaml;

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools as _;
pub use names::identifier;
use serde_json::{Map, Value, json};
use template::Templates;

use super::draft::{Draft, Note, lies_in};
use super::estate::Estate;
use super::holes::{Variable, is_fixed};
use super::{Imported, Syntax};
use crate::diagnostic::Diagnostic;
use crate::job::mask;

type Table = Map<String, Value>;

/// How long a line of the manifest may be before it is broken.
const WIDTH: usize = 100;

/// The keys that move to `defaults` if every job has them alike.
const SHARED: &[&str] = &[
    "jar", "libjars", "files", "archives", "queue", "priority", "tags", "heapsize", "memory",
    "vcores", "for-each", "parallel",
];

/// A manifest, with its comments.
struct Document {
    header: Vec<String>,
    project: String,
    /// Name, value and comment.
    vars: Vec<(String, Value, String)>,
    defaults: Table,
    jobs: Vec<Entry>,
    footer: Vec<String>,
}

struct Entry {
    name: String,
    comments: Vec<String>,
    keys: Table,
}

pub fn write(mut estate: Estate<'_>, syntax: Syntax) -> Result<Imported, Diagnostic> {
    let mut drafts = std::mem::take(&mut estate.jobs);
    let names = names::for_jobs(&mut estate, &mut drafts);
    note_shared_outputs(&mut drafts, &names);
    let predecessors = drafts.iter().map(|draft| not_implied(draft, &drafts)).collect_vec();
    name_common_folders(&mut estate, &mut drafts);
    let tables = drafts.iter_mut().zip(&names);
    let mut tables = tables.map(|(draft, name)| keys::of(&mut estate, draft, name)).collect_vec();

    let mut templates = Templates::new(&estate.holes);
    let axes = tables.iter_mut().map(|table| templates.fill_job(table)).collect_vec();
    if estate.holes.has_overflowed() || templates.has_overflowed {
        let message = "the files hold too many variables and expressions to import at once";
        return Err(Diagnostic::error("import-too-large", message)
            .with_help("import fewer or smaller files at a time"));
    }
    for (index, table) in tables.iter_mut().enumerate() {
        let after = predecessors[index].iter().map(|&before| {
            // Within one loop or coordinator, each instance follows only its own forerunner.
            let shares_axes = axes[before].keys().all(|axis| axes[index].contains_key(axis));
            let instance = axes[before].keys().filter(|_| shares_axes);
            format!(
                "{}{}",
                names[before],
                instance.map(|axis| format!("/{{{{ {axis} }}}}")).join("")
            )
        });
        keys::put_list(table, "after", after.collect());
        if !axes[index].is_empty() {
            table.shift_insert(0, "for-each".to_owned(), Value::Object(axes[index].clone()));
        }
        if let Some(properties) = table.shift_remove("properties") {
            table.insert("properties".to_owned(), properties);
        }
    }

    let mut notes = templates.doubts();
    let mut comments_of = |own: &[Note]| {
        let own =
            own.iter().unique().map(|note| Note::new(&note.at, templates.describe(&note.text)));
        let own = own.collect_vec();
        notes.extend(own.clone());
        comments(&own)
    };
    let defaults = take_shared(&mut tables);
    let jobs = itertools::izip!(names, &drafts, tables)
        .map(|(name, draft, keys)| Entry { name, comments: comments_of(&draft.notes), keys })
        .collect();
    let document = Document {
        jobs,
        footer: comments_of(&estate.notes),
        header: header(&estate, &drafts, axes.iter().any(|axes| !axes.is_empty())),
        project: names::for_project(&estate),
        vars: templates.variables(),
        defaults,
    };
    let mut manifest = match syntax {
        Syntax::Toml => toml::write(&document),
        Syntax::Yaml => yaml::write(&document),
    };
    if !document.footer.is_empty() {
        manifest.extend([
            if manifest.ends_with("\n\n") { "" } else { "\n" },
            &comment_lines("", &document.footer),
        ]);
    }
    manifest.insert_str(0, &comment_lines("", &document.header));
    Ok(Imported { manifest, warnings: secrets::warnings(notes, &estate.secrets) })
}

/// Comments as TOML and YAML both write them, with nothing in them that would end one early.
fn comment_lines<'a>(indent: &str, comments: impl IntoIterator<Item = &'a String>) -> String {
    let (first, further) = (format!("{indent}# "), format!("{indent}#   "));
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(&first)
        .subsequent_indent(&further)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    let is_unsafe =
        |c: char| c.is_control() || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(c);
    let comments = comments.into_iter().filter(|comment| !comment.is_empty());
    comments
        .map(|comment| textwrap::fill(&comment.replace(is_unsafe, " "), &options) + "\n")
        .collect()
}

/// One comment for each thing that is said, with every line of a file that it is said of.
fn comments(notes: &[Note]) -> Vec<String> {
    let mut places: IndexMap<_, String> = IndexMap::new();
    for note in notes {
        places
            .entry((note.at.source().name(), &note.text))
            .and_modify(|places| *places += &format!(", {}", note.at.line()))
            .or_insert_with(|| place(note));
    }
    places.into_iter().map(|((_, text), places)| format!("{places}: {text}")).collect()
}

/// A note's file and line, or just its file where the whole of that is meant.
fn place(note: &Note) -> String {
    match note.at.range().is_empty() {
        true => note.at.source().name().to_owned(),
        false => note.at.to_string(),
    }
}

fn header(estate: &Estate<'_>, drafts: &[Draft], has_axis: bool) -> Vec<String> {
    let sources = drafts.iter().map(|draft| draft.origin.source().name()).unique().join(", ");
    let mut lines = vec![format!("Imported from {sources}.")];
    let clusters = estate.filesystems.iter().filter(|it| is_fixed(it) && it.contains("://"));
    lines.extend(clusters.map(|cluster| {
        format!("Paths that were on {} are now the target's.", mask::text(cluster))
    }));
    lines.extend(estate.remarks.iter().filter(|_| has_axis).cloned());
    lines
}

fn note_shared_outputs(drafts: &mut [Draft], names: &[String]) {
    let mut writers = HashMap::new();
    for (draft, name) in drafts.iter_mut().zip(names) {
        for output in draft.outputs.clone() {
            let first = *writers.entry(output).or_insert(name);
            if first != name {
                draft.note(format!("`{first}` writes the same output: give each job its own"));
            }
        }
    }
}

/// The jobs before `draft` whose output it does not read, which is all that `after` needs to say.
fn not_implied(draft: &Draft, all: &[Draft]) -> Vec<usize> {
    let reads = |output: &String| {
        draft.inputs.iter().any(|input| lies_in(input, output) || lies_in(output, input))
    };
    draft.after.iter().copied().unique().filter(|&it| !all[it].outputs.iter().any(reads)).collect()
}

/// Brings back a variable of the source where several paths start with it.
fn name_common_folders(estate: &mut Estate<'_>, drafts: &mut [Draft]) {
    let mut counts: HashMap<String, usize> = HashMap::new();
    for path in drafts.iter().flat_map(|draft| draft.inputs.iter().chain(&draft.outputs)).unique() {
        for (end, _) in path.match_indices('/').filter(|(end, _)| *end > 0) {
            *counts.entry(path[..end].to_owned()).or_default() += 1;
        }
    }
    let mut folders = HashMap::new();
    for (name, value) in std::mem::take(&mut estate.constants) {
        let folder = estate.target_path(&value);
        let is_plain = is_fixed(&folder) && mask::text(&folder) == folder;
        if is_plain && counts.get(&folder).is_some_and(|count| *count > 1) {
            let variable = Variable::default().with_default(folder.as_str());
            let hole = estate.holes.variable(&format!("folder {folder}"), &name, variable);
            folders.entry(folder).or_insert(hole);
        }
    }
    for path in
        drafts.iter_mut().flat_map(|draft| draft.inputs.iter_mut().chain(&mut draft.outputs))
    {
        let ends = path.rmatch_indices('/').map(|(end, _)| end).collect_vec();
        if let Some((end, hole)) =
            ends.iter().find_map(|&end| Some((end, folders.get(&path[..end])?)))
        {
            path.replace_range(..end, hole);
        }
    }
}

/// Moves what all of several jobs have alike to a table of its own.
fn take_shared(jobs: &mut [Table]) -> Table {
    let mut shared = Table::new();
    if jobs.len() < 2 {
        return shared;
    }
    for key in SHARED {
        if let Ok(Some(value)) = jobs.iter().map(|job| job.get(*key)).all_equal_value() {
            shared.insert((*key).to_owned(), value.clone());
            jobs.iter_mut().for_each(|job| drop(job.shift_remove(*key)));
        }
    }
    for key in ["env", "properties"] {
        let mut common = jobs[0].get(key).and_then(Value::as_object).cloned().unwrap_or_default();
        common.retain(|name, value| {
            jobs.iter().all(|job| job.get(key).and_then(|table| table.get(name)) == Some(value))
        });
        if common.is_empty() {
            continue;
        }
        for job in jobs.iter_mut() {
            if let Some(own) = job.get_mut(key).and_then(Value::as_object_mut) {
                own.retain(|name, _| !common.contains_key(name));
            }
            job.retain(|name, value| name != key || *value != json!({}));
        }
        shared.insert(key.to_owned(), Value::Object(common));
    }
    shared
}
