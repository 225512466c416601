//! Whom each request covers, and how that changed since a revision.

use recuse_core::dataset::{AttributeName, UserDigest, UserId};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::columns::Columns;
use crate::transaction::ReadTransaction;
use crate::write::WriteTransaction;

/// `everyone` includes users who come later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    Everyone,
    Users,
}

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

fn protection_at(row: &AnyRow, revision: i64) -> Result<Option<Protection>> {
    let passed = |column: &str| row.field::<Option<i64>>(column).map(|at| at.is_some_and(|at| at <= revision));
    Ok(if passed("withdrawn_revision")? || passed("removed_revision")? {
        None
    } else if passed("activated_revision")? {
        Some(Protection::Erased)
    } else {
        let holds = row.field::<Option<String>>("until_active")?.is_some();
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

impl ReadTransaction {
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

    pub(crate) async fn users_listed_on(&mut self, number: i64) -> Result<Vec<UserId>> {
        let text =
            "SELECT user_id FROM coverage WHERE request = $1 AND removed_revision IS NULL AND user_id IS NOT NULL";
        let mut users = self.all(sql!(text, number), |row| row.parsed("user_id")).await?;
        // Not ORDER BY: the two databases collate text differently.
        users.sort();
        Ok(users)
    }
}

impl WriteTransaction {
    pub(crate) async fn list_users(&mut self, number: i64, users: &[UserId]) -> Result<()> {
        let text = "INSERT INTO coverage (request, digest, user_id) VALUES {}";

        self.batched(text, 3, users, |query, user| {
            query.bind(number).bind(user.digest().to_string()).bind(user.as_str())
        })
        .await
        .map(drop)
    }
}
