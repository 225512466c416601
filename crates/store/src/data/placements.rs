//! The places of the items that a model was not trained on. Each is found once, from histories, and never changes.

use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::popularity::first_users;
use crate::db::columns::{Columns, pack_keys, unpack_keys};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

pub struct ItemPlace {
    pub item: ItemKey,
    /// The trained items that stood beside it in some histories, each as often as it did, in key order.
    pub neighbours: Vec<ItemKey>,
}

impl ReadTransaction {
    pub async fn places_since(&mut self, model_version: i64, since: i64) -> Result<Vec<ItemPlace>> {
        let text =
            concat!("SELECT * FROM placements WHERE model_version = $2 AND ", changed_since!("changed_revision"));
        let place = |row: &AnyRow| {
            let neighbours = unpack_keys(row.field("neighbours")?).map(ItemKey).collect();
            Ok(ItemPlace { item: ItemKey(row.key("item_key")?), neighbours })
        };
        self.all(sql!(text, since, model_version), place).await
    }

    /// The items that this model has no place for, whose counts have changed after `since`, and that at least
    /// `min_people` like.
    pub async fn unplaced_items(&mut self, model_version: i64, since: i64, min_people: usize) -> Result<Vec<ItemKey>> {
        let text = concat!(
            "SELECT item_key FROM popularity WHERE ",
            changed_since!("changed_revision"),
            " AND users >= $3 AND NOT EXISTS
                (SELECT 1 FROM placements WHERE model_version = $2 AND placements.item_key = popularity.item_key) ORDER BY item_key"
        );
        self.all(sql!(text, since, model_version, min_people as i64), |row| row.key("item_key").map(ItemKey)).await
    }

    /// For each of these items, the first few people who liked it and still do.
    pub async fn first_people(&mut self, items: &[ItemKey]) -> Result<Vec<(ItemKey, Vec<UserKey>)>> {
        let text = "SELECT item_key, first_users FROM popularity WHERE item_key IN ({})";
        let rows = self.batched(text, 1, items, |query, item| query.bind(i64::from(item.0))).await?;
        rows.iter().map(|row| Ok((ItemKey(row.key("item_key")?), first_users(row)?))).collect()
    }
}

impl WriteTransaction {
    /// Stores places, and notes that the model now rests on `people`, under all their ids. Needs the lock on the data.
    pub async fn add_places(&mut self, model_version: i64, places: &[ItemPlace], people: &[UserKey]) -> Result<()> {
        let stamp = self.stamp();
        self.batched("INSERT INTO placements VALUES {}", 4, places, |query, place| {
            let neighbours = pack_keys(place.neighbours.iter().map(|item| item.0));
            query.bind(model_version).bind(i64::from(place.item.0)).bind(neighbours).bind(stamp)
        })
        .await?;
        self.changed_data |= !places.is_empty();

        let text = "SELECT other.user_key FROM users JOIN users AS other
            ON other.counted_for = COALESCE(users.counted_for, users.digest) WHERE users.user_key IN ({})";
        let mut keys = people.to_vec();
        for row in self.batched(text, 1, people, |query, key| query.bind(i64::from(key.0))).await? {
            keys.push(UserKey(row.key("user_key")?));
        }
        self.add_model_users(model_version, &keys).await
    }

    /// Notes that a model rests on these users, so that their deletion is not complete while it is stored.
    pub async fn add_model_users(&mut self, model_version: i64, users: &[UserKey]) -> Result<()> {
        let text = "INSERT INTO model_users VALUES {} ON CONFLICT DO NOTHING";
        self.batched(text, 2, users, |query, key| query.bind(i64::from(key.0)).bind(model_version)).await.map(drop)
    }
}
