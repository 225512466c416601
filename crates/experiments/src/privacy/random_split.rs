use recuse_core::dataset::{Histories, Split, Withheld};
use recuse_core::numeric::Rng;

/// The privacy study's split: each user's items at random, 60% to train on, 20% to validate and 20% to test.
pub struct RandomSplit {
    pub train: Histories,
    pub validation: Histories,
    pub test: Histories,
}

impl RandomSplit {
    pub fn new(histories: &Histories, seed: u64) -> Self {
        let mut rng = Rng::new(seed);
        let mut parts = [const { Vec::new() }; 3];
        for (_, items) in histories.iter() {
            let fifth = (items.len() + 2) / 5;
            let mut items = items.to_vec();
            rng.shuffle(&mut items);
            parts[2].push(items.split_off(items.len() - fifth));
            parts[1].push(items.split_off(items.len() - fifth));
            parts[0].push(items);
        }
        let [train, validation, test] = parts.map(|rows| Histories::new(rows, histories.items()));
        Self { train, validation, test }
    }

    /// For training on `train`, which may be a noisy copy. Early stopping takes one validation item from each user.
    pub fn split(&self, train: Histories) -> Split {
        let withheld = self.validation.iter().filter_map(|(user, items)| {
            Some(Withheld { user, validation: *items.first()?, test: *self.test.of(user).first()? })
        });
        Split { train, withheld: withheld.collect() }
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use recuse_core::dataset::{ItemKey, UserKey};

    use super::*;

    #[test]
    fn every_item_lands_in_one_portion_and_short_histories_keep_something_to_train_on() {
        let rows = [1, 2, 3, 10, 23].map(|length| (0..length).map(ItemKey).collect_vec());
        let parts = RandomSplit::new(&Histories::new(rows.to_vec(), 23), 0);
        let sizes = |part: &Histories| part.iter().map(|(_, items)| items.len()).collect_vec();
        assert_eq!((sizes(&parts.train), sizes(&parts.test)), (vec![1, 2, 1, 6, 13], vec![0, 0, 1, 2, 5]));
        let all = [&parts.train, &parts.validation, &parts.test].map(|part| part.of(UserKey(4))).concat();
        assert_eq!(all.into_iter().sorted().collect_vec(), rows[4]);
    }
}
