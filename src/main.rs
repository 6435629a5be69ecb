//! The `rjob` command.

fn main() -> std::process::ExitCode {
    rjob::cli::main()
}
