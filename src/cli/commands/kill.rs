//! `rjob kill`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Stop runs that are under way
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob kill sessions")]
pub struct KillArgs {}

pub async fn cmd_kill(_ui: &Ui, _context: &Context, _args: &KillArgs) -> CommandResult {
    todo!()
}
