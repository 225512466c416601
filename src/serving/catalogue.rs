//! The users' histories and the items, in memory. A clone shares everything, so a delta costs what it changes.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemId, ItemKey, UserDigest, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::ranking::Popularity;
use recuse_store::{Item, ReadTransaction};

#[derive(Clone)]
pub struct User {
    pub key: UserKey,
    pub history: Arc<[ItemKey]>,
}

#[derive(Clone, Default)]
pub struct Catalogue {
    users: imbl::OrdMap<UserDigest, User>,
    /// Indexed by item key, as `counts` is.
    items: Arc<Vec<Arc<Item>>>,
    keys: imbl::HashMap<ItemId, ItemKey>,
    counts: Arc<Vec<u32>>,
    /// The items that are not hidden, apart from them so that a scan need not touch them.
    shown: Arc<FixedBitSet>,
    /// The users who have any item.
    active: usize,
}

impl Catalogue {
    /// Applies what changed after the revision `since`.
    pub async fn catch_up(&mut self, read: &mut ReadTransaction, since: i64) -> Result<()> {
        for item in read.items_since(since).await? {
            let items = Arc::make_mut(&mut self.items);
            let row = item.key.row();
            let shown = Arc::make_mut(&mut self.shown);
            shown.grow(row + 1);
            shown.set(row, !item.hidden);
            if row < items.len() {
                items[row] = item.into();
            } else if row == items.len() {
                self.keys.insert(item.item_id.clone(), item.key);
                items.push(item.into());
                Arc::make_mut(&mut self.counts).push(0);
            } else {
                return Err(Code::Corrupt.because("an item is missing from the database"));
            }
        }
        // Before the users, since a deleted id may have come back.
        for deletion in read.deletions_since(since).await? {
            self.replace(deletion.digest, None);
        }
        let items = self.items.len();
        read.users_since(since, items, |id, key, history| {
            self.replace(id.digest(), Some(User { key, history: history.into() }))
        })
        .await
    }

    fn replace(&mut self, digest: UserDigest, new: Option<User>) {
        let counts = Arc::make_mut(&mut self.counts);
        let old = match new {
            Some(user) => {
                user.history.iter().for_each(|item| counts[item.row()] += 1);
                self.active += usize::from(!user.history.is_empty());
                self.users.insert(digest, user)
            }
            None => self.users.remove(&digest),
        };
        if let Some(user) = old {
            user.history.iter().for_each(|item| counts[item.row()] -= 1);
            self.active -= usize::from(!user.history.is_empty());
        }
    }

    pub fn user(&self, digest: UserDigest) -> Option<&User> {
        self.users.get(&digest)
    }

    pub fn items(&self) -> &[Arc<Item>] {
        &self.items
    }

    pub fn shows(&self, item: ItemKey) -> bool {
        self.shown.contains(item.row())
    }

    pub fn item_key(&self, id: &str) -> Option<ItemKey> {
        self.keys.get(id).copied()
    }

    pub fn popularity(&self) -> Popularity<'_> {
        Popularity { counts: &self.counts, users: self.active }
    }
}
