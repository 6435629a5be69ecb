//! What `hadoop jar` would run, as one value.
