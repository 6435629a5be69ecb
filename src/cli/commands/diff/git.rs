//! A git revision, checked out beside the working tree without touching it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

use crate::cli::error::{CommandError, CommandResult};

/// The files of one commit, in a temporary folder.
pub struct Revision {
    pub commit: String,
    /// The top of the working tree.
    top: PathBuf,
    /// The top of the copy.
    copy: PathBuf,
    tracked: HashSet<PathBuf>,
    changed: HashSet<PathBuf>,
    _temporary: TempDir,
}

/// How a file compares with the revision.
pub enum Standing {
    Same,
    Changed,
    Untracked,
}

impl Revision {
    /// Checks out `name` of the repository that holds `dir`.
    pub fn check_out(dir: &Path, name: &str) -> CommandResult<Self> {
        let top = run(git(dir).args(["rev-parse", "--show-toplevel"])).map_err(|error| {
            error.with_help("`rjob diff` needs git, and a project in a git repository")
        })?;
        let top = Path::new(OsStr::from_bytes(top.trim_ascii_end())).canonicalize()?;
        let wanted = format!("{name}^{{commit}}");
        let commit = run(git(&top).args(["rev-parse", "--verify", "--end-of-options", &wanted]))
            .map_err(|_| {
                CommandError::new(format!("git knows no revision `{name}`"))
                    .with_help("check the name; in a shallow clone, `git fetch` it first")
            })?;
        let commit = String::from_utf8_lossy(commit.trim_ascii_end()).into_owned();
        let temporary = tempfile::Builder::new().prefix("rjob-diff-").tempdir()?;
        let (index, copy) =
            (temporary.path().join("index"), temporary.path().canonicalize()?.join("tree/"));
        let with_own_index = |arguments: &[&OsStr]| {
            // What large files hold is never needed: git says whether they changed.
            run(git(&top)
                .env("GIT_INDEX_FILE", &index)
                .env("GIT_LFS_SKIP_SMUDGE", "1")
                .args(arguments))
        };
        with_own_index(&["read-tree".as_ref(), commit.as_ref()])?;
        with_own_index(&[
            "checkout-index".as_ref(),
            "--all".as_ref(),
            "--prefix".as_ref(),
            copy.as_ref(),
        ])?;
        let tracked = paths(&run(git(&top).args(["ls-files", "-z"]))?);
        let differing = ["diff", "--name-only", "--no-renames", "-z", &commit, "--"];
        let changed = paths(&run(git(&top).args(differing))?);
        Ok(Self { commit, top, copy, tracked, changed, _temporary: temporary })
    }

    /// Where the copy would have a path of the working tree.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        Some(self.copy.join(path.canonicalize().ok()?.strip_prefix(&self.top).ok()?))
    }

    /// A file of the working tree or of the copy: its name from the top, and how it compares.
    pub fn compare(&self, path: &Path) -> (String, Standing) {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let relative = path.strip_prefix(&self.copy).or_else(|_| path.strip_prefix(&self.top));
        let relative = relative.unwrap_or(&path);
        let standing = if self.changed.contains(relative) {
            Standing::Changed
        } else if self.tracked.contains(relative) {
            Standing::Same
        } else {
            Standing::Untracked
        };
        (relative.display().to_string(), standing)
    }
}

fn git(dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.current_dir(dir).stdin(Stdio::null());
    command
}

fn run(command: &mut Command) -> CommandResult<Vec<u8>> {
    let output =
        command.output().map_err(|cause| CommandError::new(format!("cannot run git: {cause}")))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(CommandError::new(format!("git failed: {}", said.trim_end()))
            .with_help("mend what git names, and run this command again"));
    }
    Ok(output.stdout)
}

fn paths(listing: &[u8]) -> HashSet<PathBuf> {
    listing.split(|byte| *byte == 0).map(|path| OsStr::from_bytes(path).into()).collect()
}
