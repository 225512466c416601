//! The users' histories and the items, in memory. A clone shares everything, so a delta costs what it changes.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemId, ItemKey, UserDigest, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::ranking::{Popularity, TopK};
use recuse_store::{Item, ReadTransaction, UserItems};

/// From this many seen items on, a user also has them as a set, so that a list need not walk them.
const MIN_ITEMS_FOR_SET: usize = 2048;

#[derive(Clone)]
pub struct User {
    pub key: UserKey,
    /// How many of `seen` are liked.
    liked: u32,
    /// The liked items, oldest first, and then the others.
    seen: Arc<[ItemKey]>,
    seen_set: Option<Arc<FixedBitSet>>,
}

impl User {
    fn new(key: UserKey, UserItems { liked, disliked, .. }: UserItems) -> Self {
        let seen: Arc<[ItemKey]> = liked.iter().chain(&disliked).copied().collect();
        let as_set = || Arc::new(seen.iter().map(|item| item.row()).collect());
        Self { key, liked: liked.len() as u32, seen_set: (seen.len() >= MIN_ITEMS_FOR_SET).then(as_set), seen }
    }

    pub fn history(&self) -> &[ItemKey] {
        &self.seen[..self.liked as usize]
    }

    pub fn seen_count(&self) -> usize {
        self.seen.len()
    }

    pub fn leave_seen_out<'a>(&self, top: TopK<'a>) -> TopK<'a> {
        match &self.seen_set {
            Some(set) => top.without_set(set),
            None => top.without(&self.seen),
        }
    }
}

/// What one catch-up touched.
#[derive(Default)]
pub struct Changes {
    pub users: BTreeSet<UserDigest>,
    pub items: Vec<ItemKey>,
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
    pub async fn catch_up(&mut self, read: &mut ReadTransaction, since: i64) -> Result<Changes> {
        let mut changes = Changes::default();
        for item in read.items_since(since).await? {
            changes.items.push(item.key);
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
            changes.users.insert(deletion.digest);
        }
        let items = self.items.len();
        read.users_since(since, items, |id, key, items| {
            let digest = id.digest();
            self.replace(digest, Some(User::new(key, items)));
            changes.users.insert(digest);
        })
        .await?;
        Ok(changes)
    }

    fn replace(&mut self, digest: UserDigest, new: Option<User>) {
        let counts = Arc::make_mut(&mut self.counts);
        let old = match new {
            Some(user) => {
                user.history().iter().for_each(|item| counts[item.row()] += 1);
                self.active += usize::from(!user.history().is_empty());
                self.users.insert(digest, user)
            }
            None => self.users.remove(&digest),
        };
        if let Some(user) = old {
            user.history().iter().for_each(|item| counts[item.row()] -= 1);
            self.active -= usize::from(!user.history().is_empty());
        }
    }

    pub fn user(&self, digest: UserDigest) -> Option<&User> {
        self.users.get(&digest)
    }

    pub fn users(&self) -> impl Iterator<Item = &User> {
        self.users.values()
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
