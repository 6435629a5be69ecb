//! The round that `adopt`, `rollback`, `clean` and `kill` share: show, ask, do, and tell.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::apply::{Proposal, Workspace};
use crate::cli::args::Format;
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::text::{BAD, CHANGED, FAINT, Table, Text};
use crate::cli::ui::{Ui, target_line};
use crate::cli::units::count;
use crate::diagnostic::Diagnostics;

/// More jobs than this with the same line are counted, and not named.
const MOST_NAMED: usize = 10;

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

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    result: &'static str,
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
                    ("done", describe(work))
                }
                Proposal::Needless(why) => ("skipped", (*why).to_owned()),
                Proposal::Refused(why) => ("refused", why.clone()),
            };
            rows.push(Row { name: &project.jobs[job].name, result, detail });
        }
        let target = target_line(&project.target.name, &self.workspace.connection.setup);
        let besides =
            self.besides.as_ref().map(|besides| format!("{besides}\n")).unwrap_or_default();
        self.show(ui, target.and("\n\n").and(table(&rows)).and(besides))?;

        let mut errors = Diagnostics::default();
        if !ready.is_empty() || self.besides.is_some() {
            ui.confirm(
                &format!("{} {} on {}?", self.verb, count(ready.len(), "job"), project.target.name),
                self.args.yes,
            )?;
            let results = carry_out(&ready).await?;
            for (row, result) in rows.iter_mut().filter(|row| row.result == "done").zip(results) {
                if let Err(error) = result.map_err(Into::into) {
                    (row.result, row.detail) = ("error", error.to_string());
                    errors.extend(error);
                }
            }
        }
        let done = rows.iter().filter(|row| row.result == "done").count();
        self.show(ui, Text::from(format!("\n{} {}.", self.done, count(done, "job"))))?;
        ui.report(&errors);
        if self.args.format == Format::Json {
            ui.json(&serde_json::json!({ "format_version": 1, "target": project.target.name, "jobs": rows }))?;
        }
        match rows.iter().any(|row| matches!(row.result, "refused" | "error")) {
            true => Err(CommandError::Reported),
            false => Ok(()),
        }
    }

    /// With JSON on stdout, what people read goes to stderr.
    fn show(&self, ui: &Ui, text: Text) -> CommandResult {
        match self.args.format {
            Format::Text => ui.print(text),
            Format::Json => {
                ui.status(text);
                Ok(())
            }
        }
    }
}

fn table(rows: &[Row<'_>]) -> Table {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for row in rows {
        groups.entry((row.result, &row.detail)).or_default().push(row.name);
    }
    let mut table = Table::default();
    for ((result, detail), names) in groups {
        let (sign, style) = match result {
            "done" => ("~", CHANGED),
            "refused" => ("!", BAD),
            _ => (" ", FAINT),
        };
        let mut add = |name: &str| {
            table.row([Text::styled(style, format!("{sign} {name}")), Text::from(detail)])
        };
        match names.len() > MOST_NAMED {
            true => add(&format!("{} and {} more", names[0], names.len() - 1)),
            false => names.into_iter().for_each(add),
        }
    }
    table
}
