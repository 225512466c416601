//! Who is covered, as counts of requests, so that one more request costs the same however many there are.

use std::collections::{BTreeMap, BTreeSet};

use recuse_core::dataset::{AttributeName, UserDigest};
use recuse_core::error::Result;
use recuse_store::{CoverageChange, Protection, ReadTransaction};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Counts {
    erased: i64,
    held: i64,
}

type CountsByAttribute = BTreeMap<AttributeName, Counts>;

/// Active and pending protection, by user and attribute. A clone shares its entries with the original.
#[derive(Clone, Debug, Default)]
pub struct Coverage {
    everyone: CountsByAttribute,
    listed: imbl::OrdMap<UserDigest, CountsByAttribute>,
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
        for change in read.coverage_since(since).await? {
            self.apply(change);
            // A sync brings up to a million, and other calls need this thread meanwhile.
            tokio::task::consume_budget().await;
        }
        Ok(())
    }

    pub fn apply(&mut self, change: CoverageChange) {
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

    /// One user's coverage. `None` stands for any user whom no request lists.
    pub fn of(&self, user: Option<UserDigest>) -> UserCoverage<'_> {
        let counts = || self.everyone.iter().chain(user.and_then(|user| self.listed.get(&user)).into_iter().flatten());
        let erased: BTreeSet<_> = counts().filter(|(_, counts)| counts.erased > 0).map(|(name, _)| name).collect();
        let held = counts().filter(|(name, counts)| counts.held > 0 && !erased.contains(name));
        let awaited = held.map(|(name, _)| name).min_by_key(|name| !name.is_everything());
        UserCoverage { erased, awaited }
    }

    /// Whether a request lists this user for this attribute, and protects them.
    pub fn lists_for(&self, user: UserDigest, name: &AttributeName) -> bool {
        self.listed.get(&user).is_some_and(|counts| counts.contains_key(name))
    }

    pub fn lists(&self, user: UserDigest) -> bool {
        self.listed.contains_key(&user)
    }

    pub fn listed(&self) -> impl Iterator<Item = UserDigest> {
        self.listed.keys().copied()
    }
}
