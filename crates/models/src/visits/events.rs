//! The events that the blends are fitted on.

use itertools::Itertools;
use recuse_core::dataset::{Histories, History, ItemKey, Step, Timing, UserKey};
use recuse_core::numeric::Rng;
use recuse_core::ranking::{Day, Visit, day_of};

/// The newest events are kept from the model that the blends are fitted with: this share, and at most so many.
const LATE_SHARE: f64 = 0.08;
const MAX_LATE_EVENTS: usize = 200_000;
/// With fewer, that is not worth a model.
const MIN_LATE_EVENTS: usize = 200;
/// Of each kind. More would move no weight.
const MAX_EVENTS: usize = 3000;

pub struct Event<'a> {
    pub user: UserKey,
    /// What they had until then.
    pub history: History<'a>,
    pub item: ItemKey,
    pub day: Day,
}

fn day_of_step(step: &Step) -> Day {
    day_of(i64::from(step.time) * 1_000_000)
}

/// The time from which on the events are late ones. `None` if the data has too few, or no times to tell visits by.
pub fn start_of_late_events(histories: &Histories) -> Option<u32> {
    let likes = || histories.steps().filter(|step| step.is_liked);
    let count = ((LATE_SHARE * likes().count() as f64) as usize).min(MAX_LATE_EVENTS);
    if count < MIN_LATE_EVENTS || histories.timing() != Timing::Distinct {
        return None;
    }
    // After the boundary's own second, which may hold most of the data.
    let boundary = likes().k_largest_by_key(count, |step| step.time).next_back()?;
    let has_earlier_day = likes().any(|step| day_of_step(step) < day_of_step(boundary));
    let has_enough = likes().filter(|step| step.time > boundary.time).count() >= MIN_LATE_EVENTS / 2;
    (has_earlier_day && has_enough).then(|| boundary.time + 1)
}

/// The newest of the people's first likes.
pub fn first_events(histories: &Histories) -> Vec<Event<'_>> {
    let first_like = |(user, _)| Some((user, histories.weighted(user).steps.iter().find(|step| step.is_liked)?));
    let newest =
        histories.iter().filter_map(first_like).k_largest_by_key(MAX_EVENTS, |&(user, step)| (step.time, user));
    let event = |(user, step): (UserKey, &Step)| Event {
        user,
        history: histories.weighing(user, &[]),
        item: step.item,
        day: day_of_step(step),
    };
    newest.map(event).collect()
}

/// A sample of the likes from `late_from` on that followed another, in a visit of this kind.
pub fn late_events(histories: &Histories, late_from: u32, visit: Visit) -> Vec<Event<'_>> {
    let mut events = Vec::new();
    for (user, items) in histories.iter() {
        let steps = histories.weighted(user).steps;
        let likes = steps.iter().enumerate().filter(|(_, step)| step.is_liked).enumerate().skip(1);
        for (earlier_likes, (place, step)) in likes.filter(|(_, (_, step))| step.time >= late_from) {
            if Visit::after(i64::from(step.time) - i64::from(steps[place - 1].time)) == visit {
                let history = histories.weighing(user, &items[..earlier_likes]);
                events.push(Event { user, history, item: step.item, day: day_of_step(step) });
            }
        }
    }
    Rng::new(0).shuffle(&mut events);
    events.truncate(MAX_EVENTS);
    events
}
