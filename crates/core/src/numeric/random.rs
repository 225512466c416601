use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, StandardNormal};

/// A job's own seeded randomness. libtorch's generator is global, so jobs would disturb each other.
pub struct Rng(ChaCha8Rng);

impl Rng {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    /// Seeded by the operating system, and never stored: nobody can draw the same again.
    pub fn secret() -> Self {
        Self(ChaCha8Rng::from_seed(rand::random()))
    }

    pub fn bernoulli(&mut self, probability: f64) -> bool {
        self.0.random_bool(probability)
    }

    /// `count` different numbers below `bound`, in a random order.
    pub fn distinct(&mut self, count: usize, bound: usize) -> impl Iterator<Item = usize> + use<> {
        rand::seq::index::sample(&mut self.0, bound, count.min(bound)).into_iter()
    }

    /// How many of `trials` succeed.
    pub fn binomial(&mut self, trials: usize, probability: f64) -> usize {
        self.0.sample(Binomial::new(trials as u64, probability).expect("a probability is from 0 to 1")) as usize
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.random_range(0..bound)
    }

    pub fn uniform(&mut self) -> f32 {
        self.0.random()
    }

    pub fn normal(&mut self) -> f32 {
        self.0.sample(StandardNormal)
    }

    pub fn shuffle<T>(&mut self, values: &mut [T]) {
        values.shuffle(&mut self.0);
    }
}

/// A salted hash (SplitMix64's finaliser). Stored audits depend on it, so it must never change.
pub fn mix(salt: u64, value: u64) -> u64 {
    let mut x = value.wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ salt;
    x = (x ^ (x >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    x = (x ^ (x >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    x ^ (x >> 31)
}
