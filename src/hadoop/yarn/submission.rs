//! Getting an application id, and submitting under it.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use reqwest::Method;
use secrecy::{ExposeSecret as _, SecretSlice};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Resources, Yarn, reply};
use crate::hadoop::connection::JobToken;
use crate::hadoop::http::{HttpError, Request};

/// An id to submit under.
#[derive(Clone, Debug, Deserialize)]
pub struct NewApplication {
    /// The id.
    #[serde(rename = "application-id")]
    pub id: String,
    /// The largest container that the cluster gives.
    #[serde(rename = "maximum-resource-capability")]
    pub maximum: Resources,
}

/// What a NodeManager does with a file that it has fetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ResourceKind {
    /// Links it.
    File,
    /// Unpacks it.
    Archive,
    /// Unpacks it and keeps it too. REST drops the pattern, so every entry is unpacked.
    Pattern,
}

/// Who shares a NodeManager's copy of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Visibility {
    /// Everyone.
    Public,
    /// The user's applications.
    Private,
    /// This application alone.
    Application,
}

/// A file that the master needs in its folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct LocalResource {
    /// Its qualified, percent-encoded URI.
    #[serde(rename = "resource")]
    pub uri: String,
    /// What is done with it.
    #[serde(rename = "type")]
    pub kind: ResourceKind,
    /// Who shares it.
    pub visibility: Visibility,
    /// Its size in bytes.
    pub size: u64,
    /// Its modification time, which the NodeManager checks.
    pub timestamp: i64,
}

/// A MapReduce application, ready to submit. Not `Debug`: it holds credentials.
#[derive(Default)]
pub struct Submission {
    /// The id from [`Yarn::new_application`].
    pub id: String,
    /// The name that YARN shows.
    pub name: String,
    /// The queue.
    pub queue: String,
    /// The priority. Always sent, since REST's default ranks below that of Java's client.
    pub priority: i32,
    /// At most 10 tags.
    pub tags: Vec<String>,
    /// The size of the master's container.
    pub resources: Resources,
    /// How often the master may be started.
    pub max_attempts: u32,
    /// Whether the ResourceManager cancels the tokens at the end.
    pub cancel_tokens: bool,
    /// The nodes that its containers run on.
    pub node_label: Option<String>,
    /// The nodes that its master runs on.
    pub master_node_label: Option<String>,
    /// The reservation that it runs in.
    pub reservation: Option<String>,
    /// The master's shell command.
    pub command: String,
    /// The master's environment.
    pub environment: BTreeMap<String, String>,
    /// The master's files, by link name.
    pub local_resources: BTreeMap<String, LocalResource>,
    /// Delegation tokens.
    pub tokens: Vec<JobToken>,
    /// Secret keys, by alias.
    pub secrets: Vec<(String, SecretSlice<u8>)>,
    /// Who else may see it.
    pub view_acl: Option<String>,
    /// Who else may kill it.
    pub modify_acl: Option<String>,
}

impl Submission {
    fn to_json(&self) -> Value {
        let tokens = self.tokens.iter().map(|token| (&token.alias, token.encoded.expose_secret()));
        let secrets = self
            .secrets
            .iter()
            .map(|(alias, secret)| (alias, BASE64_STANDARD.encode(secret.expose_secret())));
        let acls = [("VIEW_APP", &self.view_acl), ("MODIFY_APP", &self.modify_acl)]
            .map(|(right, acl)| (right, acl.as_deref().unwrap_or(" ")));
        let mut body = json!({
            "application-id": self.id,
            "application-name": self.name,
            "application-type": "MAPREDUCE",
            "application-tags": { "tag": self.tags },
            "queue": self.queue,
            "priority": self.priority,
            "resource": self.resources,
            "max-app-attempts": self.max_attempts,
            "cancel-tokens-when-complete": self.cancel_tokens,
            "am-container-spec": {
                "commands": { "command": self.command },
                "environment": entries(&self.environment),
                "local-resources": entries(&self.local_resources),
                "credentials": { "tokens": entries(tokens), "secrets": entries(secrets) },
                "application-acls": entries(acls),
            },
        });
        for (key, value) in [
            ("app-node-label-expression", &self.node_label),
            ("am-container-node-label-expression", &self.master_node_label),
            ("reservation-id", &self.reservation),
        ] {
            if let Some(value) = value {
                body[key] = json!(value);
            }
        }
        body
    }
}

/// A map as JAXB spells it.
fn entries<K: Serialize, V: Serialize>(pairs: impl IntoIterator<Item = (K, V)>) -> Value {
    let entry: Vec<Value> =
        pairs.into_iter().map(|(key, value)| json!({ "key": key, "value": value })).collect();
    json!({ "entry": entry })
}

impl Yarn {
    /// Gets a fresh id. The ResourceManager keeps no record of it.
    pub async fn new_application(&self) -> Result<NewApplication, HttpError> {
        let request = Request::new(Method::POST, "/ws/v1/cluster/apps/new-application");
        let reply = self.resource_manager.json(&request).await?;
        reply::one(reply, "NewApplication")
    }

    /// Hands an application over. Success does not mean that the scheduler takes it. Safe to repeat:
    /// the ResourceManager ignores an id that it knows.
    pub async fn submit(&self, submission: &Submission) -> Result<(), HttpError> {
        let mut request = Request::new(Method::POST, "/ws/v1/cluster/apps");
        request.json = Some(submission.to_json());
        self.resource_manager.send(&request).await.map(drop)
    }
}
