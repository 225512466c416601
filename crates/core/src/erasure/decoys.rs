//! Unseen items that a user's lists leave out beside the seen ones, so that what is missing says little.
//!
//! Each popular item has a chance for each user, from their profile and the length of their
//! history. It is a decoy if a keyed hash of the two falls under that chance. So it does not depend on
//! the length of a list, its pages or its filters, and asking again averages nothing away.

use foldhash::fast::FixedState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::dataset::{Histories, ItemKey, UserVectors};
use crate::error::{Code, Result};
use crate::numeric::{Layer, Matrix, Mlp, Weights, dot, mix};

const PREFIX: &str = "decoys.";

/// Whoever knows it can tell that an item with a high draw was really seen. One key serves a database
/// for good: with a new draw for each model, only the seen items would be missing from every list.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct DecoyKey([u32; 8]);

impl DecoyKey {
    /// No client has all the unerased vectors and histories, and this way the same data gives the same lists.
    pub fn derive(users: &UserVectors, histories: &Histories) -> Self {
        let mut hash = Sha256::new_with_prefix(PREFIX).chain_update(bytemuck::cast_slice(users.matrix().values()));
        histories.iter().flat_map(|(_, items)| items).for_each(|item| hash.update(item.0.to_le_bytes()));
        Self(bytemuck::pod_read_unaligned(&hash.finalize()))
    }
}

impl std::fmt::Debug for DecoyKey {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("DecoyKey(..)")
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Decoys {
    pub key: DecoyKey,
    /// From the profile and the log of the history's length to a user's features.
    pub features: Layer,
    /// From those to more features.
    pub network: Mlp,
    /// The items that can be decoys. Each list looks up about a hundred, hence the quick hash.
    pub items: IndexSet<ItemKey, FixedState>,
    /// A row for each of them, whose product with a user's code is the log odds.
    pub coefficients: Matrix,
}

/// One user's decoys. They may include items that the user has seen, which are left out anyway.
pub struct UserDecoys<'a> {
    decoys: &'a Decoys,
    /// The features, then the network's output.
    code: Vec<f32>,
    seed: u64,
}

impl Decoys {
    /// `identity` tells this user from all others, and `profile` is that of [`VectorSource`](crate::dataset::VectorSource).
    pub fn for_user(&self, identity: [u64; 2], profile: &[f32], history_length: usize) -> UserDecoys<'_> {
        let mut code = self.features.forward(&[profile, &[(history_length as f32).ln_1p()]].concat());
        code.extend(self.network.forward(&code));
        let hash = Sha256::new_with_prefix(bytemuck::bytes_of(&self.key.0)).chain_update(bytemuck::bytes_of(&identity));
        UserDecoys { decoys: self, code, seed: bytemuck::pod_read_unaligned(&hash.finalize()[..size_of::<u64>()]) }
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_u32("decoys.key", self.key.0.to_vec());
        self.features.save("decoys.features", weights);
        self.network.save(PREFIX, weights);
        weights.put_u32("decoys.items", self.items.iter().map(|item| item.0).collect());
        weights.put("decoys.coefficients", self.coefficients.clone());
    }

    /// `None` if `weights` has no decoys.
    pub fn load(weights: &mut Weights, dim: usize) -> Result<Option<Self>> {
        if !weights.has("decoys.key") {
            return Ok(None);
        }
        let key = weights.take_u32("decoys.key")?.try_into();
        let key = key.map(DecoyKey).map_err(|_| Code::Corrupt.because("the decoys' key is cut short"))?;
        let features = Layer::load("decoys.features", dim + 1, None, weights)?;
        let network = Mlp::load(PREFIX, features.outputs(), None, weights)?;
        let items: IndexSet<_, _> = weights.take_u32("decoys.items")?.into_iter().map(ItemKey).collect();
        let code = features.outputs() + network.output.outputs();
        let coefficients = weights.take("decoys.coefficients", Some(items.len()), Some(code))?;
        Ok(Some(Self { key, features, network, items, coefficients }))
    }
}

impl UserDecoys<'_> {
    pub fn withholds(&self, item: ItemKey) -> bool {
        self.decoys.items.get_index_of(&item).is_some_and(|row| self.draws(row))
    }

    pub fn all(&self) -> impl Iterator<Item = ItemKey> {
        (0..self.decoys.items.len()).filter(|&row| self.draws(row)).map(|row| self.decoys.items[row])
    }

    fn draws(&self, row: usize) -> bool {
        let odds = dot(&self.code, self.decoys.coefficients.row(row)).exp();
        let uniform = mix(self.seed, self.decoys.items[row].0.into()) as f32 / u64::MAX as f32;
        uniform < odds * (1.0 - uniform)
    }
}
