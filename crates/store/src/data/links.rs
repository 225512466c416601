//! Which ids are one person. A merge links one id to another, and moves nothing, so it can be undone.
//!
//! A person's links form a tree. Its root, the one id that was merged into no other, stands for the person.

use std::collections::{BTreeMap, HashMap};

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// One id of a person.
#[derive(Clone)]
pub struct LinkedId {
    pub digest: UserDigest,
    /// `None` after a deletion, and for an id that has been in no merge.
    pub id: Option<UserId>,
    pub merged_into: Option<UserDigest>,
    /// When it was merged, or when that was undone. 0 if neither is known to have happened.
    pub at: i64,
}

pub(crate) fn linked_id(row: &AnyRow) -> Result<LinkedId> {
    Ok(LinkedId {
        digest: row.parsed("digest")?,
        id: row.maybe_parsed("user_id")?,
        merged_into: row.maybe_parsed("merged_into")?,
        at: row.field("at")?,
    })
}

/// All the ids of one person. There is at least one.
pub struct PersonIds {
    pub person: UserDigest,
    pub ids: BTreeMap<UserDigest, LinkedId>,
}

impl PersonIds {
    pub fn digests(&self) -> Vec<UserDigest> {
        self.ids.keys().copied().collect()
    }

    /// `id`, the id that it was merged into, and so on up to the root.
    pub fn path_from(&self, id: UserDigest) -> impl Iterator<Item = UserDigest> {
        std::iter::successors(Some(id), |digest| self.ids.get(digest)?.merged_into).take(self.ids.len())
    }

    /// `id`, and all the ids that were merged into it, also by way of others.
    fn branch_of(&self, id: UserDigest) -> Vec<UserDigest> {
        let visitors = self.ids.values().filter_map(|one| Some((one.merged_into?, one.digest))).into_group_map();
        let mut branch = vec![id];
        let mut next = 0;
        while let Some(digest) = branch.get(next).filter(|_| next < self.ids.len()) {
            branch.extend(visitors.get(digest).into_iter().flatten());
            next += 1;
        }
        branch
    }
}

/// An id by its digest, and in plain if that may be stored.
pub type Named<'a> = (UserDigest, Option<&'a UserId>);

impl ReadTransaction {
    /// The person of each of `ids` that has been in a merge.
    pub(crate) async fn people_of(&mut self, ids: &[UserDigest]) -> Result<HashMap<UserDigest, UserDigest>> {
        let text = "SELECT digest, person FROM linked_ids WHERE digest {}";
        let pairs = self.among(text, ids, |row| Ok((row.parsed("digest")?, row.parsed("person")?))).await?;
        Ok(pairs.into_iter().collect())
    }

    pub async fn person_ids(&mut self, id: UserDigest) -> Result<PersonIds> {
        let text = "SELECT * FROM linked_ids WHERE person = (SELECT person FROM linked_ids WHERE digest = $1)";
        let mut ids: BTreeMap<_, _> =
            self.all(sql!(text, id.to_string()), linked_id).await?.into_iter().map(|one| (one.digest, one)).collect();
        ids.entry(id).or_insert(LinkedId { digest: id, id: None, merged_into: None, at: 0 });
        let person = ids.values().find(|one| one.merged_into.is_none()).map_or(id, |root| root.digest);
        Ok(PersonIds { person, ids })
    }

    /// For each person who has one of `ids` and has been in a merge, the digests of all their ids.
    pub async fn linked_people(&mut self, ids: &[UserDigest]) -> Result<HashMap<UserDigest, Vec<UserDigest>>> {
        if ids.is_empty() || !self.any(sql!("SELECT digest FROM linked_ids LIMIT 1")).await? {
            return Ok(HashMap::new());
        }
        let people = self.people_of(ids).await?.into_values().unique().collect_vec();
        let text = "SELECT person, digest FROM linked_ids WHERE person {}";
        let pairs = self.among(text, &people, |row| Ok((row.parsed("person")?, row.parsed("digest")?))).await?;
        Ok(pairs.into_iter().into_group_map())
    }

    /// The ids whose person has changed after the revision `since`, and the people who have gained or lost one.
    pub async fn relinked_since(&mut self, since: i64) -> Result<Vec<UserDigest>> {
        let text = concat!("SELECT digest FROM linked_ids WHERE ", changed_since!("changed_revision"));
        self.all(sql!(text, since), |row| row.parsed("digest")).await
    }

    /// Every id that has been in a merge, with the oldest links first.
    pub async fn linked_ids(&mut self) -> Result<Vec<LinkedId>> {
        self.all(sql!("SELECT * FROM linked_ids ORDER BY at, digest"), linked_id).await
    }

    pub async fn have_been_merged(&mut self, ids: &[UserDigest]) -> Result<bool> {
        Ok(self.people_of(ids).await?.len() == ids.len())
    }
}

impl WriteTransaction {
    /// Links `visitor`, which must have no link, to `user`, an id of another `person`. Needs the revision lock.
    /// The id of someone who is deleted is not stored again.
    pub async fn link(
        &mut self,
        visitor: Named<'_>,
        user: Named<'_>,
        person: UserDigest,
        at: DateTime<Utc>,
    ) -> Result<()> {
        let named = [visitor, user];
        let gone = self.deleted_among(&named.iter().filter_map(|(_, id)| id.cloned()).collect_vec()).await?;
        let text = "INSERT INTO linked_ids VALUES ($1, $2, NULL, $1, 0, 0, 0)
            ON CONFLICT (digest) DO UPDATE SET user_id = COALESCE(linked_ids.user_id, excluded.user_id)";
        for (digest, id) in named {
            self.run(sql!(text, digest.to_string(), id.filter(|&id| !gone.contains(id)).map(UserId::as_str))).await?;
        }
        let text = "UPDATE linked_ids SET person = $2, changed_revision = $3 WHERE person = $1 OR digest = $2";
        self.run(sql!(text, visitor.0.to_string(), person.to_string(), self.revision)).await?;
        self.set_link(visitor.0, Some(user.0), at).await?;
        self.log(EventKind::UsersMerged, Subject::in_words(format!("{} into {}", visitor.0, user.0)));
        Ok(())
    }

    /// Removes the link of `visitor`, who becomes a person with the ids that were merged into them. Needs the revision lock.
    /// Returns the id that they had been merged into, or `None` if they have no link.
    pub async fn unlink(
        &mut self,
        person: &PersonIds,
        visitor: UserDigest,
        at: DateTime<Utc>,
    ) -> Result<Option<UserDigest>> {
        let Some(user) = person.ids.get(&visitor).and_then(|one| one.merged_into) else { return Ok(None) };
        let branch = person.branch_of(visitor);
        let among = self.dialect.among_first_argument();
        let text = format!("UPDATE linked_ids SET person = $2, changed_revision = $3 WHERE digest {among}");
        self.run(sql!(AssertSqlSafe(text), json(&branch), visitor.to_string(), self.revision)).await?;
        let text = "UPDATE linked_ids SET changed_revision = $2 WHERE digest = $1";
        self.run(sql!(text, person.person.to_string(), self.revision)).await?;
        self.set_link(visitor, None, at).await?;
        self.log(EventKind::MergeUndone, Subject::in_words(format!("{visitor} from {user}")));
        Ok(Some(user))
    }

    async fn set_link(&mut self, visitor: UserDigest, user: Option<UserDigest>, at: DateTime<Utc>) -> Result<()> {
        let text = "UPDATE linked_ids SET merged_into = $2, revision = $3, at = $4 WHERE digest = $1";
        let user = user.map(|user| user.to_string());
        self.run(sql!(text, visitor.to_string(), user, self.revision, at.timestamp_micros())).await.map(drop)
    }
}
