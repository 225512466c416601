//! One person's history, as the models read it.

use super::events::{EventKey, ItemRules};
use super::feedback::Feedback;
use super::ids::ItemKey;

/// A model reads at most this many of the newest dislikes, so a history keeps no more of them in a row.
pub const MAX_DISLIKES: usize = 16;

/// A like or a dislike in a person's history: the event that decides how they stand to an item.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    pub item: ItemKey,
    /// Seconds since 1970. Many steps are kept in memory, so the type is small.
    pub time: u32,
    pub event: EventKey,
    pub rating: Option<f32>,
    pub is_liked: bool,
}

impl Step {
    pub fn of(event: Feedback, is_liked: bool) -> Self {
        let time = (event.time / 1_000_000).clamp(0, u32::MAX.into()) as u32;
        Self { item: event.item, time, event: event.event, rating: event.rating, is_liked }
    }
}

/// An item of a history, with what is known of how it came there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Input {
    pub item: ItemKey,
    /// Seconds since the step before, or `FIRST_GAP` for a person's first. `None` if the time is not known.
    pub gap: Option<u32>,
    pub event: EventKey,
    pub rating: Option<f32>,
    pub is_liked: bool,
}

impl Input {
    pub const FIRST_GAP: u32 = u32::MAX;

    /// A like of which nothing else is known.
    pub fn plain(item: ItemKey) -> Self {
        Self { item, gap: None, event: EventKey::default(), rating: None, is_liked: true }
    }
}

/// Some of a user's liked items, oldest first, with what is known about them.
#[derive(Clone, Copy)]
pub struct History<'a> {
    pub items: &'a [ItemKey],
    pub rules: &'a ItemRules,
    /// The steps of the whole history that `items` are taken from, or its newest ones. A session has none.
    pub steps: &'a [Step],
}

impl<'a> History<'a> {
    pub fn weight(self, item: ItemKey) -> f32 {
        self.rules.of(item).weight
    }

    /// Its newest `count` items.
    pub fn newest(self, count: usize) -> Self {
        Self { items: &self.items[self.items.len().saturating_sub(count)..], ..self }
    }

    /// Every item that a vector may be made from, liked or not.
    pub fn inputs(self) -> impl Iterator<Item = ItemKey> + use<'a> {
        let disliked = self.steps.iter().filter(|step| !step.is_liked).map(|step| step.item);
        self.items.iter().copied().chain(disliked)
    }

    /// The items, newest first, and the dislikes that came among them or next to them.
    pub fn backwards(self) -> impl Iterator<Item = Input> + use<'a> {
        let mut items = self.items;
        let newest = items.last().and_then(|&item| self.steps.iter().rposition(|step| step.item == item));
        let dislikes_after = |place: usize| self.steps[place + 1..].iter().take_while(|step| !step.is_liked).count();
        let mut steps = &self.steps[..newest.map_or(0, |place| place + 1 + dislikes_after(place))];

        std::iter::from_fn(move || {
            while let Some(&Step { item, time, event, rating, is_liked }) = steps.split_off_last() {
                if is_liked && *items.last()? != item {
                    continue;
                } else if is_liked {
                    items.split_off_last();
                }
                let gap = steps.last().map_or(Input::FIRST_GAP, |before| time.saturating_sub(before.time));
                return Some(Input { item, gap: Some(gap), event, rating, is_liked });
            }
            items.split_off_last().map(|&item| Input::plain(item))
        })
        .fuse()
    }
}

impl<'a, T: AsRef<[ItemKey]> + ?Sized> From<&'a T> for History<'a> {
    /// Every item has the weight 1, and no time.
    fn from(items: &'a T) -> Self {
        Self { items: items.as_ref(), rules: ItemRules::DEFAULT, steps: &[] }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_part_of_a_history_has_its_own_gaps_and_the_dislikes_beside_it() {
        // Item n came at second n squared. The odd items were disliked.
        let step = |item: u32| {
            Step::of(Feedback::like(ItemKey(item), i64::from(item * item) * 1_000_000), item.is_multiple_of(2))
        };
        let steps = [1, 2, 4, 5, 6, 7, 8].map(step);
        let read = |items: &[u32], steps| {
            let items: Vec<_> = items.iter().copied().map(ItemKey).collect();
            History { steps, ..History::from(&items) }.backwards().map(|one| (one.item.0, one.gap)).collect::<Vec<_>>()
        };
        assert_eq!(read(&[2, 4], &steps), [(5, Some(9)), (4, Some(12)), (2, Some(3)), (1, Some(u32::MAX))]);
        assert_eq!(read(&[4, 8], &steps), [(8, Some(15)), (7, Some(13)), (5, Some(9)), (4, Some(12))]);
        assert_eq!(read(&[2, 8], &steps[5..]), [(8, Some(15)), (7, Some(u32::MAX)), (2, None)]);
        assert_eq!(read(&[2, 4], &[]), [(4, None), (2, None)]);
    }
}
