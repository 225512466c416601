//! The experiments' preprocessing: users with the required labels, then the k-core.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Classes, Dataset, Histories, ItemKey, Label, UserKey};
use recuse_core::error::{Code, Result};

pub struct Preprocessing<'a> {
    /// The attributes to make classes of.
    pub attributes: &'a [AttributeName],
    /// A user who lacks any of these labels is dropped.
    pub required: &'a [AttributeName],
    /// Users and items with fewer interactions are dropped, until none is left to drop.
    pub core: usize,
    /// Only the users that it accepts have a say in which classes are rare.
    pub counts: fn(UserKey) -> bool,
}

/// A data set for experiments, with keys that have no gaps.
pub struct Preprocessed {
    pub histories: Histories,
    pub classes: BTreeMap<AttributeName, Classes>,
}

impl Preprocessed {
    pub fn new(dataset: &Dataset, Preprocessing { attributes, required, core, counts }: Preprocessing) -> Result<Self> {
        if let Some(name) = attributes.iter().find(|name| !dataset.labels.contains_key(name)) {
            let valid = dataset.labels.keys().join(", ");
            return Err(
                Code::UnknownAttribute.because(format!("there is no attribute `{name}`; the data has [{valid}]"))
            );
        }
        let label = |name: &AttributeName, user: UserKey| -> Option<&Label> {
            dataset.labels[name].get(&user)?.as_ref().filter(|label| dataset.attributes[name].class_of(label).is_some())
        };
        let histories = dataset.histories();
        let labelled = histories.iter().filter(|&(user, _)| required.iter().all(|name| label(name, user).is_some()));
        let mut users = labelled.map(|(user, items)| (user, items.to_vec())).collect_vec();
        let kept_items = keep_core(&mut users, dataset.items.len(), core);
        if users.is_empty() {
            let detail =
                format!("no user is left once users and items need {core} interactions each, and users every label");
            return Err(Code::TooFewInteractions.because(detail));
        }

        let mut classes = BTreeMap::new();
        for name in attributes {
            let labels =
                (0..).map(UserKey).zip(&users).filter_map(|(key, (user, _))| Some((key, label(name, *user)?.clone())));
            classes.insert(name.clone(), Classes::new(name, &dataset.attributes[name], &labels.collect_vec(), counts)?);
        }
        let renumber = |item: &ItemKey| ItemKey::at(kept_items.partition_point(|&kept| kept < item.row()));
        let rows = users.iter().map(|(_, items)| items.iter().map(renumber).collect()).collect();
        Ok(Self { histories: Histories::new(rows, kept_items.len()).with_untimed(dataset.untimed), classes })
    }
}

/// Returns the rows of the items that stay.
fn keep_core(users: &mut Vec<(UserKey, Vec<ItemKey>)>, items: usize, core: usize) -> Vec<usize> {
    loop {
        users.retain(|(_, history)| history.len() >= core);
        let mut counts = vec![0; items];
        users.iter().flat_map(|(_, history)| history).for_each(|item| counts[item.row()] += 1);
        if counts.iter().all(|&count| count == 0 || count >= core) {
            return counts.iter().positions(|&count| count > 0).collect();
        }
        users.iter_mut().for_each(|(_, history)| history.retain(|item| counts[item.row()] >= core));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropping_an_item_can_drop_a_user_and_then_another_item() {
        let user = |key, items: &[u32]| (UserKey(key), items.iter().copied().map(ItemKey).collect_vec());
        let mut users = (0..4).map(|key| user(key, &[0, 1, 2, 3, 4, 5])).collect_vec();
        // Item 6 goes, so user 5 goes, so item 5 has four users and goes.
        users.extend([user(4, &[0, 1, 2, 3, 4]), user(5, &[0, 1, 2, 5, 6])]);
        assert_eq!(keep_core(&mut users, 7, 5), [0, 1, 2, 3, 4]);
        assert_eq!(users, (0..5).map(|key| user(key, &[0, 1, 2, 3, 4])).collect_vec());
    }
}
