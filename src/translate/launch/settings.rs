//! The properties that a launch lays over the site files, and so gives to every job that it starts.

use crate::artifact::{JobArtifacts, Shipped};
use crate::diagnostic::Diagnostic;
use crate::hadoop::conf::JobConf;
use crate::hadoop::connection::Setup;
use crate::job::Job;
use crate::translate::submission;

/// The settings of jobs on a cluster. `own` are the properties of `job`, `uri_of` tells where a
/// shipped file is stored, and `tag` marks the jobs as the run's.
pub fn cluster_settings(
    own: &JobConf,
    job: &Job,
    artifacts: &JobArtifacts,
    setup: &Setup,
    uri_of: impl Fn(&Shipped) -> String,
    tag: &str,
) -> Result<JobConf, Diagnostic> {
    let mut conf = submission::cluster_conf(own, job, artifacts, setup)?;
    submission::add_client_cache(&mut conf, artifacts, setup, uri_of);
    submission::add_tag(&mut conf, setup, tag);
    conf.set("fs.defaultFS", &setup.namespace.filesystem);
    submission::limit_variables(&mut conf, setup);
    poll_every(&mut conf, setup, 500);
    Ok(conf)
}

/// The settings of jobs in Hadoop's local runner, which keeps its working files in `scratch`.
pub fn local_settings(
    own: &JobConf,
    artifacts: &JobArtifacts,
    setup: &Setup,
    uri_of: impl Fn(&Shipped) -> String,
    scratch: &str,
) -> JobConf {
    let mut conf = setup.site.carried();
    conf.set("hadoop.tmp.dir", scratch);
    conf.set("mapreduce.jobtracker.staging.root.dir", format!("{scratch}/staging"));
    conf.set("mapreduce.jobtracker.system.dir", format!("{scratch}/system"));
    own.iter().for_each(|(name, value)| conf.set(name, value));
    conf.set("mapreduce.framework.name", "local");
    conf.set("fs.defaultFS", "file:///");
    submission::add_client_cache(&mut conf, artifacts, setup, uri_of);
    // Tasks run in the client's JVM, whose classpath has the libjars already.
    conf.remove("tmpjars");
    submission::limit_variables(&mut conf, setup);
    poll_every(&mut conf, setup, 50);
    conf
}

/// By default a client that waits quietly learns of its job's end up to five seconds late.
fn poll_every(conf: &mut JobConf, setup: &Setup, milliseconds: u32) {
    for kind in ["completion", "progressmonitor"] {
        let name = format!("mapreduce.client.{kind}.pollinterval");
        if setup.site.with(conf).get(&name).is_none() {
            conf.set(name, milliseconds);
        }
    }
}
