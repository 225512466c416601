//! Stretches of histories in which each item is to predict the next.

use recuse_compute::{TensorRng, floats, indices};
use recuse_core::dataset::{Histories, ItemKey, UserKey};
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::order::order_matters;

/// A window is this many times as long as the mean history, within its bounds, so that little of it is padding.
const LENGTH_FACTOR: f64 = 1.25;
const MIN_LENGTH: usize = 10;
const DROPOUT: f64 = 0.15;
/// How the windows of one data set are drawn.
#[derive(Clone, Copy)]
pub struct WindowShape {
    pub length: usize,
    /// Where the order says nothing, each draw shuffles the history anew. A network would learn the noise otherwise.
    shuffled: bool,
}

/// One window for each user of a batch. A short one is padded at its end.
pub struct Windows {
    pub length: usize,

    /// Each is one longer than what is read of it: its last item is only predicted.
    pub items: Vec<Vec<ItemKey>>,
    /// Those of the items.
    pub weights: Vec<Vec<f32>>,
}

impl WindowShape {
    /// Where the order says nothing, an old item counts as much as a new one, so a window may be longer.
    pub fn new(train: &Histories, longest_in_order: usize, longest_shuffled: usize) -> Self {
        let shuffled = !order_matters(train);
        let longest = if shuffled { longest_shuffled } else { longest_in_order };
        let mean = train.interactions() as f64 / train.active_users() as f64;
        Self { length: ((mean * LENGTH_FACTOR) as usize).clamp(MIN_LENGTH, longest), shuffled }
    }

    pub fn draw(self, train: &Histories, users: &[UserKey], rng: &mut Rng) -> Windows {
        let items: Vec<_> = users.iter().map(|&user| self.stretch(train.of(user), rng)).collect();
        let weights_of = |(&user, items): (&UserKey, &Vec<ItemKey>)| {
            let history = train.weighted(user);
            items.iter().map(|&item| history.weight(item)).collect()
        };
        Windows { length: self.length, weights: users.iter().zip(&items).map(weights_of).collect(), items }
    }

    fn stretch(self, history: &[ItemKey], rng: &mut Rng) -> Vec<ItemKey> {
        let size = self.length + 1;
        if self.shuffled {
            return rng.distinct(size, history.len()).map(|place| history[place]).collect();
        } else if history.len() <= size {
            return history.to_vec();
        }
        // Windows that overhang an end are cut or moved back, so the first and the newest items get their turn.
        let end = (2 + rng.below(history.len() + self.length)).min(history.len());
        history[end.saturating_sub(size)..end].to_vec()
    }
}

impl Windows {
    /// windows x (length + 1) x dim.
    pub fn look_up(&self, table: &Tensor) -> Tensor {
        let padded = |items: &[ItemKey]| -> Vec<usize> {
            (0..=self.length).map(|place| items.get(place).map_or(0, |item| item.row())).collect()
        };
        let rows = indices(self.items.iter().flat_map(|items| padded(items)));
        table.index_select(0, &rows).view([self.items.len() as i64, self.length as i64 + 1, -1])
    }

    /// windows x length: the weights from the position `start` on, with 0 for the padding.
    pub fn weights_from(&self, start: usize) -> Tensor {
        let padded = self
            .weights
            .iter()
            .flat_map(|own| (start..start + self.length).map(|place| own.get(place).copied().unwrap_or(0.0)));
        floats(&padded.collect::<Vec<_>>()).view([-1, self.length as i64])
    }

    /// What a network reads of the vectors that were looked up.
    pub fn inputs(&self, vectors: &Tensor, rng: &mut Rng) -> Tensor {
        let inputs = vectors.slice(1, 0, -1, 1);
        let kept = rng.uniforms(inputs.numel() as i64).view_as(&inputs).ge(DROPOUT);
        inputs * (kept * (self.weights_from(0).unsqueeze(2) / (1.0 - DROPOUT)))
    }

    /// Of a network's outputs, each user's last one that is no padding.
    pub fn latest(&self, outputs: &Tensor) -> Tensor {
        let ends = self.items.iter().enumerate().map(|(row, items)| row * self.length + items.len().saturating_sub(2));
        outputs.flatten(0, 1).index_select(0, &indices(ends))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn histories_are_shuffled_if_their_order_is_noise_or_only_that_of_a_file() {
        let mut rng = Rng::new(0);
        let rising = (0..300).map(|user| (0..20).map(|step| ItemKey((user + step) % 100)).collect()).collect();
        let random = (0..300).map(|_| rng.distinct(20, 100).map(ItemKey::at).collect()).collect();
        let rising = Histories::new(rising, 100);
        let all = [rising.clone(), rising.with_untimed(true), Histories::new(random, 100)];
        assert_eq!(all.map(|train| WindowShape::new(&train, 40, 40).shuffled), [false, true, true]);
    }
}
