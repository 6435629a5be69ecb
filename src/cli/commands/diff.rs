//! `rjob diff`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Show what changed in the jobs since a git revision
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob diff origin/main")]
pub struct DiffArgs {}

pub async fn cmd_diff(_ui: &Ui, _context: &Context, _args: &DiffArgs) -> CommandResult {
    todo!()
}
