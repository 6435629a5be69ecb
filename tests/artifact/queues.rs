//! What a cluster's queues and a site's files show of a job that is about to be submitted.

use rjob::hadoop::site::MAPPINGS_OVERRIDE;
use rjob::hadoop::yarn::{Queue, Scheduler};
use rjob::observe::ClusterFacts;

use crate::fixture::{Loaded, job, property, site, verdict};
use crate::support::Sandbox;

const CAT: &str = "streaming.mapper = 'cat'";
const DRIVER: &str = "jar = 'node:/a.jar'\ndriver.main = 'a.Main'";

/// The verdict on a cluster whose one queue gives masters 3 GB.
fn judge(sandbox: &Sandbox, keys: &str) -> String {
    let queue = Queue {
        name: "default".to_owned(),
        path: "root.default".to_owned(),
        is_leaf: true,
        master_limit: Some(3072),
        ..Queue::default()
    };
    let scheduler = Some(Scheduler { is_capacity: true, queues: vec![queue] });
    let mut loaded = Loaded::new(sandbox, &[site(sandbox, ""), &job("j", keys)].concat());
    loaded.cluster = Some(ClusterFacts { scheduler, ..ClusterFacts::default() });
    verdict(&loaded.findings(true))
}

#[test]
fn a_launcher_and_its_job_must_both_fit_the_queue() {
    let own_format = "libjars = 'node:/a.jar'\nstreaming.input-format = 'a.Format'";
    for (keys, expected) in [
        (CAT.to_owned(), ""),
        (DRIVER.to_owned(), "error queue-too-small"),
        (format!("{CAT}\n{own_format}"), "error queue-too-small"),
        (format!("{DRIVER}\nheapsize.client = 256"), ""),
        (format!("{DRIVER}\ndriver.run-on = 'client'"), ""),
    ] {
        assert_eq!(judge(&Sandbox::new(), &keys), expected, "{keys}");
    }
}

#[test]
fn an_unknown_queue_is_a_doubt_where_mappings_override_it() {
    let (sandbox, keys) = (Sandbox::new(), format!("{CAT}\nqueue = 'adhoc'"));
    for (properties, expected) in [
        (property(MAPPINGS_OVERRIDE, "true"), "warning unknown-queue"),
        (property(MAPPINGS_OVERRIDE, "false"), "error unknown-queue"),
        ("<unclosed>".to_owned(), "error unknown-queue"),
    ] {
        let file = format!("<configuration>{properties}</configuration>");
        sandbox.write("conf/capacity-scheduler.xml", file);
        assert_eq!(judge(&sandbox, &keys), expected, "{properties}");
    }
}

#[test]
fn what_would_stop_the_submission_is_found_first() {
    let framework = "properties.'mapreduce.application.framework.path' = 's3a://b/mr.tgz#mr'";
    for (keys, expected) in [
        (format!("{CAT}\nproperties.'mapreduce.job.priority' = 'urgent'"), "error priority"),
        (format!("{CAT}\nproperties.'mapreduce.job.priority' = 'HIGH'"), ""),
        (format!("{CAT}\n{framework}"), "error framework-path"),
        (format!("{DRIVER}\ndriver.run-on = 'client'\n{framework}"), ""),
    ] {
        assert_eq!(judge(&Sandbox::new(), &keys), expected, "{keys}");
    }
}
