//! Deletes a person, under all their ids, or one of their interactions.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::dataset::{ItemId, UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{
    Actor, CorrectionRecord, DeletionRecord, Dropped, EventKind, Request, RequestFilter, Scope, Store, Window,
    WriteTransaction,
};
use uuid::Uuid;

/// A shorter id in the reason of someone else's request is more likely a date or a ticket's number.
const MIN_TELLING_ID_CHARS: usize = 5;

type Ids = HashMap<UserDigest, UserId>;

/// Deletes a person's ids, labels and events, and returns the receipt. Idempotent. Requests go on covering the ids' digests.
pub async fn delete_user(store: &Store, actor: &Actor, id: &UserId) -> Result<Uuid> {
    let mut write = begin_deletion(store, actor).await?;
    let digests = write.person_ids(id.digest()).await?.digests();
    let mut ids = write.ids_behind(&digests).await?;
    ids.insert(id.digest(), id.clone());
    let dropped = drop_traces(&mut write, &digests, &ids).await?;
    let earlier = write.deletions(Some(id.digest()), Window::ALL).await?.items.pop();

    let receipt = match earlier {
        Some(earlier) if !dropped.was_known => earlier.record.receipt,
        // A user whom only a request knew is recorded too: an import must not bring them in.
        _ if !dropped.was_known && !dropped.is_listed => return Err(Code::NotFound.because("there is no such user")),
        _ => {
            let receipt = Uuid::new_v4();
            let record = |&digest| DeletionRecord { receipt, digest, at: write.time(), by: actor.clone() };
            let records = digests.iter().map(record).collect_vec();
            record_deletion(&mut write, &records, &dropped, ids).await?;
            receipt
        }
    };
    write.commit().await?;
    store.scrub().await?;
    Ok(receipt)
}

/// Repeats a deletion from a ledger. `records` are those of one receipt.
pub async fn delete_again(store: &Store, actor: &Actor, records: &[DeletionRecord]) -> Result<()> {
    let mut write = begin_deletion(store, actor).await?;
    let digests = records.iter().map(|record| record.digest).collect_vec();
    let ids = write.ids_behind(&digests).await?;
    let dropped = drop_traces(&mut write, &digests, &ids).await?;
    record_deletion(&mut write, records, &dropped, ids).await?;
    write.commit().await
}

/// Repeats those of a ledger's corrections that the database lacks, and returns how many those are.
pub async fn correct_again(store: &Store, actor: &Actor, records: &[CorrectionRecord]) -> Result<usize> {
    let mut edit = store.edit(actor).await?;
    stop_clicks(&mut edit).await?;
    let stored: HashMap<_, _> = edit.all_corrections().await?.into_iter().map(|one| (one.subject, one.at)).collect();
    let deleted_at = edit.deletion_times(&records.iter().map(|one| one.digest).unique().collect_vec()).await?;
    let is_missing = |one: &&CorrectionRecord| {
        stored.get(&one.subject) < Some(&one.at) && deleted_at.get(&one.digest) < Some(&one.at.timestamp_micros())
    };
    let missing = records.iter().filter(is_missing).cloned().collect_vec();
    if !missing.is_empty() {
        edit.correct_again(&missing).await?;
        edit.commit().await?;
        store.scrub().await?;
    }
    Ok(missing.len())
}

/// Removes the ids, the reasons of the requests that are this person's alone, and the reasons that name them.
async fn drop_traces(write: &mut WriteTransaction, digests: &[UserDigest], ids: &Ids) -> Result<Dropped> {
    let names =
        |request: &Request, id: &UserId| request.spec.reason.as_ref().is_some_and(|reason| id.stands_in(reason));
    if let Some((&digest, id)) = ids.iter().next() {
        let theirs = RequestFilter {
            user: Some(id.clone()),
            with_removals: true,
            scope: Some(Scope::Users),
            ..RequestFilter::default()
        };
        for request in write.requests(&theirs, Window::ALL).await?.items {
            if ids.values().any(|id| names(&request, id)) || !write.is_shared(&request, digest).await? {
                write.remove_reason(&request).await?;
            }
        }
    }
    let telling = ids.values().filter(|id| id.as_str().chars().count() >= MIN_TELLING_ID_CHARS).collect_vec();
    for request in write.requests_with_reason_like(&telling).await? {
        if telling.iter().any(|id| names(&request, id)) {
            write.remove_reason(&request).await?;
        }
    }
    write.drop_ids(digests).await
}

/// The ids are kept for a while only if an export may hold them.
async fn record_deletion(
    write: &mut WriteTransaction,
    records: &[DeletionRecord],
    dropped: &Dropped,
    ids: Ids,
) -> Result<()> {
    let kept = if write.first_event(EventKind::VectorsExported).await?.is_some() { ids } else { Ids::new() };
    write.record_deletion(records, dropped, &kept).await
}

/// Takes every lock, since a person is in the data, the clicks and the requests.
///
/// It never waits for a sync while it holds the data, nor for an import while it holds the lists.
async fn begin_deletion(store: &Store, actor: &Actor) -> Result<WriteTransaction> {
    loop {
        let mut write = store.edit(actor).await?;
        if write.try_to_relist().await? {
            stop_clicks(&mut write).await?;
            write.lock_requests().await?;
            return Ok(write);
        }
        drop(write);
        store.relist(actor).await?.commit().await?;
    }
}

/// Moves every click into its log, and lets no more in until the commit. Most are moved before the others must wait.
async fn stop_clicks(edit: &mut WriteTransaction) -> Result<()> {
    edit.pack_clicks().await?;
    edit.lock_clicks().await?;
    edit.pack_clicks().await
}

/// Deletes a person's events on one item, so that it can be recommended to them again. Returns whether there were any.
pub async fn delete_interaction(store: &Store, actor: &Actor, user: &UserId, item: &ItemId) -> Result<bool> {
    let mut edit = store.edit(actor).await?;
    stop_clicks(&mut edit).await?;
    let existed = edit.delete_interaction(user.digest(), item).await?;
    edit.commit().await.map(|()| existed)
}
