use crate::dataset::ItemKey;
use crate::numeric::mean;

/// The share of users who have each item.
#[derive(Clone, Copy)]
pub struct Popularity<'a> {
    /// Indexed by item key.
    pub counts: &'a [u32],
    /// The users who have any item.
    pub users: usize,
}

impl Popularity<'_> {
    pub fn of(self, item: ItemKey) -> f64 {
        f64::from(self.counts[item.row()]) / self.users.max(1) as f64
    }

    pub fn mean(self, items: &[ItemKey]) -> Option<f64> {
        mean(items.iter().map(|&item| self.of(item)))
    }

    /// The mean popularity of an interaction's item.
    pub fn typical(self) -> f64 {
        let total = |power| self.counts.iter().map(|&count| f64::from(count).powi(power)).sum::<f64>();
        total(2) / (total(1) * self.users as f64).max(1.0)
    }
}
