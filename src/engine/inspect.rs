//! Watches YARN applications, fetches their logs, and finds why they failed.
