//! Facts about this process and its surroundings.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::hadoop::environment::Environment;

/// The variables and identity of this process, as if it had been started in `current_dir`.
pub fn environment(current_dir: PathBuf) -> Environment {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    // Like Hadoop, goes by the user id: `USER` is unset under cron and stale after `su`. In a
    // container the id may have no account.
    let os_user =
        whoami::username().unwrap_or_else(|_| rustix::process::geteuid().as_raw().to_string());
    let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
    Environment { variables, os_user, host, current_dir }
}

/// The top of the git repository that holds `dir`.
pub fn repository(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|folder| folder.join(".git").exists())
}

/// The commit that is checked out in `dir`, if it lies in a git repository.
pub fn commit(dir: &Path) -> Option<String> {
    let mut git = Command::new("git");
    git.args(["rev-parse", "--verify", "HEAD"]).current_dir(repository(dir)?);
    let output = git.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
