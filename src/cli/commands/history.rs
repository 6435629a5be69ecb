//! `rjob history`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// List past runs
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob history sessions")]
pub struct HistoryArgs {}

pub async fn cmd_history(_ui: &Ui, _context: &Context, _args: &HistoryArgs) -> CommandResult {
    todo!()
}
