//! Local files, stored on the target by content and reused.
