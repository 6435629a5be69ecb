//! Jars compiled from a test's own Java sources.

use std::fs;
use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::process::Command;

use zip::write::{SimpleFileOptions, ZipWriter};

use super::{Cluster, Outcome};

/// A jar to build against the shared cluster's Hadoop. Each is compiled once and kept.
#[derive(Clone, Debug, Default)]
pub struct Jar {
    files: Vec<(String, Vec<u8>)>,
    classpath: Vec<PathBuf>,
    release: Option<u32>,
}

impl Jar {
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a source, such as `com/acme/Count.java`, or any other entry.
    pub fn file(mut self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.files.push((name.to_owned(), content.as_ref().to_owned()));
        self
    }

    pub fn main_class(self, name: &str) -> Self {
        self.file(
            "META-INF/MANIFEST.MF",
            format!("Manifest-Version: 1.0\r\nMain-Class: {name}\r\n"),
        )
    }

    /// Compiles against another jar, which is not packed.
    pub fn against(mut self, jar: impl Into<PathBuf>) -> Self {
        self.classpath.push(jar.into());
        self
    }

    /// Compiles for a Java release other than 8.
    pub fn release(mut self, release: u32) -> Self {
        self.release = Some(release);
        self
    }

    /// The jar's path. Copy it before changing it.
    #[track_caller]
    pub fn build(&self) -> PathBuf {
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("jars");
        let jar = cache
            .join(format!("{:.16}.jar", blake3::hash(format!("{self:?}").as_bytes()).to_hex()));
        fs::create_dir_all(&cache).unwrap();
        let lock = fs::File::create(jar.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        if jar.exists() {
            return jar;
        }

        let work = tempfile::tempdir_in(&cache).unwrap();
        let mut sources = Vec::new();
        for (name, content) in &self.files {
            let path = work.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
            sources.extend(name.ends_with(".java").then_some(path));
        }
        if !sources.is_empty() {
            Outcome::of(self.javac().arg("-d").arg(work.path()).args(&sources)).success();
        }
        let mut zip = ZipWriter::new(tempfile::NamedTempFile::new_in(&cache).unwrap());
        for entry in walkdir::WalkDir::new(work.path()).sort_by_file_name() {
            let path = entry.unwrap().into_path();
            if path.is_file() && !sources.contains(&path) {
                let name = path.strip_prefix(work.path()).unwrap().to_str().unwrap();
                zip.start_file(name, SimpleFileOptions::default()).unwrap();
                zip.write_all(&fs::read(&path).unwrap()).unwrap();
            }
        }
        zip.finish().unwrap().persist(&jar).unwrap();
        jar
    }

    fn javac(&self) -> Command {
        let cluster = Cluster::shared();
        let share = cluster.hadoop_home().join("share/hadoop");
        let parts = ["common", "common/lib", "hdfs", "yarn", "mapreduce", "tools/lib"];
        let hadoop = parts.map(|part| share.join(part).join("*"));
        let mut javac = Command::new(Path::new(&cluster.variables["JAVA_HOME"]).join("bin/javac"));
        javac.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-proc:none", "-nowarn"]);
        javac.args(["-encoding", "UTF-8", "--release", &self.release.unwrap_or(8).to_string()]);
        javac.arg("-cp").arg(std::env::join_paths(self.classpath.iter().chain(&hadoop)).unwrap());
        javac
    }
}
