//! Keeps one source's objections in step with its list.
//!
//! New objections get one request for each attribute. Users who left the list are taken off their requests.
//! All the rows are compared and written before the revision lock is taken, so no other objection waits for them.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::iter::zip;

use itertools::Itertools;
use recuse_core::audit::Limits;
use recuse_core::dataset::{AttributeName, Objection, Receipt, UserDigest, UserId};
use recuse_core::erasure::Overrides;
use recuse_core::error::{Code, Error, Result};
use recuse_core::name::Name;
use recuse_store::{
    Actor, Fallback, Listing, NewRequest, ReadTransaction, Request, RequestSpec, SourceObjection, Store,
};
use uuid::Uuid;

use super::doubts::doubts;
use super::filing::{MAX_LISTED_USERS, reserve_numbers};
use super::start::Outlook;
use crate::data::spelling::users_kept_as_written;
use crate::modules::module_for;
use crate::queue::check_trainable;

pub use super::synced::{ChangeKind, ObjectionChange, Synced};

/// How often a sync starts again because its source has changed meanwhile.
const MAX_ATTEMPTS: usize = 5;
const UNKNOWN_EXAMPLES: usize = 20;

#[derive(Clone, Copy)]
pub struct SyncMode {
    pub dry_run: bool,
    /// Apply the list even if it removes most of the source's objections, or its ids look damaged.
    pub force: bool,
    /// Refuse the list unless the source is still at this version, which a dry run gave.
    pub if_version: Option<i64>,
}

type Wanted<'a> = BTreeMap<(&'a AttributeName, UserDigest), &'a Objection>;

struct NewListing<'a> {
    digest: UserDigest,
    user: &'a UserId,
    receipt: Cow<'a, Receipt>,
}

/// What a sync has to do.
#[derive(Default)]
struct Difference<'a> {
    to_list: BTreeMap<&'a AttributeName, Vec<NewListing<'a>>>,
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
    keep_stored_spellings(store, &mut objections).await?;
    let wanted = earliest(&objections);
    let users = objections.iter().map(|objection| &objection.user).unique().cloned().collect_vec();
    let unknown = store.read().await?.unknown_among(&users).await?;
    let unknown_examples = unknown.iter().take(UNKNOWN_EXAMPLES).cloned().collect();

    for _ in 0..MAX_ATTEMPTS {
        let difference = Difference::read(&mut store.read().await?, source, &wanted, &unknown.iter().collect()).await?;

        if mode.if_version.is_some_and(|version| version != difference.counts.version) {
            return Err(Code::SourceChanged.because(format!(
                "the objections of `{source}` have changed since the preview; preview the list again"
            )));
        }
        let doubts = doubts(store, source, &difference.counts, &users, &unknown).await?;
        if let Some(first) = doubts.first().filter(|_| !mode.force && !mode.dry_run) {
            return Err(first
                .code
                .because(format!("{}; if that is right, sync with --force", doubts.iter().join("; "))));
        }
        let requests = if mode.dry_run { Some(Vec::new()) } else { difference.apply(store, actor, source).await? };
        if let Some(requests) = requests {
            return Ok(Synced {
                unknown_users: unknown.len(),
                unknown_examples,
                needs_force: !doubts.is_empty(),
                doubts: doubts.into_iter().map(|doubt| doubt.detail).collect(),
                is_new_source: difference.counts.version == 0,
                requests,
                ..difference.counts
            });
        }
    }
    Err(Code::Overloaded
        .because(format!("the objections of `{source}` changed during each of {MAX_ATTEMPTS} attempts")))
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
    let order = |objection: &&Objection| {
        let receipt = &objection.receipt;
        (receipt.received_at.is_none(), receipt.received_at, receipt.reference.clone())
    };
    let mut wanted = Wanted::new();
    for objection in objections {
        let kept = wanted.entry((&objection.attribute, objection.user.digest())).or_insert(objection);
        if kept.receipt != objection.receipt {
            *kept = std::cmp::min_by_key(*kept, objection, order);
        }
    }
    wanted
}

impl<'a> Difference<'a> {
    async fn read(
        read: &mut ReadTransaction,
        source: &Name,
        wanted: &Wanted<'a>,
        unknown: &HashSet<&UserId>,
    ) -> Result<Self> {
        let stored = read.objections_of(source).await?;
        let mut stored: HashMap<_, _> = stored.iter().map(|one| ((&one.attribute, one.user), one)).collect();
        let mut difference = Self::default();
        let counts = &mut difference.counts;
        counts.version = read.source_version(source).await?;
        let mut looked_at = BTreeSet::new();

        for (&(attribute, digest), &objection) in wanted {
            let old = stored.remove(&(attribute, digest));
            // A column that is missing or empty wipes nothing.
            let receipt =
                old.map_or(Cow::Borrowed(&objection.receipt), |old| Cow::Owned(objection.receipt.or(&old.receipt)));
            let is_same = old.is_some_and(|old| has_same_receipt(old, &receipt));
            let has_failed = old.is_some_and(|old| old.request_failed);
            if (has_failed || !is_same)
                && looked_at.insert(attribute)
                && let Some(error) = obstacle(read, attribute).await.map_err(|error| at_line(error, objection))?
            {
                counts.failures.insert(attribute.clone(), error);
            }
            *(if old.is_some() { &mut counts.unchanged } else { &mut counts.added }) += 1;
            if is_same && (!has_failed || counts.failures.contains_key(attribute)) {
                continue;
            }
            if let Some(old) = old {
                counts.refiled += 1;
                difference.to_take_off.entry(old.request).or_default().push(digest);
            }
            let kind = if old.is_some() { ChangeKind::Refiled } else { ChangeKind::Added };
            counts.changes.push(ObjectionChange {
                kind,
                user: Some(objection.user.clone()),
                attribute: attribute.clone(),
                receipt: receipt.clone().into_owned(),
                is_known: !unknown.contains(&objection.user),
                stays_covered: false,
            });
            let listing = NewListing { digest, user: &objection.user, receipt };
            difference.to_list.entry(attribute).or_default().push(listing);
        }
        counts.removed = stored.len();
        let removed = stored.into_values().collect_vec();
        let unknown = read.unknown_among(&removed.iter().filter_map(|old| old.id.clone()).collect_vec()).await?;
        let unknown: HashSet<UserId> = unknown.into_iter().collect();
        for (old, stays_covered) in zip(&removed, stay_covered(read, &removed, wanted).await?) {
            difference.to_take_off.entry(old.request).or_default().push(old.user);
            counts.changes.push(ObjectionChange {
                kind: ChangeKind::Removed,
                user: old.id.clone(),
                attribute: old.attribute.clone(),
                receipt: old.receipt.clone(),
                is_known: old.id.as_ref().is_some_and(|id| !unknown.contains(id)),
                stays_covered,
            });
        }
        counts.changes.sort_unstable_by(|a, b| (a.kind, &a.attribute, &a.user).cmp(&(b.kind, &b.attribute, &b.user)));
        Ok(difference)
    }

    /// Returns the requests that it filed, or `None` if the source has changed since it was read.
    async fn apply(&self, store: &Store, actor: &Actor, source: &Name) -> Result<Option<Vec<Request>>> {
        if self.to_list.is_empty() && self.to_take_off.is_empty() {
            return Ok(Some(Vec::new()));
        }
        let count = self.to_list.values().map(|listings| listings.len().div_ceil(MAX_LISTED_USERS)).sum();
        let mut number = reserve_numbers(store, actor, count).await?;
        let mut write = store.relist(actor).await?;
        if write.source_version(source).await? != self.counts.version {
            return Ok(None);
        }

        let mut additions = Vec::new();
        for (&attribute, listings) in &self.to_list {
            let spec = &spec_for(attribute);
            for part in listings.chunks(MAX_LISTED_USERS) {
                let part = part
                    .iter()
                    .map(|one| Listing { digest: one.digest, user: Some(one.user), receipt: Some(&one.receipt) })
                    .collect_vec();
                let new = NewRequest { id: Uuid::new_v4(), number, spec, listings: Some(&part), source: Some(source) };
                let staged = write.stage_request(new).await?;
                additions.push((Outlook::of(&mut write, &staged.request).await, staged));
                number += 1;
            }
        }
        let mut removals = Vec::new();
        for (&id, users) in &self.to_take_off {
            let request = write.request(id).await?;
            removals.push(write.stage_removal(&request, users).await?);
        }

        write.lock_requests().await?;
        let mut filed = Vec::new();
        // File before removing, so that a module in force does not fall idle in between.
        for (outlook, staged) in additions {
            let request = write.add_request(staged, None).await?;
            filed.push(outlook.start(&mut write, &request, is_attributes_own).await?);
        }
        for removal in removals {
            write.remove_users(removal).await?;
        }
        let Synced { added, removed, unchanged, .. } = self.counts;
        write.log_sync(format!("{source}: {added} added, {removed} removed, {unchanged} unchanged"));
        write.commit().await?;
        Ok(Some(filed))
    }
}

/// For each of the `removed`, whether its person is protected all the same: for that attribute, or from all profiling.
async fn stay_covered(
    read: &mut ReadTransaction,
    removed: &[&SourceObjection],
    wanted: &Wanted<'_>,
) -> Result<Vec<bool>> {
    let users = removed.iter().map(|old| old.user).collect_vec();
    let linked = read.linked_people(&users).await?;
    let ids_of: HashMap<_, _> = linked.values().flat_map(|ids| ids.iter().map(move |&id| (id, &ids[..]))).collect();
    let all_ids = users.iter().chain(ids_of.keys()).copied().unique().collect_vec();
    let listings = read.protecting(&all_ids).await?.into_iter().into_group_map();
    let for_everyone = read.protected_for_everyone().await?;

    let ending: HashSet<_> = removed.iter().map(|old| (old.request, old.user)).collect();
    let everything = AttributeName::everything();
    let protects = |id: UserDigest, attribute: &AttributeName| {
        let goes_on = |(request, own): &(Uuid, AttributeName)| own == attribute && !ending.contains(&(*request, id));
        wanted.contains_key(&(attribute, id)) || listings.get(&id).into_iter().flatten().any(goes_on)
    };
    let stays = |old: &&SourceObjection| {
        let ids = ids_of.get(&old.user).copied().unwrap_or(std::slice::from_ref(&old.user));
        for_everyone.contains(&old.attribute)
            || ids.iter().any(|&id| protects(id, &old.attribute) || protects(id, &everything))
    };
    Ok(removed.iter().map(stays).collect())
}

fn at_line(error: Error, objection: &Objection) -> Error {
    match objection.line.filter(|_| error.code == Code::UnknownAttribute) {
        Some(line) => error.code.because(format!("line {line}: {error}")),
        None => error,
    }
}

fn has_same_receipt(old: &SourceObjection, new: &Receipt) -> bool {
    let same_reference = old.id.is_none() || old.receipt.reference == new.reference;
    same_reference && old.receipt.received_at == new.received_at
}

/// A sync's requests serve the popular list until they are active, and accept any loss of accuracy. The erasure must work all the same.
fn spec_for(attribute: &AttributeName) -> RequestSpec {
    RequestSpec {
        attribute: attribute.clone(),
        overrides: Overrides::default(),
        limits: Limits { min_ndcg_kept: Some(0.0), ..Limits::default() },
        until_active: Some(Fallback::Popular),
        reason: None,
    }
}

/// Trouble with one attribute must not refuse a sync's other objections.
fn is_attributes_own(code: Code) -> bool {
    matches!(code, Code::LimitNotMet | Code::TooFewLabels | Code::TooManyAttributes)
}

/// Why a sync's request for this attribute would fail at once, if it would.
async fn obstacle(read: &mut ReadTransaction, attribute: &AttributeName) -> Result<Option<Error>> {
    if attribute.is_everything() {
        return Ok(None);
    }
    let active_modules = read.active_modules().await?;
    let outcome = match module_for(read, &active_modules, &spec_for(attribute)).await {
        Ok(None) => check_trainable(read, attribute).await,
        reused => reused.map(drop).map_err(|failure| failure.error),
    };
    match outcome {
        Err(error) if is_attributes_own(error.code) => Ok(Some(error)),
        outcome => outcome.map(|()| None),
    }
}
