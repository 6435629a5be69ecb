//! What adopt, rollback, clean and kill are about to do.
