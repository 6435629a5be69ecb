//! A process that a test started, and how it ended.

use std::fmt;
use std::fs::File;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

/// A running process. Killed on drop.
pub struct Running {
    child: Child,
    command: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

impl Running {
    /// Starts `command` with no terminal and no input.
    #[track_caller]
    pub fn start(command: &mut Command) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let append = |file: &NamedTempFile| File::options().append(true).open(file).unwrap();
        command.stdin(Stdio::null()).stdout(append(&stdout)).stderr(append(&stderr));
        let words = std::iter::once(command.get_program()).chain(command.get_args());
        let line = words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ");
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {line}: {error}"));
        Self { child, command: line, stdout, stderr }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// What it has written to stderr so far.
    pub fn stderr(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(&self.stderr).unwrap()).into_owned()
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    /// Waits until its stderr holds `text`.
    #[track_caller]
    pub fn wait_for_stderr(&mut self, text: &str) {
        super::wait_until(text, || {
            let (has_ended, stderr) = (self.has_ended(), self.stderr());
            let found = flatten(&stderr).contains(&flatten(text));
            assert!(found || !has_ended, "{} ended without {text:?}:\n{stderr}", self.command);
            found
        });
    }

    /// Sends what Ctrl-C sends, and waits for its end.
    #[track_caller]
    pub fn interrupt(self) -> Outcome {
        kill_process(Pid::from_child(&self.child), Signal::INT).unwrap();
        self.wait()
    }

    /// Sends SIGKILL, and waits for its end.
    #[track_caller]
    pub fn kill(mut self) -> Outcome {
        self.child.kill().unwrap();
        self.wait()
    }

    #[track_caller]
    pub fn wait(mut self) -> Outcome {
        let status = super::wait_for(&self.command, || self.child.try_wait().unwrap());
        let bytes = std::fs::read(&self.stdout).unwrap();
        Outcome {
            command: self.command.clone(),
            code: status.code(),
            stdout: String::from_utf8_lossy(&bytes).into_owned(),
            stderr: self.stderr(),
            bytes,
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.child.kill().and_then(|()| self.child.wait()).ok();
    }
}

/// An ended process. Its assertions chain, print all that it wrote when they fail, and take any run
/// of spaces, line ends and report frames for one space, so that wrapping does not matter.
pub struct Outcome {
    command: String,
    /// The exit code; `None` after a signal.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
    /// Stdout, exactly.
    pub bytes: Vec<u8>,
}

impl Outcome {
    /// Runs `command` to its end.
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Running::start(command).wait()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert!(self.code == Some(code), "expected exit {code} from {self}");
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn failure(self) -> Self {
        self.exits(1)
    }

    #[track_caller]
    pub fn stdout_has(self, text: &str) -> Self {
        assert!(holds(&self.stdout, text), "expected {text:?} on stdout of {self}");
        self
    }

    #[track_caller]
    pub fn stderr_has(self, text: &str) -> Self {
        assert!(holds(&self.stderr, text), "expected {text:?} on stderr of {self}");
        self
    }

    /// Asserts that either stream holds `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.mentions(text), "expected {text:?} from {self}");
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.mentions(text), "did not expect {text:?} from {self}");
        self
    }

    pub fn mentions(&self, text: &str) -> bool {
        holds(&self.stdout, text) || holds(&self.stderr, text)
    }

    /// Stdout, as JSON.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self}"))
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, code, stdout, stderr, .. } = self;
        write!(f, "{command} (exit {code:?})\n--- stdout\n{stdout}\n--- stderr\n{stderr}")
    }
}

fn holds(stream: &str, text: &str) -> bool {
    stream.contains(text) || (!text.trim().is_empty() && flatten(stream).contains(&flatten(text)))
}

fn flatten(text: &str) -> String {
    let words = text.split_whitespace().filter(|word| !matches!(*word, "│" | "|"));
    words.collect::<Vec<_>>().join(" ")
}
