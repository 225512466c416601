//! One id's log of events, and how new events join it.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::events::{EventKey, EventName};
use super::ids::{ItemId, ItemKey, UserId};

/// An event as a caller reports it, before its ids have keys.
#[derive(Clone, Debug)]
pub struct Click {
    pub user: UserId,
    pub item: ItemId,
    /// Microseconds since 1970.
    pub time: i64,
    pub liked: bool,
    pub rating: Option<f32>,
    pub event: Option<EventName>,
    /// It was dated well after it came, so `time` is that of its arrival, and may be long after it happened.
    pub is_misdated: bool,
}

/// One event in a log. It holds what was sent, and the settings say how that counts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback {
    pub item: ItemKey,
    /// Microseconds since 1970.
    pub time: i64,
    /// An item that was not liked is seen, and no positive.
    pub liked: bool,
    pub rating: Option<f32>,
    pub event: EventKey,
    /// Its file gave no usable time, so `time` is that of the import.
    pub is_undated: bool,
}

impl Feedback {
    /// Whether a deletion at this time reaches it. An event without a time is taken to be older than any.
    pub fn is_up_to(&self, time: i64) -> bool {
        self.is_undated || self.time <= time
    }

    /// A plain like, with no kind and no rating.
    pub fn like(item: ItemKey, time: i64) -> Self {
        Self { item, time, liked: true, rating: None, event: EventKey::default(), is_undated: false }
    }

    fn pair(self) -> (ItemKey, EventKey) {
        (self.item, self.event)
    }
}

/// Adds to `log` those of `arrivals` that it lacks, and returns how many those were. So a repeat adds nothing.
///
/// The log stays in the order of time. Equal times keep their order of arrival, which decides the withheld items:
/// 44% of ML-100K's users tie on their last two.
pub fn append(log: &mut Vec<Feedback>, arrivals: impl IntoIterator<Item = Feedback>) -> usize {
    append_up_to(log, arrivals, usize::MAX).0
}

/// [`append`] for a log that takes no more once it has `limit` events. Also returns for how many it had no room.
pub fn append_up_to(
    log: &mut Vec<Feedback>,
    arrivals: impl IntoIterator<Item = Feedback>,
    limit: usize,
) -> (usize, usize) {
    let before = log.len();
    let (undated, dated): (Vec<_>, Vec<_>) = arrivals.into_iter().partition(|one| one.is_undated);

    if !undated.is_empty() {
        // Without times, a file tells only what holds now: its last row for an item and a kind. That row is news if it
        // differs from the last such row of the earlier files, or if there was none, from every stored event.
        let last_rows = undated.into_iter().rev().unique_by(|one| one.pair()).collect_vec();
        let earlier: HashMap<_, _> =
            log.iter().enumerate().filter(|(_, one)| one.is_undated).map(|(place, one)| (one.pair(), place)).collect();
        let is_rival = |place: &usize| earlier.get(&log[*place].pair()).is_none_or(|last| last == place);
        let rivals = (0..log.len()).filter(is_rival).collect();
        add_unless_known(log, rivals, last_rows.into_iter().rev(), |one| (one.pair(), 0));
    }
    if let Some(earliest) = dated.iter().map(|one| one.time).min() {
        let rivals = (log[..before].partition_point(|one| one.time < earliest)..before).collect();
        add_unless_known(log, rivals, dated, |one| (one.pair(), one.time));
    }

    let excess = log.len().saturating_sub(limit.max(before));
    log.truncate(log.len() - excess);
    log.sort_by_key(|one| one.time);
    (log.len() - before, excess)
}

type Occasion = ((ItemKey, EventKey), i64);

/// Pushes each arrival, unless an event at one of the places `rivals`, or an earlier arrival, says the same of the
/// same `occasion`. An event without a rating says the same as one with, and takes that one's rating.
fn add_unless_known(
    log: &mut Vec<Feedback>,
    rivals: Vec<usize>,
    arrivals: impl IntoIterator<Item = Feedback>,
    occasion: impl Fn(Feedback) -> Occasion,
) {
    let mut statements = HashSet::new();
    let mut unrated = HashMap::new();
    let statement = |one: Feedback| (occasion(one), one.liked, one.rating.map(f32::to_bits));
    let remember = |statements: &mut HashSet<_>, one: Feedback| {
        statements.extend([one, Feedback { rating: None, ..one }].map(statement));
        // A rated dislike may be a low rating from before ratings were kept, which its file gives as a like.
        statements.extend(one.rating.map(|_| statement(Feedback { liked: true, ..one })));
    };
    for place in rivals {
        remember(&mut statements, log[place]);
        unrated.extend(log[place].rating.is_none().then(|| (occasion(log[place]), place)));
    }

    for arrival in arrivals {
        if statements.contains(&statement(arrival)) {
            continue;
        }
        remember(&mut statements, arrival);
        let twin = arrival.rating.and_then(|_| unrated.remove(&occasion(arrival)));
        // A stored dislike takes the rating, and stays a dislike.
        match twin.filter(|&place| arrival.liked || !log[place].liked) {
            Some(place) => log[place].rating = arrival.rating,
            None => {
                unrated.extend(arrival.rating.is_none().then(|| (occasion(arrival), log.len())));
                log.push(arrival);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn like((item, time): (u32, i64)) -> Feedback {
        Feedback::like(ItemKey(item), time)
    }

    fn rated(pair: (u32, i64), rating: f32) -> Feedback {
        Feedback { rating: Some(rating), ..like(pair) }
    }

    #[test]
    fn every_event_is_kept_once_and_ties_keep_their_order() {
        let arrivals = [(9, 5), (3, 1), (4, 5), (3, 7), (9, 5), (1, 5)].map(like);
        let mut log = Vec::new();
        assert_eq!([append(&mut log, arrivals), append(&mut log, arrivals)], [5, 0]);
        assert_eq!(log, [(3, 1), (9, 5), (4, 5), (1, 5), (3, 7)].map(like));
    }

    #[test]
    fn a_row_that_was_stored_without_its_rating_is_not_added_again() {
        let mut log = vec![like((1, 1)), Feedback { liked: false, ..like((2, 2)) }];
        let file = [rated((1, 1), 5.0), rated((2, 2), 1.0)];
        assert_eq!([append(&mut log, file), append(&mut log, file), append(&mut log, [like((1, 1))])], [0; 3]);
        assert_eq!(log, [file[0], Feedback { liked: false, ..file[1] }]);
    }

    #[test]
    fn events_at_one_time_give_the_same_log_whether_they_come_together_or_apart() {
        for arrivals in [[rated((1, 1), 2.0), like((1, 1))], [like((1, 1)), rated((1, 1), 2.0)]] {
            let mut together = Vec::new();
            let mut apart = Vec::new();
            append(&mut together, arrivals);
            arrivals.into_iter().for_each(|one| _ = append(&mut apart, [one]));
            assert_eq!([together, apart], [[rated((1, 1), 2.0)]; 2]);
        }
    }

    #[test]
    fn repeats_take_no_room() {
        let mut log = vec![like((1, 1)), like((2, 2))];
        assert_eq!(append_up_to(&mut log, (1..=5).map(|item| like((item, item.into()))), 3), (1, 2));
        assert_eq!(log, [(1, 1), (2, 2), (3, 3)].map(like));
    }

    #[test]
    fn a_file_without_times_adds_only_what_has_changed_since_the_last() {
        let file = |time, rating| {
            [rated((1, time), 2.0), rated((1, time), rating)].map(|one| Feedback { is_undated: true, ..one })
        };
        let mut log = Vec::new();
        let added = [(1, 5.0), (2, 5.0), (3, 3.0), (4, 5.0)].map(|(time, rating)| append(&mut log, file(time, rating)));
        assert_eq!(added, [1, 0, 1, 1]);

        append(&mut log, [Feedback { liked: false, ..like((1, 5)) }]);
        assert_eq!(append(&mut log, file(6, 5.0)), 0, "the same file does not undo a later dislike");
    }
}
