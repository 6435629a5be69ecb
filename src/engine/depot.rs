//! Finds a job's files on its target, uploading those that a cluster lacks.

use std::collections::HashMap;
use std::sync::Arc;

use futures::future::try_join_all;
use tokio::sync::OnceCell;

use super::{Run, RunRequest};
use crate::artifact::{JobArtifacts, LocalFile, Location, Role, Shipped};
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::Connection;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::glob::{self, Glob};
use crate::hadoop::listing::list_input;
use crate::hadoop::path::{FsPath, Namespace};
use crate::job::{Input, InputSource, Job, Placeholder};
use crate::observe::invalid_input;
use crate::store::uploads::{self, Uploads};
use crate::translate::submission::CacheEntry;

/// One target's uploads, shared by all runs of a command.
pub(super) struct Depot {
    connection: Connection,
    found_root: OnceCell<Option<FileStatus>>,
    uploads: OnceCell<Uploads>,
}

/// A job with the paths of one run in place of those that the manifest gives.
pub(super) struct Placed {
    /// The job. It writes to the run's folder, and each `file:` input is a path on the target.
    pub job: Job,
    /// What its inputs hold, in order.
    pub entries: Vec<FileStatus>,
    /// Each written input as a driver gets it.
    inputs: Vec<String>,
    scratch: FsPath,
}

/// A job's files, each with its place on the target. Those on the nodes are left out.
pub(super) struct Shipment<'a>(pub Vec<(&'a Shipped, CacheEntry)>);

impl Shipment<'_> {
    /// The position of a file in the shipment, and its place.
    pub fn find(&self, wanted: &Shipped) -> Option<(usize, &CacheEntry)> {
        let index = self.0.iter().position(|(file, _)| std::ptr::eq(*file, wanted))?;
        Some((index, &self.0[index].1))
    }

    /// Refuses a file on the cluster that is wanted under two names, of which a node would make one.
    fn check_links(&self) -> Result<(), Diagnostic> {
        let mut links = HashMap::new();
        for (file, entry) in self.0.iter().filter(|(file, _)| file.role != Role::Jar) {
            let path = &entry.file.path;
            if let Some(first) = links.insert((path, file.role == Role::Archive), &file.link)
                && *first != file.link
            {
                let message =
                    format!("YARN cannot link {path} as both `{first}` and `{}`", file.link);
                return Err(Diagnostic::error("linked-twice", message)
                    .at(&file.span)
                    .with_help("use one name, or make a copy for the other"));
            }
        }
        Ok(())
    }

    /// The qualified URI of a file in the shipment.
    pub fn uri(&self, file: &Shipped, namespace: &Namespace) -> String {
        self.find(file).map_or_else(String::new, |(_, entry)| namespace.qualify(&entry.file.path))
    }
}

impl Placed {
    /// What a placeholder in a driver's arguments stands for.
    pub fn path_of(&self, placeholder: &Placeholder) -> String {
        // The manifest has refused placeholders that name nothing.
        match placeholder {
            Placeholder::Inputs => self.inputs.join(","),
            Placeholder::Input(index) => self.inputs.get(*index).cloned().unwrap_or_default(),
            Placeholder::Output(name) => (self.job.outputs.iter())
                .find(|output| name.is_none() || output.name == *name)
                .map_or_else(String::new, |output| output.path.clone()),
            Placeholder::Scratch => self.scratch.to_string(),
        }
    }
}

impl Depot {
    pub fn new(connection: &Connection) -> Self {
        let (found_root, uploads) = (OnceCell::new(), OnceCell::new());
        Self { connection: connection.clone(), found_root, uploads }
    }

    /// Looks at the staging root, so that [`Self::open`] need not wait for that. Writes nothing.
    pub async fn look(&self) -> Result<Option<&FileStatus>, Diagnostic> {
        let Connection { fs, setup, .. } = &self.connection;
        let look =
            || async { Ok::<_, Diagnostic>(fs.status(&uploads::staging_root(setup)?).await?) };
        Ok(self.found_root.get_or_try_init(look).await?.as_ref())
    }

    /// Makes sure that the staging root exists and is private.
    pub async fn open(&self) -> Result<&Uploads, Diagnostic> {
        let Connection { fs, setup, .. } = &self.connection;
        let open = || async {
            uploads::secure_staging_root(&**fs, setup, self.look().await?).await?;
            Uploads::new(Arc::clone(fs), setup)
        };
        self.uploads.get_or_try_init(open).await
    }

    /// Puts those of a job's files that are `wanted` on the target, or finds them there.
    pub async fn ship<'a>(
        &self,
        artifacts: &'a JobArtifacts,
        wanted: fn(Role) -> bool,
    ) -> Result<Shipment<'a>, Diagnostic> {
        let files: Vec<_> = artifacts.shipped.iter().filter(|file| wanted(file.role)).collect();
        // A NodeManager gives a stored file only one link, so each further use gets a copy.
        let mut uses = HashMap::new();
        let mut earlier_uses = |file: &Shipped| {
            let key = file
                .local()
                .map(|local| (local.content_hash.clone(), stored_name(file.role, local)));
            *uses.entry(key).and_modify(|count| *count += 1).or_insert(0)
        };
        let shipping: Vec<_> =
            files.iter().map(|file| self.ship_one(file, earlier_uses(file))).collect();
        let stored = files.iter().zip(try_join_all(shipping).await?);
        let shipment = Shipment(stored.filter_map(|(file, entry)| Some((*file, entry?))).collect());
        if self.connection.cluster.is_some() {
            shipment.check_links()?;
        }
        Ok(shipment)
    }

    async fn ship_one(
        &self,
        shipped: &Shipped,
        copy: u32,
    ) -> Result<Option<CacheEntry>, Diagnostic> {
        let (file, nests_classes) = match &shipped.location {
            Location::Node(_) => return Ok(None),
            Location::Target(written) => (self.find(written).await, true),
            Location::Local(file) => {
                let name = stored_name(shipped.role, file);
                let name = if copy == 0 { name } else { format!("{copy}-{name}") };
                (self.store(file, &name).await, shipped.role == Role::Jar && nests_classes(file))
            }
        };
        let file = file.map_err(|error| error.at(&shipped.span))?;
        Ok(Some(CacheEntry { role: shipped.role, link: shipped.link.clone(), file, nests_classes }))
    }

    /// Describes a file that the job expects on the target.
    pub async fn find(&self, written: &str) -> Result<FileStatus, Diagnostic> {
        let missing = |message: String| {
            Diagnostic::error("missing-artifact", message)
                .with_help("put it there, or correct the path")
        };
        let Connection { fs, setup, .. } = &self.connection;
        let path = setup.namespace.resolve(written).map_err(|error| missing(error.to_string()))?;
        fs.status(&path)
            .await?
            .ok_or_else(|| missing(format!("{} does not exist", setup.namespace.qualify(&path))))
    }

    async fn store(&self, file: &LocalFile, name: &str) -> Result<FileStatus, Diagnostic> {
        if !self.connection.setup.namespace.is_local() {
            return self.open().await?.store(file, name).await;
        }
        uploads::check_unchanged(file)?;
        self.find(&file.path.to_string_lossy()).await
    }

    /// Gives the job the run's outputs, and its `file:` inputs a place on the target.
    pub async fn place(&self, request: RunRequest<'_>, run: Run<'_>) -> Result<Placed, Diagnostic> {
        let mut job = request.job.clone();
        for (output, path) in job.outputs.iter_mut().zip(&run.folder.outputs) {
            output.path = path.to_string();
        }
        let written = std::mem::take(&mut job.inputs);
        let sources = (0..written.len()).map(|index| self.place_input(request, index));
        let (mut entries, mut inputs) = (Vec::new(), Vec::new());
        for (input, (patterns, listed)) in written.iter().zip(try_join_all(sources).await?) {
            entries.extend(listed);
            inputs.push(itertools::join(&patterns, ","));
            let sources = patterns.iter().map(|pattern| InputSource::Target(pattern.to_string()));
            job.inputs.extend(sources.map(|source| Input { source, ..input.clone() }));
        }
        Ok(Placed { job, entries, inputs, scratch: run.folder.scratch() })
    }

    /// The globs that one input stands for on the target, and what they hold.
    async fn place_input(
        &self,
        request: RunRequest<'_>,
        index: usize,
    ) -> Result<(Vec<FsPath>, Vec<FileStatus>), Diagnostic> {
        let Connection { fs, setup, .. } = &self.connection;
        let input = &request.job.inputs[index];
        if let InputSource::Target(written) = &input.source {
            let pattern = setup.namespace.resolve_pattern(written);
            let entries = request.inputs.get(index).map_or_else(Vec::new, |found| found.to_vec());
            return Ok((
                vec![pattern.map_err(|error| invalid_input(error, &input.span))?],
                entries,
            ));
        }
        let own =
            crate::translate::job_conf(request.project, request.job, request.artifacts, setup);
        let recursive = setup.site.with(&own.unwrap_or_default()).boolean(RECURSIVE) == Some(true);
        let files = request.artifacts.local_inputs.get(&index).into_iter().flatten();
        let placed = try_join_all(files.map(|file| async {
            // The name is kept: it picks the codec, and mappers may look at it.
            let stored = self.store(file, &file.name().replace(':', "_")).await?;
            let pattern = FsPath::new(&glob::escape(stored.path.as_str()));
            let glob = Glob::parse(&pattern).map_err(|error| invalid_input(error, &input.span))?;
            Ok::<_, Diagnostic>((pattern, list_input(&**fs, &glob, recursive).await?.entries))
        }));
        let (patterns, entries): (Vec<_>, Vec<_>) = placed.await?.into_iter().unzip();
        Ok((patterns, entries.concat()))
    }
}

const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";

/// The file's own name, since tasks may look for it and its suffix decides how it is unpacked, less
/// what a URI, a cache list or YARN's launch script would take for syntax.
fn stored_name(role: Role, file: &LocalFile) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
    let name = file.name().replace(|c| !is_plain(c), "_");
    if name.is_empty() || role == Role::Jar && !name.ends_with(".jar") {
        return format!("{name}_.jar");
    }
    name
}

/// Whether a job's jar holds classes or jars that count only once it is unpacked.
pub(super) fn nests_classes(jar: &LocalFile) -> bool {
    jar.jar_entries().is_none_or(|entries| {
        entries
            .iter()
            .any(|entry| entry.name.starts_with("lib/") || entry.name.starts_with("classes/"))
    })
}
