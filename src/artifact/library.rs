//! Turns what a job names into files, sharing the work between jobs.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::jar::JarError;
use super::{JobArtifacts, LocalFile, Location, Memo, Role, Shipped, expand};
use crate::diagnostic::{Diagnostic, Span};
use crate::job::{Artifact, ArtifactSource, InputSource, Job, JobKind, LocalPath};

/// Reads local artifacts, and remembers them for the jobs that share them.
#[derive(Default)]
pub struct Library {
    jobs: Memo<Request, Arc<JobArtifacts>>,
    entries: Memo<Entry, Result<Arc<[Shipped]>, Diagnostic>>,
    files: Memo<PathBuf, Result<Arc<LocalFile>, String>>,
}

/// All that a job's artifacts depend on.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Request {
    entries: Vec<Entry>,
    inputs: Vec<(usize, LocalPath, Span)>,
}

/// One written artifact.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Entry {
    role: Role,
    source: ArtifactSource,
    link: Option<String>,
    span: Span,
}

impl Request {
    fn of(job: &Job) -> Self {
        let mut entries = Vec::new();
        let mut add = |role, artifacts: &[Artifact]| {
            let cloned = artifacts.iter().cloned();
            entries.extend(cloned.map(|Artifact { source, link, span }| Entry {
                role,
                source,
                link,
                span,
            }));
        };
        add(Role::Jar, job.jar.as_slice());
        add(Role::Libjar, &job.libjars);
        add(Role::File, &job.files);
        add(Role::Archive, &job.archives);
        match &job.kind {
            JobKind::Classes(_) => {}
            JobKind::Streaming(streaming) => add(Role::StreamingJar, streaming.jar.as_slice()),
            JobKind::Driver(driver) => entries.extend(driver.classpath.iter().map(|path| Entry {
                role: Role::DriverClasspath,
                source: ArtifactSource::Local(path.clone()),
                link: None,
                span: job.origin("driver.classpath").clone(),
            })),
        }
        let inputs =
            job.inputs.iter().enumerate().filter_map(|(index, input)| match &input.source {
                InputSource::Local(path) => Some((index, path.clone(), input.span.clone())),
                InputSource::Target(_) => None,
            });
        Self { entries, inputs: inputs.collect() }
    }
}

impl Library {
    /// Expands a job's globs and reads its local files. Blocks. Instances of a fleet that name the
    /// same artifacts share one result.
    pub fn load(&self, job: &Job) -> Arc<JobArtifacts> {
        let request = Request::of(job);
        self.jobs.get(&request, || Arc::new(self.assemble(&request)))
    }

    fn assemble(&self, request: &Request) -> JobArtifacts {
        let mut artifacts = JobArtifacts::default();
        for entry in &request.entries {
            match self.entries.get(entry, || self.ship(entry).map_err(|it| it.at(&entry.span))) {
                Ok(shipped) => artifacts.shipped.extend_from_slice(&shipped),
                Err(problem) => artifacts.problems.push(problem),
            }
        }
        // Layers add up, so a template and its job may name the same file.
        let mut seen = HashSet::new();
        artifacts.shipped.retain(|it| seen.insert((it.role, it.link.clone(), source_of(it))));
        for (index, path, span) in &request.inputs {
            let files = expand::input(path)
                .and_then(|paths| paths.iter().map(|path| self.file(path, false)).collect());
            match files {
                Ok(files) => drop(artifacts.local_inputs.insert(*index, files)),
                Err(problem) => artifacts.problems.push(problem.at(span)),
            }
        }
        artifacts.digests = digests(&artifacts);
        artifacts
    }

    fn ship(&self, entry: &Entry) -> Result<Arc<[Shipped]>, Diagnostic> {
        let shipped = |name: &str, location| Shipped {
            role: entry.role,
            link: entry.link.clone().unwrap_or_else(|| name.to_owned()),
            location,
            span: entry.span.clone(),
        };
        let remote = |path: &str, location| {
            let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or(path);
            Ok(Arc::from([shipped(name, location)]))
        };
        let written = match &entry.source {
            ArtifactSource::Target(path) => return remote(path, Location::Target(path.clone())),
            ArtifactSource::Node(path) => return remote(path, Location::Node(path.clone())),
            ArtifactSource::Local(written) => written,
        };
        let paths = expand::artifact(written, entry.role, entry.link.is_some())?;
        let files = paths.iter().map(|path| {
            let file = self.file(path, entry.role.is_code())?;
            Ok(shipped(&file.name(), Location::Local(Arc::clone(&file))))
        });
        files.collect()
    }

    fn file(&self, path: &PathBuf, is_code: bool) -> Result<Arc<LocalFile>, Diagnostic> {
        let read = || LocalFile::read(path).map(Arc::new).map_err(|error| error.to_string());
        let file = self.files.get(path, read).map_err(|error| unreadable(path, &error))?;
        if is_code && let Some(Err(error)) = file.jar() {
            return Err(unusable_jar(path, error));
        }
        Ok(file)
    }
}

fn unreadable(path: &Path, error: &str) -> Diagnostic {
    Diagnostic::error("unreadable-file", format!("cannot read `{}`: {error}", path.display()))
        .with_help("check that it exists and that you may read it")
}

fn unusable_jar(path: &Path, error: &JarError) -> Diagnostic {
    let name = path.display();
    match error {
        JarError::Corrupt(cause) => {
            Diagnostic::error("corrupt-jar", format!("`{name}` is not a sound jar: {cause}"))
                .with_help("build or fetch it again; a file that is not a jar belongs in `files`")
        }
        JarError::NoTemporaryFile(cause) => {
            let message =
                format!("cannot unpack the libraries of `{name}` to a temporary file: {cause}");
            Diagnostic::error("no-temporary-file", message)
                .with_help("set TMPDIR to a folder that you may write and that has room")
        }
    }
}

fn source_of(shipped: &Shipped) -> String {
    match &shipped.location {
        Location::Local(file) => file.content_hash.clone(),
        Location::Target(path) => format!("target:{path}"),
        Location::Node(path) => format!("node:{path}"),
    }
}

fn digests(artifacts: &JobArtifacts) -> BTreeMap<String, String> {
    let mut hashers = BTreeMap::<String, blake3::Hasher>::new();
    let mut add = |key: String, part: &str| {
        hashers.entry(key).or_default().update(part.as_bytes()).update(b"\0");
    };
    for shipped in &artifacts.shipped {
        let Some(file) = shipped.local() else { continue };
        let key = shipped.role.key();
        if shipped.role.is_code() {
            add(key.to_owned(), file.identity());
        } else {
            add(format!("{key}.{}", shipped.link), &file.content_hash);
        }
    }
    for (index, files) in &artifacts.local_inputs {
        for file in files {
            add(format!("input.{index}"), &file.name());
            add(format!("input.{index}"), &file.content_hash);
        }
    }
    let short = |hasher: blake3::Hasher| hasher.finalize().to_hex()[..32].to_owned();
    hashers.into_iter().map(|(key, hasher)| (key, short(hasher))).collect()
}
