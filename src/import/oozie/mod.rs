//! Reads Oozie's workflows and coordinators, with the properties that go with them.

mod action;
mod coordinator;
mod element;
mod expression;
mod workflow;

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use element::Element;
use expression::Scope;
use java_properties::PropertiesIter;

use super::CORRECT_IT;
use super::draft::base_name;
use super::estate::{Estate, File};
use crate::diagnostic::Diagnostic;

const WORKFLOW_PATH: &str = "oozie.wf.application.path";
const COORDINATOR_PATH: &str = "oozie.coord.application.path";

type Properties = HashMap<String, String>;

/// Properties apply to every workflow and coordinator. Alone, they lead to their application.
pub fn read(estate: &mut Estate<'_>, files: &[File]) -> Result<(), Diagnostic> {
    let has_ending = |file: &&File, ending| file.path.extension().is_some_and(|it| it == ending);
    let property_files: Vec<_> = files.iter().filter(|it| has_ending(it, "properties")).collect();
    let is_application =
        |it: &&File| !has_ending(it, "properties") && !it.path.ends_with("config-default.xml");
    let mut applications: Vec<_> = files.iter().filter(is_application).cloned().collect();
    let mut given = Properties::new();
    for file in &property_files {
        given.extend(read_properties(file)?);
    }
    if let (Some(file), true) = (files.first(), applications.is_empty()) {
        applications.push(application_of(estate, file, &given)?);
    }

    let before = estate.jobs.len();
    let documents = applications.iter().map(element::parse).collect::<Result<Vec<_>, _>>()?;
    let roots = applications.iter().zip(&documents);
    let (coordinators, workflows): (Vec<_>, Vec<_>) = roots
        .map(|(file, document)| Element::root(file, document))
        .partition(|root| root.name() == "coordinator-app");
    let workflow_files: Vec<_> = workflows.iter().map(|root| root.file).collect();
    let mut coordinated = HashSet::new();
    for root in coordinators.iter().chain(&workflows) {
        if coordinated.contains(&root.file.path) {
            continue;
        }
        let beside = root.file.folder().join("job.properties");
        let properties = match property_files.is_empty() && beside.is_file() {
            true => read_properties(&estate.open(&beside)?)?,
            false => given.clone(),
        };
        let mut scope = Scope::new(properties);
        if root.name() == "coordinator-app" {
            coordinated.insert(coordinator::read(estate, *root, scope, &workflow_files)?);
        } else {
            workflow::read(estate, *root, &mut scope)?;
        }
    }
    match applications.first().filter(|_| estate.jobs.len() == before) {
        None => Ok(()),
        Some(file) => Err(Diagnostic::error(
            "import-no-job",
            format!("{} has no map-reduce or java action", file.source.name()),
        )
        .with_help("rjob runs MapReduce jobs only; for a sub-workflow, import its own file")),
    }
}

fn read_properties(file: &File) -> Result<Properties, Diagnostic> {
    let mut properties = Properties::new();
    PropertiesIter::new_with_encoding(file.source.text().as_bytes(), encoding_rs::UTF_8)
        .read_into(|name, value| drop(properties.insert(name, value.trim().to_owned())))
        .map_err(|error| {
            let message = format!("cannot read {} as Java properties: {error}", file.source.name());
            Diagnostic::error("import-syntax", message).with_help(CORRECT_IT)
        })?;
    Ok(properties)
}

fn application_of(
    estate: &Estate<'_>,
    file: &File,
    given: &Properties,
) -> Result<File, Diagnostic> {
    let named = [(COORDINATOR_PATH, "coordinator.xml"), (WORKFLOW_PATH, "workflow.xml")];
    let mut found =
        named.iter().filter_map(|(name, usual)| find(file.folder(), given.get(*name)?, usual));
    match found.next() {
        Some(path) => estate.open(&path),
        None => Err(Diagnostic::error(
            "import-no-job",
            format!(
                "{} holds only properties, and no Oozie application lies beside it",
                file.source.name()
            ),
        )
        .with_help("import it together with its workflow or coordinator")),
    }
}

/// The local copy of the application that Oozie had at `remote`, which is a file or its folder.
fn find(folder: &Path, remote: &str, usual_name: &str) -> Option<PathBuf> {
    let (remote_folder, name) = match remote.ends_with(".xml") {
        true => remote.rsplit_once('/').unwrap_or(("", remote)),
        false => (remote, usual_name),
    };
    let own = base_name(remote_folder);
    let candidates = [folder.join(own), folder.to_owned(), folder.join("..").join(own)];
    candidates.into_iter().map(|folder| folder.join(name)).find(|path| path.is_file())
}
