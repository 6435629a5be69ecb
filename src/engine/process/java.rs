//! Starts a client JVM here: a cluster's driver, or Hadoop's local runner.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use async_trait::async_trait;
use futures::TryStreamExt as _;
use tokio::io::AsyncWriteExt as _;
use tokio::process::Command;

use super::installation::Installation;
use super::results::{LOGS, Results};
use super::trace::{GROUP_FILE, Unstarted};
use super::{ProcessEngine, cannot};
use crate::artifact::{Location, Role, Shipped};
use crate::diagnostic::Diagnostic;
use crate::engine::depot::nests_classes;
use crate::engine::inspect::child_tag;
use crate::engine::{EngineResult, Prepared, Run, RunRequest, Start};
use crate::hadoop::connection::Place;
use crate::hadoop::path::FsPath;
use crate::job::{Job, JobKind};
use crate::translate::job_conf;
use crate::translate::launch::{Children, Launch, Script, cluster_settings, local_settings};
use crate::translate::submission::{check_node_paths, script_safe};

/// A JVM that is ready to start.
struct Jvm {
    command: Command,
    unstarted: Unstarted,
    /// Where another command asks it to stop, and how often to look there.
    orders: (Results, Duration),
}

impl ProcessEngine {
    pub(super) async fn prepare_java(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        unstarted: Unstarted,
        reason: &str,
    ) -> EngineResult<Box<dyn Prepared>> {
        let trace = unstarted.trace();
        let (setup, artifacts, home) = (&*self.connection.setup, request.artifacts, trace.home());
        let is_local = setup.namespace.is_local();
        let is_driver = matches!(request.job.kind, JobKind::Driver(_));
        let installation = Installation::find(setup, &self.environment, request.job, reason)?;
        check_node_paths(&artifacts.shipped)?;
        // A driver ships its jar itself.
        let for_jobs = |role| !matches!(role, Role::Jar | Role::DriverClasspath);
        let (placed, shipment, copies) = tokio::try_join!(
            self.depot.place(request, run),
            self.depot.ship(artifacts, for_jobs),
            self.local_copies(&artifacts.shipped, home),
        )?;
        let job = &placed.job;
        let own = job_conf(request.project, job, artifacts, setup)?;
        let (tag, uri_of) =
            (child_tag(&run.handle.id), |file: &Shipped| shipment.uri(file, &setup.namespace));
        let (settings, children) = if is_local {
            let scratch = home.join("hadoop").to_string_lossy().into_owned();
            let children = if is_driver { Children::Local } else { Children::OwnJob };
            (local_settings(&own, artifacts, setup, uri_of, &scratch), children)
        } else {
            (cluster_settings(&own, job, artifacts, setup, uri_of, &tag)?, Children::Tagged(&tag))
        };

        let copy_of = |wanted: &Shipped| {
            copies.iter().find(|(file, _)| std::ptr::eq(*file, wanted)).map(|(_, path)| path)
        };
        let place_of = |file: &Shipped| match &file.location {
            Location::Node(path) => path.clone(),
            _ => copy_of(file).map_or_else(String::new, |path| quoted(path)),
        };
        let mut launch = Launch::new(job, artifacts, place_of, |wanted| placed.path_of(wanted));
        if is_local {
            // The tasks run in this JVM too.
            launch.heap_mb = launch.heap_mb.max(job.heapsize.map).max(job.heapsize.reduce);
            launch.env.clone_from(&job.env);
        }
        if let Some((jar, path)) = copies.iter().find(|(file, _)| file.role == Role::Jar)
            && (!is_driver || launch.runnable_jar().is_none())
            && jar.local().is_none_or(nests_classes)
        {
            unpack(path, &home.join("unpacked")).map_err(|error| cannot("unpack", path, &error))?;
        }

        let results = self.results(run, Some(trace)).swap_remove(0);
        let logs = PathBuf::from(results.folder().join(LOGS).as_str());
        let site_path = setup.conf_dir.as_deref().filter(|_| !is_local).map(quoted);
        let jars = installation.classpath.iter().map(|entry| script_safe(entry));
        let script = Script {
            launch: &launch,
            settings: &settings,
            children,
            prelude: "",
            java: &quoted(&installation.java),
            home: &quoted(home),
            logs: &quoted(&logs),
            site_path: site_path.as_deref().unwrap_or_default(),
            hadoop_classpath: &itertools::join(site_path.clone().into_iter().chain(jars), ":"),
        };
        let (script, script_path) = (script.text()?, home.join("launch.sh"));
        let written = std::fs::create_dir_all(&logs)
            .and_then(|()| std::fs::write(&script_path, script))
            .and_then(|()| {
                working_folder(job, &artifacts.shipped, &setup.spec.project_dir, home, &copies)
            });
        let working_folder = written.map_err(|error| cannot("set up", home, &error))?;

        let project = &setup.spec.project_dir;
        let mut command = Command::new("/bin/sh");
        command
            .args(["-c", include_str!("supervise.sh"), "rjob"])
            .args([&script_path, results.folder().as_ref(), &home.join(GROUP_FILE)])
            .args((is_driver && working_folder != *project).then_some(project))
            .current_dir(working_folder)
            .env_clear()
            .envs(self.java_environment(job, home, &installation)?)
            .process_group(0)
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        let pause = Duration::from_millis(if is_local { 200 } else { 2000 });
        let orders = (Results::of_run(&self.connection, run), pause);
        Ok(Box::new(Jvm { command, unstarted, orders }))
    }

    fn java_environment(
        &self,
        job: &Job,
        home: &Path,
        installation: &Installation,
    ) -> Result<BTreeMap<String, String>, Diagnostic> {
        let mut variables = self.child_environment(job, home)?;
        if self.connection.cluster.is_some() {
            variables.insert("HADOOP_USER_NAME".to_owned(), self.connection.setup.user.clone());
        }
        // Hadoop logs in from these. Java cannot take the principal from the keytab, as rjob does.
        if let Place::Cluster(spec) = &self.connection.setup.spec.place
            && let (Some(keytab), Some(principal)) = (&spec.keytab, spec.principal())
        {
            variables.insert("KRB5KEYTAB".to_owned(), keytab.to_string_lossy().into_owned());
            variables.insert("KRB5PRINCIPAL".to_owned(), principal.to_owned());
        }
        // As on a node, for `node:` paths and for Hadoop's native libraries.
        if let Some(hadoop) = &installation.home {
            for part in ["", "COMMON_", "HDFS_", "MAPRED_", "YARN_"] {
                variables
                    .insert(format!("HADOOP_{part}HOME"), hadoop.to_string_lossy().into_owned());
            }
        }
        Ok(variables)
    }

    /// Where on this machine each file is that the JVM itself uses. Fetches those in HDFS.
    async fn local_copies<'a>(
        &self,
        shipped: &'a [Shipped],
        home: &Path,
    ) -> Result<Vec<(&'a Shipped, PathBuf)>, Diagnostic> {
        let mut copies = Vec::new();
        for (index, file) in shipped.iter().enumerate() {
            let path = match &file.location {
                _ if file.role == Role::Archive => continue,
                Location::Node(_) => continue,
                Location::Local(local) => {
                    crate::store::uploads::check_unchanged(local)?;
                    local.path.clone()
                }
                Location::Target(written) => {
                    let stored = self.depot.find(written).await.map_err(|it| it.at(&file.span))?;
                    if self.connection.setup.namespace.is_local() {
                        stored.path.as_str().into()
                    } else {
                        let copy = home.join(format!("lib/{index}/{}", stored.path.name()));
                        self.download(&stored.path, &copy).await?;
                        copy
                    }
                }
            };
            copies.push((file, path));
        }
        Ok(copies)
    }

    /// Copies a file or folder of the target to this machine.
    async fn download(&self, from: &FsPath, to: &Path) -> Result<(), Diagnostic> {
        let fs = &self.connection.fs;
        let mut pending = fs.list(from).await?.unwrap_or_default();
        while let Some(entry) = pending.pop() {
            if entry.is_dir {
                pending.extend(fs.list(&entry.path).await?.unwrap_or_default());
                continue;
            }
            let relative = entry.path.relative_to(from).filter(|relative| !relative.is_empty());
            let path = relative.map_or_else(|| to.to_owned(), |relative| to.join(relative));
            let failed = |error| cannot("write", &path, &error);
            std::fs::create_dir_all(path.parent().unwrap_or(to)).map_err(failed)?;
            let mut copy = tokio::fs::File::create(&path).await.map_err(failed)?;
            let mut chunks = fs.open(&entry.path).await?;
            while let Some(chunk) = chunks.try_next().await? {
                copy.write_all(&chunk).await.map_err(failed)?;
            }
            copy.flush().await.map_err(failed)?;
        }
        Ok(())
    }
}

/// The folder that the JVM starts in.
///
/// A driver starts in the project's, so that relative paths mean what they do in the manifest. But
/// the local runner links a job's files into that folder, where jobs that run at once would get each
/// other's. So a driver with files gets a folder of its own, which mirrors the project's.
fn working_folder(
    job: &Job,
    shipped: &[Shipped],
    project: &Path,
    home: &Path,
    copies: &[(&Shipped, PathBuf)],
) -> io::Result<PathBuf> {
    let is_driver = matches!(job.kind, JobKind::Driver(_));
    if is_driver && job.files.is_empty() && job.archives.is_empty() {
        return Ok(project.to_owned());
    }
    let folder = home.join("work");
    std::fs::create_dir(&folder)?;
    if !is_driver {
        return Ok(folder);
    }
    for (file, path) in copies.iter().filter(|(file, _)| file.role == Role::File) {
        let link = folder.join(&file.link);
        std::fs::create_dir_all(link.parent().unwrap_or(&folder))?;
        // Streaming makes the programs that it finds here executable.
        if path.is_dir() { symlink(path, link)? } else { std::fs::copy(path, link).map(drop)? }
    }
    let archives = shipped.iter().filter(|file| file.role == Role::Archive);
    let taken: Vec<_> = archives.filter_map(|file| Path::new(&file.link).iter().next()).collect();
    for entry in std::fs::read_dir(project)? {
        let name = entry?.file_name();
        if !taken.contains(&&*name) && !folder.join(&name).exists() {
            symlink(project.join(&name), folder.join(&name))?;
        }
    }
    Ok(folder)
}

fn unpack(jar: &Path, folder: &Path) -> io::Result<()> {
    Ok(zip::ZipArchive::new(File::open(jar)?)?.extract(folder)?)
}

fn quoted(path: &Path) -> String {
    script_safe(&path.to_string_lossy())
}

#[async_trait]
impl Prepared for Jvm {
    async fn start(self: Box<Self>) -> EngineResult<Start> {
        let Self { mut command, unstarted, orders: (orders, pause) } = *self;
        let (trace, lock) = unstarted.start();
        command.stdin(lock.map_or_else(Stdio::null, Stdio::from));
        let mut child =
            command.spawn().map_err(|error| cannot("start", Path::new("/bin/sh"), &error))?;
        tokio::spawn(async move {
            tokio::select! {
                _ = child.wait() => {}
                () = orders.stop_request(pause) => {
                    // Whoever asked is told if the run does not end.
                    trace.stop().await.ok();
                    child.wait().await.ok();
                }
            }
        });
        Ok(Start::Begun)
    }

    async fn abandon(self: Box<Self>) {}
}
