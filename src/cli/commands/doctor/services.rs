//! Whether a cluster's services answer, and what they show.

use itertools::Itertools as _;

use super::row::Row;
use crate::apply::Workspace;
use crate::check::{self, Subject};
use crate::cli::units;
use crate::diagnostic::Diagnostic;
use crate::hadoop::connection::{Auth, Cluster};
use crate::hadoop::path::FsPath;
use crate::observe::ClusterFacts;
use crate::observe::cluster::name_node_says;

/// Reaches each service, and then runs the checks that `plan` would.
pub async fn examine(workspace: &Workspace, cluster: &Cluster) -> Vec<Row> {
    let Workspace { connection, project, .. } = workspace;
    let (setup, yarn) = (&*connection.setup, &cluster.yarn);
    let at = |addresses: Vec<String>, version: Option<String>| {
        let version = version.map(|version| format!(", Hadoop {version}")).unwrap_or_default();
        format!("{}{version}", addresses.join(", "))
    };
    let hdfs = async {
        connection.fs.status(&FsPath::root()).await?;
        let version = name_node_says(&cluster.hdfs, "NameNodeInfo", "SoftwareVersion").await;
        Ok::<_, Diagnostic>(at(cluster.hdfs.service().addresses(), version))
    };
    let resource_manager = async {
        let version = yarn.version().await?;
        // Tells whether it takes jobs from this user over REST, and leaves no trace.
        yarn.new_application().await?;
        Ok::<_, Diagnostic>(at(yarn.resource_manager().addresses(), Some(version)))
    };
    let (hdfs, resource_manager, history) =
        tokio::join!(hdfs, resource_manager, yarn.history_version());
    let is_reached = hdfs.is_ok() && resource_manager.is_ok();
    let method = match cluster.auth {
        Auth::Simple => "by name alone",
        Auth::Kerberos => "by Kerberos",
        Auth::Basic => "by password",
    };
    let history = match yarn.history_server().zip(history) {
        Some((server, Ok(version))) => Ok(at(server.addresses(), Some(version))),
        Some((_, Err(error))) => Err(error.message),
        None => Err("the target names none".to_owned()),
    };
    let history = history.map_err(|problem| {
        Diagnostic::warning("no-history-server", problem)
            .with_help("jobs still run, but show no counters")
    });
    let mut rows = vec![
        Row::ok("Identity", format!("{}, {method}", setup.user)),
        Row::new("HDFS", hdfs),
        Row::new("ResourceManager", resource_manager),
        Row::new("History server", history),
    ];
    let jobs = project.jobs.iter().filter(|_| is_reached).collect_vec();
    let facts = match ClusterFacts::observe(connection, &jobs).await {
        Ok(Some(facts)) => facts,
        unseen => {
            rows.extend(unseen.err().map(Row::from));
            return rows;
        }
    };
    if let Some(nodes) = facts.nodes.as_ref().filter(|nodes| nodes.live > 0) {
        let java = facts.java.map(|release| format!(", Java {release}")).unwrap_or_default();
        rows.push(Row::ok("Nodes", format!("{} live{java}", units::number(nodes.live))));
    }
    if let Some(scheduler) = &facts.scheduler {
        let open = scheduler.queues.iter().filter(|queue| queue.is_leaf && !queue.is_stopped);
        rows.push(Row::ok("Queues", open.map(|queue| &queue.path).join(", ")));
    }
    for job in jobs {
        let (project, artifacts) = (&*project.name, &*workspace.library.load(job));
        let subject = Subject { project, job, artifacts, setup, cluster: Some(&facts), runs: true };
        rows.extend(check::check(&[subject]).into_iter().map(Row::from));
    }
    rows
}
