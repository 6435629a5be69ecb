//! `rjob apply`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Run the jobs that the plan shows
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob apply")]
pub struct ApplyArgs {}

pub async fn cmd_apply(_ui: &Ui, _context: &Context, _args: &ApplyArgs) -> CommandResult {
    todo!()
}
