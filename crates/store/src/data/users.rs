//! Which ids are known: those that have a log, a click or a link.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use itertools::Itertools;
use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::logs::precedence;
use crate::db::columns::Columns;
use crate::db::transaction::ReadTransaction;

pub struct ListedUser {
    pub id: UserId,
    pub key: UserKey,
}

/// A known id, with when its person last changed.
pub struct StampedId {
    pub id: UserId,
    /// The revision stamp of the last change to their events. It is the highest possible while they have clicks.
    pub stamp: i64,
    /// The revision at which they last gained or lost an id, or 0.
    pub relinked: i64,
}

impl ReadTransaction {
    /// The ids that are not known, in the order given.
    pub async fn unknown_among(&mut self, ids: &[UserId]) -> Result<Vec<UserId>> {
        let text = "SELECT digest FROM users WHERE digest {} UNION ALL SELECT digest FROM clicks WHERE digest {}
            UNION ALL SELECT digest FROM linked_ids WHERE digest {} AND user_id IS NOT NULL";
        let digests = ids.iter().map(UserId::digest).collect_vec();
        let known = self.among(text, &digests, |row| row.parsed("digest")).await?;
        let known: HashSet<UserDigest> = known.into_iter().collect();
        Ok(ids.iter().zip(&digests).filter(|(_, digest)| !known.contains(digest)).map(|(id, _)| id.clone()).collect())
    }

    /// The id of each of these digests, if the database holds it anywhere. Clicks count once they are packed.
    pub async fn ids_behind(&mut self, digests: &[UserDigest]) -> Result<HashMap<UserDigest, UserId>> {
        let text = "SELECT digest, user_id FROM users WHERE digest {}
            UNION SELECT digest, user_id FROM linked_ids WHERE digest {} AND user_id IS NOT NULL
            UNION SELECT digest, user_id FROM coverage WHERE digest {} AND user_id IS NOT NULL";
        let pairs = self.among(text, digests, |row| Ok((row.parsed("digest")?, row.parsed("user_id")?))).await?;
        Ok(pairs.into_iter().collect())
    }

    /// The keys of each of these people's ids, with the person's own key first.
    pub(crate) async fn keys_of_people(&mut self, people: &[UserDigest]) -> Result<HashMap<UserDigest, Vec<UserKey>>> {
        let text = "SELECT person, digest, user_key FROM linked_ids JOIN users USING (digest) WHERE person {}";
        let ranked = |row: &AnyRow| {
            let person = row.parsed("person")?;
            Ok((precedence(person, row.parsed("digest")?, UserKey(row.key("user_key")?)), person))
        };
        let ids = self.among(text, people, ranked).await?.into_iter().sorted();
        Ok(ids.map(|((_, key), person)| (person, key)).into_group_map())
    }

    pub async fn first_user(&mut self) -> Result<Option<UserId>> {
        self.first(sql!("SELECT user_id FROM users ORDER BY user_key LIMIT 1"), |row| row.parsed("user_id")).await
    }

    /// Every id that has a key, in key order.
    pub async fn all_users(&mut self) -> Result<Vec<ListedUser>> {
        let mut users = Vec::new();
        self.each(sql!("SELECT user_id, user_key FROM users ORDER BY user_key"), |row| {
            users.push(ListedUser { id: row.parsed("user_id")?, key: UserKey(row.key("user_key")?) });
            Ok(())
        })
        .await?;
        Ok(users)
    }

    /// Every known id: those with a key in its order, and then the rest.
    pub async fn stamped_ids(&mut self) -> Result<Vec<StampedId>> {
        let mut own_stamps = IndexMap::<UserId, i64>::new();
        for text in [
            "SELECT user_id, changed_revision FROM users ORDER BY user_key",
            "SELECT user_id, 9223372036854775807 FROM clicks GROUP BY user_id ORDER BY MIN(number)",
            "SELECT user_id, CAST(0 AS BIGINT) FROM linked_ids WHERE user_id IS NOT NULL ORDER BY digest",
        ] {
            self.each(sql!(text), |row| {
                let stamp = own_stamps.entry(row.parsed("user_id")?).or_default();
                row.field::<i64>(1).map(|own| *stamp = own.max(*stamp))
            })
            .await?;
        }

        let mut people = HashMap::<UserDigest, UserDigest>::new();
        let mut stamps = HashMap::<UserDigest, [i64; 2]>::new();
        self.each(sql!("SELECT * FROM linked_ids"), |row| {
            let person = row.parsed("person")?;
            let own = row.field::<Option<&str>>("user_id")?.and_then(|id| own_stamps.get(id));
            let [stamp, relinked] = stamps.entry(person).or_default();
            *stamp = own.map_or(*stamp, |&own| own.max(*stamp));
            *relinked = row.field::<i64>("changed_revision")?.max(*relinked);
            row.parsed("digest").map(|digest| _ = people.insert(digest, person))
        })
        .await?;

        let stamped = |(id, own): (UserId, i64)| {
            let [stamp, relinked] = people.get(&id.digest()).map_or([own, 0], |person| stamps[person]);
            StampedId { id, stamp, relinked }
        };
        Ok(own_stamps.into_iter().map(stamped).collect())
    }
}
