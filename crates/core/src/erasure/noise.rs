//! `dp`: each vector is clipped and given Gaussian noise, drawn once per user from a secret.
//!
//! One served vector is (epsilon, delta)-differentially private with respect to that user's base
//! vector. The centre and the radius are not private: they come from the fit users' vectors.

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha20Rng;
use rand_distr::StandardNormal;

use crate::dataset::{UserDigest, UserKey};
use crate::error::{Code, Result};
use crate::numeric::{Matrix, Weights, dot, mix};

/// What a vector's noise is drawn by. The same noise on two different vectors would cancel.
#[derive(Clone, Copy)]
pub enum NoiseKey {
    /// For the user's row of the model, which never changes.
    Stored(UserKey),
    /// For a vector that was made from a history; the user is `None` in an anonymous session.
    FoldedIn { vector_hash: u64, user: Option<UserDigest> },
}

impl NoiseKey {
    pub fn folded_in(vector: &[f32], user: Option<UserDigest>) -> Self {
        Self::FoldedIn { vector_hash: vector.iter().fold(0, |hash, value| mix(hash, value.to_bits().into())), user }
    }
}

impl From<UserKey> for NoiseKey {
    fn from(user: UserKey) -> Self {
        Self::Stored(user)
    }
}

#[derive(Clone, PartialEq)]
pub struct Noise {
    pub centre: Matrix,
    pub radius: f32,
    pub deviation: f32,
    /// Pulls the noisy vector back towards the centre, as the best linear estimate does. It costs no privacy.
    pub shrinkage: f32,
    /// Whoever knows it can subtract the noise. Without it, repeated calls would average the noise away.
    pub secret: [u32; 8],
}

impl Noise {
    /// No stored user's key is as high as a folded-in vector's stream.
    fn stream(key: NoiseKey) -> u64 {
        match key {
            NoiseKey::Stored(user) => user.0.into(),
            NoiseKey::FoldedIn { vector_hash, user } => {
                user.map_or([0; 2], UserDigest::words).into_iter().fold(vector_hash, mix) | 1 << 63
            }
        }
    }

    pub fn apply(&self, key: NoiseKey, vector: &mut [f32]) {
        let mut stream = ChaCha20Rng::from_seed(bytemuck::cast(self.secret));
        stream.set_stream(Self::stream(key));
        vector.iter_mut().zip(self.centre.values()).for_each(|(value, centre)| *value -= centre);
        let clip = (self.radius / dot(vector, vector).sqrt()).min(1.0);
        for (value, centre) in vector.iter_mut().zip(self.centre.values()) {
            *value =
                centre + self.shrinkage * (*value * clip + self.deviation * stream.sample::<f32, _>(StandardNormal));
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("centre", self.centre.clone());
        weights.put("scales", Matrix::new(3, 1, vec![self.radius, self.deviation, self.shrinkage]));
        weights.put_u32("secret", self.secret.to_vec());

        weights
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let scales = weights.take("scales", Some(3), Some(1))?;
        let [radius, deviation, shrinkage] = [0, 1, 2].map(|row| scales.values()[row]);
        let secret = weights
            .take_u32("secret")?
            .try_into()
            .map_err(|_| Code::Corrupt.because("the noise's secret is cut short"))?;
        Ok(Self { centre: weights.take("centre", Some(1), Some(dim))?, radius, deviation, shrinkage, secret })
    }
}

impl std::fmt::Debug for Noise {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Noise(..)")
    }
}
