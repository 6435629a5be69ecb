//! What rjob knows of Hadoop: its configuration, paths, input rules and web services.

pub mod catalogue;
pub mod conf;
pub mod connection;
pub mod environment;
pub mod fs;
pub mod glob;
pub mod http;
pub mod listing;
pub mod local;
pub mod options;
pub mod path;
pub mod site;
pub mod splits;
pub mod webhdfs;
pub mod writable;
pub mod xml;
pub mod yarn;
