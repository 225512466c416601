//! Repeats what a restore from a backup has undone. Each step only adds what is missing, so a second replay changes nothing.

use std::collections::{HashMap, HashSet};

use chrono::TimeDelta;
use itertools::Itertools;
use recuse_core::dataset::{Receipt, UserDigest};
use recuse_core::error::{Code, Result};
use recuse_store::{
    Actor, DeletionRecord, Fallback, Ledger, LedgerKey, LedgerMerge, LedgerRequest, Listing, NewRequest, RequestSpec,
    Status, Store,
};
use serde::Serialize;

use super::filing::{reserve_numbers, withdraw};
use super::start::Outlook;
use crate::data::{correct_again, delete_again, detach};

/// What a replay has changed.
#[derive(Default, Serialize)]
pub struct Replayed {
    pub filed: usize,
    pub withdrawn: usize,
    pub taken_off: usize,
    pub merged: usize,
    pub unmerged: usize,
    pub deleted_users: usize,
    pub corrections: usize,
    pub settings: usize,
    pub created_keys: usize,
    pub revoked_keys: usize,
}

pub async fn replay(store: &Store, actor: &Actor, ledger: &Ledger) -> Result<Replayed> {
    let mut replayed = Replayed::default();
    for key in &ledger.keys {
        replay_key(store, actor, key, &mut replayed).await?;
    }
    let second_users = replay_merges(store, actor, &ledger.merges, &mut replayed).await?;
    // Before the requests, which then store no id of these users.
    replayed.deleted_users = replay_deletions(store, actor, &ledger.deletions).await?;
    replayed.corrections = correct_again(store, actor, &ledger.corrections).await?;
    // Before the requests too, whose fits must not read a label that a setting excludes.
    let mut write = store.write(actor).await?;
    replayed.settings = write.take_newer_settings(&ledger.settings).await?;
    write.commit().await?;

    let stored: HashMap<_, _> = store.read().await?.request_statuses().await?.into_iter().collect();
    // Withdrawals come last, so that nobody is uncovered in between.
    let (ended, standing): (Vec<_>, Vec<_>) = ledger.requests.iter().partition(|one| one.status == Status::Withdrawn);
    for entry in standing.iter().filter(|entry| entry.protects_anyone() && !stored.contains_key(&entry.id)) {
        file_again(store, actor, entry).await?;
        replayed.filed += 1;
    }
    for entry in &standing {
        keep_again(store, actor, entry).await?;
    }
    for (visitor, user) in second_users {
        let mut write = store.write(actor).await?;
        let cover = write.cover_of(&[visitor]).await?;
        write.keep_covered(user, &cover).await?;
        write.commit().await?;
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

/// Gives each visitor the link that the ledger has, unless the database's is as new. Returns each visitor who belongs to
/// someone else, with the ledger's user: an earlier release merged a visitor into any number of users.
async fn replay_merges(
    store: &Store,
    actor: &Actor,
    merges: &[LedgerMerge],
    replayed: &mut Replayed,
) -> Result<Vec<(UserDigest, UserDigest)>> {
    let stored: HashMap<_, _> = store.read().await?.linked_ids().await?.into_iter().map(|id| (id.digest, id)).collect();
    let is_newer =
        |merge: &LedgerMerge| stored.get(&merge.visitor).is_none_or(|id| id.at < merge.at.timestamp_micros());
    let stored_link = |merge: &LedgerMerge| stored.get(&merge.visitor).and_then(|id| id.merged_into);
    let differing = merges.iter().filter(|merge| stored_link(merge) != merge.user).collect_vec();

    // All the cuts come first, since a new link may run the other way.
    for merge in differing.iter().filter(|merge| is_newer(merge) && stored_link(merge).is_some()) {
        let mut write = store.write(actor).await?;
        let person = write.person_ids(merge.visitor).await?;
        // Before the link that follows, so that a replay which stops in between still finds that link to be newer.
        let at = merge.at - TimeDelta::microseconds(merge.user.is_some().into());
        detach(&mut write, &person, merge.visitor, at).await?;
        write.commit().await?;
        replayed.unmerged += 1;
    }

    let mut second_users = Vec::new();
    let has_no_past = |merge: &LedgerMerge| stored.get(&merge.visitor).is_none_or(|id| id.at == 0);
    for merge in differing.into_iter().filter(|merge| is_newer(merge) || has_no_past(merge)) {
        let &LedgerMerge { visitor, user: Some(user), at, ids: [ref visitor_id, ref user_id] } = merge else {
            continue;
        };
        let mut write = store.write(actor).await?;
        let from = write.person_ids(visitor).await?.person;
        let into = write.person_ids(user).await?.person;
        if from != visitor {
            second_users.push((visitor, user));
        } else if from != into {
            write.link((visitor, visitor_id.as_ref()), (user, user_id.as_ref()), into, at).await?;
            replayed.merged += 1;
        }
        write.commit().await?;
    }
    Ok(second_users)
}

/// Returns how many people it deleted.
async fn replay_deletions(store: &Store, actor: &Actor, deletions: &[DeletionRecord]) -> Result<usize> {
    let done = store.read().await?.deletion_times(&deletions.iter().map(|one| one.digest).collect_vec()).await?;
    let is_missing = |one: &&DeletionRecord| done.get(&one.digest).is_none_or(|&at| at < one.at.timestamp_micros());
    let missing = deletions.iter().filter(is_missing).cloned().collect_vec();
    let people = missing.chunk_by(|left, right| left.receipt == right.receipt).collect_vec();
    for records in &people {
        delete_again(store, actor, records).await?;
    }
    if !people.is_empty() {
        store.scrub().await?;
    }
    Ok(people.len())
}

/// Files a request under its old id.
async fn file_again(store: &Store, actor: &Actor, entry: &LedgerRequest) -> Result<()> {
    // It was in force, so its users must not get their plain vectors while a module is fitted, or if none can be.
    let until_active = if entry.status == Status::Active { Some(Fallback::Popular) } else { entry.spec.until_active };
    let spec = &RequestSpec { until_active, ..entry.spec.clone() };
    let users = entry.users.iter().flatten().filter(|user| !user.is_taken_off && !user.is_kept).collect_vec();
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
    write.commit().await
}

/// Puts back the users whom the request kept when a merge was undone, unless it has had them.
async fn keep_again(store: &Store, actor: &Actor, entry: &LedgerRequest) -> Result<()> {
    for user in entry.users.iter().flatten().filter(|user| user.is_kept && !user.is_taken_off) {
        let mut write = store.write(actor).await?;
        let request = match write.request(entry.id).await {
            Err(error) if error.code == Code::NotFound => return Ok(()),
            request => request?,
        };
        if request.status != Status::Withdrawn && !write.has_kept(&request, user.digest).await? {
            write.keep_on(&request, user.digest).await?;
        }
        write.commit().await?;
    }
    Ok(())
}

/// Returns how many users were still on the request.
async fn take_off_again(store: &Store, actor: &Actor, entry: &LedgerRequest) -> Result<usize> {
    let (off, on): (Vec<_>, Vec<_>) = entry.users.iter().flatten().partition(|user| user.is_taken_off);
    let back_on: HashSet<UserDigest> = on.iter().filter(|user| user.is_kept).map(|user| user.digest).collect();
    let users = off.iter().map(|user| user.digest).filter(|digest| !back_on.contains(digest)).collect_vec();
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
