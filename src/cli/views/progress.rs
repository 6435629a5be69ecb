//! What apply is doing, as it happens: bars on a terminal, and a line for each event in a log.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::bars::Bars;
use super::outcome;
use crate::apply::{Event, Outcome, Workspace};
use crate::cli::text::{CHANGED, FAINT, STRONG, Text, one_line};
use crate::cli::ui::Ui;
use crate::engine::Progress;

/// A log tells of progress in steps of this many percent.
const STEP: f32 = 25.0;
/// A local run that is over within this time needs no progress in a log.
const BRIEF: Duration = Duration::from_secs(2);
/// Of the jobs that are skipped for one reason, further ones are named only at the end.
const MOST_SKIPS: usize = 3;

/// Shows events on stderr.
pub struct ProgressView<'a> {
    ui: &'a Ui,
    workspace: &'a Workspace,
    bars: Option<Bars>,
    /// The last step that was logged for each live run.
    logged: HashMap<usize, String>,
    /// When each live run on the local target was started.
    started_locally: HashMap<usize, Instant>,
    /// How many jobs were skipped for each reason.
    skips: HashMap<String, usize>,
}

impl<'a> ProgressView<'a> {
    /// A view of `jobs` jobs of `workspace` that have work to do.
    pub fn new(ui: &'a Ui, workspace: &'a Workspace, jobs: usize) -> Self {
        // Traces would tear the bars apart.
        let wants_bars = jobs > 0 && !tracing::enabled!(tracing::Level::DEBUG);
        let bars = wants_bars.then(|| Bars::new(jobs)).flatten();
        Self {
            ui,
            workspace,
            bars,
            logged: HashMap::new(),
            started_locally: HashMap::new(),
            skips: HashMap::new(),
        }
    }

    /// Shows one event.
    pub fn show(&mut self, event: Event) {
        match event {
            Event::Preparing(job) => self.draw(job, 0.0, "preparing".to_owned()),
            Event::Started(job, run) => {
                if self.workspace.connection.cluster.is_none() {
                    self.started_locally.insert(job, Instant::now());
                }
                self.begin(job, format!("started as {run}"));
            }
            Event::Attached(job, run) => self.begin(job, format!("attached to {run}")),
            Event::Progress(job, progress) if self.bars.is_some() => {
                let maps_only = self.workspace.project.jobs[job].reducers == Some(0);
                let done =
                    if maps_only { progress.map } else { progress.map.midpoint(progress.reduce) };
                self.draw(job, done, describe(&progress, 1.0));
            }
            Event::Progress(job, _)
                if self.started_locally.get(&job).is_some_and(|start| start.elapsed() < BRIEF) => {}
            Event::Progress(job, progress) => {
                let step = describe(&progress, STEP);
                if self.logged.insert(job, step.clone()) != Some(step) {
                    self.line(job, describe(&progress, 1.0));
                }
            }
            Event::Warning(job, warning) => {
                self.line(job, Text::styled(CHANGED, "warning: ").and(one_line(&warning)));
            }
            Event::Finished(job, ended) => {
                self.logged.remove(&job);
                self.started_locally.remove(&job);
                self.bars.iter_mut().for_each(|bars| bars.finish(job));
                if let Outcome::Skipped(reason) = &*ended {
                    let skips = self.skips.entry(reason.clone()).or_default();
                    *skips += 1;
                    if *skips > MOST_SKIPS {
                        return;
                    }
                }
                self.line(job, outcome::line(&ended, &self.workspace.connection.setup.namespace));
            }
        }
    }

    /// Prints a line that stays.
    pub fn tell(&self, text: impl Into<Text>) {
        match &self.bars {
            Some(bars) => bars.above(|| self.ui.status(text)),
            None => {
                let time = Timestamp::now().strftime("%H:%M:%SZ ").to_string();
                self.ui.status(Text::styled(FAINT, time).and(text));
            }
        }
    }

    fn begin(&mut self, job: usize, what: String) {
        match self.bars {
            Some(_) => self.draw(job, 0.0, one_line(&what)),
            None => self.line(job, what),
        }
    }

    fn draw(&mut self, job: usize, percent: f32, state: String) {
        let name = self.name(job);
        if let Some(bars) = &mut self.bars {
            bars.update(job, name, percent as u64, state);
        }
    }

    fn line(&self, job: usize, what: impl Into<Text>) {
        self.tell(Text::styled(STRONG, self.name(job)).and(": ").and(what));
    }

    fn name(&self, job: usize) -> String {
        one_line(&self.workspace.project.jobs[job].name)
    }
}

/// The state of a run, with its percentages rounded down to a multiple of `step`.
fn describe(progress: &Progress, step: f32) -> String {
    let [map, reduce] = [progress.map, progress.reduce].map(|done| (done / step).floor() * step);
    let state = if progress.running {
        format!("map {map}%, reduce {reduce}%")
    } else {
        "queued".to_owned()
    };
    match &progress.detail {
        Some(detail) => format!("{state} ({})", one_line(detail)),
        None => state,
    }
}
