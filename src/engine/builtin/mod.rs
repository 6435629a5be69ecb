//! Runs streaming jobs on this machine, with no Java.
//!
//! Each task is one thread and one command. A map task sorts its output in batches, each of which
//! becomes one segment per reducer in a spill file; a reduce task merges its segments into its
//! command. So memory does not grow with the input.

mod bzip2_blocks;
mod failure;
mod folder;
mod input;
mod key_fields;
mod keys;
mod lines;
mod merge;
mod modelled;
mod numeric;
mod pipes;
mod process;
mod settings;
mod sort;
mod spill;
mod stderr;
mod task;
mod variables;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use failure::{Context as _, Failure};
pub use modelled::unsupported;
use settings::Settings;
use spill::Spill;
use task::{Phase, Task};
use tokio_util::sync::CancellationToken;

use super::{Cause, Counters};
use crate::hadoop::conf::JobConf;
use crate::hadoop::site::Site;
use crate::hadoop::splits::Splits;

/// The memory for sorting and merging that all of a job's running tasks share.
const BUFFER_BYTES: usize = 256 << 20;

/// One finished task, in units of progress.
const WHOLE_TASK: u64 = 1 << 20;

/// A streaming job, and the places that its run may use. Paths are absolute.
pub struct LocalJob {
    /// The run's id, from which job and attempt ids are made.
    pub id: String,
    /// The target's configuration.
    pub site: Site,
    /// The job's properties.
    pub conf: JobConf,
    /// The input of each map task.
    pub splits: Splits,
    /// What is linked into each task's folder.
    pub cache: Vec<CacheEntry>,
    /// The folder to make for the part files.
    pub output: PathBuf,
    /// An existing folder for spills and tasks, which the caller removes.
    pub work_dir: PathBuf,
    /// An existing folder that gets `ATTEMPT.stderr` for each task that writes to it.
    pub log_dir: PathBuf,
    /// The variables that commands inherit.
    pub environment: BTreeMap<String, String>,
    /// Ends the run, and every process that it started.
    pub cancel: CancellationToken,
    /// Is told the shares of map and reduce work done, from 0 to 100.
    pub progress: Box<dyn Fn(f32, f32) + Send + Sync>,
}

/// A file, folder or archive that tasks need.
#[derive(Clone, Debug)]
pub struct CacheEntry {
    /// Its name in a task's folder.
    pub link: String,
    /// Where it is.
    pub path: PathBuf,
    /// Whether it is an archive.
    pub unpack: bool,
}

/// Runs a job that is not [`unsupported`], and returns once all its processes are gone.
pub fn run(job: &LocalJob) -> Result<Counters, Box<Cause>> {
    let settings = Settings::read(job.site.with(&job.conf)).map_err(Failure::new)?;
    fs::create_dir_all(&job.output).context("make", &job.output)?;
    let runner = Runner {
        job,
        links: folder::localize(&job.cache, &job.work_dir)?,
        variables: variables::of_job(job, &settings),
        spill: Spill::new(&job.work_dir)?,
        stop: job.cancel.child_token(),
        counters: Mutex::default(),
        done: Default::default(),
        settings,
    };

    let splits = &job.splits.splits;
    let maps = runner.run_tasks(Phase::Map, |task| task.map(&splits[task.index].pieces[0]))?;
    let mut inputs = vec![Vec::new(); runner.settings.reducers];
    for (partition, segment) in maps.into_iter().flatten() {
        inputs[partition].push(segment);
    }
    runner.run_tasks(Phase::Reduce, |task| task.reduce(inputs[task.index].clone()))?;

    if runner.settings.marks_success {
        let marker = job.output.join("_SUCCESS");
        File::create(&marker).context("write", &marker)?;
    }
    Ok(runner.counters.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// What a job's tasks share.
struct Runner<'a> {
    job: &'a LocalJob,
    settings: Settings,
    /// Each link name, and what it points to.
    links: Vec<(&'a str, PathBuf)>,
    /// The job's properties as environment variables.
    variables: BTreeMap<String, String>,
    spill: Spill,
    /// Set on a cancel, and by the first task that fails.
    stop: CancellationToken,
    counters: Mutex<Counters>,
    /// The progress of each phase.
    done: [AtomicU64; 2],
}

impl Runner<'_> {
    fn task_count(&self, phase: Phase) -> usize {
        match phase {
            Phase::Map => self.job.splits.splits.len(),
            Phase::Reduce => self.settings.reducers,
        }
    }

    /// Runs a phase's tasks on all cores, and gives their results in order, or the first failure.
    fn run_tasks<T: Send + Sync>(
        &self,
        phase: Phase,
        work: impl Fn(&mut Task<'_>) -> Result<T, Failure> + Sync,
    ) -> Result<Vec<T>, Failure> {
        let results: Vec<_> = (0..self.task_count(phase)).map(|_| OnceLock::new()).collect();
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let workers = cores.min(results.len());
        let (next, first_failure) = (AtomicUsize::new(0), OnceLock::new());
        let worker = || loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(result) = results.get(index) else { break };
            let memory = self.settings.task_memory.unwrap_or(BUFFER_BYTES / workers);
            match Task::run(self, phase, index, memory, &work) {
                Ok(value) => drop(result.set(value)),
                Err(failure) => {
                    first_failure.get_or_init(|| failure);
                    self.stop.cancel();
                    break;
                }
            }
        };
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(worker))));
        match first_failure.into_inner() {
            Some(failure) => Err(failure),
            None => Ok(results.into_iter().filter_map(OnceLock::into_inner).collect()),
        }
    }

    fn check_stop(&self) -> Result<(), Failure> {
        if self.stop.is_cancelled() { Err(Failure::new("the run was stopped")) } else { Ok(()) }
    }

    fn advance(&self, phase: Phase, units: u64) {
        self.done[phase as usize].fetch_add(units, Ordering::Relaxed);
        let percent = |phase: Phase| {
            let whole = self.task_count(phase).max(1) as u64 * WHOLE_TASK;
            self.done[phase as usize].load(Ordering::Relaxed) as f32 / whole as f32 * 100.0
        };
        (self.job.progress)(percent(Phase::Map), percent(Phase::Reduce));
    }

    fn count(&self, group: &str, name: &str, amount: i64) {
        let mut counters = self.counters.lock().unwrap_or_else(PoisonError::into_inner);
        let value =
            counters.entry(group.to_owned()).or_default().entry(name.to_owned()).or_default();
        *value = value.wrapping_add(amount);
    }
}
