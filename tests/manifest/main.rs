//! Manifests: formats, schema, layers, templates, fleets, the graph, and their commands.

#[path = "../support/mod.rs"]
mod support;

mod commands;
mod examples;
mod formats;
mod graph;
mod keys;
mod project;
mod schema;
mod targets;
