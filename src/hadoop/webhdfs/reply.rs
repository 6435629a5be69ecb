//! The JSON that WebHDFS and HttpFS answer with.

use serde::Deserialize;

use crate::hadoop::fs::{BlockLocation, FileStatus};
use crate::hadoop::path::FsPath;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Home {
    pub path: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct One<T> {
    pub file_status: T,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Many {
    pub file_statuses: One<Vec<Status>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Status {
    path_suffix: String,
    pub file_id: Option<u64>,
    pub length: u64,
    r#type: Type,
    modification_time: i64,
    block_size: u64,
    #[serde(deserialize_with = "octal")]
    permission: u16,
    owner: String,
    group: String,
    #[serde(default)]
    acl_bit: bool,
    #[serde(default)]
    enc_bit: bool,
    #[serde(default)]
    pub ec_bit: bool,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
enum Type {
    Directory,
    File,
    Symlink,
}

impl Status {
    /// Describes an entry of the reply to a request for `asked`.
    pub fn below(self, asked: &FsPath) -> FileStatus {
        FileStatus {
            path: asked.join(&self.path_suffix),
            id: self.file_id.unwrap_or_default(),
            is_dir: self.r#type == Type::Directory,
            length: self.length,
            modified: self.modification_time,
            block_size: self.block_size,
            mode: self.permission,
            owner: self.owner,
            group: self.group,
            has_acl: self.acl_bit,
            encrypted: self.enc_bit,
        }
    }
}

fn octal<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u16, D::Error> {
    let digits = <&str>::deserialize(deserializer)?;
    u16::from_str_radix(digits, 8).map(|mode| mode & 0o1777).map_err(serde::de::Error::custom)
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Acl {
    pub acl_status: AclEntries,
}

#[derive(Deserialize)]
pub(super) struct AclEntries {
    pub entries: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Blocks {
    block_locations: BlockList,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct BlockList {
    block_location: Vec<Block>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Block {
    offset: u64,
    length: u64,
    hosts: Vec<String>,
    topology_paths: Vec<String>,
}

impl From<Blocks> for Vec<BlockLocation> {
    fn from(reply: Blocks) -> Self {
        let blocks = reply.block_locations.block_location.into_iter();
        blocks
            .map(|Block { offset, length, hosts, topology_paths }| BlockLocation {
                offset,
                length,
                hosts,
                topology_paths,
            })
            .collect()
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Issued {
    pub token: EncodedToken,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct EncodedToken {
    pub url_string: String,
}
