//! What apply is doing, as it happens.

use std::collections::HashMap;

use super::outcome;
use crate::apply::{Event, Workspace};
use crate::cli::text::{CHANGED, STRONG, Text, one_line};
use crate::cli::ui::Ui;
use crate::engine::Progress;

/// Shows events on stderr.
pub struct ProgressView<'a> {
    ui: &'a Ui,
    workspace: &'a Workspace,
    /// The last step that was logged for each live run.
    logged: HashMap<usize, (bool, u8, u8, Option<String>)>,
}

impl<'a> ProgressView<'a> {
    /// A view of the jobs of `workspace`.
    pub fn new(ui: &'a Ui, workspace: &'a Workspace) -> Self {
        Self { ui, workspace, logged: HashMap::new() }
    }

    /// Shows one event.
    pub fn show(&mut self, event: Event) {
        match event {
            Event::Preparing(_) => {}
            Event::Started(job, run) => self.line(job, format!("started as {run}")),
            Event::Attached(job, run) => self.line(job, format!("attached to {run}")),
            Event::Progress(job, progress) => {
                let step = (
                    progress.running,
                    progress.map as u8 / 25,
                    progress.reduce as u8 / 25,
                    progress.detail.clone(),
                );
                if self.logged.insert(job, step.clone()) != Some(step) {
                    self.line(job, describe(&progress));
                }
            }
            Event::Warning(job, warning) => {
                self.line(job, Text::styled(CHANGED, "warning: ").and(warning))
            }
            Event::Finished(job, ended) => {
                self.logged.remove(&job);
                self.line(job, outcome::line(&ended, &self.workspace.connection.setup.namespace));
            }
        }
    }

    fn line(&self, job: usize, what: impl Into<Text>) {
        let name = one_line(&self.workspace.project.jobs[job].name);
        self.ui.status(Text::styled(STRONG, name).and(": ").and(what));
    }
}

fn describe(progress: &Progress) -> String {
    let state = if progress.running {
        format!("map {:.0}%, reduce {:.0}%", progress.map.floor(), progress.reduce.floor())
    } else {
        "queued".to_owned()
    };
    match &progress.detail {
        Some(detail) => format!("{state} ({})", one_line(detail)),
        None => state,
    }
}
