//! The arguments that commands share.

use std::path::PathBuf;

use clap::{ArgAction, Args, ColorChoice, Parser, ValueEnum, ValueHint};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::commands::Command;
use crate::diagnostic::Diagnostic;
use crate::job::Job;
use crate::manifest::Graph;

/// Plan and apply for Hadoop MapReduce
#[derive(Debug, Parser)]
#[command(
    name = "rjob",
    bin_name = "rjob",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  rjob init            # write a project that runs on this machine
  rjob plan            # see which jobs would run, and why
  rjob apply -t prod   # run them on the target `prod`"
)]
pub struct Cli {
    #[command(subcommand)]
    pub(super) command: Command,
    #[command(flatten)]
    pub(super) global: GlobalArgs,
}

/// The options that every command takes.
#[derive(Clone, Debug, Args)]
#[command(next_help_heading = "Global options")]
pub struct GlobalArgs {
    /// Act as if started in this folder
    #[arg(short = 'C', long, global = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub directory: Option<PathBuf>,
    /// Read this manifest, not the nearest rjob.toml or rjob.yaml
    #[arg(short, long, global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub file: Option<PathBuf>,
    /// Work on this target; `local` always exists
    #[arg(short, long, global = true, value_name = "NAME")]
    #[arg(env = "RJOB_TARGET", hide_env_values = true)]
    pub target: Option<String>,
    /// Set a variable (repeatable)
    #[arg(long = "var", global = true, value_name = "NAME=VALUE", value_parser = parse_variable)]
    pub vars: Vec<(String, String)>,
    /// Read variables from a TOML, YAML or JSON file (repeatable)
    #[arg(long = "var-file", global = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub var_files: Vec<PathBuf>,
    /// Pin `today` and `now`, as in 2027-01-31 or 2027-01-31T05:00 (UTC)
    #[arg(long, global = true, value_name = "TIME", value_parser = parse_time)]
    pub now: Option<Timestamp>,
    /// Trace requests and steps on stderr; twice for more
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value_t)]
    pub color: ColorChoice,
}

/// The jobs that a command works on.
#[derive(Clone, Debug, Default, Args)]
pub struct Selection {
    /// Jobs, fleets or globs; +NAME adds what it needs, NAME+ what needs it [default: all]
    #[arg(value_name = "SELECTOR")]
    pub selectors: Vec<String>,
}

impl Selection {
    /// The selected jobs, each after all that it needs.
    pub fn resolve(&self, jobs: &[Job], graph: &Graph) -> Result<Vec<usize>, Diagnostic> {
        graph.select(jobs, &self.selectors)
    }
}

/// How a result is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
#[expect(missing_docs, reason = "clap would list each comment in every command's help")]
pub enum Format {
    #[default]
    Text,
    Json,
}

fn parse_variable(written: &str) -> Result<(String, String), &'static str> {
    match written.split_once('=') {
        Some((name, value)) if !name.is_empty() => Ok((name.to_owned(), value.to_owned())),
        _ => Err("write a name, `=` and a value, as in `--var root=/data`"),
    }
}

fn parse_time(written: &str) -> Result<Timestamp, &'static str> {
    let in_utc = |_| TimeZone::UTC.to_timestamp(written.parse()?);
    written
        .parse()
        .or_else(in_utc)
        .map_err(|_| "write a time such as 2027-01-31, 2027-01-31T05:00 or 2027-01-31T05:00+01:00")
}
