//! Attributes, and people's labels for them.
//!
//! A label is stored under an id. Where several ids of a person have one, that of the first in precedence counts.

use std::collections::{BTreeMap, HashMap};

use itertools::{Either, Itertools};
use recuse_core::dataset::{Attribute, AttributeName, Census, Label, UserDigest, UserKey};
use recuse_core::error::{Code, Result};
use serde::Serialize;
use sqlx::any::AnyRow;

use super::corrections::Correction;
use crate::db::columns::{Columns, json};
use crate::db::transaction::{Query, ReadTransaction};
use crate::db::write::WriteTransaction;

/// The most labels read for one attribute. A quarter are audit users, which is enough for the largest audit.
pub const MAX_SAMPLED_LABELS: usize = 128_000;

macro_rules! from_labels {
    () => {
        "FROM labels JOIN users USING (user_key) LEFT JOIN linked_ids USING (digest)
         WHERE attribute = $1 AND (event_count > 0 OR person IS NOT NULL OR digest IN (SELECT digest FROM clicks))"
    };
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttributeRecord {
    pub name: AttributeName,
    #[serde(flatten)]
    pub census: Census,
    #[serde(skip)]
    pub definition: Attribute,
}

/// A label, with the digest and the key of the id that has it.
type Labelled = (UserDigest, UserKey, Label);

fn uncounted(name: &AttributeName) -> String {
    format!("uncounted labels of {name}")
}

impl ReadTransaction {
    pub async fn attributes(&mut self) -> Result<BTreeMap<AttributeName, AttributeRecord>> {
        let records = self.all(sql!("SELECT * FROM attributes"), |row| {
            Ok(AttributeRecord {
                name: row.parsed("name")?,
                census: row.json("census")?,
                definition: row.json("definition")?,
            })
        });
        Ok(records.await?.into_iter().map(|record| (record.name.clone(), record)).collect())
    }

    pub async fn attribute(&mut self, name: &AttributeName) -> Result<AttributeRecord> {
        let mut known = self.attributes().await?;
        known.remove(name).ok_or_else(|| {
            Code::UnknownAttribute.because(match known.keys().join(", ") {
                none if none.is_empty() => format!(
                    "there is no attribute `{name}`, since no user has a label yet; import or send labels first"
                ),
                valid => format!("there is no attribute `{name}`; the attributes are {valid}"),
            })
        })
    }

    /// The labels of the people who have a history, or of an even sample of them, in the order of their keys.
    pub async fn labels(&mut self, name: &AttributeName) -> Result<Vec<(UserKey, Label)>> {
        let text = concat!(
            "SELECT digest, user_key, value, person ",
            from_labels!(),
            " ORDER BY ",
            shuffled_users!(),
            " LIMIT $2"
        );
        let labels = self.one_label_each(sql!(text, name.as_str(), MAX_SAMPLED_LABELS as i64)).await?;
        Ok(labels.into_iter().map(|(_, key, label)| (key, label)).sorted_unstable_by_key(|&(key, _)| key).collect())
    }

    /// The first of the labels of the people who have a history, each with its person's digest and key.
    pub async fn first_labels(&mut self, name: &AttributeName, limit: usize) -> Result<Vec<Labelled>> {
        let text = concat!("SELECT digest, user_key, value, person ", from_labels!(), " ORDER BY user_key LIMIT $2");
        self.one_label_each(sql!(text, name.as_str(), limit as i64)).await
    }

    /// Of the labels that `query` selects, the one that counts for each person, under that person's key.
    async fn one_label_each(&mut self, query: Query<'_>) -> Result<Vec<Labelled>> {
        let mut labels = Vec::new();
        let mut of_linked_ids = HashMap::new();
        let mut people = Vec::new();
        self.each(query, |row| {
            let key = UserKey(row.key("user_key")?);
            let label = Label::from_stored(row.field("value")?);
            match row.maybe_parsed("person")? {
                None => labels.push((row.parsed("digest")?, key, label)),
                Some(person) => {
                    people.push(person);
                    of_linked_ids.insert(key, label);
                }
            }
            Ok(())
        })
        .await?;
        for (person, keys) in self.keys_of_people(&people.into_iter().unique().collect_vec()).await? {
            labels.extend(keys.iter().find_map(|key| of_linked_ids.remove(key)).map(|label| (person, keys[0], label)));
        }
        Ok(labels)
    }

    /// The labels under one id, for a disclosure.
    pub async fn labels_of(&mut self, user: UserKey) -> Result<Vec<(AttributeName, Label)>> {
        let label = |row: &AnyRow| Ok((row.parsed("attribute")?, Label::from_stored(row.field("value")?)));
        self.all(sql!("SELECT * FROM labels WHERE user_key = $1", i64::from(user.0)), label).await
    }

    /// How many labels of an attribute have been set since its classes were last counted.
    pub async fn uncounted_labels(&mut self, name: &AttributeName) -> Result<usize> {
        let query = sql!("SELECT taken FROM counters WHERE name = $1", uncounted(name));
        Ok(self.first(query, |row| row.field::<i64>(0)).await?.unwrap_or(0) as usize)
    }

    pub async fn label_count(&mut self, name: &AttributeName) -> Result<i64> {
        self.one(sql!(concat!("SELECT COUNT(*) ", from_labels!()), name.as_str())).await?.field(0)
    }

    pub async fn accepts_all_labels(&mut self, name: &AttributeName, definition: &Attribute) -> Result<bool> {
        let mut accepted = true;
        self.each(sql!("SELECT DISTINCT value FROM labels WHERE attribute = $1", name.as_str()), |row| {
            row.field("value").map(|value| accepted &= definition.accepts(&Label::from_stored(value)))
        })
        .await?;
        Ok(accepted)
    }
}

impl WriteTransaction {
    /// Sets the label of each id's person for this attribute, under that id. `None` deletes it, under all their ids.
    /// Returns the ids of the people who lost a label and got none.
    pub async fn put_labels(
        &mut self,
        name: &AttributeName,
        labels: &[(UserDigest, Option<&Label>)],
    ) -> Result<Vec<UserDigest>> {
        let linked = self.linked_people(&labels.iter().map(|&(id, _)| id).collect_vec()).await?;
        let ids_of: HashMap<UserDigest, &[UserDigest]> =
            linked.values().flat_map(|ids| ids.iter().map(move |&id| (id, &ids[..]))).collect();
        let all_ids = |id: &UserDigest| ids_of.get(id).map_or(vec![*id], |ids| ids.to_vec());

        // Of two entries for one person the later counts, and one with a value before one without.
        let (set, cleared): (Vec<_>, Vec<_>) = (labels.iter().rev().sorted_by_key(|(_, label)| label.is_none()))
            .unique_by(|(id, _)| ids_of.get(id).map_or(*id, |ids| ids[0]))
            .partition_map(|&(id, label)| label.map_or(Either::Right(id), |label| Either::Left((id, label))));
        let text = "INSERT INTO labels SELECT user_key, column2, column3 FROM (VALUES {}) AS sent JOIN users ON digest = column1 WHERE 1 = 1
            ON CONFLICT (user_key, attribute) DO UPDATE SET value = excluded.value WHERE labels.value <> excluded.value";
        self.batched(text, 3, &set, |query, (id, label)| {
            query.bind(id.to_string()).bind(name.as_str()).bind(label.expose())
        })
        .await?;
        self.take(&uncounted(name), set.len()).await?;
        self.changed_data = true;

        let overridden = set.iter().flat_map(|(id, _)| all_ids(id).into_iter().filter(move |other| other != id));
        self.delete_labels(name, &overridden.collect_vec()).await?;
        let deleted = self.delete_labels(name, &cleared.iter().flat_map(all_ids).collect_vec()).await?;
        Ok(deleted.iter().flat_map(all_ids).unique().collect())
    }

    /// [`Self::put_labels`] as a correction: a label that it clears is kept from imports, until it is set here again.
    pub async fn correct_labels(
        &mut self,
        name: &AttributeName,
        labels: &[(UserDigest, Option<&Label>)],
    ) -> Result<()> {
        let cleared = self.put_labels(name, labels).await?;
        self.add_correction(&cleared, Correction::Label(name)).await?;

        let set = labels.iter().filter(|(_, label)| label.is_some()).map(|&(id, _)| id).collect_vec();
        let other_ids = self.linked_people(&set).await?.into_values().flatten();
        self.lift_correction(&other_ids.chain(set).collect_vec(), Correction::Label(name)).await
    }

    /// Returns the ids that had the label.
    pub(super) async fn delete_labels(&mut self, name: &AttributeName, ids: &[UserDigest]) -> Result<Vec<UserDigest>> {
        let text = "DELETE FROM labels WHERE (user_key, attribute) IN
                (SELECT user_key, column2 FROM (VALUES {}) AS cleared JOIN users ON digest = column1)
            RETURNING (SELECT digest FROM users WHERE users.user_key = labels.user_key) AS digest";
        let rows = self.batched(text, 2, ids, |query, id| query.bind(id.to_string()).bind(name.as_str())).await?;
        if !rows.is_empty() {
            self.mark_for_vacuum().await?;
        }
        rows.iter().map(|row| row.parsed("digest")).collect()
    }

    /// Stores an attribute's class counts, unless its definition has changed since they were taken.
    pub async fn put_census(&mut self, counted: &AttributeRecord) -> Result<()> {
        self.run(sql!("DELETE FROM counters WHERE name = $1", uncounted(&counted.name))).await?;
        let text = "UPDATE attributes SET census = $3 WHERE name = $1 AND definition = $2";
        self.run(sql!(text, counted.name.as_str(), json(&counted.definition), json(&counted.census))).await.map(drop)
    }

    pub async fn put_attribute(&mut self, name: &AttributeName, definition: &Attribute, census: &Census) -> Result<()> {
        self.run(sql!("DELETE FROM counters WHERE name = $1", uncounted(name))).await?;
        let text =
            "INSERT INTO attributes VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET definition = $2, census = $3";
        self.run(sql!(text, name.as_str(), json(definition), json(census))).await.map(drop)
    }
}
