//! `rjob cat`.

use std::io::Write as _;

use futures::TryStreamExt as _;
use itertools::Itertools as _;
use tokio_util::io::{StreamReader, SyncIoBridge};

use crate::apply::Workspace;
use crate::cli::args::Selection;
use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::hadoop::fs::FileStatus;
use crate::hadoop::listing::is_hidden;
use crate::hadoop::path::FsPath;
use crate::hadoop::splits::Codec;
use crate::job::Job;

/// Print a job's output
///
/// Prints its files in order, but for hidden ones such as _SUCCESS. Files that end in .gz, .bz2 or
/// .deflate are unpacked.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob cat top-pages
  rjob cat split --output rejects   # one of a driver's named outputs")]
pub struct CatArgs {
    #[command(flatten)]
    selection: Selection,
    /// Print only the output of this name
    #[arg(long, value_name = "NAME")]
    output: Option<String>,
    /// Unpack nothing
    #[arg(long)]
    raw: bool,
}

pub async fn cmd_cat(ui: &Ui, context: &Context, args: &CatArgs) -> CommandResult {
    let workspace = context.workspace().await?;
    let fs = &*workspace.connection.fs;
    let mut has_warned = false;
    for index in args.selection.resolve(&workspace.project.jobs, &workspace.graph)? {
        let job = &workspace.project.jobs[index];
        let outputs: Vec<_> = job
            .outputs
            .iter()
            .filter(|output| args.output.is_none() || output.name == args.output)
            .collect();
        if outputs.is_empty() {
            return Err(no_output(context, job, args.output.as_deref()));
        }
        for output in outputs {
            let path = workspace.connection.setup.namespace.resolve(&output.path)?;
            let Some(files) = fs.files_below(&path).await? else {
                let apply = context.command_line("apply", &[&job.name]);
                return Err(CommandError::new(format!("the output {path} does not exist"))
                    .with_help(format!("`{apply}` makes it")));
            };
            for file in files.iter().filter(|file| is_data(file, &path)) {
                if !args.raw
                    && stays_packed(&file.path)
                    && !std::mem::replace(&mut has_warned, true)
                {
                    ui.warn(format!("rjob cannot unpack {}, and prints it as it is", file.path));
                    ui.hint("`hadoop fs -text` unpacks it; --raw silences this warning");
                }
                print(ui, &workspace, &file.path, args.raw).await?;
            }
            let stamps = |files: &[FileStatus]| {
                files.iter().map(|file| (file.length, file.modified)).collect::<Vec<_>>()
            };
            if stamps(&fs.files_below(&path).await?.unwrap_or_default()) != stamps(&files) {
                return Err(CommandError::new(format!("{path} was replaced while it was printed"))
                    .with_help("run this command again"));
            }
        }
    }
    Ok(())
}

fn no_output(context: &Context, job: &Job, wanted: Option<&str>) -> CommandError {
    let which = wanted.map(|name| format!(" named `{name}`")).unwrap_or_default();
    let names = job.outputs.iter().filter_map(|output| output.name.as_deref()).join(", ");
    let help = match &job.outputs[..] {
        [] => format!("`{}` shows what it printed", context.command_line("logs", &[&job.name])),
        _ if names.is_empty() => "leave out --output".to_owned(),
        _ => format!("give --output one of: {names}"),
    };
    CommandError::new(format!("the job {} has no output{which}", job.name)).with_help(help)
}

fn is_data(file: &FileStatus, output: &FsPath) -> bool {
    file.length > 0 && !file.path.relative_to(output).unwrap_or_default().split('/').any(is_hidden)
}

fn stays_packed(file: &FsPath) -> bool {
    matches!(Codec::of(file), Some(Codec::Lz4 | Codec::Snappy | Codec::Zstandard))
}

async fn print(ui: &Ui, workspace: &Workspace, file: &FsPath, raw: bool) -> CommandResult {
    let stream = workspace.connection.fs.open(file).await?.map_err(std::io::Error::other);
    let packed = SyncIoBridge::new(StreamReader::new(stream));
    let mut reader: Box<dyn std::io::Read + Send> = match Codec::of(file).filter(|_| !raw) {
        Some(Codec::Gzip) => Box::new(flate2::bufread::MultiGzDecoder::new(packed)),
        Some(Codec::Bzip2) => Box::new(bzip2::bufread::MultiBzDecoder::new(packed)),
        Some(Codec::Deflate) => Box::new(flate2::bufread::ZlibDecoder::new(packed)),
        _ => Box::new(packed),
    };
    let stdout = ui.stdout();
    let copy = move || {
        let mut buffered = std::io::BufWriter::with_capacity(256 << 10, stdout.lock());
        std::io::copy(&mut reader, &mut buffered).and_then(|_| buffered.flush())
    };
    match tokio::task::spawn_blocking(copy).await.map_err(std::io::Error::from)? {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(CommandError::new(format!("cannot print {file}: {error}"))
                .with_help("--raw prints a file as it is stored"))
        }
        other => Ok(other?),
    }
}
