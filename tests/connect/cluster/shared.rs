//! Connections to the shared cluster, with nothing in their way.

use futures::future::try_join_all;
use rjob::hadoop::connection::{ClusterSpec, Connection};
use rjob::hadoop::fs::{Content, CreateOptions, FsErrorKind, Leeway};
use rjob::hadoop::path::FsPath;

use super::contract::{self, bytes, folder};
use crate::site::{EXPANSIONS, VARIABLES};
use crate::support::{Cluster, Daemon, Jar, Outcome, Sandbox};
use crate::targets::{connect, site_file};

pub async fn by_site_files(cluster: &Cluster, properties: &[(&str, &str)]) -> Connection {
    let (hadoop_conf, user) = (Some(cluster.conf_dir()), Some(cluster.user.clone()));
    connect(ClusterSpec { hadoop_conf, user, ..ClusterSpec::default() }, properties).await
}

pub fn urls(user: &str, url: impl Fn(Daemon) -> String) -> ClusterSpec {
    ClusterSpec {
        webhdfs: vec![url(Daemon::NameNode)],
        resource_manager: vec![url(Daemon::ResourceManager)],
        user: Some(user.to_owned()),
        ..ClusterSpec::default()
    }
}

#[tokio::test]
async fn a_name_node_keeps_the_file_system_contract() {
    contract::check_all(&*by_site_files(&Cluster::shared().as_user("ann"), &[]).await.fs).await;
}

#[tokio::test]
async fn a_target_known_by_urls_learns_what_the_site_files_say() {
    let cluster = Cluster::shared();
    let learned = connect(urls("ann", |daemon| cluster.url(daemon)), &[]).await.setup;
    let read = by_site_files(&cluster.as_user("ann"), &[]).await.setup;
    assert_eq!(learned.namespace, read.namespace);
    assert_eq!(learned.addresses().unwrap(), read.addresses().unwrap());
    let key = "mapreduce.admin.map.child.java.opts";
    assert_eq!(learned.site.carried().get(key), Some(cluster.properties[key].as_str()));
    assert_eq!(learned.site.carried().get("dfs.namenode.name.dir"), None);
}

#[tokio::test]
async fn new_paths_follow_the_umask_or_a_default_acl() {
    let cluster = Cluster::shared();
    for umask in ["027", "u=rwx,g=rx,o="] {
        let fs = by_site_files(cluster, &[("fs.permissions.umask-mode", umask)]).await.fs;
        let root = folder(&*fs).await;
        fs.create_file(&root.join("file"), bytes(""), CreateOptions::default()).await.unwrap();
        fs.create_dirs(&root.join("private/below"), Some(0o700)).await.unwrap();
        let acl = "op=MODIFYACLENTRIES&aclspec=default:group:team:rwx";
        cluster.webhdfs("PUT", root.as_str(), acl).success();
        fs.create_dirs(&root.join("team"), None).await.unwrap();
        for (name, mode) in [("", 0o750), ("file", 0o640), ("private", 0o700), ("team", 0o770)] {
            assert_eq!(fs.status(&root.join(name)).await.unwrap().unwrap().mode, mode, "{name}");
        }
    }
}

#[tokio::test]
async fn a_denial_is_an_error_even_in_mid_upload() {
    let private = Cluster::shared().folder();
    private.put("secret", "").webhdfs("PUT", "", "op=SETPERMISSION&permission=700").success();
    let connection = by_site_files(&Cluster::shared().as_user("stranger"), &[]).await;
    let (fs, root) = (&connection.fs, FsPath::new(&private.path("")));
    let large = Content::Bytes(vec![0; 32 << 20].into());
    for error in [
        fs.status(&root.join("absent")).await.unwrap_err(),
        fs.list(&root).await.unwrap_err(),
        fs.read(&root.join("secret")).await.unwrap_err(),
        fs.create_file(&root.join("new"), large, CreateOptions::default()).await.unwrap_err(),
    ] {
        assert_eq!(error.kind, FsErrorKind::Denied, "{error}");
        assert!(error.cause.contains("user=stranger"), "{error}");
    }
    assert_eq!(connection.cluster.unwrap().hdfs.may(&root, "-wx").await.unwrap(), Some(false));
}

/// YARN refuses a file whose time has moved since the submission.
#[tokio::test]
async fn a_written_file_is_whole_and_its_time_is_final() {
    let fs = by_site_files(Cluster::shared(), &[]).await.fs;
    let root = folder(&*fs).await;
    let mut statuses = Vec::new();
    for round in 0..4 {
        let writes = [Leeway::None, Leeway::Time, Leeway::LineFeeds].map(async |leeway| {
            let path = root.join(&format!("{round}-{leeway:?}"));
            let options = CreateOptions { leeway, ..CreateOptions::default() };
            fs.create_file(&path, bytes(path.as_str()), options).await?;
            let status = fs.status(&path).await;
            let text = contract::text(&*fs, &path).await;
            let padding = if leeway == Leeway::LineFeeds { &['\n'][..] } else { &[] };
            assert_eq!(text.trim_end_matches(padding), path.as_str());
            status.map(|status| status.filter(|_| leeway != Leeway::Time))
        });
        statuses.extend(try_join_all(writes).await.unwrap().into_iter().flatten());
    }
    tokio::time::sleep(std::time::Duration::from_millis(600)).await;
    for status in statuses {
        assert_eq!(fs.status(&status.path).await.unwrap(), Some(status));
    }
}

#[tokio::test]
async fn a_folder_can_leave_erasure_coding() {
    let coded = Cluster::shared().folder();
    coded.mkdir("staging").webhdfs("PUT", "", "op=SETECPOLICY&ecpolicy=RS-6-3-1024k").success();
    let connection = by_site_files(Cluster::shared(), &[]).await;
    let (hdfs, staging) = (&connection.cluster.unwrap().hdfs, FsPath::new(&coded.path("staging")));
    assert!(hdfs.is_erasure_coded(&staging).await.unwrap());
    hdfs.use_replication(&staging).await.unwrap();
    let file = staging.join("file");
    connection.fs.create_file(&file, bytes("x"), CreateOptions::default()).await.unwrap();
    assert!(!hdfs.is_erasure_coded(&file).await.unwrap());
}

#[test]
fn hadoop_expands_references_as_the_site_tests_expect() {
    let source = r#"public class Get {
      public static void main(String[] names) {
        org.apache.hadoop.conf.Configuration conf = new org.apache.hadoop.mapred.JobConf();
        for (String name : names) System.out.println(conf.get(name));
      }
    }"#;
    let jar = Jar::new().file("Get.java", source).main_class("Get").build();
    let conf = Sandbox::new();
    conf.write("core-site.xml", site_file(&EXPANSIONS.map(|(name, written, _)| (name, written))));
    let mut hadoop = Cluster::shared().client("hadoop");
    hadoop.envs(VARIABLES).env("HADOOP_CONF_DIR", conf.root()).arg("jar").arg(jar);
    // mapred-default.xml is loaded after core-site.xml, and has a queue of its own.
    conf.copy(conf.path("core-site.xml"), "mapred-site.xml");
    let printed = Outcome::of(hadoop.args(EXPANSIONS.map(|(name, ..)| name))).success().stdout;
    assert_eq!(printed.lines().collect::<Vec<_>>(), EXPANSIONS.map(|(.., expanded)| expanded));
}
