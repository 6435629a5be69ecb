//! `rjob graph`.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write as _;

use indexmap::IndexMap;
use itertools::Itertools as _;
use serde::Serialize;

use crate::cli::args::{Format, Selection};
use crate::cli::context::{Context, Offline};
use crate::cli::error::CommandResult;
use crate::cli::json::Listing;
use crate::cli::ui::Ui;
use crate::cli::units;
use crate::job::Job;
use crate::manifest::Graph;

/// Print the graph of jobs, in Mermaid
///
/// An arrow leads from a job to one that reads its output. A dotted arrow is an order that `after`
/// or `wait-for` asks for.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob graph
  rjob graph +monthly/2026-12 --expand")]
pub struct GraphArgs {
    #[command(flatten)]
    selection: Selection,
    /// Draw each instance of a fleet, not one box for all
    #[arg(long)]
    expand: bool,
    /// How to write the graph; JSON lists every instance
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct JobJson<'a> {
    name: &'a str,
    needs: Vec<&'a str>,
    reads: Vec<&'a str>,
}

pub async fn cmd_graph(ui: &Ui, context: &Context, args: &GraphArgs) -> CommandResult {
    let Offline { project, graph, .. } = context.offline()?;
    let jobs = &project.jobs;
    let selected = args.selection.resolve(jobs, &graph)?;
    if args.format == Format::Text {
        return ui.write(mermaid(jobs, &graph, &selected, args.expand));
    }
    let names = |indexes: &[usize]| indexes.iter().map(|&job| &*jobs[job].name).collect();
    let listed = selected.iter().map(|&job| JobJson {
        name: &jobs[job].name,
        needs: names(graph.needs(job)),
        reads: names(graph.reads(job)),
    });
    ui.json(&Listing::new(&project.target.name, &listed.collect_vec()))
}

fn mermaid(jobs: &[Job], graph: &Graph, selected: &[usize], expand: bool) -> String {
    let mut boxes = IndexMap::<&str, Vec<usize>>::new();
    for &index in selected {
        let job = &jobs[index];
        boxes.entry(if expand { &job.name } else { &job.fleet }).or_default().push(index);
    }
    let mut text = "flowchart LR\n".to_owned();
    let mut box_of = HashMap::new();
    for (id, (name, members)) in boxes.iter().enumerate() {
        box_of.extend(members.iter().map(|&job| (job, id)));
        let _ = match members[..] {
            [only] => writeln!(text, "  j{id}[\"{}\"]", label(&jobs[only].name)),
            _ => {
                let count = units::count(members.len(), "job");
                writeln!(text, "  j{id}[[\"{} ({count})\"]]", label(name))
            }
        };
    }
    let arrows = |edges: fn(&Graph, usize) -> &[usize]| {
        let pairs =
            selected.iter().flat_map(|&job| edges(graph, job).iter().map(move |it| (it, job)));
        let pairs = pairs.filter_map(|(from, to)| Some((*box_of.get(from)?, box_of[&to])));
        pairs.collect::<BTreeSet<_>>()
    };
    let reads = arrows(Graph::reads);
    for pair @ (from, to) in arrows(Graph::needs) {
        let _ = writeln!(
            text,
            "  j{from} {} j{to}",
            if reads.contains(&pair) { "-->" } else { "-.->" }
        );
    }
    text
}

/// A name with all that Mermaid, Markdown or HTML might act on written as a character code.
fn label(name: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || " -./".contains(c);
    let spell = |c: char| if is_plain(c) { c.to_string() } else { format!("#{};", u32::from(c)) };
    name.chars().map(spell).collect()
}
