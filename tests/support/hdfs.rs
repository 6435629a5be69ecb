//! One test's own folder in HDFS.

use serde_json::Value;

use super::{Cluster, Daemon, Reply, encode, request, unique};

/// A folder below `/tmp`. Its calls take paths relative to it, or absolute ones. Displays as its
/// path. Left in place, to be looked at after a failure.
pub struct Folder {
    cluster: Cluster,
    /// Its own name, which is unique and so also serves as a project's name or a tag.
    pub name: String,
}

impl Folder {
    pub(super) fn create(cluster: &Cluster) -> Self {
        let folder = Self { cluster: cluster.clone(), name: unique("test") };
        folder.mkdir("");
        folder
    }

    /// The absolute path.
    pub fn path(&self, relative: &str) -> String {
        match relative {
            "" => self.to_string(),
            absolute if absolute.starts_with('/') => absolute.to_owned(),
            _ => format!("{self}/{relative}"),
        }
    }

    /// One call to the NameNode, such as `("PUT", "in", "op=SETPERMISSION&permission=500")`.
    #[track_caller]
    pub fn webhdfs(&self, method: &str, relative: &str, query: &str) -> Reply {
        self.cluster.webhdfs(method, &self.path(relative), query)
    }

    #[track_caller]
    pub fn mkdir(&self, relative: &str) -> &Self {
        self.webhdfs("PUT", relative, "op=MKDIRS").success();
        self
    }

    /// Writes or replaces a file, and makes its folders.
    #[track_caller]
    pub fn put(&self, relative: &str, content: impl AsRef<[u8]>) -> &Self {
        self.put_with(relative, content, "")
    }

    /// The same, with further parameters such as `blocksize=1048576`.
    #[track_caller]
    pub fn put_with(&self, relative: &str, content: impl AsRef<[u8]>, query: &str) -> &Self {
        self.transfer(
            "PUT",
            relative,
            &format!("op=CREATE&overwrite=true&{query}"),
            content.as_ref(),
        );
        self
    }

    #[track_caller]
    pub fn read(&self, relative: &str) -> Vec<u8> {
        self.transfer("GET", relative, "op=OPEN", b"").body
    }

    #[track_caller]
    pub fn text(&self, relative: &str) -> String {
        String::from_utf8(self.read(relative)).unwrap()
    }

    /// The name and content of each file of a job's output, but for hidden ones.
    #[track_caller]
    pub fn parts(&self, relative: &str) -> Vec<(String, Vec<u8>)> {
        let names = self.list(relative).into_iter().filter(|name| !name.starts_with(['_', '.']));
        names.map(|name| (name.clone(), self.read(&format!("{relative}/{name}")))).collect()
    }

    /// A job's output, as one text.
    #[track_caller]
    pub fn output(&self, relative: &str) -> String {
        let parts = self.parts(relative).into_iter();
        String::from_utf8(parts.flat_map(|(_, content)| content).collect()).unwrap()
    }

    /// The sorted names in a folder, which must exist.
    #[track_caller]
    pub fn list(&self, relative: &str) -> Vec<String> {
        let reply = self.webhdfs("GET", relative, "op=LISTSTATUS").success().json();
        let entries = reply["FileStatuses"]["FileStatus"].as_array().unwrap().iter();
        entries.map(|entry| entry["pathSuffix"].as_str().unwrap().to_owned()).collect()
    }

    /// WebHDFS's `FileStatus`, if the path exists.
    #[track_caller]
    pub fn status(&self, relative: &str) -> Option<Value> {
        let reply = self.webhdfs("GET", relative, "op=GETFILESTATUS");
        (reply.status != 404).then(|| reply.success().json()["FileStatus"].take())
    }

    #[track_caller]
    pub fn exists(&self, relative: &str) -> bool {
        self.status(relative).is_some()
    }

    #[track_caller]
    pub fn delete(&self, relative: &str) -> &Self {
        self.webhdfs("DELETE", relative, "op=DELETE&recursive=true").success();
        self
    }

    #[track_caller]
    fn transfer(&self, method: &str, relative: &str, query: &str, body: &[u8]) -> Reply {
        let first = self.webhdfs(method, relative, query);
        let location = first.header("location").unwrap_or_else(|| panic!("{}", first.text()));
        // The NameNode's own spelling of the path loses what follows a semicolon.
        let (_, query) = location.split_once('?').unwrap();
        let (node, path) = (self.cluster.url(Daemon::DataNode), encode(&self.path(relative)));
        request(method, &format!("{node}/webhdfs/v1{path}?{query}"), body).success()
    }
}

impl std::fmt::Display for Folder {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "/tmp/{}", self.name)
    }
}
