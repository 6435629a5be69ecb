//! `rjob import`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;

/// Turn shell scripts, job.xml or Oozie files into a manifest
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob import nightly.sh > rjob.toml")]
pub struct ImportArgs {}

pub async fn cmd_import(_ui: &Ui, _context: &Context, _args: &ImportArgs) -> CommandResult {
    todo!()
}
