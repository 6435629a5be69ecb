//! HDFS over its REST interface, as a NameNode, HttpFS or a gateway serves it.

mod create;
mod rename;
mod reply;
mod transfer;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use async_trait::async_trait;
use futures::StreamExt as _;
use reqwest::Method;
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

use self::transfer::Transfer;
use super::fs::{
    Access, BlockLocation, ByteStream, Content, CreateOptions, FileStatus, FsError, FsErrorKind,
    FsResult, ReadFs, Renamed, WriteFs,
};
use super::http::{HttpError, Payload, Request, Service, encode};
use super::path::FsPath;

const PREFIX: &str = "/webhdfs/v1";

/// A client for one HDFS. Cheap to clone.
#[derive(Clone)]
pub struct WebHdfs {
    service: Service,
    umask: u16,
    /// Whether the server is known to honour `renameoptions`, which HttpFS ignores.
    renames_strictly: Arc<AtomicBool>,
    uploads: Arc<Semaphore>,
}

impl WebHdfs {
    /// `is_name_node` says that `service` is known to be no HttpFS.
    pub(super) fn new(service: Service, umask: u16, is_name_node: bool) -> Self {
        Self {
            service,
            umask,
            renames_strictly: Arc::new(AtomicBool::new(is_name_node)),
            uploads: Arc::new(Semaphore::new(create::IN_FLIGHT)),
        }
    }

    /// The service behind this client.
    pub fn service(&self) -> &Service {
        &self.service
    }

    /// Whether the user has `rights`, such as `-wx`, on `path`; `None` if it is absent.
    pub async fn may(&self, path: &FsPath, rights: &str) -> FsResult<Option<bool>> {
        let request = request(Method::GET, path, "CHECKACCESS").with("fsaction", rights);
        match absent_as_none(self.service.text(&Request { optional: true, ..request }).await) {
            Ok(reply) => Ok(reply.map(|_| true)),
            Err(it) if it.exception.as_deref() == Some("AccessControlException") => Ok(Some(false)),
            Err(error) => Err(failed("check access to", path, error)),
        }
    }

    /// Whether `path` exists and has an erasure coding policy, its own or inherited.
    pub async fn is_erasure_coded(&self, path: &FsPath) -> FsResult<bool> {
        Ok(self.stat(path).await?.is_some_and(|status| status.ec_bit))
    }

    /// Has the files later made in `folder` replicated, whatever erasure coding it inherits. A
    /// cluster that knows no such policy, or keeps policies to its administrators, is no error.
    pub async fn use_replication(&self, folder: &FsPath) -> FsResult<()> {
        let request = request(Method::PUT, folder, "SETECPOLICY").with("ecpolicy", "replication");
        match self.service.text(&request).await {
            Err(error) if error.is_unavailable() || error.is_unauthenticated() => {
                Err(failed("set the erasure coding policy of", folder, error))
            }
            _ => Ok(()),
        }
    }

    /// The home folder of the user that the cluster takes the caller for.
    pub(super) async fn home(&self) -> Result<FsPath, HttpError> {
        let request = request(Method::GET, &FsPath::root(), "GETHOMEDIRECTORY");
        Ok(FsPath::new(&self.service.json::<reply::Home>(&request).await?.path))
    }

    /// A new delegation token, in Hadoop's URL-safe encoding. HttpFS ignores `kind`.
    pub(super) async fn delegation_token(
        &self,
        kind: &str,
        renewer: &str,
    ) -> Result<String, HttpError> {
        let request = request(Method::GET, &FsPath::root(), "GETDELEGATIONTOKEN");
        let request = request.with("kind", kind).with("renewer", renewer);
        let issued: reply::Issued = self.service.json(&request).await?;
        Ok(issued.token.url_string)
    }

    /// Sends a request about `path`; `None` if HDFS says that there is no such path.
    async fn ask<T: DeserializeOwned>(
        &self,
        action: &'static str,
        path: &FsPath,
        request: &Request,
    ) -> FsResult<Option<T>> {
        absent_as_none(self.service.json(request).await).map_err(|it| failed(action, path, it))
    }

    async fn stat(&self, path: &FsPath) -> FsResult<Option<reply::Status>> {
        let request = request(Method::GET, path, "GETFILESTATUS");
        let reply: Option<reply::One<_>> = self.ask("look up", path, &request).await?;
        Ok(reply.map(|reply| reply.file_status))
    }

    async fn change(&self, action: &'static str, path: &FsPath, request: Request) -> FsResult<()> {
        self.service.text(&request).await.map(drop).map_err(|error| failed(action, path, error))
    }

    /// The parameters that give a new file or folder `mode`, or else what the umask leaves of
    /// `widest`. Where the parent has a default ACL, HDFS then applies that in the umask's place.
    fn permission(&self, request: Request, mode: Option<u16>, widest: u16) -> Request {
        let request =
            request.with("permission", format!("{:o}", mode.unwrap_or(widest & !self.umask)));
        match mode {
            Some(_) => request,
            None => request.with("unmaskedpermission", format!("{widest:o}")),
        }
    }
}

#[async_trait]
impl ReadFs for WebHdfs {
    async fn status(&self, path: &FsPath) -> FsResult<Option<FileStatus>> {
        Ok(self.stat(path).await?.map(|status| status.below(path)))
    }

    async fn list(&self, path: &FsPath) -> FsResult<Option<Vec<FileStatus>>> {
        let request = request(Method::GET, path, "LISTSTATUS");
        let Some(reply) = self.ask::<reply::Many>("list", path, &request).await? else {
            return Ok(None);
        };
        let statuses = reply.file_statuses.file_status.into_iter();
        let mut entries: Vec<_> = statuses.map(|status| status.below(path)).collect();
        // HDFS compares signed bytes, which puts non-ASCII names first.
        entries.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Some(entries))
    }

    async fn open(&self, path: &FsPath) -> FsResult<ByteStream> {
        let (transfer, request) = (&Transfer::default(), &request(Method::GET, path, "OPEN"));
        let opened = self.service.retry(false, |mut attempt| async move {
            Ok((transfer.run(&mut attempt, request.clone(), Payload::Empty).await?, attempt))
        });
        let (response, attempt) = opened.await.map_err(|error| failed("read", path, error))?;
        // A broken stream is not resumed: by then the name could belong to another file.
        let next = |(mut response, attempt, path): (_, super::http::Attempt, FsPath)| async move {
            match attempt.chunk(&mut response).await {
                Ok(chunk) => Ok(chunk.map(|chunk| (chunk, (response, attempt, path)))),
                Err(failure) => Err(failed("read", &path, failure.error)),
            }
        };
        Ok(futures::stream::try_unfold((response, attempt, path.clone()), next).boxed())
    }

    async fn read(&self, path: &FsPath) -> FsResult<Option<Vec<u8>>> {
        let (transfer, request) = (&Transfer::default(), &request(Method::GET, path, "OPEN"));
        let whole = self.service.retry(false, |mut attempt| async move {
            let response = transfer.run(&mut attempt, request.clone(), Payload::Empty).await?;
            Ok(Vec::from(attempt.body(response).await?))
        });
        absent_as_none(whole.await).map_err(|error| failed("read", path, error))
    }

    async fn block_locations(&self, file: &FileStatus) -> FsResult<Vec<BlockLocation>> {
        let request = request(Method::GET, &file.path, "GETFILEBLOCKLOCATIONS")
            .with("offset", 0)
            .with("length", file.length);
        match self.service.json::<reply::Blocks>(&request).await {
            Ok(blocks) => Ok(blocks.into()),
            // HttpFS before 3.3.5 does not tell, which costs only locality.
            Err(error) if error.status == Some(400) => Ok(unplaced_blocks(file)),
            Err(error) => Err(failed("locate", &file.path, error)),
        }
    }

    async fn access(&self, file: &FileStatus) -> FsResult<Access> {
        let mut access = Access { mode: file.mode, group: file.group.clone(), acl: Vec::new() };
        if file.has_acl {
            let request = request(Method::GET, &file.path, "GETACLSTATUS");
            let acl = self.service.json::<reply::Acl>(&request).await;
            access.acl =
                acl.map_err(|it| failed("read the ACL of", &file.path, it))?.acl_status.entries;
        }
        Ok(access)
    }
}

#[async_trait]
impl WriteFs for WebHdfs {
    async fn create_dirs(&self, path: &FsPath, mode: Option<u16>) -> FsResult<()> {
        let request = self.permission(request(Method::PUT, path, "MKDIRS"), mode, 0o777);
        self.change("create", path, request).await
    }

    async fn create_file(
        &self,
        path: &FsPath,
        content: Content,
        options: CreateOptions,
    ) -> FsResult<()> {
        create::create_file(self, path, content, options).await
    }

    async fn rename(&self, from: &FsPath, to: &FsPath) -> FsResult<Renamed> {
        rename::rename(self, from, to).await
    }

    async fn delete(&self, path: &FsPath) -> FsResult<()> {
        let request = request(Method::DELETE, path, "DELETE").with("recursive", true);
        self.ask::<serde::de::IgnoredAny>("delete", path, &request).await.map(drop)
    }

    async fn set_access(&self, file: &FileStatus, access: &Access) -> FsResult<()> {
        let path = &file.path;
        let current = self.access(file).await?;
        if current.group != access.group {
            let request = request(Method::PUT, path, "SETOWNER").with("group", &access.group);
            self.change("set the group of", path, request).await?;
        }
        if current.acl != access.acl {
            // SETACL keeps the entries of a scope that it does not mention.
            let has_defaults = |acl: &[String]| acl.iter().any(|it| it.starts_with("default:"));
            if access.acl.is_empty() || has_defaults(&current.acl) && !has_defaults(&access.acl) {
                let op = if access.acl.is_empty() { "REMOVEACL" } else { "REMOVEDEFAULTACL" };
                self.change("set the ACL of", path, request(Method::PUT, path, op)).await?;
            }
            if !access.acl.is_empty() {
                let request =
                    request(Method::PUT, path, "SETACL").with("aclspec", acl_spec(access));
                self.change("set the ACL of", path, request).await?;
            }
        }
        // Removing an ACL turns the group bits from its mask into its group entry.
        if current.mode != access.mode || current.acl != access.acl {
            let mode = format!("{:o}", access.mode);
            let request = request(Method::PUT, path, "SETPERMISSION").with("permission", mode);
            self.change("set the mode of", path, request).await?;
        }
        Ok(())
    }

    async fn touch(&self, path: &FsPath) -> FsResult<()> {
        let now = jiff::Timestamp::now().as_millisecond();
        let request = request(Method::PUT, path, "SETTIMES").with("modificationtime", now);
        self.change("touch", path, request.with("accesstime", -1)).await
    }
}

fn request(method: Method, path: &FsPath, op: &str) -> Request {
    Request::new(method, format!("{PREFIX}{}", encode(path.as_str()))).with("op", op)
}

/// A whole ACL: the entries that HDFS keeps in the mode, and those beyond it.
fn acl_spec(access: &Access) -> String {
    let bits = |shift: u16| -> String {
        let granted = |(bit, letter)| if access.mode >> shift & bit == 0 { '-' } else { letter };
        [(4, 'r'), (2, 'w'), (1, 'x')].into_iter().map(granted).collect()
    };
    let has_mask = access.acl.iter().any(|entry| !entry.starts_with("default:"));
    let middle = if has_mask { "mask" } else { "group" };
    format!("user::{},{middle}::{},other::{},{}", bits(6), bits(3), bits(0), access.acl.join(","))
}

fn unplaced_blocks(file: &FileStatus) -> Vec<BlockLocation> {
    let size = file.block_size.max(1);
    let block = |index| BlockLocation {
        offset: index * size,
        length: size.min(file.length - index * size),
        hosts: Vec::new(),
        topology_paths: Vec::new(),
    };
    (0..file.length.div_ceil(size)).map(block).collect()
}

/// Only HDFS's own word counts: a proxy's 404 says nothing about a path.
fn is_absent(error: &HttpError) -> bool {
    let exception = error.exception.as_deref();
    matches!(exception, Some("FileNotFoundException" | "ParentNotDirectoryException"))
}

fn absent_as_none<T>(outcome: Result<T, HttpError>) -> Result<Option<T>, HttpError> {
    match outcome {
        Err(error) if is_absent(&error) => Ok(None),
        other => other.map(Some),
    }
}

fn failed(action: &'static str, path: &FsPath, error: HttpError) -> FsError {
    let kind = match error.exception.as_deref() {
        _ if is_absent(&error) => FsErrorKind::NotFound,
        _ if error.is_unavailable() => FsErrorKind::Unavailable,
        _ if error.is_unauthenticated() => FsErrorKind::Denied,
        Some("FileAlreadyExistsException") => FsErrorKind::AlreadyExists,
        Some("AccessControlException" | "SecurityException") => FsErrorKind::Denied,
        _ => FsErrorKind::Other,
    };
    let is_other_service = error.status == Some(404) && error.exception.is_none();
    let help = error.help.or_else(|| {
        is_other_service.then(|| "check that this is the address of WebHDFS".to_owned())
    });
    FsError { kind, action, path: path.clone(), cause: error.message, help }
}
