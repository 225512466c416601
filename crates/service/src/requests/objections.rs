//! Keeps one source's objections in step with its list.
//!
//! New objections get one request for each attribute. Users who left the list are taken off their requests.

use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use recuse_core::audit::Limits;
use recuse_core::dataset::{AttributeName, Objection, UserDigest, UserId};
use recuse_core::erasure::Overrides;
use recuse_core::error::{Code, Result};
use recuse_core::name::Name;
use recuse_store::{Actor, Fallback, Listing, Request, RequestSpec, SourceObjection, Store, WriteTransaction};
use uuid::Uuid;

use super::filing::{self, MAX_LISTED_USERS};
use crate::data::spelling::users_kept_as_written;

pub const MAX_OBJECTIONS: usize = 1_000_000;
const UNKNOWN_EXAMPLES: usize = 20;

#[derive(Clone, Copy)]
pub struct SyncMode {
    pub dry_run: bool,
    /// Apply the list even if it is empty, or removes most of the source's objections.
    pub force: bool,
}

#[derive(Default)]
pub struct Synced {
    pub added: usize,
    pub removed: usize,
    pub unchanged: usize,
    /// Unchanged objections that were filed again: their time or reference differs, or their request had failed.
    pub refiled: usize,
    pub unknown_users: usize,
    pub unknown_examples: Vec<UserId>,
    pub needs_force: bool,
    /// The requests that the sync filed.
    pub requests: Vec<Request>,
    /// Notes from reading the file.
    pub notes: Vec<String>,
}

type Wanted<'a> = HashMap<(UserDigest, &'a AttributeName), &'a Objection>;

#[derive(Default)]
struct Difference<'a> {
    to_list: BTreeMap<&'a AttributeName, Vec<Listing<'a>>>,
    to_take_off: BTreeMap<Uuid, Vec<UserDigest>>,
    counts: Synced,
}

/// Atomically makes `objections` the source's list. A dry run fails as a real one would, but needs no `force`.
pub async fn sync(
    store: &Store,
    actor: &Actor,
    source: &Name,
    mut objections: Vec<Objection>,
    mode: SyncMode,
) -> Result<Synced> {
    if objections.len() > MAX_OBJECTIONS {
        return Err(Code::InvalidField.because(format!("a source has at most {MAX_OBJECTIONS} objections")));
    }
    keep_stored_spellings(store, &mut objections).await?;
    let wanted = earliest(&objections);
    let users = objections.iter().map(|objection| &objection.user).unique().cloned().collect_vec();
    let unknown = store.read().await?.unknown_among(&users).await?;

    let mut write = store.write(actor).await?;
    let Difference { to_list, to_take_off, counts } = Difference::between(&write.objections_of(source).await?, wanted);
    let needs_force = objections.is_empty() || counts.removed > counts.unchanged;
    if needs_force && !mode.force && !mode.dry_run {
        return Err(Code::WouldRemoveMost.because(format!(
            "the list {}would remove {} of the {} objections of `{source}`; if that is right, sync with `force` (--force)",
            if objections.is_empty() { "is empty, and " } else { "" },
            counts.removed,
            counts.removed + counts.unchanged
        )));
    }

    // File before removing, so that a module in force does not fall idle in between.
    let mut requests = file(&mut write, source, &to_list).await?;
    for (id, users) in &to_take_off {
        let request = write.request(*id).await?;
        write.remove_users(&request, users).await?;
    }
    if mode.dry_run {
        requests.clear();
    } else if !to_list.is_empty() || !to_take_off.is_empty() {
        write.log_sync(format!(
            "{source}: {} added, {} removed, {} unchanged",
            counts.added, counts.removed, counts.unchanged
        ));
        write.commit().await?;
    }
    let unknown_examples = unknown.iter().take(UNKNOWN_EXAMPLES).cloned().collect();
    Ok(Synced { unknown_users: unknown.len(), unknown_examples, needs_force, requests, ..counts })
}

async fn keep_stored_spellings(store: &Store, objections: &mut [Objection]) -> Result<()> {
    let written = objections.iter().enumerate().filter_map(|(row, one)| Some((row, one.written_as.clone()?))).collect();
    for (row, user) in users_kept_as_written(&mut store.read().await?, &written).await? {
        objections[row].user = user;
    }
    Ok(())
}

/// Keeps the earliest objection for each user and attribute.
fn earliest(objections: &[Objection]) -> Wanted<'_> {
    let by_user = objections.iter().into_grouping_map_by(|objection| (objection.user.digest(), &objection.attribute));
    by_user.min_by_key(|_, objection| {
        let receipt = &objection.receipt;
        (receipt.received_at.is_none(), receipt.received_at, receipt.reference.clone())
    })
}

impl<'a> Difference<'a> {
    fn between(stored: &[SourceObjection], wanted: Wanted<'a>) -> Self {
        let mut difference = Self::default();
        let mut stored: HashMap<_, _> = stored.iter().map(|one| ((one.user, one.attribute.clone()), one)).collect();
        for ((user, attribute), objection) in wanted {
            let counts = &mut difference.counts;
            match stored.remove(&(user, attribute.clone())) {
                None => counts.added += 1,
                Some(old) => {
                    counts.unchanged += 1;
                    if stands_for(old, objection) {
                        continue;
                    }
                    counts.refiled += 1;
                    difference.to_take_off.entry(old.request).or_default().push(user);
                }
            }
            let listing = Listing { user: &objection.user, receipt: Some(&objection.receipt) };
            difference.to_list.entry(attribute).or_default().push(listing);
        }

        difference.counts.removed = stored.len();
        stored.into_values().for_each(|old| difference.to_take_off.entry(old.request).or_default().push(old.user));
        difference
    }
}

fn stands_for(old: &SourceObjection, new: &Objection) -> bool {
    let same_reference = old.is_deleted || old.receipt.reference == new.receipt.reference;
    !old.request_failed && same_reference && old.receipt.received_at == new.receipt.received_at
}

/// Files requests for new objections. They serve the popular list until active, and accept any loss of accuracy.
async fn file(
    write: &mut WriteTransaction,
    source: &Name,
    to_list: &BTreeMap<&AttributeName, Vec<Listing<'_>>>,
) -> Result<Vec<Request>> {
    let mut filed = Vec::new();
    for (&attribute, listings) in to_list {
        let spec = RequestSpec {
            attribute: attribute.clone(),
            overrides: Overrides::default(),
            limits: Limits { min_ndcg_kept: Some(0.0), ..Limits::default() },
            until_active: Some(Fallback::Popular),
            reason: None,
        };
        for part in listings.chunks(MAX_LISTED_USERS) {
            filed.push(filing::add(write, &spec, Some(part), None, Some(source)).await?);
        }
    }
    Ok(filed)
}
