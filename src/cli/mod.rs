//! The command line: the only module that prints or reads the environment.

pub mod args;
mod commands;
pub mod context;
pub mod error;
mod excerpt;
pub mod findings;
mod json;
mod plan_file;
mod process;
pub mod text;
pub mod ui;
pub mod units;
mod usage;
pub mod views;

use std::process::ExitCode;

use clap::Parser as _;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use self::args::Cli;
use self::context::Context;
use self::error::CommandResult;
use self::ui::Ui;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report(error),
    };
    let ui = Ui::new(cli.global.color);
    trace(cli.global.verbose);
    match run(&ui, cli) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => error.report(&ui),
    }
}

fn run(ui: &Ui, cli: Cli) -> CommandResult {
    let context = Context::new(cli.global)?;
    // The async side only waits for the network, so more workers would just slow the start.
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let result = runtime.block_on(cli.command.run(ui, &context));
    // A name lookup that timed out still blocks its thread, and must not hold the exit up.
    runtime.shutdown_background();
    result
}

/// Shows rjob's own traces on stderr. Those of libraries stay off: they may hold credentials.
fn trace(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_target(false)
        .with_timer(tracing_subscriber::fmt::time::uptime());
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    tracing_subscriber::registry().with(lines).with(own).init();
}
