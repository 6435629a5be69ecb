//! Asking the ResourceManager about runs.

use rjob::engine::RunState;
use rjob::engine::inspect::child_tag;
use rjob::store::Runner;
use serde_json::json;

use super::{Client, OwnedRun};
use crate::support::{Action, Cluster, Daemon, Proxy, Reply, Seen, wait_until};

fn asks_for(seen: &Seen, id: &str) -> bool {
    seen.path().ends_with(id)
}

#[test]
fn unknown_is_never_remembered_and_an_ending_is() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let client = Client::new(&proxy.target());
    let id = cluster.new_id();
    let run = client.run(&id);
    assert_eq!(client.state(&run), Ok(RunState::Unknown));
    cluster.submit_idle(&id, "default", &[]);
    assert!(matches!(client.state(&run), Ok(RunState::Live(progress)) if !progress.running));

    client.runtime.block_on(client.inspector.kill(run.get())).unwrap();
    assert_eq!(cluster.application(&id)["finalStatus"], "KILLED");
    proxy.take_requests();
    assert_eq!(client.state(&run), Ok(RunState::Killed));
    assert!(proxy.requests().is_empty());
}

#[test]
fn only_the_resource_managers_own_not_found_means_unknown() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let client = Client::new(&proxy.target());
    let run = client.run(&cluster.new_id());
    for reply in [
        Reply::new(404, "no such route"),
        Reply::exception(404, "IOException", "the state store is down"),
        Reply::new(200, "{}"),
    ] {
        proxy.rule(move |_| Action::Answer(reply.clone()));
        assert!(client.state(&run).is_err());
    }
}

#[test]
fn the_final_status_decides_and_not_the_state() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let id = cluster.idle_application(&[]);
    cluster.kill(&id);
    let failed = || RunState::Failed("Task failed task_1".to_owned());
    for (state, status, expected) in [
        ("FINISHING", "SUCCEEDED", RunState::Succeeded),
        ("FINISHED", "FAILED", failed()),
        ("FINISHED", "UNDEFINED", failed()),
        ("FINISHED", "KILLED", RunState::Killed),
    ] {
        let edit = Action::edit_json(move |reply| {
            reply["app"]["state"] = json!(state);
            reply["app"]["finalStatus"] = json!(status);
            reply["app"]["diagnostics"] = json!("Task failed \x1b[2Jtask_1\nmore");
        });
        proxy.once(|seen| seen.path().contains("/apps/"), edit);
        let client = Client::new(&proxy.target());
        assert_eq!(client.state(&client.run(&id)), Ok(expected));
    }
}

#[test]
fn a_run_is_asked_for_where_its_record_says() {
    let cluster = Cluster::shared();
    let (home, other) = (Proxy::start(cluster), Proxy::start(cluster));
    let id = cluster.idle_application(&[]);
    let run = OwnedRun::at(&id, vec![other.url(Daemon::ResourceManager)]);

    // The same ResourceManager under another address needs no second one.
    assert!(matches!(Client::new(&home.target()).state(&run), Ok(RunState::Live(_))));
    assert!(other.requests().is_empty());

    let (client, hidden) = (Client::new(&home.target()), id.clone());
    home.rule(move |seen| match asks_for(seen, &hidden) {
        true => Action::Answer(Reply::exception(404, "NotFoundException", "not found")),
        false => Action::Pass,
    });
    other.rule(|_| Action::Drop);
    assert!(client.state(&run).is_err());
    other.heal();
    assert!(matches!(client.state(&run), Ok(RunState::Live(_))));
    client.runtime.block_on(client.inspector.kill(run.get())).unwrap();
    assert!(other.requests().iter().any(|seen| seen.method == "PUT"));
}

#[test]
fn a_drivers_jobs_show_as_its_progress_and_end_with_it() {
    let cluster = Cluster::shared();
    let client = Client::new(&cluster.target());
    let launcher = cluster.idle_application(&[]);
    let children = [(); 2].map(|()| cluster.idle_application(&[&child_tag(&launcher)]));
    let stranger = cluster.idle_application(&[&child_tag(&format!("{launcher}0"))]);
    let mut run = client.run(&launcher);
    if let Runner::Yarn { launcher, .. } = &mut run.0.runner {
        *launcher = true;
    }

    wait_until("news of the second job", || {
        let _entered = client.runtime.enter();
        let detail = client.inspector.children_progress(run.get()).detail;
        detail.is_some_and(|detail| detail.starts_with("job 2: idle"))
    });
    client.runtime.block_on(client.inspector.kill(run.get())).unwrap();
    for id in children.iter().chain([&launcher]) {
        assert_eq!(cluster.application(id)["finalStatus"], "KILLED");
    }
    assert_eq!(cluster.application(&stranger)["finalStatus"], "UNDEFINED");
    cluster.kill(&stranger);
}

#[test]
fn lists_of_one_and_bare_roots_are_read() {
    let proxy = Proxy::start(Cluster::shared());
    let client = Client::new(&proxy.target());
    let job = client.yarn().ended_job("application_1_0001").unwrap();
    let counter = json!({ "name": "n", "totalCounterValue": 7 });
    let group = |counter| json!({ "counterGroupName": "g", "counter": counter });
    for page in [
        json!({ "jobCounters": { "counterGroup": [group(json!([counter]))] } }),
        json!({ "jobCounters": { "counterGroup": group(counter.clone()) } }),
        json!({ "counterGroup": group(counter.clone()) }),
    ] {
        proxy.rule(move |_| Action::Answer(Reply::new(200, &page)));
        assert_eq!(client.runtime.block_on(job.counters()).unwrap()["g"]["n"], 7);
    }
    for page in [r#"{"tasks":null}"#, r#"{"tasks":{}}"#, r#"{"tasks":""}"#, "{}"] {
        proxy.rule(move |_| Action::Answer(Reply::new(200, page)));
        assert!(client.runtime.block_on(job.tasks()).unwrap().is_empty());
    }
}

#[test]
fn queues_and_nodes_are_read() {
    let client = Client::new(&Cluster::shared().target());
    let scheduler = client.runtime.block_on(client.yarn().queues()).unwrap();
    let queue = scheduler.find("etl").unwrap();
    assert_eq!((queue.path.as_str(), queue.is_leaf), ("root.etl", true));
    assert_eq!((queue.default_priority, queue.max_running), (Some(0), None));
    assert!(queue.master_limit.unwrap() <= queue.memory_limit.unwrap());
    assert!(scheduler.is_capacity && !scheduler.find("root").unwrap().is_leaf);
    assert!(client.runtime.block_on(client.yarn().node_java()).unwrap() >= 8);
}

#[test]
fn a_site_that_takes_no_jobs_over_rest_says_so() {
    let proxy = Proxy::start(Cluster::shared());
    let client = Client::new(&proxy.target());
    proxy.rule(|_| Action::Answer(Reply::new(403, "App submission via REST is disabled.")));
    let error = client.runtime.block_on(client.yarn().new_application()).unwrap_err();
    assert!(error.message.contains("via REST is disabled"), "{error}");
    assert!(error.help.unwrap().contains("yarn.webapp.enable-rest-app-submissions"));
}
