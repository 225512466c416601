//! A vector for a user who came after the training, from their history alone.
//!
//! It is a ridge regression from the sum of a history's item vectors to the user's vector, fitted on
//! the model's own users. So it works for any model, imported ones too, and its vectors lie where
//! the model's own do, which is where the erasure modules were fitted.

use recuse_compute::{Dense, MatrixExt, ridge};
use recuse_core::dataset::{Histories, History, UserKey, UserVectors};
use recuse_core::error::Result;
use recuse_core::numeric::{Layer, Matrix, Rng, Weights, add_scaled};
use tch::Kind;

use crate::items::{ItemIndex, ItemVectors};

/// More users would not improve a regression this small.
const MAX_USERS: usize = 20_000;
/// As a share of each input's variance.
const PENALTY: f64 = 1e-3;
const LAYER: &str = "fold_in";

/// The default makes no vector.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FoldInEncoder {
    regression: Option<Layer>,
    /// The users who must not be folded in, in rising order.
    barred: Vec<u32>,
    /// The model has differential privacy, which a vector made from a stored history would not have.
    private: bool,
}

impl FoldInEncoder {
    pub fn fit(users: &UserVectors, items: &ItemIndex, histories: &Histories, barred: &[UserKey]) -> Self {
        let mut barred: Vec<u32> = barred.iter().map(|user| user.0).collect();
        barred.sort_unstable();
        let regression = examples(users, items, histories).map(|(inputs, targets)| regress(&inputs, &targets));
        Self { regression, barred, private: false }
    }

    /// From now on it encodes only the histories that callers send.
    pub fn for_private_model(self) -> Self {
        Self { private: true, ..self }
    }

    pub fn is_private(&self) -> bool {
        self.private
    }

    /// For a stored `user`'s history, or one that the caller sent. `None` if none of its items is known.
    pub fn encode(&self, items: &impl ItemVectors, user: Option<UserKey>, history: History) -> Option<Vec<f32>> {
        let barred = user.is_some_and(|user| self.private || self.barred.binary_search(&user.0).is_ok());
        let regression = self.regression.as_ref().filter(|_| !barred)?;
        Some(regression.forward(&features(items, history)?))
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_flag("private", self.private);
        weights.put_u32("unfolded", self.barred.clone());
        if let Some(regression) = &self.regression {
            regression.save(LAYER, weights);
        }
    }

    pub fn load(weights: &mut Weights, user_dim: usize, item_dim: usize) -> Result<Self> {
        let stored = weights.has(&format!("{LAYER}.weight"));
        let regression = stored.then(|| Layer::load(LAYER, 2 * item_dim + 1, Some(user_dim), weights)).transpose()?;
        Ok(Self { regression, barred: weights.take_u32("unfolded")?, private: weights.take_flag("private")? })
    }
}

/// The sum of the known items' vectors by weight, over their total weight and over its root, then one over that root.
fn features(items: &impl ItemVectors, history: History) -> Option<Vec<f32>> {
    let mut sum = Vec::new();
    let mut count = 0.0f32;
    for (vector, weight) in
        history.items.iter().filter_map(|&item| Some((items.vector_of(item)?, history.weight(item))))
    {
        sum.resize(vector.len(), 0.0);
        add_scaled(&mut sum, weight, vector);
        count += weight;
    }
    let scaled = [count, count.sqrt()].into_iter().flat_map(|divisor| sum.iter().map(move |value| value / divisor));
    (count > 0.0).then(|| scaled.chain([count.sqrt().recip()]).collect())
}

/// Features and the vectors that they should give. `None` if no user has both a vector and a known item.
fn examples(users: &UserVectors, items: &ItemIndex, histories: &Histories) -> Option<(Matrix, Matrix)> {
    let mut rng = Rng::new(0);
    let mut inputs = Vec::new();
    let mut targets = Vec::new();
    for (user, vector) in users.iter().step_by(users.keys().count().div_ceil(MAX_USERS).max(1)) {
        // Newcomers have short histories, so each user also teaches with a part of theirs.
        let mut history = histories.of(user).to_vec();
        rng.shuffle(&mut history);
        let short = (history.len() as f32).powf(rng.uniform()) as usize;
        for length in [history.len(), short.min(history.len())] {
            if let Some(row) = features(items, histories.weighing(user, &history[..length])) {
                inputs.push(row);
                targets.push(vector);
            }
        }
    }
    Some((Matrix::from_rows(inputs.first()?.len(), inputs), Matrix::from_rows(users.dim(), targets)))
}

fn regress(inputs: &Matrix, targets: &Matrix) -> Layer {
    let inputs = inputs.tensor().to_kind(Kind::Double);
    let targets = targets.tensor().to_kind(Kind::Double);
    let input_mean = inputs.mean_dim(0, true, None);
    let scale = inputs.std_dim(0, false, true).maximum(&(input_mean.abs() * 1e-3)).clamp_min(1e-20);
    let design = (&inputs - &input_mean) / &scale;

    let solved = ridge(&design.tr().mm(&design), PENALTY * design.size()[0] as f64, &design.tr().mm(&targets));
    let weight = solved.tr() / scale;
    Dense { bias: targets.mean_dim(0, true, None) - input_mean.mm(&weight.tr()), weight }.freeze()
}
