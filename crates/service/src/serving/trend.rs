//! How many users had each item in the newest days. A clone shares everything.

use std::sync::{Arc, Mutex, PoisonError};

use recuse_core::ranking::{DailyUsers, Day, FadingCount, TrendFeatures};
use recuse_store::ItemPopularity;

/// The windows that were last asked for stay counted.
const MAX_KEPT_WINDOWS: usize = 4;

/// Its length in days, and each item's users in it.
type Window = (u32, Arc<Vec<u32>>);

#[derive(Clone, Default)]
pub struct Trend {
    /// By item key.
    items: imbl::Vector<Arc<(DailyUsers, FadingCount)>>,
    /// How many items had their last user on each day.
    last_days: imbl::OrdMap<Day, usize>,
    windows: Arc<Mutex<Vec<Window>>>,
    /// It rises whenever a count changes.
    pub generation: u64,
}

impl Trend {
    fn newest_day(&self) -> Day {
        self.last_days.get_max().map_or(0, |&(day, _)| day)
    }

    pub fn update(&mut self, changes: &[ItemPopularity]) {
        if changes.is_empty() {
            return;
        }
        self.generation += 1;
        let newest_before = self.newest_day();
        for ItemPopularity { item, days, .. } in changes {
            let missing = (item.row() + 1).saturating_sub(self.items.len());
            self.items.extend(std::iter::repeat_n(Arc::default(), missing));
            let old = self.items.set(item.row(), Arc::new((days.clone(), FadingCount::of(days))));
            if let Some(day) = old.0.last_day() {
                self.last_days =
                    self.last_days.alter(|count| count.filter(|&count| count > 1).map(|count| count - 1), day);
            }
            days.last_day().inspect(|&day| *self.last_days.entry(day).or_default() += 1);
        }

        let newest = self.newest_day();
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner).clone();
        windows.retain(|_| newest == newest_before);
        for (days, counts) in &mut windows {
            let counts = Arc::make_mut(counts);
            counts.resize(self.items.len(), 0);
            changes.iter().for_each(|one| counts[one.item.row()] = one.days.in_window(newest, *days));
        }
        self.windows = Arc::new(Mutex::new(windows));
    }

    /// Each item's trend as of the newest interaction, or `None` if nobody has it. It may end before the last item.
    pub fn features(&self) -> impl Iterator<Item = Option<TrendFeatures>> {
        let newest = self.newest_day();
        self.items.iter().map(move |item| (item.1.total > 0).then(|| item.1.features(newest)))
    }

    /// Each item's users on the day of the newest interaction and the `days` before it. It may end before the last item.
    pub fn counts(&self, days: u32) -> Arc<Vec<u32>> {
        let mut windows = self.windows.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = windows.iter().position(|&(length, _)| length == days).map(|place| windows.remove(place).1);
        let newest = self.newest_day();
        let counts =
            kept.unwrap_or_else(|| Arc::new(self.items.iter().map(|item| item.0.in_window(newest, days)).collect()));
        windows.insert(0, (days, counts.clone()));
        windows.truncate(MAX_KEPT_WINDOWS);
        counts
    }
}
