//! A plan as a file, to be applied later.
