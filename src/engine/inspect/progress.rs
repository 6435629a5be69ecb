//! How far a live application has come, or why it has not started.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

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
    /// By run id.
    gauges: HashMap<String, Gauge>,
    /// Runs take turns, in whatever order callers come.
    questions: VecDeque<Question>,
    last_request: Option<Instant>,
}

#[derive(Default)]
struct Gauge {
    has_question: bool,
    reading: Option<Reading>,
    shown: Progress,
}

struct Question {
    yarn: Yarn,
    id: String,
    /// For a master, its overall progress; `None` for a driver.
    overall: Option<f32>,
}

#[derive(Clone)]
enum Reading {
    /// What the master said when its overall progress was `overall`.
    Master { overall: f32, map: f32, reduce: f32, has_reduces: bool },
    /// The latest of a driver's jobs, and how many it has started.
    Child(Arc<Application>, usize),
}

impl Gauges {
    /// What is known now of a live application.
    pub fn of_application(
        self: &Arc<Self>,
        yarn: &Yarn,
        app: &Application,
        is_launcher: bool,
    ) -> Progress {
        let running = !matches!(app.state, AppState::Submitted | AppState::Accepted);
        let work = match running {
            false => Progress { detail: why_waiting(app), ..Progress::default() },
            true if is_launcher => self.of_driver(yarn, &app.id),
            true => self.until_its_end(app, self.of_master(yarn, app)),
        };
        let started = Some(app.started_time).filter(|time| *time > 0);
        Progress { running, started, url: app.tracking_url.as_deref().map(strip_escapes), ..work }
    }

    /// What is known now of the latest job that a run's driver has started.
    pub fn of_driver(self: &Arc<Self>, yarn: &Yarn, run_id: &str) -> Progress {
        self.ask(Question { yarn: yarn.clone(), id: run_id.to_owned(), overall: None });
        let mut progress = Progress { running: true, ..Progress::default() };
        if let Some(Reading::Child(child, count)) = self.reading(run_id) {
            let wait = why_waiting(&child).map(|why| format!(", {why}")).unwrap_or_default();
            progress.detail = Some(format!("job {count}: {}{wait}", strip_escapes(&child.name)));
            (progress.map, progress.reduce) = estimate(child.progress, true);
        }
        progress
    }

    fn of_master(self: &Arc<Self>, yarn: &Yarn, app: &Application) -> Progress {
        let has_reduces = match self.reading(&app.id) {
            Some(Reading::Master { overall, map, reduce, .. }) if overall == app.progress => {
                return Progress { map, reduce, ..Progress::default() };
            }
            Some(Reading::Master { has_reduces, .. }) => has_reduces,
            _ => true,
        };
        if app.elapsed_time > YOUNG_MILLIS {
            self.ask(Question {
                yarn: yarn.clone(),
                id: app.id.clone(),
                overall: Some(app.progress),
            });
        }
        let (map, reduce) = estimate(app.progress, has_reduces);
        Progress { map, reduce, ..Progress::default() }
    }

    /// A master reports 100% just before it ends, even in failure, so the figures before that stay.
    fn until_its_end(&self, app: &Application, progress: Progress) -> Progress {
        let mut state = lock(&self.0);
        let gauge = state.gauges.entry(app.id.clone()).or_default();
        if app.progress < 100.0 {
            gauge.shown = progress;
        }
        gauge.shown.clone()
    }

    fn reading(&self, id: &str) -> Option<Reading> {
        lock(&self.0).gauges.get(id)?.reading.clone()
    }

    /// Puts a question in line, and sends the oldest if it is time.
    fn ask(self: &Arc<Self>, question: Question) {
        let mut state = lock(&self.0);
        let gauge = state.gauges.entry(question.id.clone()).or_default();
        if !std::mem::replace(&mut gauge.has_question, true) {
            state.questions.push_back(question);
        }
        if state.last_request.is_none_or(|time| time.elapsed() >= PAUSE)
            && let Some(oldest) = state.questions.pop_front()
        {
            state.last_request = Some(Instant::now());
            tokio::spawn(self.clone().answer(oldest));
        }
    }

    async fn answer(self: Arc<Self>, Question { yarn, id, overall }: Question) {
        let reading = match overall {
            None => {
                let mut started = children(&yarn, &id).await.unwrap_or_default();
                started.pop().map(|child| Reading::Child(child.into(), started.len() + 1))
            }
            Some(overall) => {
                yarn.running_job(&id).summary().await.ok().map(|job| Reading::Master {
                    overall,
                    map: job.map_progress,
                    reduce: job.reduce_progress,
                    has_reduces: job.reduces_total > 0,
                })
            }
        };
        let mut state = lock(&self.0);
        let gauge = state.gauges.entry(id).or_default();
        gauge.has_question = false;
        gauge.reading = reading.or(gauge.reading.take());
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
