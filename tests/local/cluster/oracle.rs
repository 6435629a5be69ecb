//! Sends a batch of requests to `Oracle.java`.

use std::collections::BTreeMap;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use itertools::Itertools as _;
use percent_encoding::percent_decode_str;
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::connection::{ClusterSpec, Connection, Place, Setup, TargetSpec};
use rjob::hadoop::environment::Environment;
use url::form_urlencoded::byte_serialize;

use crate::support::{Cluster, Jar, Outcome};

/// The words of an answer, or Java's exception.
pub type Answer = Result<Vec<String>, String>;

#[derive(Default)]
pub struct Oracle {
    requests: Vec<String>,
}

impl Oracle {
    /// Queues a request, which gets one answer.
    pub fn ask(&mut self, verb: &str, words: impl IntoIterator<Item: AsRef<str>>) {
        let words = words.into_iter().map(|word| byte_serialize(word.as_ref().as_bytes()).join(""));
        self.requests.push(format!("{verb} {}", words.format(" ")));
    }

    pub fn ask_with(&mut self, verb: &str, conf: &JobConf) {
        self.ask(verb, conf.iter().flat_map(|(name, value)| [name, value]));
    }

    /// Queues the writing of a file in HDFS, which gets no answer.
    pub fn put(&mut self, path: &str, block_size: u64, content: &[u8]) {
        self.ask("put", [path, &block_size.to_string(), &BASE64_STANDARD.encode(content)]);
    }

    pub fn answers(self) -> Vec<Answer> {
        let cluster = Cluster::shared();
        let jar = Jar::new().file("Oracle.java", include_str!("Oracle.java"));
        let jar = jar.against(cluster.streaming_jar()).build();
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("requests"), self.requests.join("\n")).unwrap();
        let mut command = cluster.client("hadoop");
        command.args(["Oracle", "requests"]).current_dir(&folder).env("LC_ALL", "C.UTF-8");
        command
            .env("HADOOP_CLASSPATH", std::env::join_paths([jar, cluster.streaming_jar()]).unwrap());
        let stdout = Outcome::of(&mut command).success().stdout;
        let answers = stdout.lines().filter_map(|line| match line.split_once(' ') {
            None if line == "ok" => Some(Ok(Vec::new())),
            Some(("ok", words)) => Some(Ok(words.split(' ').map(decode).collect())),
            Some(("error", exception)) => Some(Err(decode(exception))),
            _ => None,
        });
        answers.collect()
    }
}

fn decode(word: &str) -> String {
    percent_decode_str(&word.replace('+', " ")).decode_utf8().unwrap().into_owned()
}

/// rjob's own connection to the shared cluster.
pub async fn connect() -> Connection {
    let cluster =
        ClusterSpec { hadoop_conf: Some(Cluster::shared().conf_dir()), ..Default::default() };
    let spec = TargetSpec {
        place: Place::Cluster(Box::new(cluster)),
        project_dir: "/".into(),
        properties: BTreeMap::new(),
        hadoop_home: None,
        classpath: Vec::new(),
        origins: BTreeMap::new(),
    };
    let user = Outcome::of(std::process::Command::new("id").arg("-un")).success().stdout;
    let environment = Environment { os_user: user.trim().to_owned(), ..Default::default() };
    Setup::load(&spec, &environment).unwrap().connect(&environment).await.unwrap()
}
