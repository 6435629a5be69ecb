//! The request that starts a master, and the size of a launcher, under sites of several kinds.

use std::sync::Arc;

use rjob::artifact::{JobArtifacts, Library, Role};
use rjob::diagnostic::Diagnostic;
use rjob::hadoop::conf::JobConf;
use rjob::hadoop::connection::Setup;
use rjob::hadoop::environment::Environment;
use rjob::hadoop::fs::FileStatus;
use rjob::hadoop::path::FsPath;
use rjob::hadoop::yarn::{Queue, ResourceKind, Submission};
use rjob::job::Job;
use rjob::translate::job_conf;
use rjob::translate::launch::Demand;
use rjob::translate::submission::{self, CacheEntry, MasterFiles, Staged};

use crate::support::Sandbox;

const STREAMING: &str = "streaming.mapper = 'cat'";

/// One job on a cluster that is never contacted.
struct Offline {
    job: Job,
    artifacts: Arc<JobArtifacts>,
    setup: Setup,
}

impl Offline {
    /// `site` holds the target's properties, and `keys` the job's.
    fn new(site: &str, keys: &str) -> Self {
        let sandbox = Sandbox::with_manifest(&format!(
            "project = 'p'\n[targets.t]\ndefault = true\nhadoop-conf = 'conf'\nuser = 'ada'\n\
             [targets.t.properties]\n{site}\n[jobs.j]\ninput = '/in'\noutput = '/data/out'\n{keys}"
        ));
        let property = "<name>fs.defaultFS</name><value>hdfs://nn</value>";
        let core = format!("<configuration><property>{property}</property></configuration>");
        sandbox.write("conf/core-site.xml", core);
        let environment = Environment { current_dir: sandbox.root().into(), ..Default::default() };
        let mut project = sandbox.project(&environment);
        let setup = Setup::load(&project.target.spec, &environment).unwrap();
        let job = project.jobs.remove(0);
        Self { artifacts: Library::default().load(&job), job, setup }
    }

    fn own(&self) -> JobConf {
        job_conf("p", &self.job, &self.artifacts, &self.setup).unwrap()
    }

    /// The job.xml of a run of three maps.
    fn conf(&self, cache: &[CacheEntry]) -> Result<JobConf, Diagnostic> {
        let mut conf =
            submission::cluster_conf(&self.own(), &self.job, &self.artifacts, &self.setup)?;
        let folder = &FsPath::new("/stage/ada/.staging/job_1_0001");
        let staged = Staged { folder, cache, maps: 3, input_files: 1, host: "here" };
        submission::add_run_settings(&mut conf, &self.setup, staged);
        Ok(conf)
    }

    fn submission(&self, cache: &[CacheEntry], queue: Option<&Queue>) -> Submission {
        let (conf, setup) = (self.conf(cache).unwrap(), &self.setup);
        let files = MasterFiles { job_xml: &file("/job.xml"), ticket: &file("/_ticket"), cache };
        submission::submission("a", setup.site.with(&conf), &setup.namespace, files, queue).unwrap()
    }

    fn demand(&self, queue: &Queue) -> Result<Demand, Diagnostic> {
        Demand::of(&self.job, self.setup.site.with(&self.own()), queue)
    }
}

fn file(path: &str) -> FileStatus {
    FileStatus {
        path: FsPath::new(path),
        id: 1,
        is_dir: false,
        length: 5,
        modified: 77,
        block_size: 512,
        mode: 0o644,
        owner: "ada".to_owned(),
        group: "staff".to_owned(),
        has_acl: false,
        encrypted: false,
    }
}

fn entry(role: Role, path: &str, link: &str) -> CacheEntry {
    CacheEntry { role, link: link.to_owned(), file: file(path), nests_classes: false }
}

#[test]
fn stock_nodes_find_mapreduce_and_streaming_without_hadoop_mapred_home() {
    let request = Offline::new("", STREAMING).submission(&[], None);
    let classpath: Vec<_> = request.environment["CLASSPATH"].split(':').collect();
    assert_eq!(classpath[..2], ["$PWD", "$HADOOP_CONF_DIR"]);
    for folder in ["mapreduce", "tools/lib"] {
        assert!(classpath.contains(&&*format!("$HADOOP_COMMON_HOME/share/hadoop/{folder}/*")));
    }
    // Java 8 refuses the option on its command line, and Hadoop 3.3 the marker for it.
    assert!(request.environment["JDK_JAVA_OPTIONS"].contains("--add-opens=java.base/java.lang="));
    assert!(!request.command.to_lowercase().contains("opens"), "{}", request.command);
}

#[test]
fn framework_archive_replaces_the_jars_of_the_nodes() {
    let site = r#"
        "mapreduce.application.framework.path" = "/apps/mr.tgz#mr"
        "mapreduce.application.classpath" = "$PWD/mr/share/hadoop/mapreduce/*:/etc/hadoop/secure"
    "#;
    let request = Offline::new(site, STREAMING).submission(&[], None);
    assert_eq!(
        request.environment["CLASSPATH"],
        "$PWD:$PWD/mr/share/hadoop/mapreduce/*:/etc/hadoop/secure:$PWD/mr/share/hadoop/tools/lib/*:\
         job.jar/*:job.jar/classes/:job.jar/lib/*:$PWD/*"
    );
}

#[test]
fn master_environment_appends_as_the_java_client_does() {
    let site = r#"
        "yarn.app.mapreduce.am.env" = "A=1, LD_LIBRARY_PATH=/opt/lzo,B='x,y'"
        "yarn.app.mapreduce.am.env.A" = "2,3"
        "mapreduce.job.classloader" = true
    "#;
    let environment = Offline::new(site, STREAMING).submission(&[], None).environment;
    assert_eq!((&*environment["A"], &*environment["B"]), ("2,3", "'x,y'"));
    assert_eq!(environment["LD_LIBRARY_PATH"], "$PWD:{{HADOOP_COMMON_HOME}}/lib/native:/opt/lzo");
    assert!(environment["APP_CLASSPATH"].contains("job.jar"));
    assert!(!environment["CLASSPATH"].contains("job.jar"));
}

#[test]
fn cache_is_told_to_the_master_and_to_the_tasks() {
    let cache = [
        entry(Role::Jar, "/up/app.jar", "app.jar"),
        entry(Role::Libjar, "/up/classes", "classes"),
        entry(Role::File, "/my data/a,b.txt", "$x"),
        entry(Role::Archive, "/up/geo.tgz", "geo"),
    ];
    let offline = Offline::new("", STREAMING);
    let conf = offline.conf(&cache).unwrap();
    for (name, value) in [
        ("mapreduce.job.jar", "hdfs://nn/up/app.jar"),
        ("mapreduce.job.cache.files", "hdfs://nn/up/classes,hdfs://nn/my%20data/a%2Cb.txt#%5C%24x"),
        ("mapreduce.job.cache.files.timestamps", "77,77"),
        ("mapreduce.job.cache.archives", "hdfs://nn/up/geo.tgz#geo"),
        ("mapreduce.job.classpath.files", "/up/classes"),
        ("yarn.app.mapreduce.am.staging-dir", "/stage"),
        ("mapreduce.job.dir", "hdfs://nn/stage/ada/.staging/job_1_0001"),
    ] {
        assert_eq!(conf.get(name), Some(value), "{name}");
    }

    let request = offline.submission(&cache, None);
    let kinds = request.local_resources.iter().map(|(link, resource)| (&**link, resource.kind));
    assert_eq!(
        kinds.collect::<Vec<_>>(),
        [
            (".rjob-ticket", ResourceKind::File),
            ("\\$x", ResourceKind::File),
            ("classes", ResourceKind::File),
            ("geo", ResourceKind::Archive),
            ("job.jar/job.jar", ResourceKind::File),
            ("job.xml", ResourceKind::File),
        ]
    );
    assert!(request.environment["CLASSPATH"].ends_with(":$PWD/*:$PWD/classes"));
}

#[test]
fn queue_supplies_the_defaults_that_rest_would_skip() {
    let queue = Queue {
        default_priority: Some(7),
        default_node_label: Some("batch".to_owned()),
        ..Queue::default()
    };
    let plain = Offline::new("", STREAMING).submission(&[], Some(&queue));
    assert_eq!((plain.priority, plain.node_label.as_deref()), (7, Some("batch")));
    assert_eq!(plain.master_node_label.as_deref(), Some("batch"));

    let urgent = Offline::new("", &format!("{STREAMING}\npriority = 'HIGH'"));
    assert_eq!(urgent.submission(&[], Some(&queue)).priority, 4);
}

#[test]
fn encrypted_spills_allow_one_master() {
    let encrypted = Offline::new("'mapreduce.job.encrypted-intermediate-data' = true", STREAMING);
    assert_eq!(encrypted.submission(&[], None).max_attempts, 1);
}

#[test]
fn node_path_may_hold_variables_and_no_other_syntax() {
    let conf =
        |path: &str| Offline::new("", &format!("{STREAMING}\nlibjars = 'node:{path}'")).conf(&[]);
    for path in ["$HADOOP_HOME/lib/*", "${HIVE_HOME}/a b.jar"] {
        let classpath = conf(path).unwrap().remove("mapreduce.application.classpath").unwrap();
        assert!(classpath.ends_with(&format!(",{path}")), "{classpath}");
    }
    for path in ["/$(id).jar", "/`id`.jar", "/a\".jar", "/a,b.jar", "/${A:-b}.jar"] {
        assert_eq!(conf(path).unwrap_err().code, "node-path", "{path}");
    }
}

#[test]
fn launchers_leave_room_for_their_jobs() {
    let driver = Offline::new("", "jar = 'node:/a.jar'\ndriver.args = ['{{ output }}']");
    let queue = |master_limit, memory_limit, max_running| Queue {
        master_limit,
        memory_limit,
        max_running,
        ..Queue::default()
    };
    // With a stock scheduler a launcher and a master take 2 GB each, and a task takes 1.
    for (queue, limit) in [
        (queue(Some(12_288), None, None), 3),
        (queue(Some(12_288), Some(10_240), None), 2),
        (queue(Some(40_960), None, Some(9)), 4),
        (queue(None, Some(1024), None), 1),
        (queue(None, None, Some(i32::MAX as u32)), 2),
    ] {
        let demand = driver.demand(&queue).unwrap();
        assert_eq!((demand.masters(), demand.limit), (4096, limit), "{queue:?}");
        assert!(demand.fits_beside((limit - 1) * 4096) && !demand.fits_beside(limit * 4096 - 1));
    }
    assert_eq!(driver.demand(&queue(Some(4095), None, None)).unwrap_err().code, "queue-too-small");
}

#[test]
fn job_goes_to_yarn_though_the_site_files_leave_the_framework_unset() {
    let conf = Offline::new("", STREAMING).conf(&[]).unwrap();
    assert_eq!(conf.get("mapreduce.framework.name"), Some("yarn"));
}
