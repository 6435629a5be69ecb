//! `rjob completions`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Print shell completions, or write man pages
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob completions bash")]
pub struct CompletionsArgs {}

pub async fn cmd_completions(
    _ui: &Ui,
    _context: &Context,
    _args: &CompletionsArgs,
) -> CommandResult {
    todo!()
}
