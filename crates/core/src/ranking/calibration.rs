//! Re-ranks the start of a list, so that its items are about as popular as a target.
//!
//! Each place goes to the item with the best balance of its score and of how far the list so far
//! would then be from the target. So a shorter list is the start of a longer one.

use serde::{Deserialize, Serialize};

use super::popularity::Popularity;
use super::top_k::Scored;
use crate::dataset::ItemKey;
use crate::error::Result;

/// The best this many items are re-ranked among themselves, whatever the length of the list.
pub const CALIBRATION_POOL: usize = 100;

/// From 0, which changes nothing, to 1, which looks at popularity alone.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(value_type = f64))]
#[serde(try_from = "f64")]
pub struct Strength(f64);

impl Strength {
    pub const NONE: Self = Self(0.0);
}

impl TryFrom<f64> for Strength {
    type Error = String;

    fn try_from(value: f64) -> Result<Self, String> {
        (0.0..=1.0).contains(&value).then_some(Self(value)).ok_or_else(|| format!("expected 0 to 1, not {value}"))
    }
}

impl std::str::FromStr for Strength {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.parse::<f64>().map_err(|cause| cause.to_string())?.try_into()
    }
}

#[derive(Clone, Copy)]
pub struct Calibration<'a> {
    popularity: Popularity<'a>,
    typical: f64,
    strength: f64,
}

impl<'a> Calibration<'a> {
    pub fn new(popularity: Popularity<'a>, Strength(strength): Strength) -> Self {
        Self { popularity, typical: popularity.typical(), strength }
    }

    /// Fills the first `places` of `list`, which is best first. The target is the mean popularity of
    /// `profile`, or if that is empty, everyone's.
    pub fn apply(&self, list: &mut [Scored], places: usize, profile: &[ItemKey]) {
        let target = self.popularity.mean(profile).unwrap_or(self.typical);
        let size = list.len().min(CALIBRATION_POOL);
        let pool = &mut list[..size];
        let (Some(best), Some(worst)) = (pool.first(), pool.last()) else { return };
        // Both terms are made free of units: by the spread of the scores, and by a typical popularity.
        let per_score = (1.0 - self.strength) / (f64::from(best.score) - f64::from(worst.score)).max(1e-30);
        let per_popularity = self.strength / self.typical.max(1e-30);
        let mut excess = 0.0;
        for place in 0..size.min(places) {
            let with = |one: &Scored| excess + self.popularity.of(one.item) - target;
            let loss = |one: &Scored| per_popularity * with(one).abs() - per_score * f64::from(one.score);
            let chosen = (place..size).min_by(|&a, &b| loss(&pool[a]).total_cmp(&loss(&pool[b]))).unwrap_or(place);
            excess = with(&pool[chosen]);
            pool[place..=chosen].rotate_right(1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_moves_towards_the_profile_as_the_strength_grows() {
        // Everyone's typical popularity is 0.66; the list starts with the two popular items.
        let popularity = Popularity { counts: &[9, 8, 2, 1, 2], users: 10 };
        let order = |strength, profile: u32| {
            let mut list =
                [(0, 4.0), (1, 3.9), (2, 3.0), (3, 1.0)].map(|(item, score)| Scored { item: ItemKey(item), score });
            Calibration::new(popularity, Strength(strength)).apply(&mut list, 4, &[ItemKey(profile)]);
            list.map(|one| one.item.0)
        };
        assert_eq!(order(0.0, 4), [0, 1, 2, 3]);
        assert_eq!(order(0.3, 4), [2, 1, 0, 3]);
        assert_eq!(order(1.0, 4), [2, 3, 1, 0]);
        assert_eq!(order(0.3, 0), [0, 1, 2, 3], "a user who likes popular items keeps them");
    }
}
