//! Manifests: formats, schema, layers, templates, fleets, the graph, and their commands.

#[path = "../support/mod.rs"]
mod support;

mod formats;
mod project;
