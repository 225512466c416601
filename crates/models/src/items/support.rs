//! How far each item's vector can be trusted, by how many users it was learnt from.

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::numeric::Weights;

/// A vector that was learnt from so many users is trusted in full.
const ENOUGH_USERS: u8 = 10;

/// Each item's users, up to `ENOUGH_USERS`. The default trusts every vector, as for a model that was trained elsewhere.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Support(Vec<u8>);

impl Support {
    /// That in a vector that no user has had a part in.
    pub const LEAST_TRUST: f32 = 1.0 / (ENOUGH_USERS + 1) as f32;

    pub fn of(counts: &[u32]) -> Self {
        Self(counts.iter().map(|&users| users.min(ENOUGH_USERS.into()) as u8).collect())
    }

    /// From `LEAST_TRUST` to 1.
    pub fn trust(&self, item: ItemKey) -> f32 {
        self.0.get(item.row()).map_or(1.0, |&users| f32::from(users + 1) / f32::from(ENOUGH_USERS + 1))
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_bytes("support", self.0.clone());
    }

    /// `None` for a model of stored format 3 or earlier.
    pub fn load(weights: &mut Weights) -> Result<Option<Self>> {
        let counts = weights.has("support").then(|| weights.take_bytes("support")).transpose()?;
        Ok(counts.map(|counts| Self(counts.into_iter().map(|users| users.min(ENOUGH_USERS)).collect())))
    }
}
