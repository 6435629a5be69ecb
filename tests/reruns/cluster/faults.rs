//! Killed applies, rival applies, a bad network and a ResourceManager that forgets.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use super::Job;
use crate::support::{Action, Cluster, OwnCluster, Proxy, Reply, Seen, millis, wait_until};

/// Drops, delays or fails about one request in five.
fn bad_network(seed: u64) -> impl Fn(&Seen) -> Action + Send + Sync {
    let random = Mutex::new(fastrand::Rng::with_seed(seed));
    move |_| {
        let mut random = random.lock().unwrap();
        match random.u8(..25) {
            0 => Action::Drop,
            1 => Action::LoseReply,
            2 => Action::Answer(Reply::new(503, "busy")),
            3 | 4 => Action::Delay(millis(random.u64(..300))),
            _ => Action::Pass,
        }
    }
}

/// Runs an apply, and kills it as its write number `at` arrives. That write still takes effect.
/// Returns whether the apply got that far.
fn kill_at_write(
    job: &Job,
    proxy: &Proxy,
    at: usize,
    otherwise: Arc<dyn Fn(&Seen) -> Action + Send + Sync>,
) -> bool {
    let writes = Arc::new(AtomicUsize::new(0));
    let seen_writes = Arc::clone(&writes);
    proxy.rule(move |seen| match seen.method != "GET" && seen_writes.fetch_add(1, SeqCst) >= at {
        true => Action::Delay(millis(400)),
        false => otherwise(seen),
    });
    let mut apply = job.spawn("apply --yes");
    wait_until("the write, or the end", || writes.load(SeqCst) > at || apply.has_ended());
    let has_ended = apply.has_ended();
    if has_ended {
        apply.wait().success()
    } else {
        apply.kill()
    };
    !has_ended
}

/// Kills apply after apply, at seeded writes that reach ever further, and then runs three at once.
fn survives_kills_and_rivals(network: Arc<dyn Fn(&Seen) -> Action + Send + Sync>, seed: u64) {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let job = Job::new(cluster, &proxy.target());
    job.folder.put("out/part-00000", "old\n").put("out/_SUCCESS", "");
    job.retag("a", "old").rjob("adopt --yes").success();
    job.retag("old", "a");

    let mut random = fastrand::Rng::with_seed(seed);
    let (mut at, mut kills, mut had_submitted) = (0, 0, false);
    while kill_at_write(&job, &proxy, at, Arc::clone(&network)) {
        kills += 1;
        // The applies that follow the submission start with the publishing.
        let has_submitted = !job.applications().is_empty();
        at = match (has_submitted, std::mem::replace(&mut had_submitted, has_submitted)) {
            (true, false) => 0,
            (true, true) => at + 1,
            (false, _) => at + random.usize(2..8),
        };
    }
    assert!(kills >= 4, "only {kills} kills");
    assert_eq!((job.applications().len(), job.output().as_str()), (1, "a\tone\n"));
    proxy.heal();
    job.rjob("rollback tag --yes").success();
    assert_eq!(job.output(), "old\n");

    proxy.rule(move |seen| network(seen));
    job.retag("a", "b");
    for apply in [(); 3].map(|()| job.spawn("apply --yes")) {
        apply.wait().success();
    }
    assert_eq!((job.applications().len(), job.output().as_str()), (2, "b\tone\n"));
}

#[test]
fn kills_and_rival_applies_give_one_application() {
    survives_kills_and_rivals(Arc::new(|_| Action::Pass), 1);
}

#[test]
fn so_they_do_on_a_bad_network() {
    survives_kills_and_rivals(Arc::new(bad_network(2)), 2);
}

#[test]
fn a_failed_listing_is_an_error_and_never_absent() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let job = Job::new(
        cluster,
        &format!("{}properties = {{ 'rjob.http.retry-seconds' = 1 }}\n", proxy.target()),
    );
    job.folder.put("out/_SUCCESS", "");
    job.rjob("adopt --yes").success();
    proxy.take_requests();
    for failing in ["/in", "/out", "/.o-out"] {
        // A 404 that is not the NameNode's own proves nothing either.
        for reply in [(500, "broken"), (404, "<html>no such page</html>")] {
            proxy.rule(move |seen| match seen.path().ends_with(failing) {
                true => Action::Answer(Reply::new(reply.0, reply.1)),
                false => Action::Pass,
            });
            job.rjob("plan").failure().says("cannot list").never_says("create");
        }
    }
    assert!(proxy.requests().iter().all(|seen| seen.method == "GET"));
}

#[test]
fn a_finished_job_that_the_resource_manager_forgot_is_not_run_again() {
    // It also stands for the sites that use the FairScheduler.
    let fair = "yarn.resourcemanager.scheduler.class=\
                org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler";
    let one_queue = "yarn.scheduler.fair.user-as-default-queue=false";
    let cluster = OwnCluster::start(24000, &["--set", fair, "--set", one_queue]);
    let job = Job::new(&cluster, &cluster.target());
    job.rjob("apply --yes --no-wait").success();
    assert_eq!(cluster.wait_for_end(job.applications()[0]["id"].as_str().unwrap()), "SUCCEEDED");
    cluster.stop_daemon("rm1");
    cluster.start_daemon("rm1");
    job.rjob("apply --yes").success();
    assert_eq!((job.applications().len(), job.output().as_str()), (0, "a\tone\n"));
}

#[test]
fn a_run_on_a_retired_resource_manager_is_given_up_only_by_force() {
    let cluster = Cluster::shared();
    let retired = Proxy::start(cluster);
    let job = Job::new(cluster, &retired.target());
    job.folder.put("out/part-00000", "old\n").put("out/_SUCCESS", "");
    job.rjob("adopt --yes").success();
    retired.once(Seen::is_submit, Action::Answer(Reply::new(202, "")));
    job.retag("a", "b").rjob("apply --yes --no-wait").success();
    job.replace("rjob.toml", &retired.target(), &cluster.target());
    retired.rule(|_| Action::Drop);

    job.rjob("apply --yes").failure().says("rjob kill --force");
    job.rjob("kill --yes").failure().says("rjob kill --force");
    assert_eq!(job.actions()["tag"], "attach");
    job.rjob("kill --yes --force").success().says("give up");
    job.rjob("plan").failure().says("was killed");
    assert_eq!(job.output(), "old\n");
}

#[test]
fn a_job_taken_as_another_users_is_withdrawn_and_uses_no_attempt() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let job = Job::new(cluster, &proxy.target());
    let stranger = Action::edit_json(|reply| reply["app"]["user"] = "dr.who".into());
    proxy.once(|seen| seen.path().contains("/apps/application_"), stranger);
    job.retag("a", "slow").rjob("apply --yes --no-wait").failure().says("took the job as dr.who's");
    assert_eq!(job.applications()[0]["finalStatus"], "KILLED");
    assert_eq!(job.actions()["tag"], "create");
}
