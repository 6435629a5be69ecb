//! Turns shell scripts, job.xml and Oozie applications into a manifest.
