//! Interactions that came during an import. They count in answers at once, and in the stored histories after it.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::dataset::{Dataset, Feedback, Interaction, ItemKey, UserId};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use crate::columns::{Columns, json};
use crate::transaction::ReadTransaction;
use crate::write::WriteTransaction;

impl ReadTransaction {
    /// In the order of arrival, and without the items that are not stored yet.
    pub(crate) async fn deferred_feedback(&mut self, users: &[UserId]) -> Result<HashMap<UserId, Vec<Feedback>>> {
        let text = format!(
            "SELECT user_id, item_key, at, liked FROM deferred_clicks JOIN items USING (item_id) WHERE user_id {} ORDER BY number",
            self.dialect.among_first_argument()
        );
        let click = |row: &AnyRow| {
            let item = ItemKey(row.key("item_key")?);
            Ok((
                row.parsed("user_id")?,
                Feedback { item, time: row.field("at")?, liked: row.field::<i64>("liked")? != 0 },
            ))
        };
        Ok(self.all(sql!(AssertSqlSafe(text), json(&users)), click).await?.into_iter().into_group_map())
    }
}

impl WriteTransaction {
    /// It needs only the lock on the revision.
    pub async fn defer_clicks(&mut self, clicks: &Dataset) -> Result<()> {
        let first = self.take("deferred_clicks", clicks.interactions.len()).await?;
        let numbered = (first..).zip(&clicks.interactions).collect_vec();
        let stamp = self.stamp();
        self.batched("INSERT INTO deferred_clicks VALUES {}", 6, &numbered, |query, &(number, one)| {
            let user = clicks.users[one.user.row()].as_str().to_owned();
            let item = clicks.items[one.item.row()].as_str().to_owned();
            query.bind(number).bind(user).bind(item).bind(one.time).bind(i64::from(one.liked)).bind(stamp)
        })
        .await?;
        self.changed_data = true;
        Ok(())
    }

    /// They must be merged in this transaction.
    pub async fn take_deferred_clicks(&mut self) -> Result<Dataset> {
        let read = |row: &AnyRow| Ok((row.field::<i64>("number")?, row.clone()));
        let mut rows = self.all(sql!("DELETE FROM deferred_clicks RETURNING *"), read).await?;
        rows.sort_unstable_by_key(|&(number, _)| number);

        let mut clicks = Dataset::default();
        for (_, row) in rows {
            let user = clicks.user(row.field("user_id")?)?;
            let item = clicks.item(row.field("item_id")?)?;
            let liked = row.field::<i64>("liked")? != 0;
            clicks.interactions.push(Interaction { user, item, time: row.field("at")?, rating: None, liked });
        }
        Ok(clicks)
    }
}
