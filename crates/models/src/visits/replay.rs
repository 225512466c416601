//! For each event, the items that a list could have shown on its day, with the terms of their scores.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::dataset::ItemKey;
use recuse_core::numeric::Rng;
use recuse_core::ranking::{DailyUsers, Day, FadingCount, LIST_LENGTH, Scorer, TrendFeatures, items_of};

use super::events::Event;
use crate::model::Model;

/// An event's candidates are so many unseen items from the top of each term, and so many others at random. No sane blend
/// lists an item that is far down in every term, and the random ones keep the blend sane.
const CANDIDATES: usize = 100;
/// So deep are the day's lists, since a regular has seen much of their tops.
const DEPTH: usize = 1000;
/// Each day with events costs a pass over the items. In a large catalogue only the newest days are replayed.
const MAX_ITEM_DAYS: usize = 20_000_000;
const MIN_DAYS: usize = 14;

/// Those of [`BlendWeights`](recuse_core::ranking::BlendWeights), in its order.
pub type Terms = [f32; 5];

pub struct Choice {
    pub candidates: Vec<Terms>,
    /// The place of the event's own item, if it is a candidate.
    pub chosen: Option<usize>,
    pub was_trending: bool,
}

/// The trend as it stood at the start of one day.
struct Trend {
    /// By item key.
    features: Vec<TrendFeatures>,
    /// For each feature, the best items that anyone has had.
    tops: [Vec<ItemKey>; 3],
    others: Vec<ItemKey>,
}

/// Leaves out the events of the first day, and those of a user who had no vector in `model`.
pub fn choices(events: &[Event], model: Option<&Model>, popularity: &[DailyUsers]) -> Vec<Choice> {
    let mut events_by_day = BTreeMap::<Day, Vec<&Event>>::new();
    events.iter().for_each(|event| events_by_day.entry(event.day).or_default().push(event));
    let affordable_days = (MAX_ITEM_DAYS / popularity.len().max(1)).max(MIN_DAYS);

    let replayed = events_by_day.into_iter().tail(affordable_days).collect_vec();
    let Some(&(first_day, _)) = replayed.first() else { return Vec::new() };

    // Only the days that are replayed need to be put in order.
    let mut counts = vec![FadingCount::default(); popularity.len()];
    let mut newest_day = None;
    let mut cells = Vec::new();
    for (row, DailyUsers(days)) in popularity.iter().enumerate() {
        let (earlier, later) = days.split_at(days.partition_point(|&(day, _)| day < first_day));
        earlier.iter().for_each(|&(day, users)| counts[row].add(day, users));
        newest_day = newest_day.max(earlier.last().map(|&(day, _)| day));
        cells.extend(later.iter().map(|&(day, users)| (day, row, users)));
    }
    let mut cells = cells.into_iter().sorted_unstable().peekable();

    let mut rng = Rng::new(0);
    let mut choices = Vec::new();
    for (day, events) in replayed {
        while let Some((earlier, row, users)) = cells.next_if(|&(earlier, ..)| earlier < day) {
            counts[row].add(earlier, users);
            newest_day = Some(earlier);
        }
        if let Some(newest_day) = newest_day {
            let trend = Trend::of(&counts, newest_day, &mut rng);
            choices.par_extend(events.into_par_iter().filter_map(|event| trend.choice(event, model)));
        }
    }
    choices
}

impl Trend {
    fn of(counts: &[FadingCount], day: Day, rng: &mut Rng) -> Self {
        let features = counts.iter().map(|count| count.features(day)).collect_vec();
        let had = (0..counts.len()).filter(|&row| counts[row].total > 0).map(ItemKey::at).collect_vec();
        let top = |feature: usize| {
            let order = |left: &ItemKey, right: &ItemKey| {
                features[left.row()][feature].total_cmp(&features[right.row()][feature]).then(right.cmp(left))
            };
            had.iter().copied().k_largest_by(DEPTH, order).collect()
        };
        let others = rng.distinct(DEPTH, had.len()).map(|place| had[place]).collect();
        Self { tops: std::array::from_fn(top), others, features }
    }

    fn choice(&self, event: &Event, model: Option<&Model>) -> Option<Choice> {
        let history = event.history;
        let seen = history.items.iter().copied().filter(|&item| history.rules.of(item).hides).collect_vec();
        let is_seen: HashSet<ItemKey> = seen.iter().copied().collect();
        let unseen = |list: &[ItemKey], count| {
            list.iter().copied().filter(|item| !is_seen.contains(item)).take(count).collect_vec()
        };
        let mut items = self.tops.iter().chain([&self.others]).flat_map(|list| unseen(list, CANDIDATES)).collect_vec();

        let personal = match model {
            Some(model) => Some((model, model.any_vector(event.user, history)?)),
            None => None,
        };
        if let Some((model, vector)) = &personal {
            items.extend(items_of(&model.items.top_k(vector, &seen, CANDIDATES)));
        }
        items.sort_unstable();
        items.dedup();

        let own_terms =
            personal.map_or(vec![[0.0; 2]; items.len()], |(model, vector)| model_terms(model, &vector, &items));
        let terms = |(item, [score, is_new]): (&ItemKey, [f32; 2])| {
            let [four_days, thirty_days, all_time] = self.features[item.row()];
            [score, four_days, thirty_days, all_time, is_new]
        };
        Some(Choice {
            candidates: items.iter().zip(own_terms).map(terms).collect(),
            chosen: items.binary_search(&event.item).ok(),
            was_trending: unseen(&self.tops[0], LIST_LENGTH).contains(&event.item),
        })
    }
}

/// For each item: its centred score and 0, or 0 and 1 if the model does not know it.
fn model_terms(model: &Model, vector: &[f32], items: &[ItemKey]) -> Vec<[f32; 2]> {
    let mean = model.items.mean_score(vector);
    let terms =
        |(&item, score): (&ItemKey, f32)| if model.items.knows(item) { [score - mean, 0.0] } else { [0.0, 1.0] };
    items.iter().zip(model.items.scores_of(vector, items)).map(terms).collect()
}
