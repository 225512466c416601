//! Fits, for each kind of visit, the weights by which a list blends the model's scores with the trend.
//!
//! `events` picks real events to learn from. `replay` goes through the days, and gives each event the items that a list
//! could have shown then, with their terms. `softmax` finds the weights under which the events' own items are likeliest.

mod events;
mod replay;
mod softmax;

pub use events::start_of_late_events;
use recuse_core::dataset::Histories;
use recuse_core::ranking::{DailyUsers, Visit, VisitFit};

use crate::model::Model;

/// `popularity` is by item key. No model is needed, so any first event will do.
pub fn fit_first_visits(histories: &Histories, popularity: &[DailyUsers]) -> VisitFit {
    let choices = replay::choices(&events::first_events(histories), None, popularity);
    softmax::fit(Visit::First, &choices)
}

/// For the other kinds of visit, unless they have too few events. `model` has seen none from `late_from` on.
pub fn fit_later_visits(
    model: &Model,
    histories: &Histories,
    late_from: u32,
    popularity: &[DailyUsers],
) -> Vec<VisitFit> {
    let fit = |visit| {
        let choices = replay::choices(&events::late_events(histories, late_from, visit), Some(model), popularity);
        (choices.len() >= softmax::MIN_EVENTS).then(|| softmax::fit(visit, &choices))
    };
    [Visit::Return, Visit::Session].into_iter().filter_map(fit).collect()
}
