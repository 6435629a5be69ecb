//! Reads a map-reduce or java action.

use itertools::Itertools as _;

use super::WORKFLOW_PATH;
use super::element::Element;
use super::expression::Scope;
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::xml::read_properties;
use crate::import::draft::{Draft, Driver, INPUT_DIR, Note, base_name, lies_in, split_paths};
use crate::import::driver::{self, Evidence};
use crate::import::estate::{Estate, with_link};
use crate::import::holes::is_hole;
use crate::job::{Api, ClassRole};
use crate::translate::submission::OUTPUT_DIR;
use crate::translate::{resources, wiring};

/// The paths that were deleted and that no job has written since, and where that is said.
pub type Deletions = Vec<(String, Span)>;

/// `node` is the `action` element of the workflow `root`, and `kind` its first child.
pub fn read(
    estate: &mut Estate<'_>,
    scope: &mut Scope,
    root: Element<'_>,
    node: Element<'_>,
    kind: Element<'_>,
    deletions: &mut Deletions,
) -> Result<Draft, Diagnostic> {
    let mut action = Action { estate, scope, root, draft: Draft::new(&node.span()) };
    action.draft.name = Some(node.attribute("name").trim_end_matches("-node").to_owned());
    for holder in root.child("global").into_iter().chain([kind]) {
        action.configure(holder)?;
    }
    let steps = kind.all("prepare").flat_map(|prepare| prepare.all("delete"));
    let prepared =
        steps.map(|step| (action.path(step.attribute("path"), &step.span()), step.span()));
    let prepared = prepared.collect_vec();
    let mut driver = Driver::default();
    kind.elements().for_each(|element| action.element(element, &mut driver));
    if !node.attribute("cred").is_empty() {
        action.draft.note("the action's credentials are not carried over");
    }
    if !node.attribute("retry-max").is_empty() {
        action.draft.note("retries are not carried over: each apply tries again, up to `attempts`");
    }
    for agreement in node.all("info") {
        action.note(agreement, "the SLA is not carried over");
    }
    // A java action runs in the launcher's JVM.
    let launcher = action.draft.take("oozie.launcher.mapreduce.map.java.opts").unwrap_or_default();
    driver.java_opts.splice(0..0, launcher.split_whitespace().map(str::to_owned));
    action.take_oozie_properties();

    let is_java = kind.name() == "java";
    if is_java {
        // A java action's own jobs never saw these.
        action.draft.conf.retain(|name, _| name != INPUT_DIR && name != OUTPUT_DIR);
        action.draft.client_heap =
            resources::max_heap(&driver.java_opts.join(" ")).filter(|it| *it > 0);
        driver.java_opts.retain(|it| action.draft.client_heap.is_none() || !it.starts_with("-Xmx"));
        action.draft.driver = Some(driver);
    } else if !action.draft.is_streaming {
        action.draft.conf.entry("mapred.mapper.new-api".to_owned()).or_insert("false".to_owned());
    }
    action.estate.take_paths(&mut action.draft, root.file.folder());
    action.add_libraries();

    let Action { estate, mut draft, .. } = action;
    let mut written = draft.outputs.clone();
    if is_java {
        let deleted =
            prepared.iter().chain(&*deletions).map(|(path, _)| path.clone()).collect_vec();
        let mut earlier = estate.jobs.iter().flat_map(|job| job.outputs.clone()).collect_vec();
        earlier.retain(|output| !prepared.iter().any(|(path, _)| lies_in(output, path)));
        let evidence = Evidence { deleted, written: earlier, read_later: Vec::new() };
        written = driver::find_paths(estate, &mut draft, &evidence);
    }
    deletions.extend(prepared);
    deletions.retain(|(deleted, _)| !written.iter().any(|path| lies_in(path, deleted)));
    Ok(draft)
}

struct Action<'a, 'e> {
    estate: &'a mut Estate<'e>,
    scope: &'a mut Scope,
    root: Element<'a>,
    draft: Draft,
}

impl Action<'_, '_> {
    fn text(&mut self, element: Element<'_>) -> String {
        self.scope.text_of(self.estate, element)
    }

    fn path(&mut self, written: &str, at: &Span) -> String {
        let path = self.scope.text(self.estate, written, at);
        self.estate.target_path(&path)
    }

    fn note(&mut self, element: Element<'_>, text: impl Into<String>) {
        self.draft.notes.push(Note::new(&element.span(), text));
    }

    /// Sets the properties of an action or of `global`: those of its `job-xml` files, then its own.
    fn configure(&mut self, holder: Element<'_>) -> Result<(), Diagnostic> {
        for element in holder.all("job-xml") {
            let written = self.text(element);
            let folder = self.root.file.folder();
            let candidates =
                [written.trim_start_matches('/'), base_name(&written)].map(|it| folder.join(it));
            let Some(path) = candidates.iter().find(|path| path.is_file()) else {
                self.note(
                    element,
                    format!("`{written}` is not beside the workflow: add its properties"),
                );
                continue;
            };
            for property in read_properties(&self.estate.open(path)?.source, Some(folder))? {
                let value = self.scope.text(self.estate, &property.value, &property.span);
                self.draft.set(&property.name, value);
            }
        }
        for (name, value) in holder.properties("configuration") {
            let name = self.scope.text(self.estate, &name, &value.span());
            let value = self.text(value);
            self.draft.set(&name, value);
        }
        Ok(())
    }

    fn element(&mut self, element: Element<'_>, driver: &mut Driver) {
        match element.name() {
            "streaming" => self.streaming(element),
            "main-class" => driver.main = Some(self.text(element)),
            "arg" => driver.args.push(self.text(element)),
            "java-opt" => driver.java_opts.push(self.text(element)),
            "java-opts" => {
                driver.java_opts.extend(self.text(element).split_whitespace().map(str::to_owned))
            }
            "file" | "archive" => {
                for written in split_paths(&self.text(element)) {
                    let entry = self.shipped(written);
                    // A jar in a task's folder is on its classpath.
                    match (element.name(), written.ends_with(".jar")) {
                        ("archive", _) => self.draft.archives.push(entry),
                        (_, true) => self.draft.libjars.push(entry),
                        (_, false) => self.draft.files.push(entry),
                    }
                }
            }
            "config-class" => {
                self.note(element, "the `config-class` is Java code: set here what it sets")
            }
            "configuration" | "job-tracker" | "job-xml" | "name-node" | "prepare"
            | "resource-manager" => {}
            other => self.note(element, format!("`{other}` is not carried over")),
        }
    }

    fn streaming(&mut self, streaming: Element<'_>) {
        self.draft.is_streaming = true;
        for element in streaming.elements() {
            let text = self.text(element);
            match element.name() {
                "mapper" => self.draft.set_program(ClassRole::Mapper, &text),
                "reducer" => self.draft.set_program(ClassRole::Reducer, &text),
                "record-reader" => self.draft.set_record_reader(&text),
                "record-reader-mapping" => {
                    let (name, value) = text.split_once('=').unwrap_or((&text, ""));
                    self.draft.set(&format!("stream.recordreader.{name}"), value);
                }
                "env" => self.draft.set_variable(&text),
                other => self.note(element, format!("`{other}` is not carried over")),
            }
        }
    }

    /// What lay in the application's folder is taken from the folder that the workflow is in here.
    fn shipped(&mut self, written: &str) -> String {
        let (path, link) = written.split_once('#').unwrap_or((written, ""));
        let folder = self.root.file.folder();
        let is_relative = !path.starts_with(|c| c == '/' || is_hole(c)) && !path.contains(":/");
        let application = self.scope.properties.get(WORKFLOW_PATH).cloned();
        let application = application.map(|written| self.path(&written, &self.root.span()));
        let remote = self.estate.target_path(path);
        let inside = application.and_then(|application| {
            let end = application.rfind('/').filter(|_| application.ends_with(".xml"));
            let rest = remote.strip_prefix(&application[..end.unwrap_or(application.len())])?;
            rest.strip_prefix('/').filter(|rest| folder.join(rest).exists())
        });
        let place = match is_relative.then_some(path).or(inside) {
            Some(relative) => self.estate.local_path(folder, relative),
            None => self.estate.on_target(path),
        };
        with_link(place, link)
    }

    /// Oozie's launcher has no counterpart, so its other settings go without a note.
    fn take_oozie_properties(&mut self) {
        let given = self.scope.properties.get("oozie.libpath").cloned();
        let given = given.map(|written| self.scope.text(self.estate, &written, &self.root.span()));
        let paths = self.draft.take("oozie.libpath").into_iter().chain(given).join(",");
        let is_own = |path: &&str| !path.contains("/share/lib") && !path.ends_with("/lib");
        for path in split_paths(&paths).into_iter().filter(is_own).unique() {
            let path = self.estate.target_path(path);
            self.draft.note(format!(
                "add the jars that the job needs from `{path}` (oozie.libpath) to `libjars`"
            ));
        }
        self.draft.conf.retain(|name, _| !name.starts_with("oozie."));
    }

    /// Ships `lib/`. The jar that holds the job's own class becomes `jar`.
    fn add_libraries(&mut self) {
        let folder = self.root.file.folder().join("lib");
        let entries = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let (mut jars, others): (Vec<_>, Vec<_>) = entries
            .sorted()
            .partition(|path| path.extension().is_some_and(|ending| ending == "jar"));
        let roles = [ClassRole::Mapper, ClassRole::Reducer]
            .into_iter()
            .cartesian_product([Api::New, Api::Old]);
        let named =
            roles.filter_map(|(role, api)| self.draft.conf.get(wiring::property(role, api)));
        let main = self.draft.driver.iter().flat_map(|driver| &driver.main);
        let class =
            main.chain(named).find(|class| !class.starts_with("org.apache.hadoop.map")).cloned();
        let local =
            |path: &std::path::Path| self.estate.local_path(&folder, &path.display().to_string());
        if let Some(class) = &class {
            let entry = format!("{}.class", class.replace('.', "/"));
            let holder = jars.iter().position(|jar| holds(jar, &entry));
            self.draft.jar =
                holder.map(|index| local(&jars.remove(index))).or(self.draft.jar.take());
        }
        self.draft.libjars.extend(jars.iter().map(|jar| local(jar)));
        self.draft.files.extend(others.iter().map(|file| local(file)));
        if let Some(class) =
            class.filter(|_| self.draft.jar.is_none() && self.draft.libjars.is_empty())
        {
            self.draft
                .note(format!("no jar in lib/ beside the workflow holds `{class}`: set `jar`"));
        }
    }
}

fn holds(jar: &std::path::Path, entry: &str) -> bool {
    let archive = std::fs::File::open(jar).ok().and_then(|file| zip::ZipArchive::new(file).ok());
    archive.is_some_and(|archive| archive.index_for_name(entry).is_some())
}
