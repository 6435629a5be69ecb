//! Tests against real Hadoop.

mod contract;
mod faults;
mod shared;
