//! The items that may be among the best `k`, while each score is known only to lie between two bounds.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;

use crate::dataset::ItemKey;

pub struct Shortlist {
    k: usize,
    /// The `k` highest lower bounds.
    floors: BinaryHeap<Reverse<Bound>>,
    /// Each with its upper bound.
    items: Vec<(f64, ItemKey)>,
    threshold: f64,
}

#[derive(Clone, Copy)]
struct Bound(f64);

impl Ord for Bound {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Bound {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Bound {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Bound {}

impl Shortlist {
    /// `k` other items are known to score `threshold`.
    pub fn new(k: usize, threshold: f32) -> Self {
        Self { k, floors: BinaryHeap::with_capacity(k), items: Vec::with_capacity(256), threshold: threshold.into() }
    }

    /// `k` items are sure to score this much.
    pub fn threshold(&self) -> f64 {
        self.threshold
    }

    #[inline]
    pub fn add(&mut self, item: ItemKey, low: f64, high: f64) {
        self.items.push((high, item));
        self.raise(low);
    }

    /// Counts one more item that scores at least `low`.
    #[inline]
    fn raise(&mut self, low: f64) {
        if self.floors.len() < self.k {
            self.floors.push(Reverse(Bound(low)));
        } else if low > self.threshold
            && let Some(mut lowest) = self.floors.peek_mut()
        {
            *lowest = Reverse(Bound(low));
        }
        if let Some(Reverse(lowest)) = self.floors.peek().filter(|_| self.floors.len() == self.k) {
            self.threshold = self.threshold.max(lowest.0);
        }
    }

    /// Calls `score` for every item that could be among the best. Each exact score may rule others out.
    pub fn settle(mut self, mut score: impl FnMut(ItemKey) -> f32) {
        let mut items = std::mem::take(&mut self.items);
        items.retain(|&(high, _)| high >= self.threshold);
        items.sort_unstable_by(|left, right| right.0.total_cmp(&left.0));
        self.floors.clear();
        for (high, item) in items {
            if high < self.threshold {
                break;
            }
            let exact = score(item);
            if exact.is_finite() {
                self.raise(exact.into());
            }
        }
    }
}
