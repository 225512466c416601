//! Whom each request covers, and how that changed since a revision.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Receipt, UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use recuse_core::name::Name;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::db::columns::Columns;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// `everyone` includes users who come later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Everyone,
    Users,
}

/// What one request does for a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// The popular list, for want of a module, or with profiling off.
    Held,
    Erased,
}

#[derive(Debug)]
pub struct CoverageChange {
    /// The id that the request lists, whose whole person it covers. `None` is everyone.
    pub user: Option<UserDigest>,
    pub attribute: AttributeName,
    pub before: Option<Protection>,
    pub after: Option<Protection>,
}

/// A user whom a request is to list.
pub struct Listing<'a> {
    pub digest: UserDigest,
    /// `None` for a user who was deleted.
    pub user: Option<&'a UserId>,
    pub receipt: Option<&'a Receipt>,
}

impl<'a> Listing<'a> {
    pub fn of(user: &'a UserId) -> Self {
        Self { digest: user.digest(), user: Some(user), receipt: None }
    }
}

/// An objection that a source has now.
pub struct SourceObjection {
    pub request: Uuid,
    pub request_failed: bool,
    pub user: UserDigest,
    pub attribute: AttributeName,
    /// `None` if the user was deleted, which also clears the receipt's reference.
    pub id: Option<UserId>,
    pub receipt: Receipt,
}

/// A source that has been synced.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SourceRecord {
    pub name: Name,
    /// How many it has now.
    pub objections: i64,
}

pub(crate) fn receipt(row: &AnyRow) -> Result<Receipt> {
    Ok(Receipt { received_at: row.maybe_time("received_at")?, reference: row.field("reference")? })
}

fn protection_at(row: &AnyRow, revision: i64) -> Result<Option<Protection>> {
    let passed = |column: &str| row.field::<Option<i64>>(column).map(|at| at.is_some_and(|at| at <= revision));
    Ok(if !passed("added_revision")? || passed("withdrawn_revision")? || passed("removed_revision")? {
        None
    } else if passed("activated_revision")? && !row.parsed::<AttributeName>("attribute")?.is_everything() {
        Some(Protection::Erased)
    } else {
        let holds = row.field::<Option<String>>("until_active")?.is_some();
        (holds && passed("created_revision")?).then_some(Protection::Held)
    })
}

macro_rules! select_coverage {
    ($rest:literal) => {
        concat!(
            "SELECT attribute, scope, until_active, created_revision, activated_revision, withdrawn_revision, digest,
                removals.revision AS removed_revision, COALESCE(added_revision, 0) AS added_revision ",
            $rest
        )
    };
}

impl ReadTransaction {
    /// How coverage changed after the revision `since`. From 0, that is all the current coverage.
    pub async fn coverage_since(&mut self, since: i64) -> Result<Vec<CoverageChange>> {
        let change = |row: &AnyRow| {
            Ok(CoverageChange {
                user: match row.parsed("scope")? {
                    Scope::Everyone => None,
                    Scope::Users => Some(row.parsed("digest")?),
                },
                attribute: row.parsed("attribute")?,
                before: protection_at(row, since)?,
                after: protection_at(row, i64::MAX)?,
            })
        };
        let requests = select_coverage!(
            "FROM requests LEFT JOIN coverage ON request = number LEFT JOIN removals USING (removal)
             WHERE changed_revision > $1 AND (created_revision <= $1 OR withdrawn_revision IS NULL)"
        );
        let removals = select_coverage!(
            "FROM removals CROSS JOIN coverage CROSS JOIN requests
            WHERE removals.revision > $1 AND coverage.removal = removals.removal AND number = request AND changed_revision <= $1"
        );
        let additions = select_coverage!(
            "FROM coverage CROSS JOIN requests LEFT JOIN removals ON removals.removal = coverage.removal
            WHERE added_revision > 0 AND added_revision > $1 AND number = request AND changed_revision <= $1 AND removals.revision IS NULL"
        );
        let mut changes = Vec::new();
        for text in [requests, removals, additions] {
            let keep = |row: &AnyRow| change(row).map(|one| changes.extend((one.before != one.after).then_some(one)));
            // Planned afresh each time: a cached plan cannot know that `since` is nearly always recent.
            self.each(sql!(text, since).persistent(false), keep).await?;
        }
        Ok(changes)
    }

    pub async fn sources(&mut self) -> Result<Vec<SourceRecord>> {
        let text = "SELECT source, COUNT(digest) AS objections FROM requests
            LEFT JOIN coverage ON request = number AND removal IS NULL AND added_revision = 0 AND status <> 'withdrawn'
            WHERE source IS NOT NULL GROUP BY source";
        let source =
            |row: &AnyRow| Ok(SourceRecord { name: row.parsed("source")?, objections: row.field("objections")? });
        let mut sources = self.all(sql!(text), source).await?;
        sources.sort_by(|left, right| left.name.as_str().cmp(right.name.as_str()));
        Ok(sources)
    }

    /// A number that rises whenever a user is put on one of a source's requests, or ceases to be on it.
    pub async fn source_version(&mut self, source: &Name) -> Result<i64> {
        let text = "SELECT COALESCE(MAX(events.number), 0) FROM requests JOIN events ON request_id = id
            WHERE source = $1 AND kind IN ('request_received', 'request_withdrawn', 'user_removed_from_request')";
        self.one(sql!(text, source.as_str()).persistent(false)).await?.field(0)
    }

    pub async fn objections_of(&mut self, source: &Name) -> Result<Vec<SourceObjection>> {
        let text = "SELECT id, status, attribute, digest, user_id, received_at, reference FROM requests JOIN coverage ON request = number
                    WHERE source = $1 AND status <> 'withdrawn' AND removal IS NULL AND added_revision = 0";
        let objection = |row: &AnyRow| {
            Ok(SourceObjection {
                request: row.parsed("id")?,
                request_failed: row.field::<&str>("status")? == "failed",
                user: row.parsed("digest")?,
                attribute: row.parsed("attribute")?,
                id: row.maybe_parsed("user_id")?,
                receipt: receipt(row)?,
            })
        };
        let mut found = Vec::new();
        self.each(sql!(text, source.as_str()).persistent(false), |row| objection(row).map(|one| found.push(one)))
            .await?;
        Ok(found)
    }

    /// The keys of all the ids of the people who are listed for this attribute, or for all profiling, by a request that
    /// is not withdrawn.
    pub async fn objectors(&mut self, attribute: &AttributeName) -> Result<HashSet<UserKey>> {
        let text = "WITH listed AS (SELECT digest FROM requests JOIN coverage ON request = number
                WHERE attribute IN ($1, '*') AND status <> 'withdrawn' AND removal IS NULL)
            SELECT user_key FROM listed JOIN users USING (digest)
            UNION ALL SELECT user_key FROM linked_ids JOIN users USING (digest)
                WHERE person IN (SELECT person FROM listed JOIN linked_ids USING (digest))";
        let mut users = HashSet::new();
        self.each(sql!(text, attribute.as_str()), |row| row.key("user_key").map(|key| users.extend([UserKey(key)])))
            .await?;
        Ok(users)
    }

    pub(crate) async fn users_listed_on(&mut self, number: i64) -> Result<Vec<UserId>> {
        let text = "SELECT user_id FROM coverage WHERE request = $1 AND removal IS NULL AND user_id IS NOT NULL";
        let mut users = self.all(sql!(text, number), |row| row.parsed("user_id")).await?;
        // Not ORDER BY: the two databases collate text differently.
        users.sort();
        Ok(users)
    }
}

impl WriteTransaction {
    /// Lists users on request `number`. For a user who is deleted, only the digest and the time are stored.
    /// Returns the ids of those users.
    pub(crate) async fn list_users(&mut self, number: i64, listings: &[Listing<'_>]) -> Result<Vec<UserId>> {
        let mut unnamed = Vec::new();
        for part in listings.chunks(CHUNK_ROWS) {
            let gone =
                self.deleted_among(&part.iter().filter_map(|listing| listing.user.cloned()).collect_vec()).await?;
            let text = "INSERT INTO coverage (request, digest, user_id, received_at, reference) VALUES {}";
            self.batched(text, 5, part, |query, &Listing { digest, user, receipt }| {
                let user = user.filter(|&user| !gone.contains(user)).map(UserId::as_str);
                let received_at = receipt.and_then(|receipt| receipt.received_at).map(|at| at.timestamp_micros());
                let reference = user.and(receipt).and_then(|receipt| receipt.reference.as_deref());
                query.bind(number).bind(digest.to_string()).bind(user).bind(received_at).bind(reference)
            })
            .await?;
            unnamed.extend(gone);
        }
        Ok(unnamed)
    }
}
