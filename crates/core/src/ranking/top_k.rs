//! The best `k` items. Every list goes through a [`TopK`], and so through its one eligibility check.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;

use crate::dataset::ItemKey;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: ItemKey,
    pub score: f32,
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ListSource {
    Model,
    Popular,
}

/// The items that a list may be drawn from.
pub trait ItemFilter: Sync {
    /// One more than the highest item key.
    fn items(&self) -> usize;

    fn accepts(&self, item: ItemKey) -> bool;

    /// Decides between equal scores.
    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering;
}

/// This many items, in the order of their keys.
pub struct AllItems(pub usize);

impl ItemFilter for AllItems {
    fn items(&self) -> usize {
        self.0
    }

    fn accepts(&self, _: ItemKey) -> bool {
        true
    }

    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering {
        left.cmp(&right)
    }
}

/// A list in the making. What it ends with does not depend on the order of the pushes.
pub struct TopK<'a> {
    k: usize,
    filter: &'a dyn ItemFilter,
    left_out: FixedBitSet,

    kept: Vec<Scored>,
    threshold: f32,
}

impl<'a> TopK<'a> {
    /// `k` is at least 1.
    pub fn new(k: usize, filter: &'a dyn ItemFilter) -> Self {
        let left_out = FixedBitSet::with_capacity(filter.items());
        let kept = Vec::with_capacity(2 * k.min(filter.items()));
        Self { k, filter, left_out, kept, threshold: f32::MIN }
    }

    pub fn without(mut self, items: &[ItemKey]) -> Self {
        self.leave_out(items);
        self
    }

    /// It costs the same however many items there are in the set.
    pub fn without_set(mut self, items: &FixedBitSet) -> Self {
        self.left_out.union_with(items);
        self
    }

    /// From now on. Those that were pushed before stay.
    pub fn leave_out(&mut self, items: &[ItemKey]) {
        let known = self.left_out.len();
        items.iter().filter(|item| item.row() < known).for_each(|item| self.left_out.insert(item.row()));
    }

    /// How many items it will keep.
    pub fn length(&self) -> usize {
        self.k
    }

    /// Keeps only the best `k` so far, and returns the lowest score that can still enter the list.
    pub fn tighten(&mut self) -> f32 {
        if self.kept.len() >= self.k {
            self.threshold = self.kept.select_nth_unstable_by(self.k - 1, best_first(self.filter)).1.score;
            self.kept.truncate(self.k);
        }
        self.threshold
    }

    #[inline]
    pub fn admits(&self, item: ItemKey) -> bool {
        !self.left_out.contains(item.row()) && self.filter.accepts(item)
    }

    /// A score that is not finite is never listed.
    pub fn push(&mut self, item: ItemKey, score: f32) {
        if score >= self.threshold && score.is_finite() && self.admits(item) {
            // Adding zero turns -0 into 0, so that the two tie.
            self.kept.push(Scored { item, score: score + 0.0 });
            if self.kept.len() == 2 * self.k {
                self.tighten();
            }
        }
    }

    /// `scores` is indexed by item key; only the items that `known` accepts take part.
    pub fn push_all(&mut self, scores: impl IntoIterator<Item = f32>, known: impl Fn(usize) -> bool) {
        for (row, score) in scores.into_iter().enumerate() {
            if score >= self.threshold && known(row) {
                self.push(ItemKey::at(row), score);
            }
        }
    }

    /// Scores each item by its share of the `users`. An item that nobody has is left out.
    pub fn most_popular(mut self, counts: &[u32], users: usize) -> Vec<Scored> {
        self.push_all(counts.iter().map(|&count| count as f32 / users as f32), |row| counts[row] > 0);
        self.finish()
    }

    pub fn finish(mut self) -> Vec<Scored> {
        self.kept.sort_unstable_by(best_first(self.filter));
        self.kept.truncate(self.k);
        self.kept
    }
}

fn best_first(filter: &dyn ItemFilter) -> impl Fn(&Scored, &Scored) -> Ordering {
    |left, right| right.score.total_cmp(&left.score).then_with(|| filter.order(left.item, right.item))
}

pub fn items_of(list: &[Scored]) -> Vec<ItemKey> {
    list.iter().map(|one| one.item).collect()
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;
    use crate::numeric::Rng;

    #[test]
    fn the_top_is_the_start_of_the_full_order() {
        let mut rng = Rng::new(0);
        for _ in 0..300 {
            let scores: Vec<f32> = (0..rng.below(40)).map(|_| rng.below(7) as f32 - 3.0).collect();
            let seen: Vec<ItemKey> = (0..rng.below(12)).map(|_| ItemKey::at(rng.below(45))).collect();
            let k = 1 + rng.below(45);
            let filter = AllItems(scores.len());
            let mut expected: Vec<ItemKey> = (0..scores.len()).map(ItemKey::at).collect();
            expected.retain(|item| !seen.contains(item));
            expected.sort_by_key(|item| Reverse(scores[item.row()] as i32));
            expected.truncate(k);
            let mut order: Vec<usize> = (0..scores.len()).collect();
            rng.shuffle(&mut order);
            let mut top = TopK::new(k, &filter).without(&seen);
            order.into_iter().for_each(|row| top.push(ItemKey::at(row), scores[row]));
            assert_eq!(items_of(&top.finish()), expected);
        }
    }

    #[test]
    fn scores_that_are_not_finite_are_never_listed() {
        let mut top = TopK::new(4, &AllItems(4));
        top.push_all([f32::NAN, f32::INFINITY, -1.0, f32::NEG_INFINITY], |_| true);
        assert_eq!(top.finish(), [Scored { item: ItemKey(2), score: -1.0 }]);
    }
}
