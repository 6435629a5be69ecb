//! `rjob doctor`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Tell whether the target can run a job, and if not why
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob doctor -t prod")]
pub struct DoctorArgs {}

pub async fn cmd_doctor(_ui: &Ui, _context: &Context, _args: &DoctorArgs) -> CommandResult {
    todo!()
}
