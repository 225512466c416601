//! One pass over the histories of an older format.

use itertools::Itertools;
use recuse_core::dataset::{UserId, UserKey};
use recuse_core::error::Result;

use crate::data::popularity::PopularityChange;
use crate::data::stored_history::StoredHistory;
use crate::db::columns::Columns;
use crate::db::transaction::CHUNK_ROWS;
use crate::db::write::WriteTransaction;

/// Brings times from the future back to now, since no later interaction could follow them, and counts each item's
/// users by the day. Format 1 did not count them at all.
pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    let is_uncounted =
        edit.run(sql!("INSERT INTO counters VALUES ('active_users', 0) ON CONFLICT DO NOTHING")).await? > 0;
    edit.run(sql!("UPDATE popularity SET days = $1", Vec::<u8>::new())).await?;
    let text = "SELECT * FROM users LEFT JOIN archived_histories USING (user_key) WHERE user_key >= $1 ORDER BY user_key LIMIT $2";
    let mut change = PopularityChange::default();
    let mut start = 0;
    loop {
        let rows = edit.rows(sql!(text, start, CHUNK_ROWS as i64)).await?;
        if rows.is_empty() {
            return edit.change_popularity(if is_uncounted { change } else { change.days_only() }).await;
        }
        let mut moved = Vec::new();
        for row in rows {
            let user = UserKey(row.key("user_key")?);
            let mut history = StoredHistory::of(&row)?;
            if history.move_back_to(edit.now) {
                moved.push((row.parsed::<UserId>("user_id")?, user, history.clone()));
            }
            change.active_users += i64::from(history.likes_any());
            history.into_whole().into_iter().for_each(|one| change.replace(user, None, Some(one)));
            start = i64::from(user.0) + 1;
        }
        edit.put_histories(&moved.iter().map(|(id, user, history)| (id, *user, history.clone())).collect_vec()).await?;
    }
}
