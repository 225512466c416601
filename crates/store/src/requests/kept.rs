//! The users who stay on a request when the merge ends through which it covered them.

use itertools::Itertools;
use recuse_core::dataset::UserDigest;
use recuse_core::error::Result;

use super::lifecycle::{Request, request};
use crate::db::event::EventKind;
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// The requests that list one of some ids, and are not withdrawn.
pub struct Cover(pub(crate) Vec<Request>);

impl ReadTransaction {
    pub async fn cover_of(&mut self, ids: &[UserDigest]) -> Result<Cover> {
        let text = "SELECT * FROM requests WHERE status <> 'withdrawn'
            AND number IN (SELECT request FROM coverage WHERE removal IS NULL AND digest {})";
        let requests = self.among(text, ids, request).await?;
        Ok(Cover(requests.into_iter().unique_by(|request| request.number).collect()))
    }

    /// Whether the request lists any id of this person.
    pub(crate) async fn lists_person(&mut self, request: &Request, user: UserDigest) -> Result<bool> {
        let text = concat!(
            "SELECT request FROM coverage WHERE request = $1 AND removal IS NULL AND digest IN ",
            ids_of!("$2")
        );
        self.any(sql!(text, request.number, user.to_string())).await
    }

    /// Whether the request has ever kept this id.
    pub async fn has_kept(&mut self, request: &Request, user: UserDigest) -> Result<bool> {
        let text = "SELECT request FROM coverage WHERE request = $1 AND digest = $2 AND added_revision > 0";
        self.any(sql!(text, request.number, user.to_string())).await
    }
}

impl WriteTransaction {
    /// Puts `user` on each request of `cover` that lists none of their person's ids. Needs the revision lock.
    pub async fn keep_covered(&mut self, user: UserDigest, cover: &Cover) -> Result<()> {
        for request in &cover.0 {
            if !self.lists_person(request, user).await? {
                self.keep_on(request, user).await?;
            }
        }
        Ok(())
    }

    /// Puts this very id on the request, unless it is there.
    pub async fn keep_on(&mut self, request: &Request, user: UserDigest) -> Result<()> {
        if self.add_listing(request, user, self.revision).await? {
            self.log(EventKind::UserKeptOnRequest, request.subject());
        }
        Ok(())
    }

    /// Returns whether the request lacked this id.
    pub(crate) async fn add_listing(&mut self, request: &Request, user: UserDigest, revision: i64) -> Result<bool> {
        let id = self.ids_behind(&[user]).await?.remove(&user);
        let text = "INSERT INTO coverage (request, digest, user_id, added_revision)
            SELECT CAST($1 AS BIGINT), CAST($2 AS TEXT), CAST($3 AS TEXT), CAST($4 AS BIGINT)
            WHERE NOT EXISTS (SELECT 1 FROM coverage WHERE request = $1 AND removal IS NULL AND digest = $2)";
        let id = id.map(|id| id.as_str().to_owned());
        Ok(self.run(sql!(text, request.number, user.to_string(), id, revision)).await? > 0)
    }
}
