//! `rjob init`.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use crate::cli::context::Context;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::manifest;

/// The job's files are those of the streaming example.
const JOB_FILES: [(&str, &str); 4] = [
    ("pages.awk", include_str!("../../../examples/streaming/pages.awk")),
    ("sum.awk", include_str!("../../../examples/streaming/sum.awk")),
    ("logs/web1.log", include_str!("../../../examples/streaming/logs/web1.log")),
    ("logs/web2.log", include_str!("../../../examples/streaming/logs/web2.log")),
];

/// Write a project whose job runs at once on this machine
///
/// The job needs only awk. No file is ever overwritten.
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Examples:
  rjob init
  rjob init clicks --format yaml")]
pub struct InitArgs {
    /// The folder, which is made if need be [default: the current one]
    #[arg(value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    folder: Option<PathBuf>,
    /// The manifest's format
    #[arg(long, value_enum, default_value_t)]
    format: ManifestFormat,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum ManifestFormat {
    #[default]
    Toml,
    Yaml,
}

pub async fn cmd_init(ui: &Ui, context: &Context, args: &InitArgs) -> CommandResult {
    let dir = context.path(args.folder.as_deref().unwrap_or(Path::new("")));
    let (manifest_name, template) = match args.format {
        ManifestFormat::Toml => ("rjob.toml", include_str!("init/starter.toml")),
        ManifestFormat::Yaml => ("rjob.yaml", include_str!("init/starter.yaml")),
    };
    let (manifest, schema) = (template.replace("PROJECT", &project_name(&dir)), manifest::schema());
    let mut files = vec![(manifest_name, manifest.as_str()), ("rjob.schema.json", &schema)];
    files.extend(JOB_FILES);
    let is_there = |name: &&str| dir.join(name).symlink_metadata().is_ok();
    let names = files.iter().map(|(name, _)| *name);
    if let Some(name) = manifest::MANIFEST_NAMES.into_iter().chain(names).find(is_there) {
        return Err(CommandError::new(format!("{} is already there", dir.join(name).display()))
            .with_help("name a new folder, as in `rjob init first-project`"));
    }
    if !is_there(&".gitignore") {
        files.push((".gitignore", "/out/\n.rjob/\n"));
    }
    for (name, content) in &files {
        let path = dir.join(name);
        create(&path, content).map_err(|cause| {
            CommandError::new(format!("cannot write {}: {cause}", path.display()))
                .with_help("name a folder that you may write to")
        })?;
    }
    let folder: PathBuf = context.directory.iter().chain(&args.folder).collect();
    let folder = folder.to_string_lossy();
    let quoted = shlex::try_quote(&folder).ok().filter(|_| !folder.is_empty());
    let enter = quoted.map(|folder| format!("  cd {folder}\n")).unwrap_or_default();
    ui.print(format!(
        "Wrote {manifest_name}, with a job that counts the page views in logs/. Next:\n\n\
         {enter}  rjob plan\n  rjob apply\n  rjob cat views"
    ))
}

/// The folder's name, in the characters that a project's name may have.
fn project_name(dir: &Path) -> String {
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = itertools::join(words, "-");
    name.truncate(64);
    if name.is_empty() { "jobs".to_owned() } else { name }
}

fn create(path: &Path, content: &str) -> io::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    fs::File::create_new(path)?.write_all(content.as_bytes())
}
