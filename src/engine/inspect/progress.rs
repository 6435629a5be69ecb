//! How far a live application has come, or why it has not started.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::poller::Poller;
use super::{children, lock, strip_escapes};
use crate::engine::Progress;
use crate::hadoop::yarn::{AppState, Application, Yarn};

/// The time between two requests for details, over all applications.
const PAUSE: Duration = Duration::from_millis(500);
/// A master starts its web service at the first request, at a cost that a short job would feel.
const YOUNG_MILLIS: i64 = 10_000;
/// Every application waits for a moment.
const SHORT_WAIT_MILLIS: i64 = 3000;
/// The share of a master's overall progress that setup takes, and that the commit takes.
const SETUP_SHARE: f32 = 5.0;

/// What the scheduler writes of a waiting application, and what that means.
const WAITS: [(&str, &str); 8] = [
    ("cluster resource is empty", "the cluster has no live node"),
    ("Queue's AM resource limit exceeded", "the queue already runs as many masters as it may"),
    (
        "User's AM resource limit exceeded",
        "this user already runs as many masters as the queue allows",
    ),
    ("exceeds maximum AM resource allowed", "the queue already runs as many masters as it may"),
    (
        "maximum limit of runnable applications",
        "the user or the queue already runs as many applications as it may",
    ),
    (
        "exceeds current queue or its parents maximum resource",
        "the queue is too small for the job's master",
    ),
    ("waiting for resources to be assigned for AM", "no node has room for the job's master"),
    ("exceeds the available resources of the node", "no node has room for the job's master"),
];

/// Details that the ResourceManager's answer lacks. They are fetched in the background, so that
/// they never delay the news of an ending, and at one pace for any number of applications.
#[derive(Default)]
pub(super) struct Gauges(Mutex<State>);

#[derive(Default)]
struct State {
    last_request: Option<Instant>,
    by_application: HashMap<String, Gauge>,
}

#[derive(Default)]
struct Gauge {
    requested: Option<Instant>,
    reading: Option<Reading>,
}

enum Reading {
    /// What the master said when its overall progress was `overall`.
    Master { overall: f32, map: f32, reduce: f32, has_reduces: bool },
    /// The latest of a driver's jobs, and how many it has started.
    Child(Box<Application>, usize),
}

impl Gauges {
    /// What is known now. May start a request that improves a later answer.
    pub fn progress(
        self: &Arc<Self>,
        poller: &Poller,
        app: &Application,
        is_launcher: bool,
    ) -> Progress {
        let mut state = lock(&self.0);
        let State { last_request, by_application } = &mut *state;
        let gauge = by_application.entry(app.id.clone()).or_default();
        let mut progress = Progress {
            running: !matches!(app.state, AppState::Submitted | AppState::Accepted),
            started: Some(app.started_time).filter(|time| *time > 0),
            url: app.tracking_url.as_deref().map(strip_escapes),
            detail: why_waiting(app),
            ..Progress::default()
        };
        let mut is_current = false;
        (progress.map, progress.reduce) = match &gauge.reading {
            Some(Reading::Master { overall, map, reduce, .. }) if *overall == app.progress => {
                is_current = true;
                (*map, *reduce)
            }
            Some(Reading::Master { has_reduces, .. }) => estimate(app.progress, *has_reduces),
            Some(Reading::Child(child, count)) => {
                let wait = why_waiting(child).map(|why| format!(", {why}")).unwrap_or_default();
                progress.detail =
                    Some(format!("job {count}: {}{wait}", strip_escapes(&child.name)));
                estimate(child.progress, true)
            }
            None if is_launcher => (0.0, 0.0),
            None => estimate(app.progress, true),
        };

        let has_passed =
            |time: Option<Instant>, wait| time.is_none_or(|time| time.elapsed() >= wait);
        // Each application gets its turn, in whatever order callers come.
        let turn = PAUSE.saturating_mul(poller.watched().max(2));
        let is_worth_asking = is_launcher || !is_current && app.elapsed_time > YOUNG_MILLIS;
        let is_due = has_passed(*last_request, PAUSE) && has_passed(gauge.requested, turn);
        if progress.running && is_worth_asking && is_due {
            *last_request = Some(Instant::now());
            gauge.requested = *last_request;
            tokio::spawn(self.clone().update(poller.yarn.clone(), app.clone(), is_launcher));
        }
        progress
    }

    async fn update(self: Arc<Self>, yarn: Yarn, app: Application, is_launcher: bool) {
        let reading = if is_launcher {
            let mut started = children(&yarn, &app.id).await.unwrap_or_default();
            started.pop().map(|child| Reading::Child(Box::new(child), started.len() + 1))
        } else {
            yarn.running_job(&app.id).summary().await.ok().map(|job| Reading::Master {
                overall: app.progress,
                map: job.map_progress,
                reduce: job.reduce_progress,
                has_reduces: job.reduces_total > 0,
            })
        };
        if reading.is_some() {
            lock(&self.0).by_application.entry(app.id).or_default().reading = reading;
        }
    }
}

/// Splits a master's overall progress, in which maps and reduces weigh the same, as if reduces
/// began only after the maps.
fn estimate(overall: f32, has_reduces: bool) -> (f32, f32) {
    let work = ((overall - SETUP_SHARE) / (100.0 - 2.0 * SETUP_SHARE)).clamp(0.0, 1.0) * 100.0;
    if has_reduces { ((2.0 * work).min(100.0), (2.0 * work - 100.0).max(0.0)) } else { (work, 0.0) }
}

fn why_waiting(app: &Application) -> Option<String> {
    if app.state != AppState::Accepted || app.elapsed_time < SHORT_WAIT_MILLIS {
        return None;
    }
    let (_, meaning) = WAITS.iter().find(|(words, _)| app.diagnostics.contains(words))?;
    Some(format!("waiting in {}: {meaning}", strip_escapes(&app.queue)))
}
