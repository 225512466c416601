//! The best `k` items. Every list goes through a [`Top`], and so through its one eligibility check.

use std::cmp::Ordering;

use fixedbitset::FixedBitSet;

use crate::dataset::ItemKey;
use crate::erasure::Served;
use crate::models::Model;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scored {
    pub item: ItemKey,
    pub score: f32,
}

/// The items that a list may be drawn from.
pub trait Shelf: Sync {
    /// One more than the highest item key.
    fn items(&self) -> usize;

    fn offers(&self, item: ItemKey) -> bool;

    /// Decides between equal scores.
    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering;
}

/// This many items, in the order of their keys.
pub struct Everything(pub usize);

impl Shelf for Everything {
    fn items(&self) -> usize {
        self.0
    }

    fn offers(&self, _: ItemKey) -> bool {
        true
    }

    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering {
        left.cmp(&right)
    }
}

/// A list in the making. What it ends with does not depend on the order of the offers.
pub struct Top<'a> {
    k: usize,
    shelf: &'a dyn Shelf,
    left_out: FixedBitSet,
    kept: Vec<Scored>,
    /// No lower score can enter the list.
    bar: f32,
}

impl<'a> Top<'a> {
    /// `k` is at least 1.
    pub fn new(k: usize, shelf: &'a dyn Shelf) -> Self {
        let (left_out, kept) =
            (FixedBitSet::with_capacity(shelf.items()), Vec::with_capacity(2 * k.min(shelf.items())));
        Self { k, shelf, left_out, kept, bar: f32::MIN }
    }

    pub fn without(mut self, items: &[ItemKey]) -> Self {
        let known = self.left_out.len();
        items.iter().filter(|item| item.row() < known).for_each(|item| self.left_out.insert(item.row()));
        self
    }

    /// How many items it will keep.
    pub fn length(&self) -> usize {
        self.k
    }

    #[inline]
    pub fn admits(&self, item: ItemKey) -> bool {
        !self.left_out.contains(item.row()) && self.shelf.offers(item)
    }

    /// A score that is not finite is never listed.
    pub fn offer(&mut self, item: ItemKey, score: f32) {
        if score >= self.bar && score.is_finite() && self.admits(item) {
            // Adding zero turns -0 into 0, so that the two tie.
            self.kept.push(Scored { item, score: score + 0.0 });
            if self.kept.len() == 2 * self.k {
                self.bar = self.kept.select_nth_unstable_by(self.k - 1, best_first(self.shelf)).1.score;
                self.kept.truncate(self.k);
            }
        }
    }

    /// `scores` is indexed by item key; only the items that `known` accepts take part.
    pub fn offer_all(&mut self, scores: impl IntoIterator<Item = f32>, known: impl Fn(usize) -> bool) {
        for (row, score) in scores.into_iter().enumerate() {
            if score >= self.bar && known(row) {
                self.offer(ItemKey::at(row), score);
            }
        }
    }

    /// Scores each item by its share of the `users`. An item that nobody has is left out.
    pub fn most_popular(mut self, counts: &[u32], users: usize) -> Vec<Scored> {
        self.offer_all(counts.iter().map(|&count| count as f32 / users as f32), |row| counts[row] > 0);
        self.finish()
    }

    pub fn finish(mut self) -> Vec<Scored> {
        self.kept.sort_unstable_by(best_first(self.shelf));
        self.kept.truncate(self.k);
        self.kept
    }
}

fn best_first(shelf: &dyn Shelf) -> impl Fn(&Scored, &Scored) -> Ordering {
    |left, right| right.score.total_cmp(&left.score).then_with(|| shelf.order(left.item, right.item))
}

/// The model's `k` best items that are not `seen`, for measurements: no item is hidden or filtered.
pub fn recommend(model: &Model, user: &Served, seen: &[ItemKey], k: usize) -> Vec<Scored> {
    let shelf = Everything(model.item_vectors().rows());
    let mut tops = [Top::new(k, &shelf).without(seen)];
    model.score(std::slice::from_ref(user), &mut tops);
    let [top] = tops;
    top.finish()
}

pub fn items_of(list: &[Scored]) -> Vec<ItemKey> {
    list.iter().map(|one| one.item).collect()
}

#[cfg(test)]
mod tests {
    use std::cmp::Reverse;

    use super::*;
    use crate::numeric::Draws;

    #[test]
    fn the_top_is_the_start_of_the_full_order() {
        let mut draws = Draws::new(0);
        for _ in 0..300 {
            let scores: Vec<f32> = (0..draws.below(40)).map(|_| draws.below(7) as f32 - 3.0).collect();
            let seen: Vec<ItemKey> = (0..draws.below(12)).map(|_| ItemKey::at(draws.below(45))).collect();
            let (k, shelf) = (1 + draws.below(45), Everything(scores.len()));
            let mut expected: Vec<ItemKey> = (0..scores.len()).map(ItemKey::at).collect();
            expected.retain(|item| !seen.contains(item));
            expected.sort_by_key(|item| Reverse(scores[item.row()] as i32));
            expected.truncate(k);
            let mut order: Vec<usize> = (0..scores.len()).collect();
            draws.shuffle(&mut order);
            let mut top = Top::new(k, &shelf).without(&seen);
            order.into_iter().for_each(|row| top.offer(ItemKey::at(row), scores[row]));
            assert_eq!(items_of(&top.finish()), expected);
        }
    }

    #[test]
    fn scores_that_are_not_finite_are_never_listed() {
        let mut top = Top::new(4, &Everything(4));
        top.offer_all([f32::NAN, f32::INFINITY, -1.0, f32::NEG_INFINITY], |_| true);
        assert_eq!(top.finish(), [Scored { item: ItemKey(2), score: -1.0 }]);
    }
}
