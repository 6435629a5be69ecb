//! A streaming job that both the built-in runner and Hadoop can be given.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write as _;
use std::path::Path;

use rjob::engine::builtin::{self, CacheEntry, LocalJob};
use rjob::engine::{Cause, Counters};
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::fs::{FileStatus, ReadFs as _};
use rjob::hadoop::local::LocalFs;
use rjob::hadoop::path::FsPath;
use rjob::hadoop::site::Site;
use rjob::hadoop::splits;

use crate::support::Sandbox;

pub const REDUCERS: &str = "mapreduce.job.reduces";

pub struct Streaming {
    pub sandbox: Sandbox,
    pub properties: JobConf,
    pub cache: Vec<CacheEntry>,
    /// The mapper, combiner and reducer, by those names.
    commands: BTreeMap<&'static str, String>,
    inputs: Vec<String>,
    block_size: u64,
}

impl Streaming {
    pub fn new(mapper: &str) -> Self {
        let mut job = Self {
            sandbox: Sandbox::new(),
            properties: JobConf::default(),
            cache: Vec::new(),
            commands: BTreeMap::new(),
            inputs: Vec::new(),
            block_size: 32 << 20,
        };
        // Hadoop's local runner insists on this.
        job.command("mapper", mapper).set("mapreduce.job.maps", 1);
        job
    }

    pub fn command(&mut self, role: &'static str, line: &str) -> &mut Self {
        self.commands.insert(role, line.to_owned());
        self
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.properties.set(name, value);
        self
    }

    /// Adds an input file, as it is.
    pub fn input(&mut self, name: &str, content: impl AsRef<[u8]>) -> &mut Self {
        self.sandbox.write(name, content);
        self.inputs.push(self.sandbox.path(name).to_str().unwrap().to_owned());
        self
    }

    pub fn split_size(&mut self, bytes: usize) -> &mut Self {
        self.block_size = bytes as u64;
        self
    }

    /// The arguments of `mapred streaming` for the local runner, whose output is `expected`.
    pub fn hadoop_arguments(&self) -> Vec<String> {
        let scratch = self.sandbox.path("hadoop").display().to_string();
        let mut properties = self.properties.clone();
        for (name, value) in [
            ("fs.defaultFS", "file:///"),
            ("fs.file.impl.disable.cache", "true"),
            ("fs.local.block.size", &self.block_size.to_string()),
            ("mapreduce.client.progressmonitor.pollinterval", "10"),
            ("mapreduce.client.completion.pollinterval", "10"),
            ("mapreduce.cluster.local.dir", &scratch),
            ("mapreduce.framework.name", "local"),
            ("mapreduce.jobtracker.staging.root.dir", &scratch),
            ("mapreduce.task.io.sort.mb", "8"),
        ] {
            properties.set(name, value);
        }
        let mut options: Vec<_> = properties
            .iter()
            .map(|(name, value)| ["-D".into(), format!("{name}={value}")])
            .collect();
        options.extend(self.commands.iter().map(|(role, line)| [format!("-{role}"), line.clone()]));
        let format = self.properties.get("mapred.input.format.class");
        options.extend(format.map(|class| ["-inputformat".into(), class.into()]));
        options.push(["-input".into(), self.inputs.join(",")]);
        options.push(["-output".into(), self.sandbox.path("expected").display().to_string()]);
        options.concat()
    }

    pub fn unsupported(&self) -> Option<String> {
        builtin::unsupported(Site::default().with(&self.conf()), &self.files())
    }

    /// The job for the built-in runner, whose output is `out`.
    pub fn local_job(&self) -> LocalJob {
        assert_eq!(self.unsupported(), None);
        let (site, conf) = (Site::default(), self.conf());
        let splits = block_on(splits::compute(&LocalFs, site.with(&conf), &self.files())).unwrap();
        let [work_dir, log_dir] = ["work", "logs"].map(|name| self.sandbox.path(name));
        [&work_dir, &log_dir].into_iter().try_for_each(fs::create_dir).unwrap();
        LocalJob {
            id: "local_7".to_owned(),
            site,
            conf,
            splits,
            cache: self.cache.clone(),
            output: self.sandbox.path("out"),
            work_dir,
            log_dir,
            environment: [("PATH", "/usr/bin:/bin"), ("LC_ALL", "C")]
                .map(|(name, value)| (name.to_owned(), value.to_owned()))
                .into(),
            cancel: Default::default(),
            progress: Box::new(|_, _| {}),
        }
    }

    pub fn run(&self) -> Result<Counters, Box<Cause>> {
        builtin::run(&self.local_job())
    }

    /// Runs the job, and gives all its part files as one text.
    pub fn output(&self) -> String {
        self.run().unwrap();
        String::from_utf8(
            visible_files(&self.sandbox.path("out")).into_values().flatten().collect(),
        )
        .unwrap()
    }

    pub fn describe(&self) -> String {
        format!("{:?} {:?}, splits of {}", self.commands, self.properties, self.block_size)
    }

    fn conf(&self) -> JobConf {
        let mut conf = self.properties.clone();
        for (role, line) in &self.commands {
            let (class, stage) = match *role {
                "mapper" => ("PipeMapper", "map"),
                "combiner" => ("PipeCombiner", "combine"),
                _ => ("PipeReducer", "reduce"),
            };
            conf.set(
                format!("mapred.{role}.class"),
                format!("org.apache.hadoop.streaming.{class}"),
            );
            let encoded: String = url::form_urlencoded::byte_serialize(line.as_bytes()).collect();
            conf.set(format!("stream.{stage}.streamprocessor"), encoded);
        }
        conf
    }

    fn files(&self) -> Vec<FileStatus> {
        let files = self.inputs.iter().map(|path| {
            let status = block_on(LocalFs.status(&FsPath::new(path))).unwrap().unwrap();
            FileStatus { block_size: self.block_size, ..status }
        });
        files.collect()
    }
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work)
}

/// A folder's files by name, but for the checksums that Hadoop keeps beside them.
pub fn visible_files(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files =
        entries.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap()));
    files.filter(|(name, _)| !name.starts_with('.')).collect()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Compresses in blocks of 100 kB.
pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
