//! Where one job's state lies, and reading it.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;

use super::head::parse_id;
use super::{
    Digest, Head, Record, Retained, RunFolder, RunResult, StoreResult, Version, record, signature,
};
use crate::diagnostic::Diagnostic;
use crate::hadoop::fs::{FileStatus, ReadFs};
use crate::hadoop::path::{FsPath, Namespace};
use crate::job::{Job, Output};

/// The folder, beside an output, that holds all that rjob stores of it.
const RECORDS_FOLDER: &str = ".rjob";

/// The longest name that HDFS and most local file systems take.
const LONGEST_NAME: usize = 255;

/// The places that belong to one job's outputs.
#[derive(Clone, Debug)]
pub struct Slot {
    /// The folder that holds `.rjob`.
    pub(super) parent: FsPath,
    /// The name of this job's folder in each part of `.rjob`.
    key: String,
    /// Sorted, so that the order of a manifest's keys does not matter. The state lies beside the first.
    outputs: Vec<FsPath>,
    /// For each output as written, its place among the sorted ones.
    places: Vec<usize>,
}

impl Slot {
    /// Finds a job's slot, and refuses an output that could not be swapped safely.
    pub fn of(project: &str, job: &Job, namespace: &Namespace) -> StoreResult<Self> {
        let outputs = job.outputs.iter().map(|output| {
            resolve_output(output, namespace)
                .map_err(|finding| finding.at(&output.span).in_job(&job.name))
        });
        let written = outputs.collect::<StoreResult<Vec<_>>>()?;
        let mut outputs = written.clone();
        outputs.sort();
        let places =
            written.iter().map(|path| outputs.partition_point(|sorted| sorted < path)).collect();
        let (parent, key) = match outputs.first() {
            Some(first) => (first.join(".."), key_of(first)),
            None => (
                namespace.home.clone(),
                format!(".j-{}", Digest::default().text(project).text(&job.name).finish()),
            ),
        };
        Ok(Self { parent, key, outputs, places })
    }

    /// The job's outputs, sorted.
    pub fn outputs(&self) -> &[FsPath] {
        &self.outputs
    }

    /// Puts paths that stand for the sorted outputs in the order of the job's own.
    pub fn in_written_order(&self, paths: &[FsPath]) -> Vec<FsPath> {
        self.places.iter().filter_map(|&place| paths.get(place).cloned()).collect()
    }

    /// The outputs of the run that `record` describes, which the job may since have changed.
    pub fn outputs_of(&self, record: &Record, namespace: &Namespace) -> Vec<FsPath> {
        let further = record.further_outputs.iter().map(|path| namespace.locate(path));
        self.outputs.first().cloned().into_iter().chain(further).collect()
    }

    /// Where the run that `record` describes writes, in the order of [`outputs_of`](Self::outputs_of).
    pub fn run_folder(&self, id: &str, record: &Record, namespace: &Namespace) -> RunFolder {
        let mut outputs = self.outputs_of(record, namespace);
        if !record.in_place {
            outputs = (0..outputs.len()).map(|index| self.run_output(id, index)).collect();
        }
        RunFolder { root: self.run(id), outputs }
    }

    pub(super) fn records(&self) -> FsPath {
        self.parent.join(RECORDS_FOLDER)
    }

    pub(super) fn state(&self) -> FsPath {
        self.part("_state")
    }

    pub(super) fn runs(&self) -> FsPath {
        self.part("_runs")
    }

    pub(super) fn trash(&self) -> FsPath {
        self.part("_trash")
    }

    fn part(&self, name: &str) -> FsPath {
        self.parent.join(&format!("{RECORDS_FOLDER}/{name}/{}", self.key))
    }

    pub(super) fn head_folder(&self, head: &Head) -> FsPath {
        self.state().join(&head.to_string())
    }

    pub(super) fn run(&self, id: &str) -> FsPath {
        self.runs().join(&format!("_{id}"))
    }

    /// Not hidden, so that a driver can read back what it wrote.
    pub(super) fn run_output(&self, id: &str, index: usize) -> FsPath {
        self.run(id).join(&if index == 0 { "out".to_owned() } else { format!("out{index}") })
    }

    pub(super) fn record_file(&self, id: &str) -> FsPath {
        self.run(id).join("_record")
    }

    pub(super) fn result_file(&self, id: &str) -> FsPath {
        self.run(id).join("_result")
    }

    /// Reads the state; none if rjob has never claimed the output.
    pub async fn head(&self, fs: &dyn ReadFs) -> StoreResult<Option<Head>> {
        let state = self.state();
        let _fence = fs.fence(&state).await?;
        let Some(mut entries) = fs.list(&state).await? else {
            return Ok(None);
        };
        entries.retain(|entry| entry.is_dir);
        match &entries[..] {
            [only] if let Ok(head) = only.path.name().parse() => Ok(Some(head)),
            _ => {
                let message = format!("the state in {state} is damaged, or a newer rjob wrote it");
                Err(Diagnostic::error("record-damaged", message)
                    .with_help("nothing was changed; upgrade rjob, or save any data in that folder, remove it and run `rjob adopt`"))
            }
        }
    }

    /// Lists the versions kept in `head`, newest first, each with its outputs. None if it has moved on.
    pub async fn retained(
        &self,
        fs: &dyn ReadFs,
        head: &Head,
    ) -> StoreResult<Option<Vec<(Retained, Vec<FsPath>)>>> {
        let _fence = fs.fence(&self.state()).await?;
        let Some(entries) = fs.list(&self.head_folder(head)).await? else {
            return Ok(None);
        };
        let mut versions = BTreeMap::new();
        for entry in entries {
            if let Some((retained, index)) = Retained::parse(entry.path.name()) {
                let order = (retained.serial, retained.version.id.clone());
                versions
                    .entry(order)
                    .or_insert((retained, BTreeMap::new()))
                    .1
                    .insert(index, entry.path);
            }
        }
        let versions = versions.into_values().rev();
        Ok(Some(
            versions.map(|(retained, paths)| (retained, paths.into_values().collect())).collect(),
        ))
    }

    /// Whether `outputs` hold exactly what `version`'s run left.
    pub async fn is_whole(
        fs: &dyn ReadFs,
        version: &Version,
        outputs: &[FsPath],
    ) -> StoreResult<bool> {
        Ok(version.signature.is_some() && signature(fs, outputs).await? == version.signature)
    }

    /// Lists the ids and folders of the runs, newest first.
    pub async fn run_ids(&self, fs: &dyn ReadFs) -> StoreResult<Vec<(String, FileStatus)>> {
        let folders = fs.list(&self.runs()).await?.unwrap_or_default().into_iter();
        let mut runs: Vec<_> = folders
            .filter_map(|folder| {
                Some((parse_id(folder.path.name().strip_prefix('_')?).ok()?, folder))
            })
            .collect();
        runs.sort_by_key(|(_, folder)| std::cmp::Reverse(folder.modified));
        Ok(runs)
    }

    /// Reads a run's record, which a run that was never claimed may lack.
    pub async fn find_record(&self, fs: &dyn ReadFs, id: &str) -> StoreResult<Option<Record>> {
        read(fs, &self.record_file(id)).await
    }

    /// Reads the record of a version that a head names.
    pub async fn record(&self, fs: &dyn ReadFs, id: &str) -> StoreResult<Record> {
        self.find_record(fs, id).await?.ok_or_else(|| self.damaged_record(id, "is missing"))
    }

    /// The error for a run's record that is not as it must be.
    pub fn damaged_record(&self, id: &str, how: &str) -> Diagnostic {
        record::damaged(&self.record_file(id), how)
    }

    /// Reads a run's result.
    pub async fn result(&self, fs: &dyn ReadFs, id: &str) -> StoreResult<Option<RunResult>> {
        read(fs, &self.result_file(id)).await
    }
}

async fn read<T: DeserializeOwned>(fs: &dyn ReadFs, path: &FsPath) -> StoreResult<Option<T>> {
    fs.read(path).await?.map(|bytes| record::decode(path, &bytes)).transpose()
}

fn key_of(output: &FsPath) -> String {
    format!(".o-{}", output.name())
}

fn resolve_output(output: &Output, namespace: &Namespace) -> StoreResult<FsPath> {
    let refuse = |why: String| {
        Diagnostic::error("unsafe-output", why)
            .with_label("each run would move this aside and replace it")
            .with_help("give the job a folder of its own on the target's file system")
    };
    let path = namespace.resolve(&output.path).map_err(|error| refuse(error.to_string()))?;
    let components: Vec<_> = path.components().collect();
    let what = match components[..] {
        [] => "is the root folder",
        _ if namespace.is_local() && namespace.home.relative_to(&path).is_some() => {
            "holds the project itself"
        }
        _ if namespace.home.relative_to(&path).is_some() => "holds your home folder",
        ["user" | "home" | "Users", _] | ["root"] => "is a home folder",
        ["user" | "home" | "Users" | "tmp"] => "is a folder that everyone shares",
        _ if components.contains(&RECORDS_FOLDER) => {
            "lies in `.rjob`, where rjob keeps its records"
        }
        _ if key_of(&path).len() > LONGEST_NAME => "has a name longer than 252 bytes",
        _ => return Ok(path),
    };
    Err(refuse(format!("the output {path} {what}")))
}
