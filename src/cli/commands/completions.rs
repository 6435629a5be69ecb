//! `rjob completions`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap::CommandFactory as _;
use clap_complete::Shell;
use clap_mangen::Man;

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
        write_man_pages(&context.path(written)).map_err(|error| {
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

fn write_man_pages(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut rjob = Cli::command().disable_help_subcommand(true);
    rjob.build();
    for command in rjob.get_subcommands().chain([&rjob]) {
        let page = Man::new(command.clone()).source(concat!("rjob ", env!("CARGO_PKG_VERSION")));
        let mut roff = Vec::new();
        page.render(&mut roff)?;
        // Left as they are, the examples would run together as one paragraph.
        let roff =
            String::from_utf8_lossy(&roff).replace(".SH EXTRA\nExamples:\n", ".SH EXAMPLES\n.nf\n");
        fs::write(folder.join(page.get_filename()), roff)?;
    }
    Ok(())
}
