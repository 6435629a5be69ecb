//! `rjob render`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Print a job as job.xml or as a Hadoop command line
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob render top-pages")]
pub struct RenderArgs {}

pub async fn cmd_render(_ui: &Ui, _context: &Context, _args: &RenderArgs) -> CommandResult {
    todo!()
}
