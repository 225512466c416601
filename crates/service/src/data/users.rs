use recuse_core::dataset::{ItemId, UserId, UserKey};
use recuse_core::error::{Code, Result};
use recuse_store::{
    Actor, DeletionRecord, EventKind, ReadTransaction, Request, RequestFilter, Scope, Store, Window, WriteTransaction,
};
use uuid::Uuid;

use super::clicks::begin_edit;

/// A shorter id in the reason of someone else's request is more likely a date or a ticket's number.
const MIN_TELLING_ID_CHARS: usize = 5;

/// Deletes a user's id, labels and history, and returns the receipt. Idempotent. Requests go on covering the id's digest.
/// The visitors who were merged into them are deleted too.
pub async fn delete_user(store: &Store, actor: &Actor, id: &UserId) -> Result<Uuid> {
    let visitors = store.read().await?.visitors_of(id.digest()).await?;
    for visitor in visitors {
        delete_one(store, actor, &visitor).await?;
    }
    delete_one(store, actor, id).await
}

async fn delete_one(store: &Store, actor: &Actor, id: &UserId) -> Result<Uuid> {
    let mut write = begin_deletion(store, actor).await?;
    let key = drop_traces(&mut write, id).await?;
    let is_listed = write.drop_listed_id(id.digest()).await?;
    let earlier = write.deletions(Some(id.digest()), Window::ALL).await?.items.pop();

    let receipt = match earlier {
        Some(earlier) if key.is_none() => earlier.record.receipt,
        // A user whom only a request knew is recorded too: an import must not bring them in.
        _ if key.is_none() && !is_listed => return Err(Code::NotFound.because("there is no such user")),
        _ => {
            let record =
                DeletionRecord { receipt: Uuid::new_v4(), digest: id.digest(), at: write.time(), by: actor.clone() };
            let kept_id = id_to_keep(&mut write, Some(id)).await?;
            write.record_deletion(&record, key, kept_id).await?;
            record.receipt
        }
    };
    write.commit().await?;
    store.scrub().await?;
    Ok(receipt)
}

/// Repeats a deletion from a ledger. `id` is `None` if the database holds it nowhere.
pub async fn delete_by_digest(
    store: &Store,
    actor: &Actor,
    record: &DeletionRecord,
    id: Option<&UserId>,
) -> Result<()> {
    let mut write = begin_deletion(store, actor).await?;
    let key = match id {
        Some(id) => drop_traces(&mut write, id).await?,
        None => None,
    };
    write.drop_listed_id(record.digest).await?;
    let kept_id = id_to_keep(&mut write, id).await?;
    write.record_deletion(record, key, kept_id).await?;
    write.commit().await
}

/// Removes the user, the reasons of the requests that are theirs alone, and the reasons that name them.
/// Returns their key if they were stored.
async fn drop_traces(write: &mut WriteTransaction, id: &UserId) -> Result<Option<UserKey>> {
    let names_them = |request: &Request| request.spec.reason.as_ref().is_some_and(|reason| id.stands_in(reason));
    let theirs = RequestFilter {
        user: Some(id.clone()),
        with_removals: true,
        scope: Some(Scope::Users),
        ..RequestFilter::default()
    };
    for request in write.requests(&theirs, Window::ALL).await?.items {
        if names_them(&request) || !write.is_shared(&request).await? {
            write.remove_reason(&request).await?;
        }
    }
    if id.as_str().chars().count() >= MIN_TELLING_ID_CHARS {
        for request in write.requests_with_reason_like(id).await?.iter().filter(|request| names_them(request)) {
            write.remove_reason(request).await?;
        }
    }
    write.drop_user(id).await
}

/// Takes every lock, since a user is in the data, the deferred clicks and the requests.
///
/// It never waits for a sync while it holds the data, nor for an import while it holds the lists.
async fn begin_deletion(store: &Store, actor: &Actor) -> Result<WriteTransaction> {
    loop {
        let mut write = begin_edit(store, actor).await?;
        if write.try_to_relist().await? {
            write.lock_deferred_clicks().await?;
            write.lock_requests().await?;
            return Ok(write);
        }
        drop(write);
        store.relist(actor).await?.commit().await?;
    }
}

/// The id is kept for a while only if an export may hold it.
async fn id_to_keep<'a>(read: &mut ReadTransaction, id: Option<&'a UserId>) -> Result<Option<&'a UserId>> {
    Ok(read.first_event(EventKind::VectorsExported).await?.and(id))
}

/// Deletes one interaction, so that the item can be recommended to the user again. Idempotent.
pub async fn delete_interaction(store: &Store, actor: &Actor, user: &UserId, item: &ItemId) -> Result<()> {
    let mut write = begin_edit(store, actor).await?;
    write.delete_interaction(user, item).await?;
    write.commit().await
}
