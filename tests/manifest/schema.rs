//! The published schema.

use serde_json::Value;

use crate::project::{file, job};

fn schema() -> Value {
    serde_json::from_str(&rjob::manifest::schema()).unwrap()
}

#[test]
fn the_published_schema_is_current() {
    // To renew it: SNAPSHOTS=overwrite cargo test --test manifest
    let published = snapbox::file!["../../schemas/rjob.schema.json": Text].raw();
    snapbox::assert_data_eq!(rjob::manifest::schema(), published);
}

#[test]
fn every_key_has_a_description() {
    let schema = schema();
    let tables = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    let keys: Vec<_> =
        tables.filter_map(|table| table["properties"].as_object()).flatten().collect();
    assert!(keys.len() > 100);
    for (name, key) in keys {
        assert!(key["description"].as_str().is_some_and(|text| text.ends_with('.')), "{name}");
    }
}

const REFERENCE: &str = include_str!("../../docs/manifest.md");

#[test]
fn the_reference_has_the_keys_of_the_schema() {
    let schema = schema();
    let marked = regex::Regex::new(r"(?s)(<!-- keys ?(\w*) -->\n).*?<!-- end -->").unwrap();
    let renewed = marked.replace_all(REFERENCE, |found: &regex::Captures<'_>| {
        let table = schema["definitions"].get(&found[2]).unwrap_or(&schema);
        let rows = table["properties"].as_object().unwrap().iter().map(|(name, key)| {
            format!("| `{name}` | {} |\n", key["description"].as_str().unwrap())
        });
        format!(
            "{}| Key | Meaning |\n| --- | --- |\n{}<!-- end -->",
            &found[1],
            rows.collect::<String>()
        )
    });
    snapbox::assert_data_eq!(&*renewed, snapbox::file!["../../docs/manifest.md": Text].raw());
}

#[test]
fn the_examples_in_the_reference_hold() {
    let first = REFERENCE.split("```").nth(1).unwrap().trim_start_matches("toml");
    let (jobs, graph) = file("rjob.toml", first).graph().unwrap();
    assert_eq!((jobs.len(), graph.needs(64).len()), (65, 64));
    let dates = regex::Regex::new(r"\| `('2026.*?)` \| `(.*?)`").unwrap();
    let checked = dates.captures_iter(REFERENCE).map(|row| {
        let property = format!("properties.p = \"{{{{ {} }}}}\"", row[1].replace("\\|", "|"));
        assert_eq!(job(&property).job().properties["p"], row[2]);
    });
    assert_eq!(checked.count(), 5);
}
