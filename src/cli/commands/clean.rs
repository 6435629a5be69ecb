//! `rjob clean`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Drop retained outputs, failed runs and unused uploads
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob clean")]
pub struct CleanArgs {}

pub async fn cmd_clean(_ui: &Ui, _context: &Context, _args: &CleanArgs) -> CommandResult {
    todo!()
}
