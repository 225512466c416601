//! Places an item that the model was not trained on, among the trained items that stand beside it in histories.
//!
//! Anyone who gets lists can work out an item's vector. If that moved with each user, the difference would be that
//! user's history. So an item is placed once for each model, from many people at a time.

use std::collections::{BTreeSet, HashSet};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Histories, ItemKey, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::ranking::Scorer;
use recuse_store::{ItemPlace, ReadTransaction, WriteTransaction};

use crate::stored_model::load_model;

const MIN_PEOPLE: usize = 16;
/// Items of a history, on each side of the new one.
const NEIGHBOURS: usize = 10;
/// Items whose people's histories are in memory at a time.
const ITEMS_PER_READ: usize = 100;

/// What placing needs of a model.
struct KnownItems {
    model_version: i64,
    /// The items that it has a vector for.
    trained: FixedBitSet,
    /// The items that it must never list.
    barred: HashSet<ItemKey>,
    /// False if it has differential privacy, or is damaged.
    takes_histories: bool,
}

#[derive(Default)]
pub struct Placer {
    known: Option<KnownItems>,
    /// The items whose counts have not changed after this revision cannot be placed.
    looked_at: i64,
}

impl Placer {
    /// Follows a served model, and returns whether there are items to look at.
    pub async fn prepare(&mut self, read: &mut ReadTransaction, model_version: Option<i64>) -> Result<bool> {
        let Some(version) = model_version else {
            *self = Self::default();
            return Ok(false);
        };
        if self.known.as_ref().is_none_or(|known| known.model_version != version) {
            *self = Self { known: Some(KnownItems::read(read, version).await?), looked_at: 0 };
        }
        let has_candidates = !self.candidates(read).await?.is_empty();
        if !has_candidates {
            self.looked_at = read.state().await?.revision;
        }
        Ok(has_candidates)
    }

    async fn candidates(&self, read: &mut ReadTransaction) -> Result<Vec<ItemKey>> {
        let Some(known) = self.known.as_ref().filter(|known| known.takes_histories) else { return Ok(Vec::new()) };
        let since = read.last_stamp_at(self.looked_at).await?;
        let mut items = read.unplaced_items(known.model_version, since, MIN_PEOPLE).await?;
        items.retain(|item| !known.trained.contains(item.row()) && !known.barred.contains(item));
        Ok(items)
    }

    /// Places the items that can be. Returns the revision for [`Self::go_on_after`], once `edit` has committed.
    pub async fn place(&self, edit: &mut WriteTransaction) -> Result<i64> {
        let revision = edit.state().await?.revision;
        let items = self.candidates(edit).await?;
        let Some(known) = self.known.as_ref().filter(|_| !items.is_empty()) else { return Ok(revision) };

        let unprofiled = edit.objectors(&AttributeName::everything()).await?;
        for items in items.chunks(ITEMS_PER_READ) {
            let first_people = edit.first_people(items).await?;
            let people = first_people.iter().flat_map(|(_, people)| people).filter(|key| !unprofiled.contains(key));
            let histories = edit.histories_of(&people.copied().sorted().dedup().collect_vec()).await?;

            let mut places = Vec::new();
            let mut used = BTreeSet::new();
            for (item, people) in first_people {
                if let Some((place, people)) = known.place(item, &people, &histories) {
                    places.push(place);
                    used.extend(people);
                }
            }
            edit.add_places(known.model_version, &places, &used.into_iter().collect_vec()).await?;
        }
        Ok(revision)
    }

    pub fn go_on_after(&mut self, revision: i64) {
        self.looked_at = revision;
    }
}

impl KnownItems {
    async fn read(read: &mut ReadTransaction, model_version: i64) -> Result<Self> {
        let none = Self { model_version, trained: FixedBitSet::new(), barred: HashSet::new(), takes_histories: false };
        let model = match load_model(read, model_version).await {
            Err(error) if error.code == Code::Corrupt => return Ok(none),
            model => model?,
        };
        let rows = 0..model.items.item_vectors().rows();
        Ok(Self {
            trained: rows.filter(|&row| model.items.knows(ItemKey::at(row))).collect(),
            barred: model.barred_items.iter().copied().collect(),
            takes_histories: !model.is_private(),
            ..none
        })
    }

    /// The item's place, and those of `people` whose histories gave it. `None` if too few have a trained item near it.
    fn place(&self, item: ItemKey, people: &[UserKey], histories: &Histories) -> Option<(ItemPlace, Vec<UserKey>)> {
        let neighbours_for = |&person: &UserKey| {
            let history = histories.of(person);
            let place = history.iter().rposition(|&other| other == item)?;
            let around = &history[place.saturating_sub(NEIGHBOURS)..history.len().min(place + NEIGHBOURS + 1)];
            let trained = around.iter().copied().filter(|other| self.trained.contains(other.row())).collect_vec();
            (!trained.is_empty()).then_some((person, trained))
        };
        let (people, neighbours): (Vec<_>, Vec<_>) = people.iter().filter_map(neighbours_for).unzip();
        let neighbours = neighbours.into_iter().flatten().sorted_unstable().collect();
        (people.len() >= MIN_PEOPLE).then_some((ItemPlace { item, neighbours }, people))
    }
}
