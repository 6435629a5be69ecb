//! `rjob init`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Write a project whose job runs at once on this machine
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob init")]
pub struct InitArgs {}

pub async fn cmd_init(_ui: &Ui, _context: &Context, _args: &InitArgs) -> CommandResult {
    todo!()
}
