use itertools::Itertools;

use super::ids::{ItemKey, UserKey};

/// The interactions that a model's accuracy is measured on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holdout {
    /// In rising order, each user as often as they have items.
    users: Vec<UserKey>,
    items: Vec<ItemKey>,
    /// The model may have been trained on them, which flatters it.
    pub in_sample: bool,
}

impl Holdout {
    pub fn new(pairs: impl IntoIterator<Item = (UserKey, ItemKey)>, in_sample: bool) -> Self {
        let (users, items) = pairs.into_iter().sorted_unstable().dedup().unzip();
        Self { users, items, in_sample }
    }

    pub fn pairs(&self) -> impl Iterator<Item = (UserKey, ItemKey)> {
        self.users.iter().copied().zip(self.items.iter().copied())
    }

    pub fn users(&self) -> Vec<UserKey> {
        self.users.iter().copied().dedup().collect()
    }

    pub fn of(&self, user: UserKey) -> &[ItemKey] {
        &self.items
            [self.users.partition_point(|&other| other < user)..self.users.partition_point(|&other| other <= user)]
    }
}

/// The items of `history` that are not `withheld`.
pub fn without(history: &[ItemKey], withheld: &[ItemKey]) -> Vec<ItemKey> {
    history.iter().copied().filter(|item| !withheld.contains(item)).collect()
}
