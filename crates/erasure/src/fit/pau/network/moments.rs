//! The moments in which the classes are to agree.

use tch::Tensor;

/// `mean(t z z')` for each contrast `t`. The paper's rate gap is 0 exactly where these are.
/// `z` has a column of `mean_weight` added, so that they hold the means too.
pub fn second_moments(erased: &Tensor, contrasts: &Tensor, mean_weight: f64) -> Tensor {
    let rows = erased.pad([0, 1], "constant", mean_weight);
    (contrasts.unsqueeze(2) * rows.unsqueeze(1)).flatten(1, 2).tr().mm(&rows) / rows.size()[0] as f64
}

/// The recent batches' mean of a moment that is to become 0.
pub struct RunningMoment {
    mean: Option<Tensor>,
    /// A batch's share in it.
    rate: f64,
}

impl RunningMoment {
    pub fn new(rate: f64) -> Self {
        Self { mean: None, rate }
    }

    /// A term whose gradient is that of the moment's squared norm. The square of one batch's moment would be mostly
    /// sampling noise, so this multiplies it by that of the earlier batches.
    pub fn penalty(&mut self, of_batch: &Tensor) -> Tensor {
        let earlier = self.mean.take().unwrap_or_else(|| of_batch.zeros_like());
        self.mean = Some(earlier.lerp(&of_batch.detach(), self.rate));
        (earlier * of_batch).sum(None) * 2.0
    }
}
