//! One local file or folder, and its hash.

use std::fs::File;
use std::hash::{DefaultHasher, Hash as _, Hasher as _};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use walkdir::WalkDir;

use super::jar::{Jar, JarEntry, JarError};
use super::script::Script;

/// A file or folder on this machine.
#[derive(Debug)]
pub struct LocalFile {
    /// Its absolute path.
    pub path: PathBuf,
    /// Its size in bytes; for a folder, that of all below it.
    pub size: u64,
    /// For a folder, the relative paths of all files below it, sorted.
    pub members: Option<Vec<String>>,
    /// The hash of its exact content, in hex: the name of its upload.
    pub content_hash: String,
    stamp: u64,
    jar: OnceLock<Result<Jar, JarError>>,
    script: OnceLock<Option<Script>>,
}

impl LocalFile {
    /// Hashes a file, or the names and contents of all files below a folder.
    pub fn read(path: &Path) -> io::Result<Self> {
        let members = path.is_dir().then(|| list_members(path)).transpose()?;
        let stamp = stamp(path, members.as_deref())?;
        let (size, hash) = match &members {
            Some(members) => hash_folder(path, members)?,
            None => hash_file(path)?,
        };
        Ok(Self {
            path: path.to_owned(),
            size,
            members,
            content_hash: hash.to_hex().to_string(),
            stamp,
            jar: OnceLock::new(),
            script: OnceLock::new(),
        })
    }

    /// Whether it, or each of its members, still has the size and time that it had when it was hashed.
    pub fn is_unchanged(&self) -> bool {
        stamp(&self.path, self.members.as_deref()).is_ok_and(|stamp| stamp == self.stamp)
    }

    /// Its base name.
    pub fn name(&self) -> String {
        super::expand::base_name(&self.path)
    }

    /// For a jar, the entries that count towards its identity, sorted by name.
    pub fn jar_entries(&self) -> Option<&[JarEntry]> {
        Some(self.sound_jar()?.entries())
    }

    /// For a jar, the Main-Class of its manifest.
    pub fn main_class(&self) -> Option<&str> {
        self.sound_jar()?.main_class()
    }

    /// What the file shows when it is started as a program; `None` for a folder.
    pub fn script(&self) -> Option<&Script> {
        self.script.get_or_init(|| Script::read(&self.path).ok()).as_ref()
    }

    /// The file as a jar, or why it is none; `None` for a folder.
    pub(super) fn jar(&self) -> Option<&Result<Jar, JarError>> {
        self.members.is_none().then(|| self.jar.get_or_init(|| Jar::open(&self.path)))
    }

    pub(super) fn sound_jar(&self) -> Option<&Jar> {
        self.jar()?.as_ref().ok()
    }

    /// A hash of the file as code, which a rebuild leaves alone.
    pub(super) fn identity(&self) -> &str {
        self.sound_jar().map_or(&self.content_hash, Jar::identity)
    }
}

/// Whether tools leave a file of this name behind on one machine and not on another. Shipping it
/// would rerun a job from a fresh clone.
pub(super) fn is_litter(name: &str) -> bool {
    matches!(name, "__pycache__" | ".DS_Store" | ".git" | ".rjob")
}

/// A hash of the size and time of a file, or of each of a folder's members.
fn stamp(path: &Path, members: Option<&[String]>) -> io::Result<u64> {
    let files = match members {
        Some(members) => members.iter().map(|member| path.join(member)).collect(),
        None => vec![path.to_owned()],
    };
    let mut hasher = DefaultHasher::new();
    for file in files {
        let metadata = file.metadata()?;
        (metadata.len(), metadata.modified()?).hash(&mut hasher);
    }
    Ok(hasher.finish())
}

fn hash_folder(folder: &Path, members: &[String]) -> io::Result<(u64, blake3::Hash)> {
    let mut hasher = blake3::Hasher::new_derive_key("rjob folder");
    let mut total = 0;
    for member in members {
        let (size, hash) = hash_file(&folder.join(member))
            .map_err(|error| io::Error::other(format!("{member}: {error}")))?;
        hasher.update(member.as_bytes()).update(b"\0").update(hash.as_bytes());
        total += size;
    }
    Ok((total, hasher.finalize()))
}

fn hash_file(path: &Path) -> io::Result<(u64, blake3::Hash)> {
    // Opening a pipe would wait for ever, and a device may never end.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is neither a regular file nor a folder"));
    }
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(File::open(path)?)?;
    Ok((hasher.count(), hasher.finalize()))
}

fn list_members(folder: &Path) -> io::Result<Vec<String>> {
    let mut members = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).min_depth(1).into_iter();
    for entry in walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy())) {
        let entry = entry.map_err(io::Error::other)?;
        if entry.file_type().is_dir() {
            continue;
        }
        let relative = entry.path().strip_prefix(folder).map_err(io::Error::other)?;
        let name = relative.to_str().ok_or_else(|| {
            io::Error::other(format!("the name of {} is not UTF-8", relative.display()))
        })?;
        members.push(name.to_owned());
    }
    members.sort();
    Ok(members)
}
