//! `rjob graph`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Print the graph of jobs, in Mermaid
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob graph")]
pub struct GraphArgs {}

pub async fn cmd_graph(_ui: &Ui, _context: &Context, _args: &GraphArgs) -> CommandResult {
    todo!()
}
