//! The active NameNode and ResourceManager are killed under an apply, three times.

use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use super::to_masters;
use crate::support::{Action, Cluster, Daemon, Proxy, Reply, Running, Sandbox, Seen, wait_until};

/// The cluster as seen through the NameNode and ResourceManager with this number.
fn side(cluster: &Cluster, number: u8) -> Cluster {
    let other = [format!(".nn{}", 3 - number), format!(".rm{}", 3 - number)];
    let mut side = cluster.clone();
    side.properties.retain(|name, _| !other.iter().any(|suffix| name.ends_with(suffix)));
    side
}

/// Holds a request back until the test has killed its server.
#[derive(Clone, Default)]
struct Gate(Arc<AtomicU8>);

impl Gate {
    const REACHED: u8 = 1;
    const OPEN: u8 = 2;

    fn pass(&self) {
        self.0.fetch_max(Self::REACHED, Ordering::SeqCst);
        wait_until("the gate to open", || self.0.load(Ordering::SeqCst) == Self::OPEN);
    }

    fn is_reached(&self) -> bool {
        self.0.load(Ordering::SeqCst) >= Self::REACHED
    }

    fn open(&self) {
        self.0.store(Self::OPEN, Ordering::SeqCst);
    }
}

#[track_caller]
fn while_running(apply: &mut Running, what: &str, reached: impl Fn() -> bool) {
    wait_until(what, || {
        assert!(!apply.has_ended(), "apply ended before {what}:\n{}", apply.stderr());
        reached()
    });
}

pub fn during_upload_run_and_publishing(cluster: &Cluster) {
    let data = cluster.folder();
    data.put("in", "survived\n");
    let proxies = [1, 2].map(|number| Proxy::start(&side(cluster, number)));
    let both = |daemon| proxies.each_ref().map(|proxy| proxy.url(daemon));
    let project = Sandbox::new();
    let root = project.root().display();
    project.script(
        "hold.sh",
        format!("touch {root}/running\nuntil [ -e {root}/go-on ]; do sleep 0.2; done\ncat\n"),
    );
    project.write(
        "rjob.toml",
        format!(
            r#"project = "{name}"
            [jobs.{name}]
            input = "{data}/in"
            output = "{data}/out"
            files = "hold.sh"
            reducers = 0
            streaming.mapper = "sh hold.sh"
            properties = {{ "mapreduce.job.ubertask.enable" = true, "mapreduce.job.maps" = 1 }}
            [targets.test]
            default = true
            user = "{}"
            webhdfs = {:?}
            resource-manager = {:?}
            properties."rjob.http.retry-seconds" = 600"#,
            cluster.user,
            both(Daemon::NameNode),
            both(Daemon::ResourceManager),
            name = data.name,
        ),
    );
    let (upload, publish, output) = (Gate::default(), Gate::default(), data.path("out"));
    let gates = (upload.clone(), publish.clone());
    proxies[0].rule(move |seen: &Seen| {
        let (upload, publish) = gates.clone();
        if seen.daemon == Daemon::DataNode && seen.is_op("CREATE") {
            upload.pass();
        } else if seen.is_op("RENAME") && seen.parameter("destination").as_ref() == Some(&output) {
            // The rename takes effect, and the NameNode dies before it can say so.
            return Action::Edit(Box::new(move |reply| {
                publish.pass();
                *reply = Reply::new(502, "");
            }));
        }
        Action::Pass
    });
    let mut apply = project.spawn("apply --yes");

    while_running(&mut apply, "the upload", || upload.is_reached());
    to_masters(cluster, "stop", 1);
    upload.open();
    to_masters(cluster, "activate", 2);
    to_masters(cluster, "start", 1);

    while_running(&mut apply, "the task's start", || project.path("running").exists());
    to_masters(cluster, "stop", 2);
    to_masters(cluster, "activate", 1);
    project.write("go-on", "");
    to_masters(cluster, "start", 2);

    while_running(&mut apply, "publishing", || publish.is_reached());
    to_masters(cluster, "stop", 1);
    publish.open();
    to_masters(cluster, "activate", 2);

    apply.wait().success();
    assert_eq!(project.rjob(&format!("cat {}", data.name)).success().stdout, "survived\t\n");
    assert_eq!(side(cluster, 2).applications_named(&data.name).len(), 1);
    project.rjob("plan --detailed-exitcode").success();
}
