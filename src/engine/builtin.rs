//! Runs streaming jobs on this machine, with no Java.
