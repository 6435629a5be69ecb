//! `rjob logs`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Print the logs of a job's latest run, failed tasks first
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob logs sessions/2027-01-01/eu")]
pub struct LogsArgs {}

pub async fn cmd_logs(_ui: &Ui, _context: &Context, _args: &LogsArgs) -> CommandResult {
    todo!()
}
