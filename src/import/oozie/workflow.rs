//! Follows a workflow's transitions, and keeps their order among the actions that are jobs.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools as _;

use super::action;
use super::element::Element;
use super::expression::Scope;
use crate::diagnostic::Diagnostic;
use crate::hadoop::xml::read_properties;
use crate::import::CORRECT_IT;
use crate::import::draft::lies_in;
use crate::import::estate::Estate;

pub fn read(
    estate: &mut Estate<'_>,
    root: Element<'_>,
    scope: &mut Scope,
) -> Result<(), Diagnostic> {
    let defaults = root.file.folder().join("config-default.xml");
    if defaults.is_file() {
        for property in read_properties(&estate.open(&defaults)?.source, Some(root.file.folder()))?
        {
            scope.properties.entry(property.name).or_insert(property.value);
        }
    }
    scope.add_parameters(root);
    let name = scope.text(estate, root.attribute("name"), &root.span());
    estate.project.get_or_insert(name.trim_end_matches("-wf").to_owned());
    let name_nodes = root.elements().chain(root.all("action").flat_map(Element::elements));
    for name_node in name_nodes.filter_map(|element| element.child("name-node")) {
        let filesystem = scope.text_of(estate, name_node);
        estate.add_filesystem(&filesystem);
    }

    let nodes = in_order(root)?;
    let mut before: HashMap<&str, BTreeSet<usize>> = HashMap::new();
    let mut deletions = Vec::new();
    for &node in &nodes {
        let mut jobs = before.remove(node.attribute("name")).unwrap_or_default();
        let kind = node.elements().next().filter(|_| node.name() == "action");
        match kind.map(|kind| (kind, kind.name())) {
            Some((kind, "map-reduce" | "java")) => {
                let mut draft = action::read(estate, scope, root, node, kind, &mut deletions)?;
                draft.after = jobs.into_iter().collect();
                jobs = [estate.add(draft)?].into();
            }
            Some((kind, "fs")) => file_action(estate, scope, kind, &mut deletions),
            Some((_, other)) => {
                let name = node.attribute("name");
                estate
                    .note(&node.span(), format!("the {other} action `{name}` is not carried over"));
            }
            None if node.name() == "decision" => {
                let name = node.attribute("name");
                let text = format!(
                    "the decision `{name}` is not carried over: the jobs of all its cases run"
                );
                estate.note(&node.span(), text);
            }
            None => {}
        }
        scope.check()?;
        for next in successors(node) {
            before.entry(next).or_default().extend(&jobs);
        }
    }
    for (path, at) in deletions {
        let text =
            format!("deleting `{path}` is not carried over: rjob replaces only its own outputs");
        estate.note(&at, text);
    }
    let reached: HashSet<_> = nodes.iter().map(|node| node.attribute("name")).collect();
    for action in root.all("action").filter(|action| !reached.contains(action.attribute("name"))) {
        let name = action.attribute("name");
        estate.note(
            &action.span(),
            format!("`{name}` is left out: it runs only after an error, or never"),
        );
    }
    Ok(())
}

/// A deletion is settled once a job writes there. No other step has a counterpart.
fn file_action(
    estate: &mut Estate<'_>,
    scope: &mut Scope,
    steps: Element<'_>,
    deletions: &mut action::Deletions,
) {
    for step in steps.elements() {
        match step.name() {
            "delete" => {
                let path = scope.text(estate, step.attribute("path"), &step.span());
                let path = estate.target_path(&path);
                deletions.retain(|(earlier, _)| !lies_in(earlier, &path));
                deletions.push((path, step.span()));
            }
            "mkdir" | "name-node" | "configuration" | "job-xml" => {}
            other => estate
                .note(&step.span(), format!("the file operation `{other}` is not carried over")),
        }
    }
}

/// The nodes that follow when all goes well.
fn successors(node: Element<'_>) -> Vec<&str> {
    match node.name() {
        "action" => node.all("ok").map(|ok| ok.attribute("to")).collect(),
        "fork" => node.all("path").map(|path| path.attribute("start")).collect(),
        "decision" => {
            node.all("switch").flat_map(Element::elements).map(|it| it.attribute("to")).collect()
        }
        "start" | "join" => vec![node.attribute("to")],
        _ => Vec::new(),
    }
}

/// The nodes that `start` leads to, each after all that lead to it.
fn in_order(root: Element<'_>) -> Result<Vec<Element<'_>>, Diagnostic> {
    let invalid = |at: Element<'_>, message: String| {
        Diagnostic::error("import-syntax", message).at(&at.span()).with_help(CORRECT_IT)
    };
    let start = root
        .child("start")
        .ok_or_else(|| invalid(root, "the workflow has no <start>".to_owned()))?;
    let by_name: HashMap<_, _> =
        root.elements().map(|node| (node.attribute("name"), node)).collect();
    let mut incoming: HashMap<&str, usize> = HashMap::new();
    let mut unvisited = vec![start];
    while let Some(node) = unvisited.pop() {
        for name in successors(node) {
            let next = by_name.get(name).filter(|_| !name.is_empty());
            let next = next.ok_or_else(|| {
                invalid(node, format!("the workflow has no node called `{name}`"))
            })?;
            let count = incoming.entry(name).or_default();
            *count += 1;
            unvisited.extend((*count == 1).then_some(*next));
        }
    }
    let mut ordered = Vec::new();
    let mut ready = vec![start];
    while let Some(node) = ready.pop() {
        ordered.push(node);
        for name in successors(node).into_iter().rev() {
            let count = incoming.entry(name).or_default();
            *count -= 1;
            ready.extend(by_name.get(name).filter(|_| *count == 0));
        }
    }
    match incoming.into_iter().filter(|(_, count)| *count > 0).sorted().next() {
        Some((name, _)) => {
            Err(invalid(by_name[name], format!("the workflow has a cycle before `{name}`")))
        }
        None => Ok(ordered),
    }
}
