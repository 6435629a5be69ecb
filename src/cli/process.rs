//! Facts about this process and its surroundings.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::hadoop::environment::Environment;

/// The variables and identity of this process, as if it had been started in `current_dir`.
pub fn environment(current_dir: PathBuf) -> Environment {
    let variables = std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect();
    Environment { variables, os_user: os_user(), host: host(), current_dir }
}

/// The commit that is checked out in `dir`, if it lies in a git repository.
pub fn commit(dir: &Path) -> Option<String> {
    let repository = dir.ancestors().find(|folder| folder.join(".git").exists())?;
    output_of(Command::new("git").args(["rev-parse", "--verify", "HEAD"]).current_dir(repository))
}

/// Like Hadoop, goes by the user id: `USER` is unset under cron and stale after `su`.
fn os_user() -> String {
    let uid = rustix::process::getuid().as_raw().to_string();
    let accounts = std::fs::read_to_string("/etc/passwd").unwrap_or_default();
    let account = accounts.lines().find(|line| line.split(':').nth(2) == Some(&uid));
    account
        .and_then(|line| line.split(':').next().map(str::to_owned))
        // Accounts from LDAP, and all on macOS, are not in the file.
        .or_else(|| output_of(Command::new("/usr/bin/id").arg("-un")))
        .unwrap_or(uid)
}

fn host() -> String {
    match std::fs::read_to_string("/proc/sys/kernel/hostname") {
        Ok(name) => name.trim().to_owned(),
        Err(_) => output_of(&mut Command::new("/bin/hostname")).unwrap_or_default(),
    }
}

fn output_of(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok()?;
    output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
