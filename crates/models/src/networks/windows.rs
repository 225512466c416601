//! Stretches of histories in which each item is to predict the next.

use recuse_compute::{TensorRng, floats, indices};
use recuse_core::dataset::{Histories, History, Input, ItemKey, MAX_DISLIKES, UserKey};
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::order::order_matters;
use crate::encoders::MAX_LOOKBACK;

/// A window is this many times as long as the mean history, within its bounds, so that little of it is padding.
const LENGTH_FACTOR: f64 = 1.25;
const MIN_LENGTH: usize = 10;
const DROPOUT: f64 = 0.15;
/// This share of the windows is the end of a history, which is where lists are asked for.
const SHARE_OF_ENDS: f64 = 0.1;
/// This share is read as if the history began in its middle, as that of a visitor who follows a link does.
const SHARE_OF_LATE_STARTS: f64 = 0.2;

/// How the windows of one data set are drawn.
#[derive(Clone, Copy)]
pub struct WindowShape {
    pub length: usize,
    /// Where the order says nothing, each draw shuffles the history anew. A network would learn the noise otherwise.
    pub shuffled: bool,
}

/// One window for each user of a batch. A short one is padded at its end.
pub struct Windows {
    pub length: usize,
    pub all: Vec<Window>,
}

pub struct Window {
    /// Oldest first, with their weights. There is one more than is read: the last is only predicted.
    pub likes: Vec<(Input, f32)>,
    /// Each with how many of `likes` came before it.
    pub dislikes: Vec<(ItemKey, usize)>,
}

impl Window {
    /// The first `size` likes of `inputs`, which are newest first, with the dislikes before the newest of them.
    pub fn of(inputs: impl Iterator<Item = Input>, size: usize, history: History) -> Self {
        let mut likes = Vec::with_capacity(size);
        let mut dislikes = Vec::new();
        for input in inputs.skip_while(|input| !input.is_liked) {
            match input.is_liked {
                true if likes.len() == size => break,
                true => likes.push((input, history.weight(input.item))),
                false => dislikes.extend((dislikes.len() < MAX_DISLIKES).then_some((input.item, likes.len()))),
            }
        }
        likes.reverse();
        dislikes.iter_mut().for_each(|(_, later_likes)| *later_likes = likes.len() - *later_likes);
        Self { likes, dislikes }
    }

    /// As if nothing had come before the like at the position `start`.
    fn begin_at(&mut self, start: usize) {
        self.likes.drain(..start);
        self.likes.iter_mut().take(1).for_each(|(first, _)| first.gap = first.gap.and(Some(Input::FIRST_GAP)));
        self.dislikes.retain(|&(_, earlier_likes)| earlier_likes > start);
        self.dislikes.iter_mut().for_each(|(_, earlier_likes)| *earlier_likes -= start);
    }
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
        Windows {
            length: self.length,
            all: users.iter().map(|&user| self.stretch(train.weighted(user), rng)).collect(),
        }
    }

    fn stretch(self, history: History, rng: &mut Rng) -> Window {
        let size = self.length + 1;
        let items = history.items;
        if self.shuffled {
            let mut inputs: Vec<_> = history.newest(MAX_LOOKBACK).backwards().collect();
            rng.shuffle(&mut inputs);
            return Window::of(inputs.into_iter(), size, history);
        }
        let end = match items.len() <= size || rng.bernoulli(SHARE_OF_ENDS) {
            true => items.len(),
            // Windows that overhang an end are cut or moved back, so the first and the newest items get their turn.
            false => (2 + rng.below(items.len() + self.length)).min(items.len()),
        };
        let mut window = Window::of(History { items: &items[..end], ..history }.backwards(), size, history);
        if rng.bernoulli(SHARE_OF_LATE_STARTS) {
            // A full window starts at a random place already.
            let starts = if end > size { 1 } else { window.likes.len().max(2) - 1 };
            window.begin_at(rng.below(starts));
        }
        window
    }
}

impl Windows {
    /// For each window, `length` positions from `start` on. `None` is padding.
    pub fn positions_from(&self, start: usize) -> impl Iterator<Item = Option<(Input, f32)>> {
        let places = start..start + self.length;
        self.all.iter().flat_map(move |window| places.clone().map(|place| window.likes.get(place).copied()))
    }

    /// windows x length x dim: the items from the position `start` on, as `look_up` gives their rows.
    pub fn vectors_from(&self, start: usize, look_up: impl Fn(&[usize]) -> Tensor) -> Tensor {
        let rows: Vec<_> =
            self.positions_from(start).map(|like| like.map_or(0, |(input, _)| input.item.row())).collect();
        look_up(&rows).view([self.all.len() as i64, self.length as i64, -1])
    }

    /// windows x length: the weights from the position `start` on, with 0 for the padding.
    pub fn weights_from(&self, start: usize) -> Tensor {
        let weights: Vec<_> = self.positions_from(start).map(|like| like.map_or(0.0, |(_, weight)| weight)).collect();
        floats(&weights).view([-1, self.length as i64])
    }

    /// What a network reads of the first positions' `vectors`: each by its weight, and with dropout.
    pub fn inputs(&self, vectors: &Tensor, rng: &mut Rng) -> Tensor {
        let kept = rng.uniforms(vectors.numel() as i64).view_as(vectors).ge(DROPOUT);
        vectors * (kept * (self.weights_from(0).unsqueeze(2) / (1.0 - DROPOUT)))
    }

    /// Of a network's outputs, each user's last one that is no padding.
    pub fn latest(&self, outputs: &Tensor) -> Tensor {
        let ends = self.all.iter().enumerate().map(|(row, one)| row * self.length + one.likes.len().saturating_sub(2));
        outputs.flatten(0, 1).index_select(0, &indices(ends))
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use recuse_core::dataset::{Feedback, Step};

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

    #[test]
    fn a_short_history_is_also_read_as_if_it_began_at_each_later_like() {
        let step = |item: u32| Step::of(Feedback::like(ItemKey(item), i64::from(item) * 60_000_000), item != 2);
        let liked = [0, 1, 3, 4].map(ItemKey).to_vec();
        let train = Histories::new(vec![liked], 5).with_steps(vec![(0..5).map(step).collect()]);
        let windows = WindowShape { length: 10, shuffled: false }.draw(&train, &[UserKey(0); 100], &mut Rng::new(0));

        assert!(windows.all.iter().all(|window| window.likes[0].0.gap == Some(Input::FIRST_GAP)));
        let start = |window: &Window| (window.likes[0].0.item.0, window.dislikes.clone());
        let starts = windows.all.iter().map(start).sorted().dedup().collect_vec();
        assert_eq!(starts, [(0, vec![(ItemKey(2), 2)]), (1, vec![(ItemKey(2), 1)]), (3, vec![])]);
    }
}
