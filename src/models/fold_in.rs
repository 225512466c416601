//! A vector for a user who came after the training, from their history alone.
//!
//! It is a ridge regression from the sum of a history's item vectors to the user's vector, fitted on
//! the model's own users. So it works for any model, imported ones too, and its vectors lie where
//! the model's own do, which is where the erasure modules were fitted.

use tch::Kind;

use super::Model;
use crate::dataset::{Histories, ItemKey};
use crate::error::Result;
use crate::numeric::{Dense, Draws, Layer, Matrix, Weights, ridge};

const MOST_USERS: usize = 20_000;
/// As a share of each input's variance.
const PENALTY: f64 = 1e-3;
const NAME: &str = "fold_in";

#[derive(Clone, Debug, PartialEq)]
pub struct FoldIn(Layer);

/// The sum of the known items' vectors over their number and over its root, then one over that root.
fn inputs(model: &Model, history: &[ItemKey]) -> Option<Vec<f32>> {
    let items = model.item_vectors();
    let (mut sum, mut count) = (vec![0.0; items.width()], 0.0f32);
    for &item in history.iter().filter(|&&item| model.scorer().knows(item)) {
        sum.iter_mut().zip(items.row(item.row())).for_each(|(sum, value)| *sum += value);
        count += 1.0;
    }
    let scaled = [count, count.sqrt()].into_iter().flat_map(|divisor| sum.iter().map(move |value| value / divisor));
    (count > 0.0).then(|| scaled.chain([count.sqrt().recip()]).collect())
}

impl FoldIn {
    /// `None` if no user has both a vector and a known item.
    pub fn fit(model: &Model, histories: &Histories) -> Option<Self> {
        let (mut draws, mut rows, mut targets) = (Draws::new(0), Vec::new(), Vec::new());
        for (user, vector) in model.users().step_by(model.users().count().div_ceil(MOST_USERS).max(1)) {
            // Newcomers have short histories, so each user also teaches with a part of theirs.
            let mut history = histories.of(user).to_vec();
            draws.shuffle(&mut history);
            let short = (history.len() as f32).powf(draws.uniform()) as usize;
            for row in [history.len(), short.min(history.len())].map(|length| inputs(model, &history[..length])) {
                targets.extend(row.as_ref().map(|_| vector));
                rows.extend(row);
            }
        }
        let [inputs, targets] =
            [Matrix::from_rows(rows.first()?.len(), rows), Matrix::from_rows(model.width(), targets)]
                .map(|matrix| matrix.tensor().to_kind(Kind::Double));
        let (input_mean, target_mean) = (inputs.mean_dim(0, true, None), targets.mean_dim(0, true, None));
        let scale = inputs.std_dim(0, false, true).maximum(&(input_mean.abs() * 1e-3)).clamp_min(1e-20);
        let design = (&inputs - &input_mean) / &scale;
        let solved = ridge(&design.tr().mm(&design), PENALTY * design.size()[0] as f64, &design.tr().mm(&targets));
        let weight = solved.tr() / scale;
        Some(Self(Dense { bias: target_mean - input_mean.mm(&weight.tr()), weight }.freeze()))
    }

    /// `None` if the model knows none of the items.
    pub fn vector(&self, model: &Model, history: &[ItemKey]) -> Option<Vec<f32>> {
        inputs(model, history).map(|inputs| self.0.forward(&inputs))
    }

    pub fn save(&self, weights: &mut Weights) {
        self.0.save(NAME, weights);
    }

    pub fn load(weights: &mut Weights, user_width: usize, item_width: usize) -> Result<Option<Self>> {
        let stored = weights.has(&format!("{NAME}.weight"));
        stored.then(|| Layer::load(NAME, 2 * item_width + 1, Some(user_width), weights).map(Self)).transpose()
    }
}
