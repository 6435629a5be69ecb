//! `rjob cat`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Print a job's output
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob cat top-pages | head")]
pub struct CatArgs {}

pub async fn cmd_cat(_ui: &Ui, _context: &Context, _args: &CatArgs) -> CommandResult {
    todo!()
}
