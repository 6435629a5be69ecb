//! Lists what a job reads, and what it waits for.

use std::sync::Arc;

use futures::future::try_join_all;

use super::Observer;
use crate::artifact::{JobArtifacts, Location};
use crate::diagnostic::{Diagnostic, Span};
use crate::hadoop::conf::JobConf;
use crate::hadoop::fs::{FileStatus, FsResult};
use crate::hadoop::glob::{self, Glob};
use crate::hadoop::listing::{InputFolder, Listing, exists, list_input};
use crate::hadoop::path::FsPath;
use crate::job::{InputSource, Job, JobKind, WaitForInput};
use crate::store::{Fingerprint, InputFile, Shared, StoreResult};

const RECURSIVE: &str = "mapreduce.input.fileinputformat.input.dir.recursive";
const IGNORE_SUBFOLDERS: &str =
    "mapreduce.input.fileinputformat.input.dir.nonrecursive.ignore.subdirs";

/// One input on the target, or one artifact there.
#[derive(Clone, Debug)]
pub struct SeenInput {
    /// The path or glob, as written.
    pub written: String,
    /// The same, resolved.
    pub pattern: FsPath,
    /// Where it was written.
    pub span: Span,
    /// Its index among the job's inputs; none for an artifact.
    pub index: Option<usize>,
    /// What it gives.
    pub listed: Arc<Listed>,
}

/// What one path or glob gives.
#[derive(Debug)]
pub struct Listed {
    /// Whether it matched anything, if only an empty folder.
    pub exists: bool,
    /// The entries, in Hadoop's order.
    pub entries: Arc<[FileStatus]>,
    /// The entries as a record holds them.
    pub files: Arc<[InputFile]>,
    /// The hash of `files`.
    pub hash: String,
    folders: Vec<InputFolder>,
}

/// How far a listing goes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    /// One level, with subfolders among the entries.
    Entries,
    /// One level, without them.
    Files,
    /// All levels.
    Tree,
    /// All levels of one path, hidden names included: what YARN copies for an artifact.
    Everything,
}

/// What has been asked of the target, by glob.
#[derive(Default)]
pub(super) struct Listings {
    entries: Shared<(FsPath, Reach), Arc<Listed>>,
    existence: Shared<FsPath, bool>,
}

impl Observer<'_> {
    /// The job's inputs and artifacts on the target, and the paths that it waits for in vain.
    pub(super) async fn inputs(
        &self,
        job: &Job,
        artifacts: &JobArtifacts,
    ) -> StoreResult<(Vec<SeenInput>, Vec<FsPath>)> {
        let reach = self.reach_of(job);
        let mut looks = Vec::new();
        for (index, input) in job.inputs.iter().enumerate() {
            if let InputSource::Target(written) = &input.source {
                looks.push(self.look(written, &input.span, Some(index), reach));
            }
        }
        for shipped in &artifacts.shipped {
            if let Location::Target(written) = &shipped.location {
                looks.push(self.look(written, &shipped.span, None, Reach::Everything));
            }
        }
        let waits = job.policy.wait_for.iter().map(|path| self.absent(&path.path, &path.span, 1));
        // Hadoop is content with any one of `raw/{eu,us}`, which would give a part of the result.
        let awaited_inputs = job.inputs.iter().filter_map(|input| match &input.source {
            InputSource::Target(written) if job.policy.wait_for_input != WaitForInput::No => {
                Some(self.absent(written, &input.span, 2))
            }
            _ => None,
        });
        // First, so that the listing holds all that was there when the wait ended.
        let mut awaited = try_join_all(waits.chain(awaited_inputs)).await?.concat();
        let inputs = try_join_all(looks).await?;
        if let WaitForInput::Flag(flag) = &job.policy.wait_for_input {
            let folders = inputs.iter().filter(|input| input.index.is_some()).flat_map(|input| {
                input
                    .listed
                    .folders
                    .iter()
                    .map(|folder| self.missing_flag(&input.listed, folder, flag))
            });
            awaited.extend(try_join_all(folders).await?.into_iter().flatten());
        }
        Ok((inputs, awaited))
    }

    fn reach_of(&self, job: &Job) -> Reach {
        // What a driver reads below its inputs is unknown, so all of it counts.
        if matches!(job.kind, JobKind::Driver(_)) {
            return Reach::Tree;
        }
        let mut conf = JobConf::default();
        for (name, value) in &job.properties {
            conf.set(crate::hadoop::catalogue::current_name(name), value);
        }
        let is_on = |name| self.setup.site.with(&conf).boolean(name) == Some(true);
        match () {
            () if is_on(RECURSIVE) => Reach::Tree,
            () if is_on(IGNORE_SUBFOLDERS) => Reach::Files,
            () => Reach::Entries,
        }
    }

    fn resolve(&self, written: &str, span: &Span) -> StoreResult<FsPath> {
        self.setup.namespace.resolve_pattern(written).map_err(|error| invalid_input(error, span))
    }

    /// Those of a glob's [named parts](glob::named_parts) that match nothing, if it has at least
    /// `fewest` parts.
    async fn absent(&self, written: &str, span: &Span, fewest: usize) -> StoreResult<Vec<FsPath>> {
        let invalid = |error| invalid_input(error, span);
        let parts = glob::named_parts(&self.resolve(written, span)?).map_err(invalid)?;
        if parts.len() < fewest {
            return Ok(Vec::new());
        }
        let looks = parts.into_iter().map(async |part| {
            let glob = Glob::parse(&part).map_err(invalid)?;
            let shared = self.listings.existence.cell(part.clone());
            let is_there = shared.get_or_try_init(|| exists(self.fs, &glob)).await?;
            StoreResult::Ok((!is_there).then_some(part))
        });
        Ok(try_join_all(looks).await?.into_iter().flatten().collect())
    }

    async fn look(
        &self,
        written: &str,
        span: &Span,
        index: Option<usize>,
        reach: Reach,
    ) -> StoreResult<SeenInput> {
        let pattern = self.resolve(written, span)?;
        let glob = Glob::parse(&pattern).map_err(|error| invalid_input(error, span))?;
        let shared = self.listings.entries.cell((pattern.clone(), reach));
        let listed = Arc::clone(shared.get_or_try_init(|| self.list(&glob, reach)).await?);
        let written = written.strip_suffix('/').unwrap_or(written).to_owned();
        Ok(SeenInput { written, pattern, span: span.clone(), index, listed })
    }

    async fn list(&self, glob: &Glob, reach: Reach) -> FsResult<Arc<Listed>> {
        let (exists, mut listing) = match plain_path(glob).filter(|_| reach == Reach::Everything) {
            Some(path) => {
                let files = self.fs.files_below(&path).await?;
                (
                    files.is_some(),
                    Listing { entries: files.unwrap_or_default(), folders: Vec::new() },
                )
            }
            None => {
                let listing =
                    list_input(self.fs, glob, matches!(reach, Reach::Tree | Reach::Everything))
                        .await?;
                (!listing.folders.is_empty(), listing)
            }
        };
        if reach == Reach::Files {
            listing.entries.retain(|entry| !entry.is_dir);
        }
        let portable = |file: &FileStatus| {
            InputFile(
                self.setup.namespace.portable(&file.path).to_owned(),
                file.length,
                file.modified,
                file.id,
            )
        };
        let mut files: Vec<_> = listing.entries.iter().map(portable).collect();
        files.sort_by(|a, b| a.path().cmp(b.path()));
        let hash = Fingerprint::hash_files(&files);
        Ok(Arc::new(Listed {
            exists,
            entries: listing.entries.into(),
            files: files.into(),
            hash,
            folders: listing.folders,
        }))
    }

    async fn missing_flag(
        &self,
        listed: &Listed,
        folder: &InputFolder,
        flag: &str,
    ) -> FsResult<Option<FsPath>> {
        let path = folder.path.join(flag);
        let portable = self.setup.namespace.portable(&path);
        let exists = match &folder.hidden {
            _ if listed.files.binary_search_by(|file| file.path().cmp(portable)).is_ok() => true,
            Some(hidden) if crate::hadoop::listing::is_hidden(flag) && !flag.contains('/') => {
                hidden.iter().any(|name| name == flag)
            }
            _ => self.fs.status(&path).await?.is_some(),
        };
        Ok((!exists).then_some(path))
    }
}

/// The error for an input that is neither a path nor a glob of the target's.
pub fn invalid_input(why: impl ToString, span: &Span) -> Diagnostic {
    Diagnostic::error("input-path", why.to_string())
        .at(span)
        .with_help("write a path or a glob on the target's file system")
}

/// The one path that a glob without wildcards names.
fn plain_path(glob: &Glob) -> Option<FsPath> {
    let [segments] = glob.alternatives() else {
        return None;
    };
    segments.iter().try_fold(FsPath::root(), |path, segment| Some(path.join(segment.literal()?)))
}
