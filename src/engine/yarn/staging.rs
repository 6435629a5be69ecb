//! The folder that an application master reads its job from, and deletes when it is done.

use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::{Connection, Setup};
use crate::hadoop::fs::{Content, CreateOptions, FileStatus, Leeway, WriteFs};
use crate::hadoop::path::FsPath;
use crate::hadoop::splits::Splits;
use crate::hadoop::yarn::job_id;
use crate::store::uploads;

/// One application's staging folder.
pub(super) struct StagingFolder {
    fs: Arc<dyn WriteFs>,
    path: FsPath,
}

impl StagingFolder {
    /// The folder that the master of `application` will look in.
    pub fn of(connection: &Connection, application: &str) -> Result<Self, Diagnostic> {
        // The id may come from a record, and this folder gets deleted.
        let numbers = application.strip_prefix("application_").unwrap_or_default();
        if numbers.is_empty() || !numbers.chars().all(|c| c.is_ascii_digit() || c == '_') {
            let message = format!("{application:?} is not the id of an application");
            return Err(Diagnostic::error("application-id", message));
        }
        let path = uploads::staging_root(&connection.setup)?.join(&job_id(application));
        Ok(Self { fs: Arc::clone(&connection.fs), path })
    }

    pub fn path(&self) -> &FsPath {
        &self.path
    }

    pub async fn create(&self) -> Result<(), Diagnostic> {
        Ok(self.fs.create_dirs(&self.path, Some(uploads::PRIVATE)).await?)
    }

    pub async fn remove(&self) -> Result<(), Diagnostic> {
        Ok(self.fs.delete(&self.path).await?)
    }

    /// Writes a file that a NodeManager will fetch, and whose time it will check. Line feeds at
    /// its end must mean nothing.
    pub async fn write_resource(&self, name: &str, text: String) -> Result<FileStatus, Diagnostic> {
        let options =
            CreateOptions { mode: Some(0o644), replication: None, leeway: Leeway::LineFeeds };
        let path = self.path.join(name);
        self.fs.create_file(&path, Content::Bytes(text.into()), options).await?;
        uploads::existing(&*self.fs, &path).await
    }

    /// Writes job.split and job.splitmetainfo, which the master and its maps read in place.
    pub async fn write_splits(&self, splits: &Splits, setup: &Setup) -> Result<(), Diagnostic> {
        let (bodies, index) = splits.encode(&setup.namespace);
        let for_maps = CreateOptions { leeway: Leeway::Time, ..uploads::widely_read(setup) };
        let for_master = CreateOptions { replication: None, ..for_maps };
        let write = |name: &'static str, bytes: Vec<u8>, options| async move {
            self.fs.create_file(&self.path.join(name), Content::Bytes(bytes.into()), options).await
        };
        tokio::try_join!(
            write("job.split", bodies, for_maps),
            write("job.splitmetainfo", index, for_master)
        )?;
        Ok(())
    }
}
