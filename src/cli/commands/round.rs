//! The round that `adopt`, `rollback`, `clean` and `kill` share: show, ask, do, and tell.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::apply::{Proposal, Workspace};
use crate::cli::args::Format;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::json::Listing;
use crate::cli::text::{BAD, CHANGED, FAINT, Table, Text};
use crate::cli::ui::{Ui, target_line};
use crate::cli::units::count;
use crate::cli::views::names::{self, MOST_LISTED};
use crate::diagnostic::Diagnostics;

/// The options of a command that changes data.
#[derive(Debug, clap::Args)]
pub struct ChangeArgs {
    /// Do not ask first
    #[arg(short, long)]
    pub yes: bool,
    /// How to write the result
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
}

/// One command's proposals for the selected jobs.
pub struct Round<'a, T> {
    /// Where the jobs are.
    pub workspace: &'a Workspace,
    /// What the user asked for.
    pub args: &'a ChangeArgs,
    /// The selected jobs.
    pub jobs: &'a [usize],
    /// A proposal for each of them.
    pub proposals: Vec<Proposal<T>>,
    /// What is done to a job, as in "Roll back".
    pub verb: &'static str,
    /// The same once it is done, as in "Rolled back".
    pub done: &'static str,
    /// What else would be done, which belongs to no job.
    pub besides: Option<String>,
}

/// What becomes of a job.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Verdict {
    Done,
    Error,
    Refused,
    Skipped,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    result: Verdict,
    detail: String,
}

impl<T> Round<'_, T> {
    /// Shows the proposals, asks, and has `carry_out` do those that are ready. It must give a result for
    /// each. Fails if any job was refused, or went wrong.
    pub async fn run<E: Into<Diagnostics>>(
        &self,
        ui: &Ui,
        describe: impl Fn(&T) -> String,
        carry_out: impl AsyncFnOnce(&[&T]) -> CommandResult<Vec<Result<(), E>>>,
    ) -> CommandResult {
        let project = &self.workspace.project;
        let mut ready = Vec::new();
        let mut rows = Vec::new();
        for (&job, proposal) in self.jobs.iter().zip(&self.proposals) {
            let (result, detail) = match proposal {
                Proposal::Ready(work) => {
                    ready.push(work);
                    (Verdict::Done, describe(work))
                }
                Proposal::Needless(why) => (Verdict::Skipped, (*why).to_owned()),
                Proposal::Refused(why) => (Verdict::Refused, why.clone()),
            };
            rows.push(Row { name: &project.jobs[job].name, result, detail });
        }
        let target = target_line(&project.target.name, &self.workspace.connection.setup);
        let besides =
            self.besides.as_ref().map(|besides| format!("{besides}\n")).unwrap_or_default();
        ui.show(self.args.format, target.and("\n\n").and(table(&rows)).and(besides))?;

        let mut errors = Diagnostics::default();
        if !ready.is_empty() || self.besides.is_some() {
            ui.confirm(
                &format!("{} {} on {}?", self.verb, count(ready.len(), "job"), project.target.name),
                self.args.yes,
            )?;
            let results = carry_out(&ready).await?;
            for (row, result) in
                rows.iter_mut().filter(|row| row.result == Verdict::Done).zip(results)
            {
                if let Err(error) = result.map_err(Into::into) {
                    (row.result, row.detail) = (Verdict::Error, error.to_string());
                    errors.extend(error);
                }
            }
        }
        let done = rows.iter().filter(|row| row.result == Verdict::Done).count();
        ui.show(self.args.format, format!("\n{} {}.", self.done, count(done, "job")))?;
        ui.report(&errors);
        if self.args.format == Format::Json {
            ui.json(&Listing::new(&project.target.name, &rows))?;
        }
        match rows.iter().any(|row| matches!(row.result, Verdict::Refused | Verdict::Error)) {
            true => Err(CommandError::Reported),
            false => Ok(()),
        }
    }
}

fn table(rows: &[Row<'_>]) -> Table {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in rows {
        groups.entry((row.result, &row.detail)).or_default().push(row.name);
    }
    let mut table = Table::default();
    for ((result, detail), jobs) in groups {
        let (sign, style) = match result {
            Verdict::Done => ("~", CHANGED),
            Verdict::Refused | Verdict::Error => ("!", BAD),
            Verdict::Skipped => (" ", FAINT),
        };
        let mut add = |name: &str| {
            table.row([Text::styled(style, format!("{sign} {name}")), Text::from(detail)])
        };
        match jobs.len() {
            ..=MOST_LISTED => jobs.into_iter().for_each(add),
            many => add(&format!("{} ({})", names::collapse(jobs), count(many, "job"))),
        }
    }
    table
}
