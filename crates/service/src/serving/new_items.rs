//! Vectors for the items that came after the training: those that callers gave, or else folded in.
//!
//! A folded-in item is the mean of its neighbours, the items beside it in the histories of its first users. No user's
//! vector goes into it. It is worked out afresh when one of them changes, so every replica gets the same bits.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{Histories, ItemKey, UserKey};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, add_scaled};
use recuse_core::ranking::Scorer;
use recuse_models::{ItemIndex, Model};
use recuse_store::ReadTransaction;

use super::catalogue::{Catalogue, Changes};

/// On each side of the item.
const NEIGHBOURS: usize = 10;
/// Users needed to fold an item in. With fewer, its similar items would reveal one user's history.
const MIN_USERS: usize = 3;
/// Items folded in per read, which bounds the histories in memory.
const ITEMS_PER_READ: usize = 500;

/// The vectors of new items, and the users that they are folded in from. A clone shares everything.
#[derive(Clone, Default)]
pub struct NewItems {
    /// The first users of each item that can be folded in.
    first_users: imbl::OrdMap<ItemKey, Vec<UserKey>>,
    /// The reverse index of `first_users`.
    by_user: imbl::OrdSet<(UserKey, ItemKey)>,
    rows: imbl::OrdMap<ItemKey, Arc<Row>>,
    /// `None` while there are no rows.
    index: Option<Arc<NewIndex>>,
}

#[derive(PartialEq)]
struct Row {
    vector: Vec<f32>,
    bias: f32,
}

pub struct NewIndex {
    /// The item of each row of `items`, in ascending order.
    pub keys: Vec<ItemKey>,
    pub items: ItemIndex,
}

/// A model with its version, which the vectors that callers gave must match.
pub type Versioned<'a> = (&'a Model, i64);

impl NewItems {
    pub async fn of(read: &mut ReadTransaction, model: Versioned<'_>, catalogue: &Catalogue) -> Result<Self> {
        let items = catalogue.items().iter().filter(|item| item.vector.is_some()).map(|item| item.key).collect();
        let everything = Changes { users: None, items, popularity: read.popularity_since(0).await? };
        let mut new = Self::default();
        new.catch_up(read, model, catalogue, &everything).await.map(|()| new)
    }

    pub async fn catch_up(
        &mut self,
        read: &mut ReadTransaction,
        model: Versioned<'_>,
        catalogue: &Catalogue,
        changes: &Changes,
    ) -> Result<()> {
        let mut touched: BTreeSet<ItemKey> = changes.items.iter().copied().collect();
        for one in changes.popularity.iter().filter(|one| model.0.can_fold_in(one.item)) {
            if self.set_first_users(one.item, &one.first_users) {
                touched.insert(one.item);
            }
        }
        match &changes.users {
            None => touched.extend(self.first_users.keys()),
            Some(users) => {
                let pairs = |user| self.by_user.range((user, ItemKey(0))..=(user, ItemKey(u32::MAX)));
                touched.extend(users.iter().filter_map(|user| user.key).flat_map(pairs).map(|&(_, item)| item));
            }
        }

        let mut changed = false;
        for items in touched.into_iter().collect_vec().chunks(ITEMS_PER_READ) {
            let users = items.iter().filter_map(|item| self.first_users.get(item)).flatten();
            let users = users.copied().sorted_unstable().dedup().collect_vec();
            let histories = if users.is_empty() { Histories::default() } else { read.histories_of(&users).await? };
            items.iter().for_each(|&item| changed |= self.refresh(item, model, catalogue, &histories));
        }
        if changed {
            self.index = (!self.rows.is_empty()).then(|| self.build_index(&model.0.items).map(Arc::new)).transpose()?;
        }
        Ok(())
    }

    pub fn index(&self) -> Option<&NewIndex> {
        self.index.as_deref()
    }

    /// Records an item's first users, and returns whether they changed.
    fn set_first_users(&mut self, item: ItemKey, users: &[UserKey]) -> bool {
        let users = if users.len() < MIN_USERS { &[] } else { users };
        if self.first_users.get(&item).map_or(&[][..], Vec::as_slice) == users {
            return false;
        }
        for user in self.first_users.insert(item, users.into()).unwrap_or_default() {
            self.by_user.remove(&(user, item));
        }
        self.by_user.extend(users.iter().map(|&user| (user, item)));
        true
    }

    /// Recomputes an item's row, and returns whether it changed.
    fn refresh(
        &mut self,
        item: ItemKey,
        (model, version): Versioned,
        catalogue: &Catalogue,
        histories: &Histories,
    ) -> bool {
        let given = catalogue.items()[item.row()].vector.as_ref().filter(|given| given.model_version == version);
        let row = match given {
            Some(given) => Some(Row { vector: given.values.clone(), bias: model.items.bias(item) }),
            None => self.first_users.get(&item).and_then(|users| fold_in(item, users, histories, &model.items)),
        };
        let changed = self.rows.get(&item).map(Arc::as_ref) != row.as_ref();
        match row {
            Some(row) => self.rows.insert(item, row.into()),
            None => self.rows.remove(&item),
        };
        changed
    }

    fn build_index(&self, known: &ItemIndex) -> Result<NewIndex> {
        let vectors = Matrix::from_rows(known.item_vectors().dim(), self.rows.values().map(|row| &row.vector));
        let items = known.with_items(vectors, self.rows.values().map(|row| row.bias).collect())?;
        Ok(NewIndex { keys: self.rows.keys().copied().collect(), items })
    }
}

fn fold_in(item: ItemKey, users: &[UserKey], histories: &Histories, known: &ItemIndex) -> Option<Row> {
    let neighbours = |&user: &UserKey| {
        let history = histories.of(user);
        let place = history.iter().rposition(|&other| other == item)?;
        let around = &history[place.saturating_sub(NEIGHBOURS)..history.len().min(place + NEIGHBOURS + 1)];
        Some(around.iter().copied().filter(|&other| known.knows(other)).collect_vec()).filter(|found| !found.is_empty())
    };
    let found =
        Some(users.iter().filter_map(neighbours).collect_vec()).filter(|found| found.len() >= MIN_USERS)?.concat();
    let mut counts = BTreeMap::<ItemKey, usize>::new();
    found.iter().for_each(|&other| *counts.entry(other).or_default() += 1);

    let mut row = Row { vector: vec![0.0; known.item_vectors().dim()], bias: 0.0 };
    for (other, count) in counts {
        let share = count as f32 / found.len() as f32;
        add_scaled(&mut row.vector, share, known.item_vectors().row(other.row()));
        row.bias += share * known.bias(other);
    }
    Some(row)
}
