//! Hadoop's property names, types and deprecations.

/// The successor of a deprecated name; any other name as it is.
pub fn current_name(name: &str) -> &str {
    name
}

/// Whether a property, by its current name, cannot change a job's result.
pub fn is_tuning(_name: &str) -> bool {
    false
}

/// Whether rjob sets a property itself for each run, by its current name, so that a manifest may not.
pub fn is_owned_by_rjob(_name: &str) -> bool {
    false
}
