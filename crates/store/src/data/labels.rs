//! Attributes, and users' labels for them.

use std::collections::BTreeMap;

use itertools::{Either, Itertools};
use recuse_core::dataset::{Attribute, AttributeName, Census, Label, UserDigest, UserId, UserKey};
use recuse_core::error::{Code, Result};
use serde::Serialize;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// The most labels read for one attribute. A quarter are audit users, which is enough for the largest audit.
pub const MAX_SAMPLED_LABELS: usize = 128_000;

macro_rules! from_labels {
    () => {
        "FROM labels JOIN users USING (user_key)
         WHERE attribute = $1 AND (length(history) > 0 OR user_key IN (SELECT user_key FROM archived_histories))"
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

fn label(row: &AnyRow) -> Result<(UserKey, Label)> {
    Ok((UserKey(row.key("user_key")?), Label::from_stored(row.field("value")?)))
}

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

    /// The labels of the users who have a history, or of an even sample of them, in the order of their keys.
    pub async fn labels(&mut self, name: &AttributeName) -> Result<Vec<(UserKey, Label)>> {
        let text = concat!("SELECT user_key, value ", from_labels!(), " ORDER BY ", shuffled_users!(), " LIMIT $2");
        let mut labels = Vec::new();
        self.each(sql!(text, name.as_str(), MAX_SAMPLED_LABELS as i64), |row| label(row).map(|one| labels.push(one)))
            .await?;
        labels.sort_unstable_by_key(|&(user, _)| user);
        Ok(labels)
    }

    /// One user's labels, for a disclosure.
    pub async fn labels_of(&mut self, user: UserKey) -> Result<BTreeMap<AttributeName, Label>> {
        let label = |row: &AnyRow| Ok((row.parsed("attribute")?, Label::from_stored(row.field("value")?)));
        Ok(self
            .all(sql!("SELECT * FROM labels WHERE user_key = $1", i64::from(user.0)), label)
            .await?
            .into_iter()
            .collect())
    }

    /// The first of the labels of the users who have a history, each with the digest of its user's id.
    pub async fn first_labels(
        &mut self,
        name: &AttributeName,
        limit: usize,
    ) -> Result<Vec<(UserDigest, UserKey, Label)>> {
        let text = concat!("SELECT user_id, user_key, value ", from_labels!(), " ORDER BY user_key LIMIT $2");
        let label = |row: &AnyRow| {
            label(row).and_then(|(key, label)| Ok((row.parsed::<UserId>("user_id")?.digest(), key, label)))
        };
        self.all(sql!(text, name.as_str(), limit as i64), label).await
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
    /// Sets each user's label for this attribute. `None` deletes it.
    pub async fn put_labels(&mut self, name: &AttributeName, labels: &[(UserKey, Option<&Label>)]) -> Result<()> {
        let (set, cleared): (Vec<_>, Vec<_>) = labels.iter().partition_map(|&(user, label)| match label {
            Some(label) => Either::Left((i64::from(user.0), name.as_str(), label.expose())),
            None => Either::Right((i64::from(user.0), name.as_str())),
        });
        let text = "INSERT INTO labels VALUES {} ON CONFLICT (user_key, attribute) DO UPDATE SET value = excluded.value
            WHERE labels.value <> excluded.value";
        self.batched(text, 3, &set, |query, &(key, name, value)| query.bind(key).bind(name).bind(value)).await?;
        self.take(&uncounted(name), set.len()).await?;
        if !cleared.is_empty() {
            self.mark_for_vacuum().await?;
        }
        let text = "DELETE FROM labels WHERE (user_key, attribute) IN (SELECT * FROM (VALUES {}) AS cleared)";
        self.batched(text, 2, &cleared, |query, &(key, name)| query.bind(key).bind(name)).await.map(drop)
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
