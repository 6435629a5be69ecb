//! A task's working folder, and the job's files and archives that are linked into it.

use std::fs::{self, File, Permissions};
use std::io::{self, BufReader};
use std::os::unix::fs::{PermissionsExt as _, symlink};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use walkdir::WalkDir;

use super::CacheEntry;
use super::failure::{Context as _, Failure};

/// Copies or unpacks each entry into a folder of its own, as a NodeManager does, and gives each link
/// name its target. Tasks get copies so that nothing they do reaches the project's files.
pub(super) fn localize<'a>(
    cache: &'a [CacheEntry],
    work_dir: &Path,
) -> Result<Vec<(&'a str, PathBuf)>, Failure> {
    let links = cache.iter().enumerate().map(|(index, entry)| {
        let folder = work_dir.join(format!("cache-{index}"));
        let copy = folder.join(entry.path.file_name().unwrap_or_default());
        fs::create_dir(&folder).context("make", &folder)?;
        if !(entry.unpack && unpack(&entry.path, &copy).context("unpack", &entry.path)?) {
            copy_tree(&entry.path, &copy).context("copy", &entry.path)?;
        }
        make_executable(&folder).context("set permissions in", &folder)?;
        Ok((entry.link.as_str(), copy))
    });
    links.collect()
}

/// Makes a task's folder, with `tmp` and the links.
pub(super) fn create(folder: &Path, links: &[(&str, PathBuf)]) -> io::Result<()> {
    fs::create_dir_all(folder.join("tmp"))?;
    for (name, target) in links {
        let link = folder.join(name);
        fs::create_dir_all(link.parent().unwrap_or(folder))?;
        symlink(target, link)?;
    }
    Ok(())
}

/// Unpacks by suffix, and tells whether that was an archive's.
fn unpack(archive: &Path, to: &Path) -> io::Result<bool> {
    let name = archive.to_string_lossy().to_lowercase();
    let open = || File::open(archive).map(BufReader::new);
    if name.ends_with(".zip") || name.ends_with(".jar") {
        zip::ZipArchive::new(open()?)?.extract(to)?;
    } else if name.ends_with(".tar.gz") || name.ends_with(".tgz") {
        tar::Archive::new(MultiGzDecoder::new(open()?)).unpack(to)?;
    } else if name.ends_with(".tar") {
        tar::Archive::new(open()?).unpack(to)?;
    } else {
        return Ok(false);
    }
    Ok(true)
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    for entry in WalkDir::new(from).follow_links(true) {
        let entry = entry?;
        let below = entry.path().strip_prefix(from).map_err(io::Error::other)?;
        let copy: PathBuf = to.iter().chain(below).collect();
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

/// YARN makes every file executable and read-only. Folders stay writable, to be removed.
fn make_executable(folder: &Path) -> io::Result<()> {
    for entry in WalkDir::new(folder) {
        let entry = entry?;
        if !entry.path_is_symlink() {
            let mode = if entry.file_type().is_dir() { 0o700 } else { 0o500 };
            fs::set_permissions(entry.path(), Permissions::from_mode(mode))?;
        }
    }
    Ok(())
}
