//! The same promises, on real HDFS and YARN.

mod faults;
mod life;

use std::ops::Deref;

use crate::support::{Cluster, Folder, Sandbox};

/// One small streaming job, which writes its `TAG` before each line.
struct Job {
    sandbox: Sandbox,
    folder: Folder,
    cluster: Cluster,
}

impl Job {
    fn new(cluster: &Cluster, target: &str) -> Self {
        let folder = cluster.folder();
        folder.put("in/1.txt", "one\n");
        let sandbox = Sandbox::with_manifest(&format!(
            "project = '{name}'\n{target}\n[jobs.tag]\nname = '{name}'\ninput = '{folder}/in'\noutput = '{folder}/out'\n\
             files = 'tag.sh'\nreducers = 0\nstreaming = {{ mapper = 'sh tag.sh' }}\nenv = {{ TAG = 'a' }}\n\
             [jobs.tag.properties]\n'mapreduce.job.maps' = 1\n'mapreduce.job.ubertask.enable' = true\n'acme.gap' = 1800\n",
            name = folder.name
        ));
        sandbox.write(
            "tag.sh",
            "[ $TAG = bad ] && exit 3\n[ $TAG = slow ] && sleep 600\nsed \"s/^/$TAG\\t/\"\n",
        );
        Self { sandbox, folder, cluster: cluster.clone() }
    }

    fn retag(&self, old: &str, new: &str) -> &Self {
        self.replace("rjob.toml", &format!("TAG = '{old}'"), &format!("TAG = '{new}'"));
        self
    }

    fn applications(&self) -> Vec<serde_json::Value> {
        self.cluster.applications_named(&self.folder.name)
    }

    fn output(&self) -> String {
        self.folder.output("out")
    }
}

impl Deref for Job {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}
