//! `rjob validate`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Check the manifests, with no network
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob validate --strict")]
pub struct ValidateArgs {}

pub async fn cmd_validate(_ui: &Ui, _context: &Context, _args: &ValidateArgs) -> CommandResult {
    todo!()
}
