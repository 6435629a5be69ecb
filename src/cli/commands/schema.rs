//! `rjob schema`.

use crate::cli::context::Context;
use crate::cli::error::CommandResult;
use crate::cli::ui::Ui;
use crate::manifest;

/// Print the JSON schema of manifests
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob schema > rjob.schema.json")]
pub struct SchemaArgs {}

pub async fn cmd_schema(ui: &Ui, _context: &Context, _args: &SchemaArgs) -> CommandResult {
    ui.write(manifest::schema())
}
