//! Who is covered, as counts of requests, so that one more request costs the same however many there are.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, UserDigest};
use recuse_core::error::Result;
use recuse_store::{CoverageChange, Protection, ReadTransaction};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Counts {
    erased: i64,
    held: i64,
}

type CountsByAttribute = BTreeMap<AttributeName, Counts>;

/// The sum of the listings of a person who has several ids.
#[derive(Debug)]
struct Shared {
    person: UserDigest,
    counts: CountsByAttribute,
}

/// Active and pending protection, by id and attribute. A clone shares its entries with the original.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    everyone: CountsByAttribute,
    /// By the id that the requests list.
    listed: imbl::OrdMap<UserDigest, CountsByAttribute>,
    /// Under each id of each person who has several, one of which is listed. It counts in the place of `listed`.
    shared: imbl::OrdMap<UserDigest, Arc<Shared>>,
}

#[derive(Debug, Default, PartialEq)]
pub struct UserCoverage<'a> {
    pub erased: BTreeSet<&'a AttributeName>,
    /// An attribute for which the user is to get the popular list until it is erased, which `*` never is.
    pub awaited: Option<&'a AttributeName>,
}

impl Coverage {
    /// Applies the changes after the revision `since`.
    pub async fn catch_up(&mut self, read: &mut ReadTransaction, since: i64) -> Result<()> {
        let changes = read.coverage_since(since).await?;
        // Whoever is relinked matters only if one of their ids is listed, and from the start all of those have changed.
        let relinked = if since == 0 { Vec::new() } else { read.relinked_since(since).await? };
        self.change(read, changes, relinked).await
    }

    /// Applies `changes`, and sums up again for the people whom they list, and for those of the ids `touched`.
    pub async fn change(
        &mut self,
        read: &mut ReadTransaction,
        changes: Vec<CoverageChange>,
        mut touched: Vec<UserDigest>,
    ) -> Result<()> {
        for change in changes {
            touched.extend(change.user);
            self.apply(change);
            // A sync brings up to a million, and other calls need this thread meanwhile.
            tokio::task::consume_budget().await;
        }
        for (person, ids) in read.linked_people(&touched).await? {
            self.sum_up(person, &ids);
            tokio::task::consume_budget().await;
        }
        Ok(())
    }

    fn sum_up(&mut self, person: UserDigest, ids: &[UserDigest]) {
        let mut counts = CountsByAttribute::new();
        for (name, own) in ids.iter().filter_map(|id| self.listed.get(id)).flatten() {
            let sum = counts.entry(name.clone()).or_default();
            sum.erased += own.erased;
            sum.held += own.held;
        }
        let shared = (!counts.is_empty()).then(|| Arc::new(Shared { person, counts }));
        for &id in ids {
            match &shared {
                Some(shared) => self.shared.insert(id, shared.clone()),
                None => self.shared.remove(&id),
            };
        }
    }

    fn counts_of(&self, id: UserDigest) -> Option<&CountsByAttribute> {
        self.shared.get(&id).map(|shared| &shared.counts).or_else(|| self.listed.get(&id))
    }

    fn apply(&mut self, change: CoverageChange) {
        let tally = match change.user {
            None => &mut self.everyone,
            Some(user) => self.listed.entry(user).or_default(),
        };
        let counts = tally.entry(change.attribute).or_default();
        for (protection, step) in [(change.before, -1), (change.after, 1)] {
            match protection {
                Some(Protection::Erased) => counts.erased += step,
                Some(Protection::Held) => counts.held += step,
                None => {}
            }
        }
        tally.retain(|_, counts| *counts != Counts::default());
        if let (true, Some(user)) = (tally.is_empty(), &change.user) {
            self.listed.remove(user);
        }
    }

    /// As if one more request erased this attribute for everyone.
    pub fn with_everyone_under(mut self, attribute: &AttributeName) -> Self {
        self.everyone.entry(attribute.clone()).or_default().erased += 1;
        self
    }

    /// A person's coverage, by any of their ids. `None` stands for any user whom no request lists.
    pub fn of(&self, user: Option<UserDigest>) -> UserCoverage<'_> {
        let counts = || self.everyone.iter().chain(user.and_then(|user| self.counts_of(user)).into_iter().flatten());
        let erased: BTreeSet<_> = counts().filter(|(_, counts)| counts.erased > 0).map(|(name, _)| name).collect();
        let held = counts().filter(|(name, counts)| counts.held > 0 && !erased.contains(name));
        let awaited = held.map(|(name, _)| name).min_by_key(|name| !name.is_everything());
        UserCoverage { erased, awaited }
    }

    /// Whether a request lists this user for this attribute, and protects them.
    pub fn lists_for(&self, user: UserDigest, name: &AttributeName) -> bool {
        self.counts_of(user).is_some_and(|counts| counts.contains_key(name))
    }

    pub fn lists(&self, user: UserDigest) -> bool {
        self.counts_of(user).is_some()
    }

    pub fn listed_ids(&self) -> impl Iterator<Item = UserDigest> {
        self.listed.keys().merge(self.shared.keys()).dedup().copied()
    }

    pub fn listed_people(&self) -> impl Iterator<Item = UserDigest> {
        self.listed_ids().filter(|id| self.shared.get(id).is_none_or(|shared| shared.person == *id))
    }
}
