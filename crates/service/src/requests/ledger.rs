//! Repeats what a restore from a backup has undone. Each step only adds what is missing, so a second replay changes nothing.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{Receipt, UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{
    Actor, DeletionRecord, Fallback, Ledger, LedgerKey, LedgerRequest, Listing, NewRequest, RequestSpec, Status, Store,
};
use serde::Serialize;

use super::filing::{reserve_numbers, withdraw};
use super::start::Outlook;
use crate::data::delete_by_digest;

/// What a replay has changed.
#[derive(Default, Serialize)]
pub struct Replayed {
    pub filed: usize,
    pub withdrawn: usize,
    pub taken_off: usize,
    pub deleted_users: usize,
    pub created_keys: usize,
    pub revoked_keys: usize,
}

pub async fn replay(store: &Store, actor: &Actor, ledger: &Ledger) -> Result<Replayed> {
    let mut replayed = Replayed::default();
    for key in &ledger.keys {
        replay_key(store, actor, key, &mut replayed).await?;
    }
    for &merged in &ledger.merges {
        let mut write = store.write(actor).await?;
        write.link_visitor(merged, None).await?;
        write.commit().await?;
    }
    // Before the requests, which then store no id of these users.
    replayed.deleted_users = replay_deletions(store, actor, &ledger.deletions).await?;

    let stored: HashMap<_, _> = store.read().await?.request_statuses().await?.into_iter().collect();
    // Withdrawals come last, so that nobody is uncovered in between.
    let (ended, standing): (Vec<_>, Vec<_>) = ledger.requests.iter().partition(|one| one.status == Status::Withdrawn);
    for entry in standing.iter().filter(|entry| !stored.contains_key(&entry.id)) {
        replayed.filed += usize::from(file_again(store, actor, entry).await?);
    }
    for entry in
        standing.iter().filter(|entry| stored.get(&entry.id).is_some_and(|&status| status != Status::Withdrawn))
    {
        replayed.taken_off += take_off_again(store, actor, entry).await?;
    }
    for entry in ended.iter().filter(|entry| stored.get(&entry.id).is_some_and(|&status| status != Status::Withdrawn)) {
        withdraw(store, actor, entry.id).await?;
        replayed.withdrawn += 1;
    }
    Ok(replayed)
}

/// A key that was made after the backup is added too: without any, the service would be open.
async fn replay_key(store: &Store, actor: &Actor, key: &LedgerKey, replayed: &mut Replayed) -> Result<()> {
    let mut write = store.write(actor).await?;
    let keys = write.access_keys().await?;
    let stored = keys.iter().find(|stored| stored.digest == key.digest);
    let is_name_free = keys.iter().all(|other| other.name != key.name || other.revoked_at.is_some());
    let is_created = stored.is_none() && is_name_free;
    if is_created {
        write.add_access_key(&key.digest, &key.name, key.grant).await?;
        replayed.created_keys += 1;
    }
    if key.is_revoked && (is_created || stored.is_some_and(|stored| stored.revoked_at.is_none())) {
        write.revoke_access_key(&key.name).await?;
        replayed.revoked_keys += 1;
    }
    write.commit().await
}

async fn replay_deletions(store: &Store, actor: &Actor, deletions: &[DeletionRecord]) -> Result<usize> {
    let mut read = store.read().await?;
    let done = read.deletion_times(&deletions.iter().map(|one| one.digest).collect_vec()).await?;
    let is_missing = |one: &&DeletionRecord| done.get(&one.digest).is_none_or(|&at| at < one.at.timestamp_micros());
    let missing = deletions.iter().filter(is_missing).collect_vec();
    if missing.is_empty() {
        return Ok(0);
    }
    let wanted: HashSet<UserDigest> = missing.iter().map(|one| one.digest).collect();
    let known = read.all_ids().await?.into_iter().map(|id| (id.digest(), id));
    let ids: HashMap<UserDigest, UserId> = known.filter(|(digest, _)| wanted.contains(digest)).collect();
    drop(read);

    for deletion in &missing {
        delete_by_digest(store, actor, deletion, ids.get(&deletion.digest)).await?;
    }
    store.scrub().await?;
    Ok(missing.len())
}

/// Files a request under its old id, and returns whether it did. One that protected nobody stays away.
async fn file_again(store: &Store, actor: &Actor, entry: &LedgerRequest) -> Result<bool> {
    // It was in force, so its users must not get their plain vectors while a module is fitted, or if none can be.
    let until_active = if entry.status == Status::Active { Some(Fallback::Popular) } else { entry.spec.until_active };
    if entry.status == Status::Failed && until_active.is_none() {
        return Ok(false);
    }
    let spec = &RequestSpec { until_active, ..entry.spec.clone() };
    let users = entry.users.iter().flatten().filter(|user| !user.is_taken_off).collect_vec();
    // A sync compares the times of receipt with its file's. Elsewhere that time keeps the first filing's.
    let first_filed = entry.source.is_none().then_some(entry.created_at);
    let receipt = |own: &Receipt| Receipt { received_at: own.received_at.or(first_filed), ..own.clone() };
    let receipts = users.iter().map(|user| receipt(&user.receipt)).collect_vec();
    let listings = std::iter::zip(&users, &receipts)
        .map(|(user, receipt)| Listing { digest: user.digest, user: user.user_id.as_ref(), receipt: Some(receipt) })
        .collect_vec();

    let number = reserve_numbers(store, actor, 1).await?;
    let mut write = store.relist(actor).await?;
    let listings = entry.users.is_some().then_some(&listings[..]);
    let staged =
        write.stage_request(NewRequest { id: entry.id, number, spec, listings, source: entry.source.as_ref() }).await?;
    let outlook = Outlook::of(&mut write, &staged.request).await;
    let request = write.add_request(staged, entry.idempotency.as_ref()).await?;
    outlook.start(&mut write, &request, |code| code != Code::Unavailable).await?;
    write.commit().await?;
    Ok(true)
}

/// Returns how many users were still on the request.
async fn take_off_again(store: &Store, actor: &Actor, entry: &LedgerRequest) -> Result<usize> {
    let users = entry.users.iter().flatten().filter(|user| user.is_taken_off).map(|user| user.digest).collect_vec();
    if users.is_empty() {
        return Ok(0);
    }
    let mut write = store.relist(actor).await?;
    let request = write.request(entry.id).await?;
    let staged = write.stage_removal(&request, &users).await?;
    let count = staged.users as usize;
    write.remove_users(staged).await?;
    write.commit().await?;
    Ok(count)
}
