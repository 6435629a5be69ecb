//! Mistakes that `plan` finds by asking a healthy cluster.

use serde_json::json;

use super::copy_project;
use crate::support::{Action, Cluster, Daemon, Outcome, Proxy, Reply, Sandbox};

fn project(keys: &str) -> Sandbox {
    let cluster = Cluster::shared();
    copy_project(&cluster.target(), &cluster.folder(), keys)
}

#[track_caller]
fn assert_clean(plan: Outcome) {
    let plan = plan.success().stdout_has("1 to create");
    assert!(plan.stderr.is_empty(), "{plan}");
}

#[test]
fn a_sound_job_raises_no_alarm_and_costs_few_requests() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let keys = "queue = \"root.etl\"\nmemory = 4096\nvcores = 4";
    assert_clean(copy_project(&proxy.target(), &cluster.folder(), keys).rjob("plan"));
    let requests = proxy.requests();
    assert!(requests.iter().all(|seen| seen.method == "GET"));
    let to_yarn = requests.iter().filter(|seen| seen.daemon != Daemon::NameNode).count();
    assert!(to_yarn <= 5, "{requests:#?}");
}

#[test]
fn what_the_site_hides_is_no_finding() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    proxy.rule(|seen| match seen.path() {
        "/ws/v1/cluster/scheduler" | "/ws/v1/cluster/nodes" | "/jmx" => {
            Action::Answer(Reply::new(403, "administrators only"))
        }
        _ if seen.is_op("CHECKACCESS") => Action::Answer(Reply::new(400, "unknown op")),
        _ => Action::Pass,
    });
    let sandbox = copy_project(&proxy.target(), &cluster.folder(), "queue = \"hidden\"");
    assert_clean(sandbox.rjob("plan"));

    proxy.rule(|seen| if seen.daemon == Daemon::NodeManager { Action::Drop } else { Action::Pass });
    assert_clean(sandbox.replace("rjob.toml", "hidden", "etl").rjob("plan"));
}

#[test]
fn an_output_that_is_in_the_way_blocks() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    folder.put("made/out/part-00000", "left over");
    let sandbox = copy_project(&cluster.target(), &folder, "");
    sandbox.rjob("apply --yes").failure().says("blocked").says("adopt");
    assert_eq!(folder.output("made/out"), "left over");
}

#[test]
fn inputs_and_cache_files_must_be_there_and_fit() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    let plan = |keys: &str, input: &str| {
        let sandbox = copy_project(&cluster.target(), &folder, keys);
        sandbox.replace("rjob.toml", &folder.path("in"), input).rjob("plan").failure()
    };
    folder.put("nested/day/a", "a\n");
    plan("", "words.txt").stderr_has("input-missing").stderr_has("/user/");
    plan("", &folder.path("nested")).stderr_has("input-subfolder");
    plan("", "hdfs://elsewhere/in").stderr_has("not on the target's file system");
    let files = format!("files = \"hdfs://{folder}/absent.txt#link\"");
    plan(&files, &folder.path("in")).stderr_has("absent.txt").stderr_has("rjob.toml:");
}

#[test]
fn folders_that_the_user_may_not_write_are_named() {
    let cluster = Cluster::shared();
    let folder = cluster.folder();
    let target = cluster.as_user("guest").target();
    let sandbox = copy_project(&target, &folder, "");
    let denial = format!("guest may not write in {folder}, where the job's output would go");
    sandbox.rjob("plan").failure().stderr_has("write-denied").stderr_has(&denial);

    folder.mkdir("made").webhdfs("PUT", "made", "op=SETPERMISSION&permission=777").success();
    assert_clean(sandbox.rjob("plan"));
    let staging =
        format!("properties = {{ \"yarn.app.mapreduce.am.staging-dir\" = \"{folder}/s\" }}");
    let plan = copy_project(&(target + &staging), &folder, "").rjob("plan").failure();
    plan.stderr_has("staging files").stderr_has("history files");
}

#[test]
fn a_queue_must_exist_and_take_jobs() {
    let plan = project("queue = \"elt\"").rjob("plan").failure();
    plan.stderr_has("unknown-queue")
        .stderr_has("did you mean `etl`?")
        .stderr_has("queue = \"elt\"");
    let plan = project("queue = \"root\"").rjob("plan").failure();
    plan.stderr_has("only holds other queues").stderr_has("root.default, root.etl");
}

#[test]
fn a_queue_that_may_be_made_on_demand_passes() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let sandbox = copy_project(&proxy.target(), &cluster.folder(), "queue = \"root.me\"");
    let is_scheduler = |seen: &crate::support::Seen| seen.path().ends_with("/scheduler");
    let flexible = Action::edit_json(|reply| {
        reply["scheduler"]["schedulerInfo"]["autoCreationEligibility"] = json!("flexible");
    });
    proxy.once(is_scheduler, flexible);
    assert_clean(sandbox.rjob("plan"));
    sandbox.rjob("plan").failure().stderr_has("unknown-queue");
}

#[test]
fn containers_must_fit_the_queue_and_the_largest_node() {
    let plan =
        project("heapsize = { reduce = \"4g\" }\nvcores = { map = 5 }").rjob("plan").failure();
    plan.stderr_has("the reduce container needs 5120 MB, but the queue gives at most 4096")
        .stderr_has("the map container needs 5 cores")
        .stderr_has("heapsize = {");
    assert_clean(project("memory = { reduce = 5000 }\nreducers = 0").rjob("plan"));

    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let small =
        Action::edit_json(|it| it["nodes"]["node"][0]["totalResource"]["memory"] = json!(1024));
    proxy.once(|seen| seen.path().ends_with("/nodes"), small);
    let plan = copy_project(&proxy.target(), &cluster.folder(), "").rjob("plan").failure();
    plan.stderr_has(
        "the master container needs 1536 MB, but the largest live node has at most 1024",
    );

    proxy.once(|seen| seen.path().ends_with("/scheduler"), Action::Answer(Reply::new(403, "no")));
    let plan = copy_project(&proxy.target(), &cluster.folder(), "memory = 5000").rjob("plan");
    plan.failure().stderr_has("the cluster gives at most 4096");
}

#[test]
fn a_resource_manager_that_is_down_or_wants_a_ticket_is_named() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    let sandbox = copy_project(&proxy.target(), &cluster.folder(), "");
    proxy.rule(|seen| match seen.daemon {
        Daemon::ResourceManager => Action::Drop,
        _ => Action::Pass,
    });
    sandbox.rjob("plan").failure().stderr_has(&proxy.url(Daemon::ResourceManager));

    proxy.rule(|_| {
        let mut reply = Reply::new(401, "Authentication required");
        reply.headers.push(("www-authenticate".into(), "Negotiate".into()));
        Action::Answer(reply)
    });
    let no_ticket = sandbox.path("no-ticket");
    sandbox.with_env("KRB5CCNAME", no_ticket).rjob("plan").failure().stderr_has("Kerberos");
}

#[test]
fn a_driver_needs_a_history_server_and_a_container_of_its_own() {
    let cluster = Cluster::shared();
    let proxy = Proxy::start(cluster);
    proxy.rule(|seen| if seen.daemon == Daemon::History { Action::Drop } else { Action::Pass });
    let sandbox = copy_project(&proxy.target(), &cluster.folder(), "");
    assert_clean(sandbox.rjob("plan"));
    let driver = format!(
        "jar = {:?}\ndriver = {{ main = \"org.apache.hadoop.examples.WordCount\", \
         args = [\"{{{{ input }}}}\", \"{{{{ output }}}}\"] }}",
        cluster.examples_jar()
    );
    sandbox.replace("rjob.toml", "streaming = { mapper = \"cat\" }", &driver);
    sandbox
        .rjob("plan")
        .stderr_has("no-history-server")
        .success()
        .stderr_has(&proxy.url(Daemon::History));

    // Its own container is certain, while its code may size those of its jobs.
    sandbox.replace("rjob.toml", "jar =", "heapsize = { map = 4000 }\njar =");
    sandbox.rjob("plan").success().stderr_has("the map container needs 5000 MB");
    sandbox.replace("rjob.toml", "map = 4000", "client = 4000");
    sandbox.rjob("plan").failure().stderr_has("set `memory.client` to 4096 or less");
}

#[test]
fn a_vendors_unresolved_framework_path_is_found() {
    let cluster = Cluster::shared();
    let path = "\"mapreduce.application.framework.path\" = \"/hdp/${hdp.version}/mr.tgz#mr\"";
    let target = format!("{}properties = {{ {path} }}", cluster.target());
    let plan = copy_project(&target, &cluster.folder(), "").rjob("plan").failure();
    plan.stderr_has("unresolved-framework-path").stderr_has("set `hdp.version`");
}

#[test]
fn a_codec_that_no_jar_seems_to_hold_is_a_doubt() {
    let codecs = "org.apache.hadoop.io.compress.GzipCodec,com.hadoop.compression.lzo.LzoCodec";
    let sandbox = project(&format!("properties = {{ \"io.compression.codecs\" = \"{codecs}\" }}"));
    sandbox
        .rjob("plan")
        .stderr_has("missing-codec")
        .success()
        .stderr_has("lists `com.hadoop.compression.lzo");
}
