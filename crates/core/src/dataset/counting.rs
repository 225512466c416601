//! A person's history, as a pure function of their events and the settings.

use itertools::Itertools;

use super::events::{EventRule, EventRules, ItemRules};
use super::feedback::Feedback;
use super::history::{MAX_DISLIKES, Step};
use super::ids::ItemKey;

/// What all of a person's events on one item come to.
#[derive(Clone, Copy)]
pub struct Standing {
    pub item: ItemKey,
    /// Its weight is 0 unless the item is a positive. It hides the item if any of the events does.
    pub rule: EventRule,
    /// The time of the newest event that has a weight. It means nothing unless the item is a positive.
    pub last_liked: i64,
    /// Where the event that gives the weight stands in the log.
    place: usize,
}

impl Standing {
    /// One for each item, by item key. `log` must be in the order of time.
    pub fn of_each_item(log: &[Feedback], rules: &EventRules) -> Vec<Self> {
        let by_item = log.iter().enumerate().map(|(place, one)| (one.item, place)).sorted_unstable().collect_vec();
        by_item.chunk_by(|left, right| left.0 == right.0).map(|places| Self::of(places, log, rules)).collect()
    }

    /// The strongest event gives the weight, and among equals the newest. A dislike takes the weight away, until an
    /// event comes that is at least as strong as one without a kind.
    fn of(places: &[(ItemKey, usize)], log: &[Feedback], rules: &EventRules) -> Self {
        let (item, first) = places[0];
        let mut standing = Self { item, rule: EventRule { weight: 0.0, hides: false }, last_liked: 0, place: first };
        let mut rule_to_match = standing.rule;
        for &(_, place) in places {
            let one = log[place];
            let is_liked = rules.likes(one.liked, one.rating);
            let rule = if is_liked { rules.of(one.event) } else { EventRule::default() };
            standing.rule.hides |= rule.hides;
            if is_liked && rule.weight > 0.0 {
                standing.last_liked = one.time;
            }
            if !is_liked || rule >= rule_to_match {
                rule_to_match = rule;
                standing.rule.weight = if is_liked { rule.weight } else { 0.0 };
                standing.place = place;
            }
        }
        standing
    }

    pub fn is_positive(self) -> bool {
        self.rule.weight > 0.0
    }
}

/// A person's items, as the models and the lists need them.
pub struct CountedFeedback {
    /// The positives, oldest first.
    pub liked: Vec<ItemKey>,
    /// The items that are no positives, and that their lists leave out all the same.
    pub only_seen: Vec<ItemKey>,
    pub rules: ItemRules,
    /// The positives, and the newest dislikes between each two, oldest first.
    pub steps: Vec<Step>,
    /// How many positives have the same time as the one before.
    pub ties: usize,
    /// How many positives came without a time.
    pub undated: usize,
}

impl CountedFeedback {
    /// `log` must be in the order of time.
    pub fn new(log: &[Feedback], rules: &EventRules) -> Self {
        let standings = Standing::of_each_item(log, rules).into_iter().sorted_unstable_by_key(|one| one.place);
        let step = |one: &Standing| {
            let event = log[one.place];
            let is_disliked = !rules.likes(event.liked, event.rating);
            (one.is_positive() || is_disliked).then(|| Step::of(event, !is_disliked))
        };
        let all_steps: Vec<Step> = standings.as_slice().iter().filter_map(step).collect();
        let runs = all_steps.chunk_by(|earlier, later| !earlier.is_liked && !later.is_liked);
        let steps = runs.flat_map(|run| &run[run.len().saturating_sub(MAX_DISLIKES)..]).copied().collect();

        let (positives, others): (Vec<_>, Vec<_>) = standings.partition(|one| one.is_positive());
        Self {
            liked: positives.iter().map(|one| one.item).collect(),
            only_seen: others.iter().filter(|one| one.rule.hides).map(|one| one.item).collect(),
            rules: ItemRules::new(positives.iter().map(|one| (one.item, one.rule))),
            steps,
            undated: positives.iter().filter(|one| log[one.place].is_undated).count(),
            ties: positives.windows(2).filter(|pair| log[pair[0].place].time == log[pair[1].place].time).count(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::events::EventName;
    use super::*;

    /// The weight and `hides` of one item after these events, oldest first.
    fn standing(events: &str) -> (f32, bool) {
        let name = |text: &str| text.parse::<EventName>().unwrap();
        let kinds = [("view", 0.2, false), ("cart", 3.0, false), ("buy", 2.0, true), ("dismiss", 0.0, true)];
        let rules = kinds.map(|(kind, weight, hides)| (name(kind), EventRule { weight, hides }));
        let event = |(time, word): (i64, &str)| Feedback {
            liked: word != "dislike",
            rating: word.parse().ok(),
            event: name(word).key(),
            ..Feedback::like(ItemKey(0), time)
        };
        let log = (0..).zip(events.split(' ')).map(event).collect_vec();
        let rule = Standing::of_each_item(&log, &EventRules::new(&rules.into(), Some(4.0)))[0].rule;
        (rule.weight, rule.hides)
    }

    #[test]
    fn the_strongest_event_gives_the_weight_and_any_event_hides() {
        let cases = [
            ("view", (0.2, false)),
            ("buy view", (2.0, true)),
            ("view dismiss", (0.2, true)),
            ("cart buy", (3.0, true)),
            ("dismiss", (0.0, true)),
            ("buy dislike view", (0.0, true)),
            ("cart dislike buy", (2.0, true)),
            ("5 3", (0.0, true)),
            ("3 4", (1.0, true)),
        ];
        assert_eq!(cases.map(|(events, _)| (events, standing(events))), cases);
    }

    #[test]
    fn a_repeated_item_stands_at_its_newest_time() {
        let log = [(3, 1), (9, 2), (4, 5), (1, 5), (3, 7)].map(|(item, time)| Feedback::like(ItemKey(item), time));
        let counted = CountedFeedback::new(&log, &EventRules::default());
        assert_eq!((counted.liked, counted.ties), ([9, 4, 1, 3].map(ItemKey).into(), 1));
    }
}
