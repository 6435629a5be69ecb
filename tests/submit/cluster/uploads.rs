//! What is stored on the cluster for a submission. The jobs here are refused before they start.

use serde_json::json;

use super::project_on;
use crate::support::{Action, Cluster, Folder, Outcome, Proxy, Reply, Sandbox, Seen};

/// A user with a staging root of their own, behind a proxy that refuses every application.
struct Refused {
    folder: Folder,
    proxy: Proxy,
    sandbox: Sandbox,
}

const ROOT: &str = "stage/ada/.staging";

fn refuse(seen: &Seen) -> Action {
    let refusal = Reply::exception(400, "BadRequestException", "not today");
    if seen.is_submit() { Action::Answer(refusal) } else { Action::Pass }
}

impl Refused {
    fn new(files: &str) -> Self {
        let folder = Cluster::shared().folder();
        folder.put("in", "a\n").webhdfs("PUT", "", "op=SETPERMISSION&permission=777").success();
        let proxy = Proxy::start(&Cluster::shared().as_user("ada"));
        proxy.rule(refuse);
        let job = |name| {
            format!(
                "[jobs.{name}]\ninput = 'ROOT/in'\noutput = 'ROOT/{name}'\nfiles = {files}\n\
                 streaming.mapper = 'cat'\n"
            )
        };
        let staging = "properties.'yarn.app.mapreduce.am.staging-dir' = 'ROOT/stage'";
        let jobs = ["a", "b", "c"].map(job).concat();
        let sandbox = project_on(&proxy.target(), &folder, &format!("{staging}\n{jobs}"));
        sandbox.write("lookup.txt", "first");
        Self { folder, proxy, sandbox }
    }

    fn apply(&self) -> Outcome {
        self.sandbox.rjob("apply --yes").exits(1)
    }

    /// The requests since the last call that completed an upload.
    fn sent(&self) -> Vec<Seen> {
        let mut requests = self.proxy.take_requests();
        requests.retain(|seen| {
            seen.is_op("RENAME")
                && seen.path().contains("/rjob-uploads/")
                && seen.path().contains("/_draft")
        });
        requests
    }

    fn uploads(&self) -> Vec<String> {
        let folders = self.folder.list(&format!("{ROOT}/rjob-uploads"));
        folders.iter().map(|hash| format!("{ROOT}/rjob-uploads/{hash}")).collect()
    }
}

#[test]
fn file_is_sent_once_privately_and_again_only_when_it_changes() {
    let refused = Refused::new("'lookup.txt'");
    let folder = &refused.folder;
    refused.apply().says("not today");
    assert_eq!(refused.sent().len(), 1, "three jobs share the file");
    let [upload] = &refused.uploads()[..] else { panic!("one upload") };
    let stored = folder.status(&format!("{upload}/lookup.txt")).unwrap();
    assert_eq!((&stored["owner"], &stored["replication"]), (&json!("ada"), &json!(10)));
    for private in [ROOT, upload] {
        assert_eq!(folder.status(private).unwrap()["permission"], "700");
    }
    assert_eq!(folder.list(ROOT), ["rjob-uploads"], "staging folders are removed");

    folder.webhdfs("PUT", upload, "op=SETTIMES&modificationtime=1000").success();
    folder.webhdfs("PUT", ROOT, "op=SETPERMISSION&permission=755").success();
    refused.apply();
    assert_eq!(refused.sent().len(), 0);
    assert_eq!(folder.status(&format!("{upload}/lookup.txt")).unwrap(), stored);
    assert_ne!(folder.status(upload).unwrap()["modificationTime"], 1000, "its use is noted");
    assert_eq!(folder.status(ROOT).unwrap()["permission"], "700");

    refused.sandbox.write("lookup.txt", "second");
    refused.apply();
    assert_eq!((refused.sent().len(), refused.uploads().len()), (1, 2));

    folder.webhdfs("PUT", upload, "op=SETTIMES&modificationtime=1000").success();
    refused.sandbox.rjob("clean --yes").success();
    assert!(!folder.exists(upload) && refused.uploads().len() == 1);
}

#[test]
fn file_that_is_rebuilt_after_the_plan_is_not_stored_under_its_old_hash() {
    let refused = Refused::new("'lookup.txt'");
    let path = refused.sandbox.path("lookup.txt");
    refused.proxy.rule(move |seen| {
        if seen.path().ends_with("new-application") {
            std::fs::write(&path, "rebuilt").unwrap();
        }
        refuse(seen)
    });
    refused.apply().says("lookup.txt changed after the plan was made");
    assert!(!refused.folder.exists(&format!("{}/lookup.txt", refused.uploads()[0])));
}

#[test]
fn staging_root_of_another_user_is_refused() {
    let refused = Refused::new("'lookup.txt'");
    refused.folder.webhdfs("PUT", ROOT, "op=MKDIRS&permission=777").success();
    refused.apply().says("belongs to").says("not to ada");
    assert_eq!(refused.folder.list(ROOT), [""; 0]);
}

#[test]
fn file_in_hdfs_cannot_have_two_links() {
    let refused = Refused::new("['target:ROOT/in#one', 'target:ROOT/in#two']");
    refused.apply().says("as both `one` and `two`");
    assert!(!refused.proxy.requests().iter().any(Seen::is_submit));
}
