//! Targets and site files for tests that use the library.

use std::collections::BTreeMap;
use std::path::Path;

use rjob::hadoop::connection::{ClusterSpec, Connection, Place, Setup, TargetSpec};
use rjob::hadoop::environment::Environment;

pub fn environment(variables: &[(&str, &str)]) -> Environment {
    Environment { variables: owned(variables), os_user: "sam".into(), ..Environment::default() }
}

pub fn target(place: Place, project_dir: &Path, properties: &[(&str, &str)]) -> TargetSpec {
    TargetSpec {
        place,
        project_dir: project_dir.to_owned(),
        properties: owned(properties),
        hadoop_home: None,
        classpath: Vec::new(),
        origins: BTreeMap::new(),
    }
}

pub fn cluster_target(spec: ClusterSpec, properties: &[(&str, &str)]) -> TargetSpec {
    target(Place::Cluster(Box::new(spec)), Path::new("/project"), properties)
}

pub async fn connect(spec: ClusterSpec, properties: &[(&str, &str)]) -> Connection {
    let environment = environment(&[("PASSWORD", "open sesame")]);
    let setup = Setup::load(&cluster_target(spec, properties), &environment).unwrap();
    setup.connect(&environment).await.unwrap()
}

/// A site file with a property on each line from the second on.
pub fn site_file(properties: &[(&str, &str)]) -> String {
    let row = |(name, value): &(&str, &str)| {
        format!("<property><name>{name}</name><value>{value}</value></property>\n")
    };
    format!("<configuration>\n{}</configuration>\n", properties.iter().map(row).collect::<String>())
}

fn owned(pairs: &[(&str, &str)]) -> BTreeMap<String, String> {
    pairs.iter().map(|(name, value)| ((*name).to_owned(), (*value).to_owned())).collect()
}
