//! `rjob completions`.

use std::path::PathBuf;

use clap::CommandFactory as _;
use clap_complete::Shell;

use crate::cli::args::Cli;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;

/// Print shell completions, or write man pages
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob completions bash > ~/.local/share/bash-completion/completions/rjob
  rjob completions zsh > ~/.zfunc/_rjob
  rjob completions --man ~/.local/share/man/man1")]
pub struct CompletionsArgs {
    /// The shell to complete in
    #[arg(required_unless_present = "man")]
    shell: Option<Shell>,
    /// Write a man page for each command into this folder
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    man: Option<PathBuf>,
}

pub async fn cmd_completions(ui: &Ui, context: &Context, args: &CompletionsArgs) -> CommandResult {
    if let Some(written) = &args.man {
        let folder = context.path(written);
        std::fs::create_dir_all(&folder)
            .and_then(|()| clap_mangen::generate_to(Cli::command(), &folder))
            .map_err(|error| {
                CommandError::new(format!("cannot write to {}: {error}", written.display()))
                    .with_help("give --man a folder that you may write to")
            })?;
    }
    let mut script = Vec::new();
    if let Some(shell) = args.shell {
        clap_complete::generate(shell, &mut Cli::command(), "rjob", &mut script);
    }
    ui.write(script)
}
