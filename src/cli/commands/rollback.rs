//! `rjob rollback`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Bring back a job's retained output
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob rollback top-pages")]
pub struct RollbackArgs {}

pub async fn cmd_rollback(_ui: &Ui, _context: &Context, _args: &RollbackArgs) -> CommandResult {
    todo!()
}
