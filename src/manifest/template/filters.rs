//! What expressions can call: minijinja's own filters, those for dates, and `env`.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use minijinja::value::{Kwargs, Object, ValueKind};
use minijinja::{Environment, Error, ErrorKind, State, UndefinedBehavior, Value};

use super::compare;
use crate::hadoop::environment;
use crate::manifest::model::Duration;
use crate::manifest::time::{Precision, Time};

/// The work that one expression may take. An item of a list, or 64 bytes of text, is about a step.
pub(super) const MAX_STEPS: u64 = 100_000;

/// The name, which no expression can spell, under which filters find the job's [`Zone`].
pub(super) const ZONE: &str = "@zone";

#[derive(Debug)]
pub(super) struct Zone(pub TimeZone);

impl Object for Zone {}

/// The engine for a project that is read at the time `now`.
pub(in crate::manifest) fn engine(
    environment: &environment::Environment,
    now: Timestamp,
) -> Environment<'static> {
    let mut engine = Environment::new();
    engine.set_undefined_behavior(UndefinedBehavior::Strict);
    engine.set_fuel(Some(MAX_STEPS));
    engine.remove_global("debug");
    let environment = environment.clone();
    engine.add_function("env", move |name: &str, fallback: Option<Value>| {
        environment.get(name).map(Value::from).or(fallback).ok_or_else(|| {
            failure(format!(
                "the environment variable {name} is not set: set it, or write \
                 env('{name}', 'fallback')"
            ))
        })
    });
    engine.add_filter("date", move |state: &State, times: Value, format: &str| {
        each(state, &times, now, |time, zone| {
            let zoned = zone.to_zoned_datetime(time.start).map_err(failure)?;
            Ok(jiff::fmt::strtime::format(format, &zoned).map_err(failure)?.into())
        })
    });
    engine.add_filter("shift", move |state: &State, times: Value, by: &str| {
        let by = Duration::parse_signed(by).map_err(failure)?;
        each(state, &times, now, |time, zone| {
            Ok(time.shift(by, zone).map_err(failure)?.to_string().into())
        })
    });
    engine.add_filter("span", move |state: &State, time, from: &str, to: &str, options: Kwargs| {
        let step = options.get::<Option<String>>("step")?;
        options.assert_all_used()?;
        let zone = zone_of(state);
        span(state, read(&time, now, &zone)?, [from, to], step, &zone)
    });
    engine.add_filter("days", move |state: &State, month: Value| {
        let zone = zone_of(state);
        match read(&month, now, &zone)? {
            month if month.precision == Precision::Month => {
                series(state, month, month.last_second(), Precision::Day.unit(), &zone)
            }
            other => Err(failure(format!("`days` takes a month such as 2026-12, not {other}"))),
        }
    });
    engine.add_filter(compare::FILTER, compare::compare);
    engine
}

pub(super) fn failure(cause: impl ToString) -> Error {
    Error::new(ErrorKind::InvalidOperation, cause.to_string())
}

fn zone_of(state: &State) -> TimeZone {
    let zone = state.lookup(ZONE).and_then(|zone| zone.downcast_object::<Zone>());
    zone.map_or(TimeZone::UTC, |zone| zone.0.clone())
}

fn read(value: &Value, now: Timestamp, zone: &TimeZone) -> Result<Time, Error> {
    if value.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    Time::read(&value.to_string(), now, zone).map_err(failure)
}

/// Converts a time, or each of a list of times.
fn each(
    state: &State,
    times: &Value,
    now: Timestamp,
    convert: impl Fn(Time, &TimeZone) -> Result<Value, Error>,
) -> Result<Value, Error> {
    let zone = zone_of(state);
    let one = |time: &Value| {
        let converted = convert(read(time, now, &zone)?, &zone)?;
        state.consume_fuel(1 + converted.as_str().map_or(0, str::len) as u64 / 64)?;
        Ok(converted)
    };
    match times.kind() {
        ValueKind::Seq | ValueKind::Iterable => times.try_iter()?.map(|time| one(&time)).collect(),
        _ => one(times),
    }
}

fn span(
    state: &State,
    time: Time,
    offsets: [&str; 2],
    step: Option<String>,
    zone: &TimeZone,
) -> Result<Value, Error> {
    let [from, to] = offsets.map(|offset| Duration::parse_signed(offset).map_err(failure));
    let (from, to) = (from?, to?);
    let step = match step {
        Some(step) => Duration::try_from(step).map_err(failure)?.0,
        None if from.is_zero() && to.is_zero() => time.precision.unit(),
        None => Precision::of(from).max(Precision::of(to)).unit(),
    };
    let first = time.shift(from, zone).map_err(failure)?;
    let last = time.shift(to, zone).map_err(failure)?;
    if last.start < first.start {
        return Err(failure("`span` takes the earlier offset first, as in span('-6d', '0d')"));
    }
    series(state, first, last.start, step, zone)
}

fn series(
    state: &State,
    first: Time,
    last: jiff::civil::DateTime,
    step: jiff::Span,
    zone: &TimeZone,
) -> Result<Value, Error> {
    let times = first.series(last, step, zone, MAX_STEPS as usize).ok_or(ErrorKind::OutOfFuel)?;
    state.consume_fuel(times.len() as u64)?;
    Ok(times.iter().map(Time::to_string).collect())
}
