//! The sampled softmax over the next item, with the logQ correction (Bengio and Senécal 2008).
//!
//! A step's cost and memory do not depend on the size of the catalogue.

use recuse_compute::floats;
use recuse_core::dataset::{Histories, ItemKey};
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::batch::{TrainingBatch, WINDOWS_PER_GROUP};
use super::windows::Windows;

const NEGATIVES: usize = 256;
/// Added to the logit of an item that the user has, which no list of theirs would hold.
const MASKED: f32 = -100.0;

/// Draws items by the root of their popularity: popular ones are the hard negatives, and rare ones still get their turn.
pub struct SampledSoftmax {
    items: Vec<ItemKey>,
    /// The running total of their weights.
    totals: Vec<f64>,
}

/// An item, and what to add to its logit for how often it is drawn.
type Negative = (ItemKey, f32);

impl SampledSoftmax {
    pub fn new(train: &Histories) -> Self {
        let mut total = 0.0;
        let counted = (0..).map(ItemKey).zip(train.item_counts()).filter(|&(_, count)| count > 0);
        let (items, totals) = counted
            .map(|(item, count)| {
                total += f64::from(count).sqrt();
                (item, total)
            })
            .unzip();
        Self { items, totals }
    }

    /// A small catalogue is taken whole.
    fn draw(&self, rng: &mut Rng) -> Vec<Negative> {
        if self.items.len() <= NEGATIVES {
            return self.items.iter().map(|&item| (item, 0.0)).collect();
        }

        // One draw from each of equal parts of the weight, which has less variance than independent draws.
        let part = self.totals[self.totals.len() - 1] / NEGATIVES as f64;
        let draw = |number: usize| {
            let point = (number as f64 + f64::from(rng.uniform())) * part;
            let place = self.totals.partition_point(|&total| total < point).min(self.items.len() - 1);
            let weight = self.totals[place] - place.checked_sub(1).map_or(0.0, |before| self.totals[before]);
            (self.items[place], (part / weight).ln() as f32)
        };
        (0..NEGATIVES).map(draw).collect()
    }

    /// The mean cross-entropy, by the weight of what is predicted. `outputs` are the users after each position, and `look_up`
    /// gives the vectors that items are scored by.
    pub fn loss(
        &self,
        batch: TrainingBatch,
        windows: &Windows,
        outputs: &Tensor,
        look_up: impl Fn(&[usize]) -> Tensor,
    ) -> Tensor {
        let groups: Vec<_> = batch.users.chunks(WINDOWS_PER_GROUP).map(|_| self.draw(batch.rng)).collect();
        let count = groups[0].len() as i64;
        let rows: Vec<_> = groups.iter().flatten().map(|(item, _)| item.row()).collect();
        let negatives = look_up(&rows).view([groups.len() as i64, count, -1]);

        let by_group = outputs.reshape([groups.len() as i64, -1, outputs.size()[2]]);
        let logits = by_group.bmm(&negatives.transpose(1, 2)).view([-1, windows.length as i64, count]);
        let logits = logits + floats(&corrections(&batch, &groups)).view([-1, 1, count]);
        // Faster than `logsumexp`, forwards and backwards.
        let others = logits.select(2, 0) - logits.log_softmax(2, None).select(2, 0);
        let own = (outputs * windows.vectors_from(1, &look_up)).sum_dim_intlist(2, false, None);

        let weights = windows.weights_from(1).view(-1);
        (others - own).softplus().view(-1).dot(&weights) / weights.sum(None).clamp_min(1.0)
    }
}

/// For each user, and each negative of their group.
fn corrections(batch: &TrainingBatch, groups: &[Vec<Negative>]) -> Vec<f32> {
    let mut is_own = vec![false; batch.train.items()];
    let mut corrections = Vec::new();
    for (place, &user) in batch.users.iter().enumerate() {
        let history = batch.train.of(user);
        history.iter().for_each(|item| is_own[item.row()] = true);
        let negatives = groups[place / WINDOWS_PER_GROUP].iter();
        corrections.extend(negatives.map(|&(item, correction)| if is_own[item.row()] { MASKED } else { correction }));
        history.iter().for_each(|item| is_own[item.row()] = false);
    }
    corrections
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_corrected_sample_has_the_full_softmaxs_denominator_for_its_mean() {
        // Item n has 1 + n / 20 users, and the logit n / 500.
        let rows = (0..50).map(|user| (20 * user..1000).map(ItemKey).collect()).collect();
        let softmax = SampledSoftmax::new(&Histories::new(rows, 1000));
        let term = |item: u32, correction: f32| f64::from(item as f32 / 500.0 + correction).exp();

        let mut rng = Rng::new(0);
        let draws = (0..200).flat_map(|_| softmax.draw(&mut rng));
        let sampled: f64 = draws.map(|(item, correction)| term(item.0, correction) / 200.0).sum();
        let full: f64 = (0..1000).map(|item| term(item, 0.0)).sum();
        assert!((sampled / full - 1.0).abs() < 0.002, "{sampled} against {full}");
    }
}
