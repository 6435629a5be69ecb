//! `rjob plan`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Show which jobs would run, and why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob plan")]
pub struct PlanArgs {}

pub async fn cmd_plan(_ui: &Ui, _context: &Context, _args: &PlanArgs) -> CommandResult {
    todo!()
}
