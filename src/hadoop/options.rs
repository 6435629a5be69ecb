//! The options of `hadoop jar` and of streaming: one table, for writing and for reading them.
