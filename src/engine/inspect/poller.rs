//! Asks one ResourceManager about applications, at a pace that does not grow with their number.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use tokio::sync::Semaphore;

use super::lock;
use crate::hadoop::http::HttpError;
use crate::hadoop::yarn::{AppFilter, Application, Yarn};

/// How much older an answer may be for each application that is watched.
const AGE_PER_APPLICATION: Duration = Duration::from_millis(40);
/// An answer may also be as old as this fraction of its application's own age, so that a long job
/// is not asked about many times a second for hours.
const AGE_DIVISOR: u32 = 200;
/// How old an answer may be at most.
const OLDEST: Duration = Duration::from_secs(1);
/// An application that no caller has asked about for this long no longer slows the pace.
const FORGOTTEN: Duration = Duration::from_secs(5);
/// How many applications are asked for by id at once.
const IN_FLIGHT: usize = 16;

/// One application is asked for by id. Several share a listing of all live ones, and each is asked
/// for by id only once it has left that. An ending is final, and so is kept; "unknown" never is.
pub(super) struct Poller {
    pub yarn: Yarn,
    state: Mutex<State>,
    /// When the latest listing arrived, or how it failed. Locked while the next is fetched.
    listing: tokio::sync::Mutex<Option<(Instant, Result<(), HttpError>)>>,
    in_flight: Semaphore,
}

struct State {
    /// The latest word on each application, and when it came.
    answers: HashMap<String, (Instant, Arc<Application>)>,
    /// When a caller last asked about each application that may be live.
    watched: HashMap<String, Instant>,
    /// The user whose applications are listed; everyone, once another's is watched.
    only_user: Option<String>,
}

impl Poller {
    pub fn new(yarn: Yarn, user: &str) -> Self {
        let only_user = Some(user.to_owned());
        Self {
            yarn,
            state: Mutex::new(State {
                answers: HashMap::new(),
                watched: HashMap::new(),
                only_user,
            }),
            listing: tokio::sync::Mutex::default(),
            in_flight: Semaphore::new(IN_FLIGHT),
        }
    }

    /// Whether this ResourceManager has told of the application before.
    pub fn knows(&self, id: &str) -> bool {
        lock(&self.state).answers.contains_key(id)
    }

    /// How many applications are being watched.
    fn watched(&self) -> u32 {
        lock(&self.state).watched.len().try_into().unwrap_or(u32::MAX)
    }

    /// A recent word on an application. `None` is always the ResourceManager's own, fresh answer.
    pub async fn application(&self, id: &str) -> Result<Option<Arc<Application>>, HttpError> {
        let asked = Instant::now();
        lock(&self.state).watched.insert(id.to_owned(), asked);
        let watched = self.watched();
        let elapsed = lock(&self.state).answers.get(id).map_or(0, |(_, app)| app.elapsed_time);
        let by_elapsed = Duration::from_millis(elapsed.try_into().unwrap_or(0)) / AGE_DIVISOR;
        let age = AGE_PER_APPLICATION.saturating_mul(watched).max(by_elapsed).min(OLDEST);
        let is_recent = |time: Instant| asked.saturating_duration_since(time) < age;
        if let Some(app) = self.recall(id, is_recent) {
            return Ok(Some(app));
        }
        if watched > 1 {
            self.refresh(is_recent).await?;
            if let Some(app) = self.recall(id, is_recent) {
                return Ok(Some(app));
            }
        }
        self.ask(id).await
    }

    /// Asks for one application now.
    pub async fn ask(&self, id: &str) -> Result<Option<Arc<Application>>, HttpError> {
        let _permit = self.in_flight.acquire().await;
        let found = self.yarn.application(id).await?.map(Arc::new);
        let mut state = lock(&self.state);
        match &found {
            Some(app) if app.outcome().is_none() => {
                state.only_user.take_if(|user| *user != app.user);
            }
            _ => {
                state.watched.remove(id);
                state.answers.remove(id);
            }
        }
        found.iter().for_each(|app| state.remember(Instant::now(), app.clone()));
        Ok(found)
    }

    fn recall(&self, id: &str, is_recent: impl Fn(Instant) -> bool) -> Option<Arc<Application>> {
        let mut state = lock(&self.state);
        let (time, app) = state.answers.get(id)?.clone();
        let has_ended = app.outcome().is_some();
        if has_ended {
            state.watched.remove(id);
        }
        (has_ended || is_recent(time)).then_some(app)
    }

    /// Lists the live applications, unless another caller just has. Callers share a failure too, so
    /// that they do not wait out an outage one after another.
    async fn refresh(&self, is_recent: impl Fn(Instant) -> bool) -> Result<(), HttpError> {
        let mut listing = self.listing.lock().await;
        if let Some((_, result)) = listing.as_ref().filter(|(time, _)| is_recent(*time)) {
            return result.clone();
        }
        let user = lock(&self.state).only_user.clone();
        let filter = AppFilter { live: true, user: user.as_deref(), tag: None };
        let reply = self.yarn.applications(filter).await;
        let now = Instant::now();
        let result = match reply {
            Ok(apps) => {
                let mut state = lock(&self.state);
                state.watched.retain(|_, asked| now.duration_since(*asked) < FORGOTTEN);
                apps.into_iter().for_each(|app| state.remember(now, Arc::new(app)));
                Ok(())
            }
            // A gateway may refuse the listing and still answer for each application.
            Err(error) if matches!(error.status, Some(400..500)) => Ok(()),
            Err(error) => Err(error),
        };
        *listing = Some((now, result.clone()));
        result
    }
}

impl State {
    /// Keeps an answer, unless a slow reply has been overtaken by the application's end.
    fn remember(&mut self, time: Instant, app: Arc<Application>) {
        if self.answers.get(&app.id).is_none_or(|(_, known)| known.outcome().is_none()) {
            self.answers.insert(app.id.clone(), (time, app));
        }
    }
}
