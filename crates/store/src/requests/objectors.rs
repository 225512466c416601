//! The people on requests, as an officer looks them up.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Receipt, UserDigest, UserId};
use recuse_core::error::Result;
use serde::Serialize;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::coverage::receipt;
use super::lifecycle::Request;
use crate::db::columns::Columns;
use crate::db::transaction::ReadTransaction;

/// Whether a request erases its attribute, or holds its users on the popular list.
macro_rules! protects {
    () => {
        "status <> 'withdrawn' AND (status = 'active' OR until_active IS NOT NULL)"
    };
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ListedObjector {
    user_id: UserId,
    /// Whether anything is stored under this id.
    known: bool,
    #[serde(flatten)]
    receipt: Receipt,
}

impl ReadTransaction {
    /// By id, without those who were taken off or deleted.
    pub async fn objectors_on(&mut self, request: &Request) -> Result<Vec<ListedObjector>> {
        let text = "SELECT * FROM coverage WHERE request = $1 AND removal IS NULL AND user_id IS NOT NULL";
        let listing = |row: &AnyRow| Ok((row.parsed::<UserId>("user_id")?, receipt(row)?));
        let listings = self.all(sql!(text, request.number), listing).await?;
        let unknown = self.unknown_among(&listings.iter().map(|(id, _)| id.clone()).collect_vec()).await?;
        let unknown: HashSet<UserId> = unknown.into_iter().collect();
        let objectors = listings.into_iter().map(|(user_id, receipt)| ListedObjector {
            known: !unknown.contains(&user_id),
            user_id,
            receipt,
        });
        Ok(objectors.sorted_by(|left, right| left.user_id.cmp(&right.user_id)).collect())
    }

    /// Each request that protects one of these ids by listing it: the id, and the request's own id and attribute.
    pub async fn protecting(&mut self, ids: &[UserDigest]) -> Result<Vec<(UserDigest, (Uuid, AttributeName))>> {
        let text = concat!(
            "SELECT digest, id, attribute FROM coverage JOIN requests ON number = request WHERE digest {} AND removal IS NULL AND ",
            protects!()
        );
        self.among(text, ids, |row| Ok((row.parsed("digest")?, (row.parsed("id")?, row.parsed("attribute")?)))).await
    }

    pub async fn protected_for_everyone(&mut self) -> Result<Vec<AttributeName>> {
        let text = concat!("SELECT DISTINCT attribute FROM requests WHERE scope = 'everyone' AND ", protects!());
        self.all(sql!(text), |row| row.parsed("attribute")).await
    }
}
