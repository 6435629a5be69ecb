//! The process's surroundings, read once by the command line and passed down.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// Environment variables and the identity of this machine. Not `Debug`: variables hold secrets.
#[derive(Clone, Default)]
pub struct Environment {
    /// Every variable whose name and value are text.
    pub variables: BTreeMap<String, String>,
    /// The operating system's name for the current user.
    pub os_user: String,
    /// This machine's host name.
    pub host: String,
    /// The folder that relative paths on the command line start from.
    pub current_dir: PathBuf,
}

impl Environment {
    /// A variable's value. Like Hadoop's scripts, treats an empty one as unset.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }
}
