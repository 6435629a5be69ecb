//! A rename that never replaces its destination, nor moves the source inside it.

use std::sync::atomic::Ordering;

use reqwest::Method;

use super::{WebHdfs, failed, is_absent, request};
use crate::hadoop::fs::{FsError, FsErrorKind, FsResult, Renamed};
use crate::hadoop::path::FsPath;

/// How a server took a rename.
enum Answer {
    /// As a NameNode, which honours `renameoptions`.
    Strict(Renamed),
    /// As HttpFS, which moves the source into a destination that is a folder, and gives no reason
    /// for a refusal.
    Loose { moved: bool },
}

pub(super) async fn rename(hdfs: &WebHdfs, from: &FsPath, to: &FsPath) -> FsResult<Renamed> {
    let mut source_id = None;
    if !hdfs.renames_strictly.load(Ordering::Relaxed) {
        match futures::try_join!(hdfs.stat(from), hdfs.stat(to))? {
            (None, _) => return Ok(Renamed::Missing),
            (Some(_), Some(_)) => return obstacle(hdfs, from, to).await,
            (Some(source), None) => source_id = source.file_id,
        }
    }
    let moved = match send(hdfs, from, to).await? {
        Answer::Strict(renamed) => return Ok(renamed),
        Answer::Loose { moved } => moved,
    };
    // A folder may have taken the name since it was seen free. The source is then put back.
    let inside = to.join(from.name());
    if hdfs.stat(&inside).await?.is_some_and(|entry| entry.file_id == source_id) {
        send(hdfs, &inside, from).await?;
        return Ok(Renamed::DestinationExists);
    }
    if moved { Ok(Renamed::Done) } else { obstacle(hdfs, from, to).await }
}

async fn send(hdfs: &WebHdfs, from: &FsPath, to: &FsPath) -> FsResult<Answer> {
    // HttpFS trims its parameters, so a slash shields a name that ends in a space.
    let is_padded = to.name().ends_with(|character| character <= ' ');
    let destination = if is_padded { format!("{to}/") } else { to.to_string() };
    let request = request(Method::PUT, from, "RENAME")
        .with("destination", destination)
        .with("renameoptions", "NONE");
    let error = match hdfs.service.text(&request).await {
        Ok(body) if body.is_empty() => {
            hdfs.renames_strictly.store(true, Ordering::Relaxed);
            return Ok(Answer::Strict(Renamed::Done));
        }
        Ok(body) => return Ok(Answer::Loose { moved: body.contains("true") }),
        Err(error) => error,
    };
    let renamed = match error.exception.as_deref() {
        _ if is_absent(&error) => Renamed::Missing,
        Some("FileAlreadyExistsException") => Renamed::DestinationExists,
        // There is no exception of its own for a file that meets a folder.
        Some("IOException") if hdfs.stat(to).await?.is_some() => Renamed::DestinationExists,
        _ => return Err(failed("rename", from, error)),
    };
    Ok(Answer::Strict(renamed))
}

/// Finds what stands in a rename's way. The source is looked at last, so that one which a rival has
/// just moved to the same name counts as missing.
async fn obstacle(hdfs: &WebHdfs, from: &FsPath, to: &FsPath) -> FsResult<Renamed> {
    let is_taken = hdfs.stat(to).await?.is_some();
    let folder = to.parent().unwrap_or_else(FsPath::root);
    match futures::try_join!(hdfs.stat(from), hdfs.stat(&folder))? {
        (None, _) | (_, None) => Ok(Renamed::Missing),
        _ if is_taken => Ok(Renamed::DestinationExists),
        _ => Err(FsError {
            kind: FsErrorKind::Other,
            action: "rename",
            path: from.clone(),
            cause: format!("the server would not move it to {to}, and gave no reason"),
            help: None,
        }),
    }
}
