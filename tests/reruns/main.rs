//! What runs again and what does not, and that no output is lost on the way.

#[path = "../support/mod.rs"]
mod support;

mod attempts;
mod cluster;
mod crashes;
mod faulty;
mod inputs;
mod interleaving;
mod names;
mod ownership;
mod project;
mod secrets;
mod stage;
mod stored;
mod triggers;
mod versions;
