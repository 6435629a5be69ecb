//! Manifests: formats, schema, layers, templates, fleets, the graph, and their commands.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod diff;
mod examples;
mod fleets;
mod formats;
mod graph;
mod keys;
mod layers;
mod project;
mod schema;
mod targets;
mod templates;
