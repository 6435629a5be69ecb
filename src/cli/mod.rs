//! The command line: the only module that prints or reads the environment.

/// Runs the command that the process was started with.
pub fn main() -> std::process::ExitCode {
    todo!()
}
