//! The published schema.

use serde_json::Value;

pub fn schema() -> Value {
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
