//! HDFS over its REST interface.

/// A client for one HDFS.
pub struct WebHdfs {}
