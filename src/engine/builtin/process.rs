//! Runs one command: feeds its stdin and drains its stdout and stderr, all on the calling thread.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt as _, ExitStatusExt as _};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};

use super::Runner;
use super::failure::{Context as _, Failure};
use super::lines::with_line_feeds;
use super::pipes::{Input, Output, Source, wait};
use super::settings::{Program, Role};
use super::stderr::Stderr;
use crate::engine::inspect::{explain_command, explain_text};

/// Takes lines of a command's output, each ending in LF.
pub(super) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Failure>;

const SHELL: &str = "/bin/sh";

/// The longest wait between looks at the clock and at a stop.
const TICK: Duration = Duration::from_millis(50);

/// How long stderr may stay open after the command has ended.
const GRACE: Duration = Duration::from_secs(2);

/// Commands read and write a few kB at a time. Waking for each would cost more than the work, so a
/// turn that moved less than this is followed by a nap, in which the pipes fill.
const WORTHWHILE_BYTES: usize = 64 << 10;
const NAP: Duration = Duration::from_millis(1);

/// Where and how a task's commands run.
pub(super) struct Container<'a> {
    pub runner: &'a Runner<'a>,
    pub folder: PathBuf,
    pub variables: BTreeMap<String, String>,
    pub stderr: Stderr<'a>,
}

impl Container<'_> {
    /// Runs a command to its end. However this returns, its process group is gone.
    pub fn run(&mut self, program: &Program, source: Source, sink: Sink) -> Result<(), Failure> {
        let (role, settings) = (program.role, &self.runner.settings);
        let (mut group, mut stdin, mut stdout, mut stderr) =
            self.start(program).map_err(|error| cannot_start(program, &error))?;
        let mut scratch = Vec::new();
        let mut last_activity = Instant::now();
        let mut ended_at = None;
        let exit_code = loop {
            self.runner.check_stop()?;
            let mut moved = stdin.feed(source, role)?;
            let lines = stdout.read().context("read the output of the", role.name())?;
            moved += lines.len();
            if !lines.is_empty() {
                sink(with_line_feeds(lines, &mut scratch))?;
            }
            let lines = stderr.read().context("read the stderr of the", role.name())?;
            moved += lines.len();
            self.stderr.add(lines)?;

            let exit_code = group.exit_code().context("wait for the", role.name())?;
            if let Some(code) = exit_code
                && (stdout.is_ended() || (code != 0 && settings.fails_on_exit_code))
            {
                group.kill();
                if stderr.is_ended() || ended_at.get_or_insert_with(Instant::now).elapsed() > GRACE
                {
                    break code;
                }
            }
            if moved > 0 {
                last_activity = Instant::now();
            } else if let Some(timeout) = settings.timeout
                && last_activity.elapsed() > timeout
            {
                return Err(self.timed_out(role, timeout));
            }
            if moved == 0 {
                // Nothing signals an exit, which usually follows the end of the output at once.
                let patience = (last_activity.elapsed() / 4).clamp(NAP / 4, TICK);
                wait(&stdin, [&stdout, &stderr], patience).context("wait for the", role.name())?;
            } else if moved < WORTHWHILE_BYTES && stdout.is_roomy {
                std::thread::sleep(NAP);
            }
        };
        if exit_code != 0 && settings.fails_on_exit_code {
            let mut cause =
                explain_command(role != Role::Reducer, exit_code, &self.stderr.last_words());
            cause.key = cause.key.map(|key| key.replace("mapper", role.name()));
            return Err(Failure(Box::new(cause)));
        }
        stdin.check_read(source, role)
    }

    fn start(&self, program: &Program) -> io::Result<(Group, Input, Output, Output)> {
        let (input, [stdout, stderr]) = (Input::new()?, [io::pipe()?, io::pipe()?]);
        let path = self.find(&program.name);
        let mut group = Group::new()?;
        let id = group.id().as_raw_pid();
        let spawn = |command: &mut Command| {
            command.args(&program.arguments).current_dir(&self.folder).process_group(id);
            command.env_clear().envs(&self.variables).stdin(input.unread.try_clone()?);
            command.stdout(stdout.1.try_clone()?).stderr(stderr.1.try_clone()?).spawn()
        };
        let started = Instant::now();
        let child = loop {
            match spawn(&mut Command::new(&path)) {
                // Another thread's child may still hold the file from when it was copied.
                Err(e)
                    if e.kind() == ErrorKind::ExecutableFileBusy && started.elapsed() < GRACE =>
                {
                    std::thread::sleep(NAP);
                }
                // Java hands a script with no `#!` to the shell.
                Err(error) if Errno::from_io_error(&error) == Some(Errno::NOEXEC) => {
                    break spawn(Command::new(SHELL).arg(&path))?;
                }
                result => break result?,
            }
        };
        group.command = Some(child);
        Ok((group, input, Output::new(stdout.0)?, Output::new(stderr.0)?))
    }

    /// Looks in the task's folder, then on the inherited PATH, which `env` does not change.
    fn find(&self, name: &str) -> PathBuf {
        let search = self.runner.job.environment.get("PATH").map_or("", String::as_str);
        let places = std::iter::once("").chain(search.split(':'));
        let mut paths = places.map(|place| self.folder.join(Path::new(place).join(name)));
        paths.find(|path| path.is_file()).unwrap_or_else(|| self.folder.join(name))
    }

    fn timed_out(&self, role: Role, timeout: Duration) -> Failure {
        let mut failure = Failure::new(format!(
            "the {} timed out: it read, wrote and reported nothing for {timeout:?}",
            role.name()
        ));
        failure.0.excerpt = explain_text(&self.stderr.last_words()).excerpt;
        failure.with_key("properties.mapreduce.task.timeout").with_help(
            "if it is only slow, have it write `reporter:status:working` to stderr now and then, or \
             raise mapreduce.task.timeout",
        )
    }
}

fn cannot_start(program: &Program, error: &io::Error) -> Failure {
    let role = program.role.name();
    let failure = Failure::new(format!("cannot start the {role} `{}`: {error}", program.name));
    if error.kind() == ErrorKind::ArgumentListTooLong {
        return failure.with_help(
            "properties become environment variables: set stream.jobconf.truncate.limit = 20000",
        );
    }
    failure.with_key(format!("streaming.{role}")).with_help(
        "list a script under `files`, and check that the interpreter on its first line is installed",
    )
}

/// A process group for a command and all that it starts. Killed on drop.
///
/// Its leader is a shell that kills the group when its stdin closes, so the group ends even if rjob is
/// killed outright. The leader is reaped last, so its id cannot pass to another process meanwhile.
struct Group {
    leader: Child,
    command: Option<Child>,
}

impl Group {
    fn new() -> io::Result<Self> {
        let mut shell = Command::new(SHELL);
        shell.args(["-c", "read line; kill -9 0"]).env_clear().process_group(0);
        let leader =
            shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        Ok(Self { leader, command: None })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }

    /// The command's exit code as Java gives it, once it has ended.
    fn exit_code(&mut self) -> io::Result<Option<i32>> {
        let status = self.command.as_mut().map_or(Ok(None), Child::try_wait)?;
        Ok(status.and_then(|status| status.code().or(status.signal().map(|signal| 128 + signal))))
    }

    fn kill(&self) {
        // Fails only if none is left.
        kill_process_group(self.id(), Signal::KILL).ok();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        for child in self.command.iter_mut().chain([&mut self.leader]) {
            child.kill().and_then(|()| child.wait()).ok();
        }
    }
}
