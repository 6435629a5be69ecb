//! Shows an apply as it goes, and passes signals on to it.

use std::pin::pin;

use tokio::signal::unix::{SignalKind, signal};

use crate::apply::{ApplyOptions, Outcome, Workspace};
use crate::cli::error::{CommandError, CommandResult};
use crate::cli::ui::Ui;
use crate::cli::views::progress::ProgressView;
use crate::plan::Plan;

/// Applies `plan` and shows its progress. A first signal asks apply to wind down; a second one leaves
/// at once, which the store allows at any point.
pub async fn carry_out(
    ui: &Ui,
    workspace: &Workspace,
    plan: &Plan,
    options: &ApplyOptions,
) -> CommandResult<Vec<Outcome>> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut terminations = signal(SignalKind::terminate())?;
    let work = plan.jobs.iter().filter(|job| job.action.is_work()).count();
    let mut view = ProgressView::new(ui, workspace, work);
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let mut applying = pin!(workspace.apply(plan, options, &sender));
    loop {
        tokio::select! {
            outcomes = &mut applying => {
                while let Ok(event) = events.try_recv() {
                    view.show(event);
                }
                return Ok(outcomes);
            }
            Some(event) = events.recv() => {
                view.show(event);
                continue;
            }
            _ = interrupts.recv() => {}
            _ = terminations.recv() => {}
        }
        if options.interrupt.is_cancelled() {
            return Err(
                CommandError::new("interrupted").with_help("the next apply picks up from here")
            );
        }
        view.tell("Interrupted: starting nothing more. Ctrl-C again leaves at once.");
        options.interrupt.cancel();
    }
}
