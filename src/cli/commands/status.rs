//! `rjob status`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Show the state of each job
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob status")]
pub struct StatusArgs {}

pub async fn cmd_status(_ui: &Ui, _context: &Context, _args: &StatusArgs) -> CommandResult {
    todo!()
}
