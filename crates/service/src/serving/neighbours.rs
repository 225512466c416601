//! The trained items that stand beside a new one in the histories of its first users. No user's vector is involved.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::error::Result;
use recuse_models::Model;
use recuse_store::ReadTransaction;

use super::catalogue::Changes;

/// On each side of the item.
const NEIGHBOURS: usize = 10;
/// With fewer users, an item's similar items would reveal one user's history.
const MIN_USERS: usize = 3;
/// A history counts only for its first so many new items, which bounds what a crawler's click costs.
const MAX_ITEMS_PER_USER: usize = 256;
/// Bounds the histories in memory.
const USERS_PER_READ: usize = 2000;

/// One user's new items, each with its neighbours.
type OfUser = BTreeMap<ItemKey, Vec<ItemKey>>;

/// It depends only on the data, and not on the order of its changes. A clone shares everything.
#[derive(Clone, Default)]
pub struct Neighbours {
    first_users: imbl::HashMap<ItemKey, Vec<UserKey>>,
    /// For everyone who has been among those.
    of_users: imbl::HashMap<UserKey, Arc<OfUser>>,
}

impl Neighbours {
    /// Returns the items whose neighbours may have changed.
    pub async fn catch_up(
        &mut self,
        read: &mut ReadTransaction,
        model: &Model,
        changes: &Changes,
    ) -> Result<BTreeSet<ItemKey>> {
        let mut touched = BTreeSet::new();
        let mut users: BTreeSet<UserKey> = match &changes.users {
            None => self.of_users.keys().copied().collect(),
            Some(users) => {
                users.iter().filter_map(|user| user.key).filter(|user| self.of_users.contains_key(user)).collect()
            }
        };
        for one in changes.popularity.iter().filter(|one| model.can_fold_in(one.item)) {
            let first_users = if one.first_users.len() < MIN_USERS { &[][..] } else { &one.first_users };
            if self.first_users.get(&one.item).map_or(&[][..], Vec::as_slice) != first_users {
                users.extend(first_users.iter().filter(|&user| !self.of_users.contains_key(user)));
                self.first_users.insert(one.item, first_users.into());
                touched.insert(one.item);
            }
        }

        for users in users.into_iter().collect_vec().chunks(USERS_PER_READ) {
            for (user, history) in read.histories_of(users).await?.iter() {
                let new = Arc::new(neighbours_in(history, model));
                let old = self.of_users.insert(user, new.clone()).unwrap_or_default();
                touched.extend(old.keys().chain(new.keys()).filter(|item| old.get(item) != new.get(item)));
            }
        }
        Ok(touched)
    }

    /// The item's neighbours in each of its first users' histories that has any. `None` if those are too few.
    pub fn of(&self, item: ItemKey) -> Option<Vec<&[ItemKey]>> {
        let users = self.first_users.get(&item)?.iter();
        let found = users.filter_map(|user| self.of_users.get(user)?.get(&item).map(Vec::as_slice)).collect_vec();
        (found.len() >= MIN_USERS).then_some(found)
    }
}

fn neighbours_in(history: &[ItemKey], model: &Model) -> OfUser {
    let places = history.iter().positions(|&item| model.can_fold_in(item)).take(MAX_ITEMS_PER_USER);
    let neighbours = places.map(|place| {
        let around = &history[place.saturating_sub(NEIGHBOURS)..history.len().min(place + NEIGHBOURS + 1)];
        (history[place], around.iter().copied().filter(|&other| model.items.knows(other)).collect_vec())
    });
    neighbours.filter(|(_, found)| !found.is_empty()).collect()
}
