//! Whom each request covers, and how that changed since a revision.

use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::columns::Columns;
use super::{Actor, EventKind, Read, Request, Scope, Write};
use crate::dataset::{AttributeName, UserDigest, UserId};
use crate::error::{Code, Result};

/// What one request does for a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// The popular list, for want of a module.
    Held,
    Erased,
}

#[derive(Debug)]
pub struct CoverageChange {
    /// `None` is everyone.
    pub user: Option<UserDigest>,
    pub attribute: AttributeName,
    pub before: Option<Protection>,
    pub after: Option<Protection>,
}

/// When and by whom a user was taken off a request.
#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Removal {
    pub revision: i64,
    pub at: DateTime<Utc>,
    pub by: Actor,
}

fn protection_at(row: &AnyRow, revision: i64) -> Result<Option<Protection>> {
    let passed = |column: &str| row.try_get::<Option<i64>, _>(column).map(|at| at.is_some_and(|at| at <= revision));
    Ok(if passed("withdrawn_revision")? || passed("removed_revision")? {
        None
    } else if passed("activated_revision")? {
        Some(Protection::Erased)
    } else {
        let holds = row.try_get::<Option<String>, _>("until_active")?.is_some();
        (holds && passed("created_revision")?).then_some(Protection::Held)
    })
}

macro_rules! select_coverage {
    ($rest:literal) => {
        concat!(
            "SELECT attribute, scope, until_active, created_revision, activated_revision, withdrawn_revision,
                 digest, removed_revision ",
            $rest
        )
    };
}

impl Read {
    /// What changed after the revision `since`; from 0, all the coverage there is.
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
            "FROM requests LEFT JOIN coverage ON request = number
             WHERE changed_revision > $1 AND (created_revision <= $1 OR withdrawn_revision IS NULL)"
        );
        let removals = select_coverage!(
            "FROM coverage CROSS JOIN requests WHERE removed_revision > $1 AND number = request AND changed_revision <= $1"
        );
        // Planned afresh each time: a cached plan cannot know that `since` is nearly always recent.
        let mut changes = self.all(sql!(requests, since).persistent(false), change).await?;
        changes.extend(self.all(sql!(removals, since).persistent(false), change).await?);
        changes.retain(|change| change.before != change.after);
        Ok(changes)
    }

    pub(super) async fn listed_users(&mut self, request: &Request) -> Result<Vec<UserId>> {
        let text =
            "SELECT user_id FROM coverage WHERE request = $1 AND removed_revision IS NULL AND user_id IS NOT NULL";
        let mut users = self.all(sql!(text, request.number), |row| row.parsed("user_id")).await?;
        // Not ORDER BY: the two databases collate text differently.
        users.sort();
        Ok(users)
    }

    pub async fn removal(&mut self, request: &Request, user: &UserId) -> Result<Option<Removal>> {
        let text = "SELECT revision, at, actor FROM coverage JOIN events ON revision = removed_revision
                    WHERE request = $1 AND digest = $2";
        self.first(sql!(text, request.number, user.digest().to_string()), |row| {
            Ok(Removal { revision: row.try_get("revision")?, at: row.time("at")?, by: Actor(row.try_get("actor")?) })
        })
        .await
    }
}

impl Write {
    pub(super) async fn list_users(&mut self, request: &Request, users: &[UserId]) -> Result<()> {
        let (text, number) = ("INSERT INTO coverage (request, digest, user_id) VALUES {}", request.number);
        self.batched(text, 3, users, |query, user| {
            query.bind(number).bind(user.digest().to_string()).bind(user.as_str())
        })
        .await
        .map(drop)
    }

    /// Repeatable. A request that is left with nobody is withdrawn.
    pub async fn remove_user(&mut self, request: &Request, user: &UserId) -> Result<()> {
        let listed = sql!(
            "SELECT request FROM coverage WHERE request = $1 AND digest = $2",
            request.number,
            user.digest().to_string()
        );
        if !self.any(listed).await? {
            return Err(Code::NotFound.because(format!("the request {} does not list this user", request.id)));
        }
        let text =
            "UPDATE coverage SET removed_revision = $3 WHERE request = $1 AND digest = $2 AND removed_revision IS NULL";
        if request.withdrawn_at.is_some()
            || self.run(sql!(text, request.number, user.digest().to_string(), self.revision)).await? == 0
        {
            return Ok(());
        }
        self.log(EventKind::UserRemovedFromRequest, request.subject()).await?;
        let anyone = sql!(
            "SELECT request FROM coverage WHERE request = $1 AND removed_revision IS NULL LIMIT 1",
            request.number
        );
        if self.any(anyone).await? { Ok(()) } else { self.withdraw_request(request).await }
    }
}
