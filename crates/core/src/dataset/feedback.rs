//! One user's interactions as they are stored, and how new ones are merged into them.

use std::collections::HashMap;

use super::ids::{ItemId, ItemKey, UserId};

/// An interaction as a caller reports it, before its ids have keys.
#[derive(Clone, Debug)]
pub struct Click {
    pub user: UserId,
    pub item: ItemId,
    /// Microseconds since 1970.
    pub time: i64,
    pub liked: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    pub item: ItemKey,
    /// Microseconds since 1970.
    pub time: i64,
    /// An item that was not liked is seen, and no positive.
    pub liked: bool,
}

/// Adds `arrivals` to `stored`, and says whether that changed it. The result is in the order of time.
///
/// A repeated item counts once, and its newest rating wins. Equal times keep their order of arrival, which
/// decides the withheld items: 44% of ML-100K's users tie on their last two.
pub fn merge(stored: &mut Vec<Feedback>, arrivals: impl IntoIterator<Item = Feedback>) -> bool {
    let mut newest: HashMap<ItemKey, (Feedback, usize)> =
        stored.iter().enumerate().map(|(order, &one)| (one.item, (one, order))).collect();
    let mut changed = false;
    for (order, one) in (stored.len()..).zip(arrivals) {
        if newest.get(&one.item).is_none_or(|&(known, _)| one.time >= known.time && one != known) {
            newest.insert(one.item, (one, order));
            changed = true;
        }
    }

    let mut merged: Vec<_> = newest.into_values().collect();
    merged.sort_unstable_by_key(|&(one, order)| (one.time, order));
    *stored = merged.into_iter().map(|(one, _)| one).collect();
    changed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn like((item, time): (u32, i64)) -> Feedback {
        Feedback { item: ItemKey(item), time, liked: true }
    }

    fn dislike(pair: (u32, i64)) -> Feedback {
        Feedback { liked: false, ..like(pair) }
    }

    #[test]
    fn repeats_count_once_at_their_latest_time_and_ties_keep_their_order() {
        let arrivals = [(9, 5), (3, 1), (4, 5), (3, 7), (9, 2), (1, 5)].map(like);
        let mut stored = Vec::new();
        assert!(merge(&mut stored, arrivals));
        let expected = [(9, 5), (4, 5), (1, 5), (3, 7)].map(like);
        assert_eq!(stored, expected);
        assert!(!merge(&mut stored, arrivals));
        assert_eq!(stored, expected);
    }

    #[test]
    fn the_newest_rating_wins_and_of_two_at_one_time_the_later_to_arrive() {
        let arrivals = [dislike((1, 9)), like((1, 2)), dislike((2, 3)), like((2, 3)), like((3, 3))];
        let mut stored = vec![like((1, 1))];
        assert!(merge(&mut stored, arrivals));
        assert_eq!(stored, [like((2, 3)), like((3, 3)), dislike((1, 9))]);
    }
}
