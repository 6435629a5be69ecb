//! Submits jobs to YARN as Java's client does, over WebHDFS and the ResourceManager's REST API.

mod application;
mod launcher;
mod room;
mod staging;

use std::sync::Arc;

use application::Application;
use room::Room;
use staging::StagingFolder;
use tokio::sync::OnceCell;

use super::depot::Depot;
use super::{EngineResult, Prepared, Run, RunRequest, Tell, secrets};
use crate::artifact::Role;
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::{Cluster, Connection};
use crate::hadoop::environment::Environment;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::splits::{self, Splits};
use crate::hadoop::yarn::Submission;
use crate::job::Job;
use crate::store::{RunHandle, Runner, uploads};
use crate::translate::job_conf;
use crate::translate::submission::{self, CacheEntry, Framework, MasterFiles, Staged};

/// Stages and submits the jobs of one cluster.
pub(super) struct YarnEngine {
    connection: Connection,
    cluster: Arc<Cluster>,
    environment: Arc<Environment>,
    depot: Arc<Depot>,
    room: Room,
    replicated: OnceCell<()>,
}

impl YarnEngine {
    pub fn new(
        connection: &Connection,
        cluster: &Arc<Cluster>,
        environment: &Arc<Environment>,
        depot: &Arc<Depot>,
    ) -> Self {
        Self {
            connection: connection.clone(),
            cluster: Arc::clone(cluster),
            environment: Arc::clone(environment),
            depot: Arc::clone(depot),
            room: Room::default(),
            replicated: OnceCell::new(),
        }
    }

    /// Gets an application id, and meanwhile what every submission will need to know. A `launcher`
    /// also waits for room in its queue. `own` are the job's properties.
    pub async fn new_run(
        &self,
        job: &Job,
        own: &JobConf,
        launcher: bool,
        tell: Tell<'_>,
    ) -> EngineResult<RunHandle> {
        let yarn = &self.cluster.yarn;
        let (application, root, _) =
            tokio::join!(yarn.new_application(), self.depot.look(), yarn.queues());
        root?;
        let id = application.map_err(Diagnostic::from)?.id;
        if launcher {
            self.room.enter(yarn, &id, job, self.connection.setup.site.with(own), tell).await?;
        }
        let resource_managers = yarn.resource_manager().addresses();
        Ok(RunHandle { id, runner: Runner::Yarn { resource_managers, launcher } })
    }

    pub async fn prepare(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
    ) -> EngineResult<Box<dyn Prepared>> {
        let place = is_launcher(run).then(|| self.room.hold(&run.handle.id));
        self.depot.open().await?;
        let folder = StagingFolder::of(&self.connection, &run.handle.id)?;
        match self.stage(request, run, &folder).await {
            Ok(submission) => {
                let (yarn, user) = (self.cluster.yarn.clone(), self.connection.setup.user.clone());
                Ok(Box::new(Application { yarn, user, submission, folder, place }))
            }
            Err(error) => {
                folder.remove().await.ok();
                Err(error)
            }
        }
    }

    /// Removes the staging folder that a master leaves when it is killed or never starts.
    pub async fn remove_staging(&self, run: Run<'_>) -> EngineResult<()> {
        Ok(StagingFolder::of(&self.connection, &run.handle.id)?.remove().await?)
    }

    /// Writes all that a job needs, and builds the request that starts it.
    async fn stage(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        folder: &StagingFolder,
    ) -> EngineResult<Submission> {
        let Connection { fs, setup, .. } = &self.connection;
        let mut secrets = secrets::read(request.job, &self.environment)?;
        secrets.push(secrets::shuffle_key()?);
        let job = async {
            let job = match is_launcher(run) {
                true => self.launcher_job(request, run, folder).await?,
                false => self.own_job(request, run, folder).await?,
            };
            EngineResult::Ok(self.write(job, folder).await?)
        };
        let ((conf, cache, job_xml), ticket, tokens) = tokio::try_join!(
            job,
            async { Ok(uploads::existing(&**fs, &run.folder.ticket()).await?) },
            async { Ok(self.cluster.job_tokens(is_launcher(run)).await?) },
        )?;

        self.room.confirm(&self.cluster.yarn, &run.handle.id).await?;

        let conf = setup.site.with(&conf);
        let scheduler = self.cluster.yarn.queues().await.ok();
        let queue = scheduler.and_then(|scheduler| scheduler.find(&submission::queue_name(conf)));
        let files = MasterFiles { job_xml: &job_xml, ticket: &ticket, cache: &cache };
        let request = submission::submission(&run.handle.id, conf, &setup.namespace, files, queue)?;
        let cancel_tokens = request.cancel_tokens && !self.cluster.borrows_tokens();
        Ok(Submission { tokens, secrets, cancel_tokens, ..request })
    }

    /// The job itself, for which rjob cuts the splits.
    async fn own_job(
        &self,
        request: RunRequest<'_>,
        run: Run<'_>,
        folder: &StagingFolder,
    ) -> EngineResult<Stageable> {
        let Connection { fs, setup, .. } = &self.connection;
        let job = async {
            let placed = self.depot.place(request, run).await?;
            let own = job_conf(request.project, &placed.job, request.artifacts, setup)?;
            let conf = submission::cluster_conf(&own, &placed.job, request.artifacts, setup)?;
            let splits = splits::compute(&**fs, setup.site.with(&conf), &placed.entries).await?;
            EngineResult::Ok((conf, splits, placed.entries.len()))
        };
        let ((conf, splits, input_files), shipment, ()) = tokio::try_join!(
            job,
            async { Ok(self.depot.ship(request.artifacts, |_| true).await?) },
            async { Ok(self.create(folder).await?) },
        )?;
        let cache = shipment.0.into_iter().map(|(_, entry)| entry).collect();
        Ok(Stageable { conf, splits, input_files, cache })
    }

    /// Makes the run's staging folder, and turns erasure coding off for all that lies in the root.
    async fn create(&self, folder: &StagingFolder) -> Result<(), Diagnostic> {
        let root = uploads::staging_root(&self.connection.setup)?;
        // Erasure coding only makes small files dearer, so a refusal need not stop the job.
        let replicate = || async { self.cluster.hdfs.use_replication(&root).await.unwrap_or(()) };
        tokio::join!(folder.create(), self.replicated.get_or_init(replicate)).0
    }

    /// Writes a job's three files. Returns its final properties, its cache and its job.xml.
    async fn write(
        &self,
        Stageable { mut conf, splits, input_files, mut cache }: Stageable,
        folder: &StagingFolder,
    ) -> Result<(JobConf, Vec<CacheEntry>, FileStatus), Diagnostic> {
        let setup = &self.connection.setup;
        cache.extend(self.framework(&conf).await?);
        let (maps, host) = (splits.splits.len(), &self.environment.host);
        let staged = Staged { folder: folder.path(), cache: &cache, maps, input_files, host };
        submission::add_run_settings(&mut conf, setup, staged);
        let (job_xml, ()) = tokio::try_join!(
            folder.write_resource("job.xml", conf.to_xml()),
            folder.write_splits(&splits, setup),
        )?;
        Ok((conf, cache, job_xml))
    }

    async fn framework(&self, conf: &JobConf) -> Result<Option<CacheEntry>, Diagnostic> {
        let setup = &self.connection.setup;
        let Some(Framework { path, link }) =
            Framework::of(setup.site.with(conf), &setup.namespace)?
        else {
            return Ok(None);
        };
        let file = self.depot.find(path.as_str()).await.map_err(|error| {
            error.with_help("`mapreduce.application.framework.path` names it: check the site files")
        })?;
        Ok(Some(CacheEntry { role: Role::Archive, link, file, nests_classes: false }))
    }
}

fn is_launcher(run: Run<'_>) -> bool {
    matches!(run.handle.runner, Runner::Yarn { launcher: true, .. })
}

/// A MapReduce job that lacks only its staging files.
struct Stageable {
    conf: JobConf,
    splits: Splits,
    input_files: usize,
    cache: Vec<CacheEntry>,
}
