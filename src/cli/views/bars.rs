//! Progress bars for the runs that are under way, below a count of the jobs that are done.

use std::time::Duration;

use indexmap::IndexMap;
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::cli::units;

/// More bars than this would not fit a small terminal.
const MOST_BARS: usize = 10;
const WIDEST_NAME: usize = 36;

/// The live part of the terminal. Dropping it clears it.
pub struct Bars {
    screen: MultiProgress,
    total: ProgressBar,
    bars: Vec<ProgressBar>,
    /// The name, percentage and state of each live job, the oldest first.
    live: IndexMap<usize, (String, u64, String)>,
}

impl Bars {
    /// Bars for `jobs` jobs, unless stderr is no terminal that can show them.
    pub fn new(jobs: usize) -> Option<Self> {
        let screen = MultiProgress::new();
        if screen.is_hidden() {
            return None;
        }
        // indicatif pads each line to the terminal's edge, where the echo of Ctrl-C would wrap and
        // leave the top bar behind. It counts the two spaces that `\r` takes back: room for `^C`.
        let total = ProgressBar::new(jobs as u64)
            .with_style(style("  \r{spinner} {human_pos} of {human_len} done{msg}, {elapsed}"));
        let total = screen.add(total);
        total.enable_steady_tick(Duration::from_millis(200));
        Some(Self { screen, total, bars: Vec::new(), live: IndexMap::new() })
    }

    pub fn update(&mut self, job: usize, name: String, percent: u64, state: String) {
        self.live.insert(job, (name, percent, state));
        self.refresh();
    }

    pub fn finish(&mut self, job: usize) {
        self.live.shift_remove(&job);
        self.total.inc(1);
        self.refresh();
    }

    /// Lets `print` write lines that stay, above the bars.
    pub fn above(&self, print: impl FnOnce()) {
        self.screen.suspend(print);
    }

    fn refresh(&mut self) {
        let shown = self.live.len().min(MOST_BARS);
        for spare in self.bars.split_off(shown.min(self.bars.len())) {
            self.screen.remove(&spare);
        }
        while self.bars.len() < shown {
            let bar = ProgressBar::new(100).with_style(style("{prefix} [{bar:12}] {wide_msg}"));
            self.bars.push(self.screen.insert_before(&self.total, bar));
        }
        let names = self.live.values().take(shown).map(|(name, ..)| name.chars().count());
        let width = names.max().unwrap_or(0).min(WIDEST_NAME);
        for (bar, (name, percent, state)) in self.bars.iter().zip(self.live.values()) {
            // The end of a name is what tells a fleet's instances apart.
            let name = match name.chars().count().saturating_sub(width) {
                0 => format!("{name:width$}"),
                excess => std::iter::once('…').chain(name.chars().skip(excess + 1)).collect(),
            };
            bar.set_prefix(name);
            bar.set_position(*percent);
            bar.set_message(state.clone());
        }
        self.total.set_message(format!(", {} under way", units::number(self.live.len())));
    }
}

impl Drop for Bars {
    fn drop(&mut self) {
        self.bars.iter().chain([&self.total]).for_each(ProgressBar::finish_and_clear);
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is fixed").progress_chars("=> ")
}
