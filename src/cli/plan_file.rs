//! Writes and opens saved plans.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::Path;

use super::context::Context;
use super::error::{CommandError, CommandResult};
use crate::diagnostic::Source;
use crate::plan::saved::SavedPlan;

/// Several times the plan of the largest fleet.
const LARGEST: u64 = 512 << 20;

/// Writes `saved` to `file`, which may replace an earlier plan and nothing else.
pub fn write(context: &Context, file: &Path, saved: &SavedPlan) -> CommandResult {
    let path = context.path(file);
    let failed = |error: io::Error| {
        CommandError::new(format!("cannot write {}: {error}", file.display()))
            .with_help("give --out a file in a folder that exists and that you may write to")
    };
    if path.is_file() {
        let mut start = Vec::new();
        File::open(&path).and_then(|file| file.take(64).read_to_end(&mut start)).map_err(failed)?;
        if !start.is_empty() && !SavedPlan::is_start_of_one(&String::from_utf8_lossy(&start)) {
            let message = format!("{} exists, and is no saved plan", file.display());
            return Err(
                CommandError::new(message).with_help("give --out another name, or remove the file")
            );
        }
    }
    fs::write(path, saved.to_json().map_err(|error| failed(error.into()))?).map_err(failed)
}

/// The command that applies `file`, less the options that the file holds.
pub fn command(context: &Context, file: &Path) -> String {
    let bare = Context {
        target: None,
        vars: Vec::new(),
        var_files: Vec::new(),
        is_clock_pinned: false,
        ..context.clone()
    };
    bare.command_line("apply --plan", &[file.to_string_lossy()])
}

/// Reads `file`, and gives it with the context in which it was made.
pub fn open(context: &Context, file: &Path) -> CommandResult<(SavedPlan, Context)> {
    let name = file.display().to_string();
    let source = Source::read(&context.path(file), &name, LARGEST).map_err(|error| {
        CommandError::new(format!("cannot read {name}: {error}"))
            .with_help("give --plan a file that `rjob plan --out FILE` wrote")
    })?;
    let saved = SavedPlan::parse(&name, source.text())?;
    if let Some(target) = context.target.as_ref().filter(|target| **target != saved.target) {
        let message = format!("{name} is a plan for the target `{}`, not `{target}`", saved.target);
        return Err(
            CommandError::new(message).with_help("leave out -t and RJOB_TARGET, or plan again")
        );
    }
    let mut resumed = context.clone();
    resumed.now = saved.now;
    resumed.is_clock_pinned = true;
    resumed.target = Some(saved.target.clone());
    for (variable, value) in &saved.vars {
        match value {
            _ if context.vars.iter().any(|(given, _)| given == variable) => {}
            Some(value) => resumed.vars.push((variable.clone(), value.clone())),
            None => {
                let message =
                    format!("{name} does not hold the variable `{variable}`, which may be secret");
                return Err(CommandError::new(message)
                    .with_help(format!("give it again: --var {variable}=...")));
            }
        }
    }
    if context.var_files.is_empty() {
        let manifest = context.manifest_file()?;
        resumed.var_files =
            saved.var_files.iter().map(|file| manifest.with_file_name(file)).collect();
    }
    Ok((saved, resumed))
}
