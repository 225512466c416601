//! One user's interactions as they are stored, and how new ones are merged into them.

use std::cmp::Ordering;
use std::collections::HashMap;

use itertools::Itertools;

use super::events::{EventKey, EventName, EventRule, EventRules, ItemRules};
use super::ids::{ItemId, ItemKey, UserId};

/// An interaction as a caller reports it, before its ids have keys.
#[derive(Clone, Debug)]
pub struct Click {
    pub user: UserId,
    pub item: ItemId,
    /// Microseconds since 1970.
    pub time: i64,
    pub liked: bool,
    pub event: Option<EventName>,
    /// It was dated well after it came, so `time` is that of its arrival, and may be long after it happened.
    pub is_misdated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    pub item: ItemKey,
    /// Microseconds since 1970.
    pub time: i64,
    /// An item that was not liked is seen, and no positive.
    pub liked: bool,
    pub event: EventKey,
}

impl Feedback {
    /// A dislike hides its item, and is as strong as an interaction without a kind.
    fn strength(self, rules: &EventRules) -> EventRule {
        if self.liked { rules.of(self.event) } else { EventRule::default() }
    }

    /// Whether it takes the place of `known`, which is for the same item.
    pub fn replaces(self, known: Self, rules: &EventRules) -> bool {
        let is_newer = self.time >= known.time && self != known;
        match self.strength(rules).partial_cmp(&known.strength(rules)) {
            Some(Ordering::Less) if self.liked => false,
            Some(Ordering::Greater) if self.liked && known.liked => true,
            _ => is_newer,
        }
    }
}

/// One user's interactions, as the rules for events have them count.
pub struct CountedFeedback {
    /// The positives, oldest first.
    pub liked: Vec<ItemKey>,
    /// The items that are no positives, and that their lists leave out all the same.
    pub only_seen: Vec<ItemKey>,
    pub rules: ItemRules,
}

impl CountedFeedback {
    pub fn new(feedback: &[Feedback], rules: &EventRules) -> Self {
        let (positives, others): (Vec<&Feedback>, Vec<&Feedback>) =
            feedback.iter().partition(|one| one.liked && rules.of(one.event).weight > 0.0);
        Self {
            liked: positives.iter().map(|one| one.item).collect(),
            only_seen: others.iter().filter(|one| one.strength(rules).hides).map(|one| one.item).collect(),
            rules: ItemRules::new(positives.iter().map(|one| (one.item, rules.of(one.event)))),
        }
    }
}

/// Adds `arrivals` to `stored`, and says whether that changed it. The result is in the order of time.
///
/// A repeated item counts once, by its strongest event, and among equals its newest. A later dislike beats any. Equal times keep their order of arrival, which
/// decides the withheld items: 44% of ML-100K's users tie on their last two.
pub fn merge(stored: &mut Vec<Feedback>, arrivals: impl IntoIterator<Item = Feedback>, rules: &EventRules) -> bool {
    let mut newest: HashMap<ItemKey, (Feedback, usize)> =
        stored.iter().enumerate().map(|(order, &one)| (one.item, (one, order))).collect();
    let mut changed = false;
    for (order, one) in (stored.len()..).zip(arrivals.into_iter().sorted_by_key(|one| one.time)) {
        if newest.get(&one.item).is_none_or(|&(known, _)| one.replaces(known, rules)) {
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
        Feedback { item: ItemKey(item), time, liked: true, event: EventKey::default() }
    }

    fn dislike(pair: (u32, i64)) -> Feedback {
        Feedback { liked: false, ..like(pair) }
    }

    #[test]
    fn repeats_count_once_at_their_latest_time_and_ties_keep_their_order() {
        let arrivals = [(9, 5), (3, 1), (4, 5), (3, 7), (9, 2), (1, 5)].map(like);
        let mut stored = Vec::new();
        assert!(merge(&mut stored, arrivals, &EventRules::default()));
        let expected = [(9, 5), (4, 5), (1, 5), (3, 7)].map(like);
        assert_eq!(stored, expected);
        assert!(!merge(&mut stored, arrivals, &EventRules::default()));
        assert_eq!(stored, expected);
    }

    #[test]
    fn a_weaker_event_never_replaces_a_stronger_one_and_a_dislike_does() {
        let view: EventName = "View".parse().unwrap();
        let rules = EventRules::new(&[(view.clone(), EventRule { weight: 0.2, hides: false })].into());
        let viewed = |pair| Feedback { event: view.key(), ..like(pair) };
        let mut stored = vec![like((1, 1)), like((2, 1)), viewed((3, 5))];
        merge(&mut stored, [viewed((1, 9)), viewed((2, 3)), dislike((2, 2)), like((3, 4)), viewed((4, 6))], &rules);
        assert_eq!(stored, [like((1, 1)), dislike((2, 2)), like((3, 4)), viewed((4, 6))]);
    }

    #[test]
    fn the_newest_rating_wins_and_of_two_at_one_time_the_later_to_arrive() {
        let arrivals = [dislike((1, 9)), like((1, 2)), dislike((2, 3)), like((2, 3)), like((3, 3))];
        let mut stored = vec![like((1, 1))];
        assert!(merge(&mut stored, arrivals, &EventRules::default()));
        assert_eq!(stored, [like((2, 3)), like((3, 3)), dislike((1, 9))]);
    }
}
