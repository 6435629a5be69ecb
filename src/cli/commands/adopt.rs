//! `rjob adopt`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Record existing outputs as up to date
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob adopt sessions")]
pub struct AdoptArgs {}

pub async fn cmd_adopt(_ui: &Ui, _context: &Context, _args: &AdoptArgs) -> CommandResult {
    todo!()
}
