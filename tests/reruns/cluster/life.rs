//! One output's life: made, changed, failed, reverted, rolled back, and edited by hand.

use super::Job;
use crate::support::{Cluster, Proxy, Sandbox, wait_until};

fn git(job: &Job, arguments: &str) {
    let mut git = job.program("git");
    git.args(["-c", "user.name=etl", "-c", "user.email=etl@example.org"])
        .args(arguments.split(' '));
    crate::support::Outcome::of(&mut git).success();
}

fn access(job: &Job, path: &str) -> (String, Vec<String>) {
    let acl =
        job.folder.webhdfs("GET", path, "op=GETACLSTATUS").success().json()["AclStatus"].take();
    let entries =
        acl["entries"].as_array().unwrap().iter().map(|entry| entry.as_str().unwrap().to_owned());
    (
        format!("{} {}", acl["permission"].as_str().unwrap(), acl["group"].as_str().unwrap()),
        entries.collect(),
    )
}

#[test]
fn an_output_is_made_changed_reverted_and_rolled_back() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let job = Job::new(cluster, &proxy.target());
    git(&job, "init -q");
    git(&job, "add .");
    git(&job, "commit -qm first");
    job.rjob("apply").failure().says("--yes");
    assert!(proxy.take_requests().iter().all(|seen| seen.method == "GET"), "planning only reads");
    job.rjob("apply --yes").success();

    // A fresh clone with an empty home finds nothing to do, and only lists.
    let clone = Sandbox::new();
    git(&job, &format!("clone -q . {}", clone.root().display()));
    proxy.take_requests();
    clone.rjob("apply --yes").success();
    assert!(proxy.take_requests().iter().all(|seen| seen.method == "GET" && !seen.is_op("OPEN")));
    assert_eq!((job.applications().len(), job.output().as_str()), (1, "a\tone\n"));

    job.folder.webhdfs("PUT", "out", "op=SETOWNER&group=finance").success();
    job.folder
        .webhdfs("PUT", "out", "op=SETACL&aclspec=user::rwx,user:auditor:r-x,group::r-x,other::---")
        .success();
    let guarded = access(&job, "out");
    assert_eq!((guarded.0.as_str(), guarded.1[0].as_str()), ("750 finance", "user:auditor:r-x"));

    job.retag("a", "b").replace("rjob.toml", "1800", "900");
    git(&job, "commit -qam second");
    job.rjob("plan").success().says("acme.gap").says("1800 -> 900").says("commit");
    job.rjob("apply --yes").success();
    assert!(
        !proxy.take_requests().iter().any(|seen| seen.body.starts_with(b"[ $TAG")),
        "the script is uploaded once"
    );
    assert_eq!(job.output(), "b\tone\n");
    for path in ["out", ".rjob/_state/.o-out", ".rjob/_runs/.o-out"] {
        assert_eq!(access(&job, path), guarded, "{path}");
    }

    job.retag("b", "bad").rjob("apply --yes").failure().says("failed");
    assert_eq!(job.output(), "b\tone\n");

    git(&job, "checkout -q .");
    git(&job, "revert --no-edit HEAD");
    job.rjob("apply --yes").success().says("restore");
    assert_eq!((job.output().as_str(), access(&job, "out")), ("a\tone\n", guarded));
    job.rjob("rollback tag --yes").success();
    job.rjob("apply --yes").success();
    assert_eq!(job.rjob("cat tag").success().stdout, "b\tone\n");

    job.folder.put("out/part-00000", "scrubbed\n");
    job.retag("a", "c").rjob("apply --yes").failure().says("blocked");
    assert_eq!((job.applications().len(), job.output().as_str()), (3, "scrubbed\n"));
    job.rjob("adopt --yes").success();
    job.rjob("clean tag --yes").success().says("1 retained output and 1 failed run");
    assert_eq!(job.actions()["tag"], "unchanged");
}

#[test]
fn ctrl_c_detaches_and_kill_stops_the_run() {
    let cluster = Cluster::shared();
    let job = Job::new(cluster, &cluster.target());
    let mut apply = job.retag("a", "slow").spawn("apply --yes");
    apply.wait_for_stderr("application_");
    apply.interrupt().failure().says("rjob kill");
    assert_eq!(job.applications()[0]["finalStatus"], "UNDEFINED");
    assert_eq!(job.actions()["tag"], "attach");
    wait_until("its start", || job.rjob("status").success().mentions("running"));
    job.rjob("apply --yes --no-wait").success();
    job.rjob("kill tag --yes").success();
    job.rjob("apply --yes").failure().says("was killed");
    let applications = job.applications();
    assert_eq!((applications.len(), &applications[0]["finalStatus"]), (1, &"KILLED".into()));
}

#[test]
fn the_root_of_an_encryption_zone_is_refused() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let job = Job::new(cluster, &proxy.target());
    job.folder.put("out/_SUCCESS", "");
    // The test cluster has no key server, so the reply is given the bit that a zone's root has.
    proxy.rule(|seen| match seen.is_op("GETFILESTATUS") && seen.path().ends_with("/out") {
        true => {
            crate::support::Action::edit_json(|reply| reply["FileStatus"]["encBit"] = true.into())
        }
        false => crate::support::Action::Pass,
    });
    job.rjob("plan").failure().says("encryption zone");
}
