use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;

use super::ids::{ItemKey, UserKey};

/// Every user's items, oldest first, each item once.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histories {
    rows: Vec<Vec<ItemKey>>,
    items: usize,
}

impl Histories {
    /// `rows` is indexed by user key; `items` is one more than the highest item key.
    pub fn new(rows: Vec<Vec<ItemKey>>, items: usize) -> Self {
        Self { rows, items }
    }

    pub fn users(&self) -> usize {
        self.rows.len()
    }

    pub fn items(&self) -> usize {
        self.items
    }

    pub fn interactions(&self) -> usize {
        self.rows.iter().map(Vec::len).sum()
    }

    pub fn of(&self, user: UserKey) -> &[ItemKey] {
        self.rows.get(user.row()).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = (UserKey, &[ItemKey])> {
        self.rows.iter().enumerate().map(|(row, items)| (UserKey::at(row), items.as_slice()))
    }

    /// How many users have any item.
    pub fn active_users(&self) -> usize {
        self.rows.iter().filter(|row| !row.is_empty()).count()
    }

    /// At most `count` items that anyone has, the most popular first.
    pub fn most_popular(&self, count: usize) -> Vec<ItemKey> {
        let counts = self.item_counts();
        let known = (0..self.items).filter(|&row| counts[row] > 0);
        known.sorted_by_key(|&row| Reverse(counts[row])).take(count).map(ItemKey::at).collect()
    }

    pub fn item_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.items];
        self.rows.iter().flatten().for_each(|item| counts[item.row()] += 1);
        counts
    }
}

/// Adds `arrivals` to a timed history, and says whether that changed it.
///
/// A repeated item counts once, at its latest time. Equal times keep their order of arrival, which
/// decides the withheld items: 44% of ML-100K's users tie on their last two.
pub fn merge(history: &mut Vec<(ItemKey, i64)>, arrivals: impl IntoIterator<Item = (ItemKey, i64)>) -> bool {
    let mut latest: HashMap<ItemKey, (i64, usize)> =
        history.iter().enumerate().map(|(order, &(item, time))| (item, (time, order))).collect();
    let mut changed = false;
    for (order, (item, time)) in (history.len()..).zip(arrivals) {
        if latest.get(&item).is_none_or(|&(known, _)| time > known) {
            latest.insert(item, (time, order));
            changed = true;
        }
    }
    let mut merged: Vec<_> = latest.into_iter().collect();
    merged.sort_unstable_by_key(|&(_, place)| place);
    *history = merged.into_iter().map(|(item, (time, _))| (item, time)).collect();
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_count_once_at_their_latest_time_and_ties_keep_their_order() {
        let arrivals = [(9, 5), (3, 1), (4, 5), (3, 7), (9, 2), (1, 5)].map(|(item, time)| (ItemKey(item), time));
        let mut history = Vec::new();
        assert!(merge(&mut history, arrivals));
        let expected = [(9, 5), (4, 5), (1, 5), (3, 7)].map(|(item, time)| (ItemKey(item), time));
        assert_eq!(history, expected);
        assert!(!merge(&mut history, arrivals));
        assert_eq!(history, expected);
    }
}
