//! Merges a visitor into the user whom they turned out to be, and undoes that.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::missing::is_placeholder_id;
use recuse_core::dataset::{UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, PersonIds, ReadTransaction, Store, WriteTransaction};

use super::placeholders;

/// The ids of one person. An answer that does not find them cached reads them all.
pub const MAX_IDS: usize = 10_000;

/// Makes the visitor, with their own visitors, one person with the user. Neither needs to be known. Idempotent.
pub async fn merge_visitor(store: &Store, actor: &Actor, visitor: &UserId, user: &UserId) -> Result<()> {
    if visitor == user {
        return Err(Code::InvalidField.because("from: a user cannot be merged into themselves"));
    }
    if let Some(placeholder) = [visitor, user].into_iter().find(|id| is_placeholder_id(id.as_str())) {
        return Err(placeholders::refusal(placeholder));
    }

    let mut write = store.write(actor).await?;
    let ids = [visitor.digest(), user.digest()];
    if !write.deleted_until(&ids).await?.is_empty() {
        // The other side's events decide now, so none may come in meanwhile.
        drop(write);
        write = store.edit(actor).await?;
        write.lock_clicks().await?;
        write.lock_requests().await?;
    }
    let from = write.person_ids(visitor.digest()).await?;
    let into = write.person_ids(user.digest()).await?;
    if from.person == into.person {
        return Ok(());
    } else if from.person != visitor.digest() {
        let advice = "give a device a new visitor id at each sign-out";
        return Err(Code::AlreadyMerged.because(format!("from: this id belongs to another user; {advice}")));
    } else if from.ids.len() + into.ids.len() > MAX_IDS {
        return Err(Code::TooManyIds.because(format!("a person has at most {MAX_IDS} ids")));
    }
    check_none_comes_back(&mut write, ids).await?;

    let at = write.time();
    write.link((visitor.digest(), Some(visitor)), (user.digest(), Some(user)), into.person, at).await?;
    write.commit().await
}

/// Refuses to join a deleted person with one who has events from before that deletion.
async fn check_none_comes_back(read: &mut ReadTransaction, [visitor, user]: [UserDigest; 2]) -> Result<()> {
    let deleted_until = read.deleted_until(&[visitor, user]).await?;
    for (deleted, other) in [(user, visitor), (visitor, user)] {
        if let Some(&deleted_at) = deleted_until.get(&deleted)
            && let Some(stored) = read.person(other).await?
            && stored.logs.first_time()?.is_some_and(|time| time <= deleted_at)
        {
            return Err(Code::UserDeleted.because(
                "one of the two was deleted, and the other has events from before that, which would bring them back; \
                 if they are one person, delete the other too",
            ));
        }
    }
    Ok(())
}

/// Parts `other`, with the ids that were merged into it, from `user`. Idempotent.
pub async fn undo_merge(store: &Store, actor: &Actor, user: &UserId, other: &UserId) -> Result<()> {
    let [user, other] = [user, other].map(UserId::digest);
    let mut write = store.write(actor).await?;
    let person = write.person_ids(user).await?;
    if user == other || !write.have_been_merged(&[user, other]).await? {
        return Err(Code::NotFound.because("that is not another id of this user"));
    } else if !person.ids.contains_key(&other) {
        return Ok(());
    }

    // If it was `user` who was merged into `other`, the link to cut is the one that leads to `other`.
    let below = person.path_from(user).tuple_windows().find(|&(_, into)| into == other);
    let at = write.time();
    detach(&mut write, &person, below.map_or(other, |(visitor, _)| visitor), at).await?;
    write.commit().await
}

/// Cuts a visitor's link, if they have one. Each request that covered the person goes on covering both sides.
pub async fn detach(
    write: &mut WriteTransaction,
    person: &PersonIds,
    visitor: UserDigest,
    at: DateTime<Utc>,
) -> Result<()> {
    let cover = write.cover_of(&person.digests()).await?;
    if let Some(user) = write.unlink(person, visitor, at).await? {
        write.keep_covered(visitor, &cover).await?;
        write.keep_covered(user, &cover).await?;
    }
    Ok(())
}
