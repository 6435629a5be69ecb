//! This machine's file system, with the guarantees that rjob needs of HDFS.
