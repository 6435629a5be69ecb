//! Keeps launchers from filling a queue, where they would wait for ever for their own jobs.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::diagnostic::Diagnostic;
use crate::engine::{Progress, Tell, lock};
use crate::hadoop::site::Effective;
use crate::hadoop::yarn::{AppFilter, Queue, Yarn};
use crate::job::Job;
use crate::translate::launch::{Demand, launcher};
use crate::translate::submission::queue_name;

/// How long a place is kept for a run that is given up before it is prepared.
const UNCLAIMED: Duration = Duration::from_secs(120);
const PAUSE: Duration = Duration::from_millis(500);

/// This command's launchers, by application id.
type Seats = Arc<Mutex<HashMap<String, Seat>>>;

/// Lets launchers into their queues.
///
/// Those that run, whoever started them, are counted at the ResourceManager. Those that this command
/// is still preparing are counted here.
#[derive(Default)]
pub(super) struct Room {
    /// By queue. Its holder is the next to get in.
    turns: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    seats: Seats,
}

#[derive(Clone)]
struct Seat {
    /// The last part of the queue's path, which is all that some versions show.
    queue: String,
    demand: Demand,
    /// Until when it counts although the ResourceManager does not know it; `None` while it is held.
    promised_until: Option<Instant>,
}

/// A launcher's place, until it is submitted or given up.
pub(super) struct Place {
    run: String,
    seats: Seats,
}

impl Place {
    /// Whether another command took the place in the moment before this launcher was submitted.
    pub async fn is_taken(&self, yarn: &Yarn) -> bool {
        let Some(seat) = lock(&self.seats).get(&self.run).cloned() else {
            return false;
        };
        matches!(fits(yarn, &self.seats, (&self.run, &seat), []).await, Ok(false))
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Some(seat) = lock(&self.seats).get_mut(&self.run) {
            seat.promised_until = Some(Instant::now());
        }
    }
}

impl Room {
    /// Waits until the job's queue can hold one more launcher and a job of each, and promises the
    /// place to `run`. `conf` is what the launcher's jobs run under.
    pub async fn enter(
        &self,
        yarn: &Yarn,
        run: &str,
        job: &Job,
        conf: Effective<'_>,
        tell: Tell<'_>,
    ) -> Result<(), Diagnostic> {
        let name = queue_name(conf);
        let queue = yarn.queues().await.ok().and_then(|scheduler| scheduler.find(&name));
        let demand = Demand::of(job, conf, queue.unwrap_or(&Queue::default()))?;
        let mut seat = Seat { queue: last_part(&name).to_owned(), demand, promised_until: None };
        let turn = Arc::clone(lock(&self.turns).entry(seat.queue.clone()).or_default());
        let _turn = turn.lock().await;
        // Promises are read first, so that a run that is submitted meanwhile is seen at least once.
        while !fits(yarn, &self.seats, (run, &seat), self.promised(&seat.queue)).await? {
            let detail = format!("waiting for {name} to have room for a launcher and its jobs");
            tell(Progress { detail: Some(detail), ..Progress::default() });
            sleep(PAUSE).await;
        }
        seat.promised_until = Some(Instant::now() + UNCLAIMED);
        lock(&self.seats).insert(run.to_owned(), seat);
        Ok(())
    }

    /// Keeps the place that was promised to `run` for as long as the result lives.
    pub fn hold(&self, run: &str) -> Place {
        if let Some(seat) = lock(&self.seats).get_mut(run) {
            seat.promised_until = None;
        }
        Place { run: run.to_owned(), seats: Arc::clone(&self.seats) }
    }

    /// Waits again, if another command has taken the place while `run` was prepared.
    pub async fn confirm(&self, yarn: &Yarn, run: &str) -> Result<(), Diagnostic> {
        let Some(seat) = lock(&self.seats).get(run).cloned() else {
            return Ok(());
        };
        // Of this command's runs, those with lower ids go first.
        let earlier = || self.promised(&seat.queue).into_iter().filter(|(id, _)| **id < *run);
        while !fits(yarn, &self.seats, (run, &seat), earlier()).await? {
            sleep(PAUSE).await;
        }
        Ok(())
    }

    /// The memory that each promised run will need for its masters.
    fn promised(&self, queue: &str) -> HashMap<String, u64> {
        let now = Instant::now();
        let is_promised = |seat: &Seat| seat.promised_until.is_none_or(|until| now < until);
        (lock(&self.seats).iter())
            .filter(|(_, seat)| seat.queue == queue && is_promised(seat))
            .map(|(run, seat)| (run.clone(), seat.demand.masters()))
            .collect()
    }
}

/// Whether `seat` fits beside the `promised` ones, and the live launchers that came before `run`.
async fn fits(
    yarn: &Yarn,
    seats: &Seats,
    (run, seat): (&str, &Seat),
    promised: impl IntoIterator<Item = (String, u64)>,
) -> Result<bool, Diagnostic> {
    let mut others: HashMap<_, _> = promised.into_iter().collect();
    let filter = AppFilter { live: true, tag: Some(launcher::TAG), user: None };
    for app in yarn.applications(filter).await?.into_iter().take_while(|app| app.id != run) {
        if app.outcome().is_none() && last_part(&app.queue) == seat.queue {
            let own = lock(seats).get(&app.id).map(|seat| seat.demand);
            // Another command's launcher shows its size once it runs.
            let launcher = u64::try_from(app.allocated_memory).ok().filter(|&size| size > 0);
            let launcher = launcher.unwrap_or(seat.demand.launcher);
            others.insert(app.id, own.unwrap_or(Demand { launcher, ..seat.demand }).masters());
        }
    }
    Ok(seat.demand.fits_beside(others.values().sum()))
}

fn last_part(queue: &str) -> &str {
    queue.rsplit('.').next().unwrap_or(queue)
}
