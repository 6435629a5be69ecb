//! How any command on this machine finds out whether a run lives, and ends it.
//!
//! A run lives for as long as its lock is held. Its processes inherit the lock, so the kernel frees
//! it when the last of them ends, however that comes about.

use std::fs::{DirBuilder, File, TryLockError};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt as _, MetadataExt as _};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::process::{Pid, Signal, geteuid, kill_process_group};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

use super::cannot;
use crate::diagnostic::Diagnostic;
use crate::engine::Run;
use crate::hadoop::connection::Connection;
use crate::hadoop::environment::Environment;
use crate::hadoop::fs::{Content, CreateOptions, Leeway};
use crate::store::Runner;

/// The file in a run's home that holds the id of its process group.
pub(super) const GROUP_FILE: &str = "group";

const NOTE: &str = "_process";
/// How long a JVM gets for its shutdown hooks.
const GRACE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(60);

/// What the run's folder says of the process. Another command may have another TMPDIR.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Note {
    home: PathBuf,
    started: Option<i64>,
}

/// A run on this machine.
#[derive(Clone)]
pub(super) struct Trace {
    note: Note,
    /// The ticket on a local target, and otherwise the home.
    lock: PathBuf,
}

/// A run that holds its lock and has not started. Dropping it removes its home, secrets included.
pub(super) struct Unstarted {
    trace: Trace,
    lock: Option<File>,
}

impl Unstarted {
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// The run's trace, and the file that holds its lock. The home stays from here on.
    pub fn start(mut self) -> (Trace, Option<File>) {
        (self.trace.clone(), self.lock.take())
    }
}

impl Drop for Unstarted {
    fn drop(&mut self) {
        if self.lock.is_some() {
            self.trace.remove();
        }
    }
}

impl Trace {
    /// Makes the run's home and takes its lock.
    pub async fn create(
        connection: &Connection,
        environment: &Environment,
        run: Run<'_>,
    ) -> Result<Unstarted, Diagnostic> {
        let home = own_home(environment, run);
        DirBuilder::new().mode(0o700).create(&home).map_err(|error| {
            cannot("create", &home, &error).with_help("set TMPDIR to a folder that you can write")
        })?;
        let started = Some(jiff::Timestamp::now().as_millisecond());
        let trace = Self::new(connection, run, Note { home, started });
        let lock = File::open(&trace.lock).and_then(|file| file.lock().map(|()| file));
        let lock = lock.map_err(|error| cannot("lock", &trace.lock, &error));
        let unstarted = Unstarted { lock: Some(lock.inspect_err(|_| trace.remove())?), trace };
        let note = serde_json::to_vec(&unstarted.trace.note)
            .map_err(|error| cannot("record", unstarted.trace.home(), &error.into()))?;
        let (path, note) = (run.folder.root.join(NOTE), Content::Bytes(note.into()));
        let options = CreateOptions { leeway: Leeway::Time, ..CreateOptions::default() };
        connection.fs.create_file(&path, note, options).await?;
        Ok(unstarted)
    }

    /// The trace of a run that some command prepared, if this one can follow it.
    pub async fn find(
        connection: &Connection,
        environment: &Environment,
        run: Run<'_>,
    ) -> Result<Option<Self>, Diagnostic> {
        let note = connection.fs.read(&run.folder.root.join(NOTE)).await?;
        let note: Note =
            note.and_then(|note| serde_json::from_slice(&note).ok()).unwrap_or_default();
        // Others may be able to write the note, and what it names gets signalled and deleted.
        let expected = own_home(environment, run);
        let home = if note.home.file_name() == expected.file_name() { note.home } else { expected };
        let is_foreign = !is_owned_or_absent(&home);
        let is_here = run.handle.runner == Runner::Process { host: environment.host.clone() };
        if !connection.setup.namespace.is_local() && (is_foreign || !is_here) {
            return Ok(None);
        }
        Ok(Some(Self::new(connection, run, Note { home, started: note.started })))
    }

    fn new(connection: &Connection, run: Run<'_>, note: Note) -> Self {
        let is_local = connection.setup.namespace.is_local();
        let lock = if is_local { run.folder.ticket().as_str().into() } else { note.home.clone() };
        Self { note, lock }
    }

    /// The run's private folder on this machine, for all that must not outlive it.
    pub fn home(&self) -> &Path {
        &self.note.home
    }

    /// When the run was prepared, in milliseconds since the epoch.
    pub fn started(&self) -> Option<i64> {
        self.note.started
    }

    pub fn is_live(&self) -> Result<bool, Diagnostic> {
        let is_gone = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
        match File::open(&self.lock)
            .map_err(TryLockError::Error)
            .and_then(|it| it.try_lock_shared())
        {
            Ok(()) => Ok(false),
            Err(TryLockError::WouldBlock) => Ok(true),
            Err(TryLockError::Error(error)) if is_gone(error.kind()) => Ok(false),
            Err(TryLockError::Error(error)) => Err(cannot("test the lock on", &self.lock, &error)),
        }
    }

    /// Signals the run's processes, if it has any of its own, and waits for the lock to be free.
    pub async fn stop(&self) -> Result<(), Diagnostic> {
        let start = Instant::now();
        let mut group = None;
        // While the lock is held the group has a member, so its id is nobody else's.
        while self.is_live()? {
            if start.elapsed() > PATIENCE {
                return Err(Diagnostic::error(
                    "kill-pending",
                    "the run was killed but has not ended",
                )
                .with_help("end the rjob that started it, and run `rjob kill` again"));
            }
            match group {
                None => group = self.group().inspect(|&group| signal(group, Signal::TERM)),
                Some(group) if start.elapsed() > GRACE => signal(group, Signal::KILL),
                Some(_) => {}
            }
            sleep(Duration::from_millis(20)).await;
        }
        // What a JVM starts does not inherit the lock.
        group.inspect(|&group| signal(group, Signal::KILL));
        Ok(())
    }

    fn group(&self) -> Option<Pid> {
        is_owned_or_absent(self.home()).then_some(())?;
        let text = std::fs::read_to_string(self.home().join(GROUP_FILE)).ok()?;
        Pid::from_raw(text.strip_suffix('\n')?.parse().ok().filter(|&id: &i32| id > 1)?)
    }

    /// Removes the home. What cannot be removed is left to whoever cleans the temporary folder.
    pub fn remove(&self) {
        if is_owned_or_absent(self.home()) {
            std::fs::remove_dir_all(self.home()).ok();
        }
    }
}

/// Where this command would make the run's home.
fn own_home(environment: &Environment, run: Run<'_>) -> PathBuf {
    let id = run.handle.id.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let temporary = environment.current_dir.join(environment.get("TMPDIR").unwrap_or("/tmp"));
    temporary.join(format!("rjob-{id}"))
}

fn is_owned_or_absent(path: &Path) -> bool {
    !path.symlink_metadata().is_ok_and(|found| found.uid() != geteuid().as_raw())
}

/// A group that has ended meanwhile is no error.
fn signal(group: Pid, signal: Signal) {
    kill_process_group(group, signal).ok();
}
