//! This machine's file system, with the guarantees that rjob needs of HDFS.
//!
//! Calls on metadata take microseconds and are made in place; only those that may block for long
//! move to another thread.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, ErrorKind, Write as _};
use std::os::unix::fs::{MetadataExt as _, PermissionsExt as _};
use std::time::SystemTime;

use async_trait::async_trait;
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use futures::{StreamExt as _, TryStreamExt as _};
use rustix::fs::{CWD, RenameFlags, XattrFlags};
use tokio_util::io::ReaderStream;

use super::fs::{
    Access, BlockLocation, ByteStream, Content, CreateOptions, Fence, FileStatus, FsError,
    FsErrorKind, FsResult, ReadFs, Renamed, WriteFs,
};
use super::path::FsPath;

/// Hadoop's default for `fs.local.block.size`, on which local splits depend.
const BLOCK_SIZE: u64 = 32 << 20;

/// The extended attributes in which Linux keeps ACLs.
const ACL_ATTRIBUTES: [&str; 2] = ["system.posix_acl_access", "system.posix_acl_default"];

/// The local file system. Owners and groups are numeric ids.
#[derive(Clone, Copy, Debug, Default)]
pub struct LocalFs;

impl LocalFs {
    /// The local file system.
    pub fn new() -> Self {
        Self
    }
}

fn failed(action: &'static str, path: &FsPath) -> impl Fn(io::Error) -> FsError + use<> {
    let path = path.clone();
    move |error| FsError {
        kind: match error.kind() {
            ErrorKind::NotFound => FsErrorKind::NotFound,
            ErrorKind::AlreadyExists => FsErrorKind::AlreadyExists,
            ErrorKind::PermissionDenied => FsErrorKind::Denied,
            _ => FsErrorKind::Other,
        },
        action,
        path: path.clone(),
        cause: error.to_string(),
        help: (error.kind() == ErrorKind::StorageFull)
            .then(|| "free some disk space, and apply again".to_owned()),
    }
}

fn unless_absent<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        other => other.map(Some),
    }
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> io::Result<T> + Send + 'static,
) -> io::Result<T> {
    tokio::task::spawn_blocking(work).await?
}

fn describe(path: FsPath, metadata: &Metadata) -> FileStatus {
    FileStatus {
        path,
        id: metadata.ino(),
        is_dir: metadata.is_dir(),
        length: if metadata.is_dir() { 0 } else { metadata.len() },
        modified: metadata.mtime() * 1000 + metadata.mtime_nsec() / 1_000_000,
        block_size: BLOCK_SIZE,
        mode: (metadata.mode() & 0o7777) as u16,
        owner: metadata.uid().to_string(),
        group: metadata.gid().to_string(),
        has_acl: false,
        encrypted: false,
    }
}

fn status(path: &FsPath) -> io::Result<Option<FileStatus>> {
    Ok(unless_absent(fs::metadata(path))?.map(|metadata| describe(path.clone(), &metadata)))
}

fn list(folder: &FsPath) -> io::Result<Option<Vec<FileStatus>>> {
    let Some(entries) = unless_absent(fs::read_dir(folder))? else {
        return Ok(status(folder)?.map(|file| vec![file]));
    };
    let mut listed = Vec::new();
    for entry in entries {
        let entry = entry?;
        let name = entry.file_name().into_string();
        let name =
            name.map_err(|name| io::Error::other(format!("the name {name:?} is not UTF-8")))?;
        let metadata = if entry.file_type()?.is_symlink() {
            fs::metadata(entry.path())
        } else {
            entry.metadata()
        };
        // As in Hadoop, links are followed, and an entry that leads nowhere is left out.
        listed.extend(
            unless_absent(metadata)?.map(|metadata| describe(folder.join(&name), &metadata)),
        );
    }
    listed.sort_unstable_by(|a, b| a.path.cmp(&b.path));
    Ok(Some(listed))
}

fn read_acl(path: &FsPath) -> Vec<String> {
    let mut buffer = vec![0; 64 << 10];
    let attributes = ACL_ATTRIBUTES.iter().filter_map(|name| {
        // The call fails where there is no ACL, or the file system has none at all.
        let length = rustix::fs::getxattr(path.as_str(), *name, &mut buffer[..]).ok()?;
        Some(format!("{name}={}", BASE64_STANDARD.encode(&buffer[..length])))
    });
    attributes.collect()
}

fn set_access(file: &FileStatus, access: &Access) -> io::Result<()> {
    let path = file.path.as_str();
    if file.group != access.group {
        let group = access.group.parse().map_err(io::Error::other)?;
        std::os::unix::fs::chown(path, None, Some(group))?;
    }
    let present = read_acl(&file.path);
    if present != access.acl {
        for (name, _) in present.iter().filter_map(|entry| entry.split_once('=')) {
            rustix::fs::removexattr(path, name)?;
        }
        for (name, value) in access.acl.iter().filter_map(|entry| entry.split_once('=')) {
            let value = BASE64_STANDARD.decode(value).map_err(io::Error::other)?;
            rustix::fs::setxattr(path, name, &value, XattrFlags::empty())?;
        }
    }
    if file.mode != access.mode || present != access.acl {
        fs::set_permissions(path, Permissions::from_mode(access.mode.into()))?;
    }
    Ok(())
}

fn create_dirs(path: &FsPath, mode: Option<u16>) -> io::Result<()> {
    use std::os::unix::fs::DirBuilderExt as _;
    if let Some(parent) = path.parent().filter(|parent| fs::metadata(parent).is_err()) {
        create_dirs(&parent, mode)?;
    }
    match (fs::DirBuilder::new().mode(mode.map_or(0o777, u32::from)).create(path), mode) {
        // The umask has had its say, which it must not where a mode is given.
        (Ok(()), Some(mode)) => fs::set_permissions(path, Permissions::from_mode(mode.into())),
        (Err(_), _) if fs::metadata(path).is_ok_and(|metadata| metadata.is_dir()) => Ok(()),
        (result, _) => result,
    }
}

fn create_file(path: &FsPath, content: &Content, mode: Option<u16>) -> io::Result<()> {
    let mut file = tempfile::Builder::new()
        .prefix("_tmp")
        .permissions(Permissions::from_mode(mode.map_or(0o666, u32::from)))
        .tempfile_in(path.join(".."))?;
    match content {
        Content::Bytes(bytes) => file.write_all(bytes)?,
        Content::LocalFile(source) => _ = io::copy(&mut File::open(source)?, file.as_file_mut())?,
    }
    match file.persist_noclobber(path) {
        Err(error) if error.error.kind() != ErrorKind::AlreadyExists => Err(error.error),
        _ => Ok(()),
    }
}

#[async_trait]
impl ReadFs for LocalFs {
    async fn status(&self, path: &FsPath) -> FsResult<Option<FileStatus>> {
        status(path).map_err(failed("read", path))
    }

    async fn list(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>> {
        list(path).map_err(failed("list", path))
    }

    async fn open(&self, path: &FsPath) -> FsResult<ByteStream> {
        let file = tokio::fs::File::from_std(File::open(path).map_err(failed("read", path))?);
        Ok(ReaderStream::with_capacity(file, 256 << 10).map_err(failed("read", path)).boxed())
    }

    async fn read(&self, path: &FsPath) -> FsResult<Option<Vec<u8>>> {
        unless_absent(fs::read(path)).map_err(failed("read", path))
    }

    async fn block_locations(&self, file: &FileStatus) -> FsResult<Vec<BlockLocation>> {
        Ok(vec![BlockLocation {
            offset: 0,
            length: file.length,
            hosts: vec!["localhost".to_owned()],
            topology_paths: Vec::new(),
        }])
    }

    async fn access(&self, file: &FileStatus) -> FsResult<Access> {
        Ok(Access { mode: file.mode, group: file.group.clone(), acl: read_acl(&file.path) })
    }

    async fn fence(&self, folder: &FsPath) -> FsResult<Fence> {
        let locked = async {
            match unless_absent(File::open(folder))? {
                Some(file) if file.try_lock().is_err() => {
                    blocking(|| file.lock().map(|()| Some(file))).await
                }
                absent_or_locked => Ok(absent_or_locked),
            }
        };
        locked.await.map(Fence).map_err(failed("lock", folder))
    }
}

#[async_trait]
impl WriteFs for LocalFs {
    async fn create_dirs(&self, path: &FsPath, mode: Option<u16>) -> FsResult<()> {
        create_dirs(path, mode).map_err(failed("create", path))
    }

    async fn create_file(
        &self,
        path: &FsPath,
        content: Content,
        options: CreateOptions,
    ) -> FsResult<()> {
        let owned = path.clone();
        blocking(move || create_file(&owned, &content, options.mode))
            .await
            .map_err(failed("write", path))
    }

    async fn rename(&self, from: &FsPath, to: &FsPath) -> FsResult<Renamed> {
        match rustix::fs::renameat_with(
            CWD,
            from.as_str(),
            CWD,
            to.as_str(),
            RenameFlags::NOREPLACE,
        ) {
            Ok(()) => Ok(Renamed::Done),
            Err(rustix::io::Errno::NOENT) => Ok(Renamed::Missing),
            Err(rustix::io::Errno::EXIST) => Ok(Renamed::DestinationExists),
            Err(errno) => Err(failed("rename", from)(errno.into())),
        }
    }

    async fn delete(&self, path: &FsPath) -> FsResult<()> {
        let owned = path.clone();
        let delete = move || match fs::symlink_metadata(&owned)?.is_dir() {
            true => fs::remove_dir_all(&owned),
            false => fs::remove_file(&owned),
        };
        unless_absent(blocking(delete).await).map(drop).map_err(failed("delete", path))
    }

    async fn set_access(&self, file: &FileStatus, access: &Access) -> FsResult<()> {
        set_access(file, access).map_err(failed("set the permissions of", &file.path))
    }

    async fn touch(&self, path: &FsPath) -> FsResult<()> {
        File::open(path)
            .and_then(|file| file.set_modified(SystemTime::now()))
            .map_err(failed("touch", path))
    }
}
