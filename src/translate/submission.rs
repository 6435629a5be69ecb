//! What one run adds to a job's properties, and how its application master starts.
