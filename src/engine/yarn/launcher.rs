//! Stages the launcher of a job that needs a client JVM.

use super::staging::StagingFolder;
use super::{Stageable, YarnEngine};
use crate::artifact::{Location, Role, Shipped};
use crate::engine::depot::Shipment;
use crate::engine::inspect::child_tag;
use crate::engine::{EngineResult, Run, RunRequest};
use crate::job::JobKind;
use crate::translate::job_conf;
use crate::translate::launch::launcher::{self, HOME, SCRIPT};
use crate::translate::launch::{Children, Launch, cluster_settings};
use crate::translate::submission::{CacheEntry, script_safe};

impl YarnEngine {
    pub(super) async fn launcher_job(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        folder: &StagingFolder,
    ) -> EngineResult<Stageable> {
        let (setup, artifacts) = (&*self.connection.setup, request.artifacts);
        let (placed, shipment, ()) = tokio::try_join!(
            self.depot.place(request, run),
            self.depot.ship(artifacts, |_| true),
            self.create(folder),
        )?;
        let job = &placed.job;
        let own = job_conf(request.project, job, artifacts, setup)?;
        let tag = child_tag(&run.handle.id);
        let uri_of = |file: &Shipped| shipment.uri(file, &setup.namespace);
        let mut settings = cluster_settings(&own, job, artifacts, setup, uri_of, &tag)?;
        // The jobs share the launcher's tokens, which must outlive each of them.
        settings.set("mapreduce.job.complete.cancel.delegation.tokens", false);
        let jar = shipment.0.iter().find(|(file, _)| file.role == Role::Jar);
        let children = if matches!(job.kind, JobKind::Driver(_)) {
            Children::Tagged(&tag)
        } else {
            jar.inspect(|(jar, _)| settings.set("mapreduce.job.jar", uri_of(jar)));
            Children::OwnJob
        };

        let place_of = |file: &Shipped| match (&file.location, shipment.find(file)) {
            (Location::Node(path), _) => path.clone(),
            (_, found) => found.map_or_else(String::new, |(index, entry)| {
                format!("$PWD/{}", script_safe(&classpath_link(index, entry)))
            }),
        };
        let launch = Launch::new(job, artifacts, place_of, |wanted| placed.path_of(wanted));
        let script = launcher::script(&launch, &settings, setup, children)?;
        let script = folder.write_resource(SCRIPT, script).await?;

        let starts_directly =
            launch.runnable_jar().is_none() || !matches!(children, Children::Tagged(_));
        let mut cache = container_files(&shipment, starts_directly);
        let splits = launcher::splits(script.path.clone());
        let link = format!("{HOME}/{SCRIPT}");
        cache.push(CacheEntry { role: Role::File, link, file: script, nests_classes: false });
        let conf = launcher::conf(job, &own, setup, &run.folder.root)?;
        Ok(Stageable { conf, splits, input_files: 1, cache })
    }
}

/// What the client JVM finds in its container. Its code lies below [`HOME`], and so stays off the
/// classpath of the master. Archives are only for the jobs that it starts.
fn container_files(shipment: &Shipment<'_>, unpacks_jar: bool) -> Vec<CacheEntry> {
    let mut files = Vec::new();
    for (index, (_, entry)) in shipment.0.iter().enumerate() {
        let linked = |role, link| CacheEntry { role, link, ..entry.clone() };
        match entry.role {
            Role::Archive => {}
            Role::File => files.push(entry.clone()),
            _ => files.push(linked(Role::File, classpath_link(index, entry))),
        }
        if entry.role == Role::Jar && entry.nests_classes && unpacks_jar {
            files.push(linked(Role::Archive, format!("{HOME}/unpacked")));
        }
    }
    files
}

/// Each has a folder of its own, since two may share a name.
fn classpath_link(index: usize, entry: &CacheEntry) -> String {
    format!("{HOME}/lib/{index}/{}", entry.file.path.name())
}
