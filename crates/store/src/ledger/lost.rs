//! What an older ledger holds and a newer one lacks, as after a failover or a restore. It is what a replay would repeat.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Ledger, LedgerKey, LedgerMerge, LedgerRequest, LedgerUser};
use crate::requests::lifecycle::Status;
use crate::{CorrectionRecord, DeletionRecord};

impl Ledger {
    /// How many entries of each kind `older` has that this one lacks. Kinds without any are left out.
    pub fn lost_since(&self, older: &Self) -> Vec<(&'static str, usize)> {
        let requests: HashMap<_, _> = self.requests.iter().map(|one| (one.id, one)).collect();
        let is_request_lost = |old: &&LedgerRequest| match requests.get(&old.id) {
            Some(new) => new.is_behind(old),
            None => old.protects_anyone(),
        };

        let deleted_at = self.deletions.iter().map(|one| (one.digest, one.at)).into_grouping_map().max();
        let is_deletion_lost = |old: &&DeletionRecord| deleted_at.get(&old.digest) < Some(&old.at);

        // A person's corrections go with them.
        let corrected_at: HashMap<_, _> = self.corrections.iter().map(|one| (&one.subject, &one.at)).collect();
        let is_correction_lost = |old: &&CorrectionRecord| {
            corrected_at.get(&old.subject).copied().max(deleted_at.get(&old.digest)) < Some(&old.at)
        };

        let links: HashMap<_, _> = self.merges.iter().map(|one| (one.visitor, one)).collect();
        let is_merge_lost = |old: &&LedgerMerge| match links.get(&old.visitor) {
            Some(new) => new.user != old.user && new.at < old.at,
            None => old.user.is_some(),
        };

        let is_key_lost = |old: &&LedgerKey| match self.keys.iter().find(|new| new.digest == old.digest) {
            Some(new) => old.is_revoked && !new.is_revoked,
            None => self.keys.iter().all(|other| other.name != old.name || other.is_revoked),
        };

        let counts = [
            ("requests", older.requests.iter().filter(is_request_lost).count()),
            ("merges", older.merges.iter().filter(is_merge_lost).count()),
            ("deletions", older.deletions.iter().filter(is_deletion_lost).unique_by(|one| one.receipt).count()),
            ("corrections", older.corrections.iter().filter(is_correction_lost).count()),
            ("settings", older.settings.newer_than(&self.settings).count()),
            ("keys", older.keys.iter().filter(is_key_lost).count()),
        ];
        counts.into_iter().filter(|&(_, count)| count > 0).collect()
    }
}

impl LedgerRequest {
    /// Whether it stands, and would change anyone's answers.
    pub fn protects_anyone(&self) -> bool {
        match self.status {
            Status::Withdrawn => false,
            Status::Failed => self.spec.until_active.is_some(),
            _ => true,
        }
    }

    /// Whether it lacks the withdrawal of `other`, which is the same request, or a change of its users.
    fn is_behind(&self, other: &Self) -> bool {
        let users = |request: &Self, is_wanted: fn(&LedgerUser) -> bool| -> HashSet<_> {
            request.users.iter().flatten().filter(|user| is_wanted(user)).map(|user| user.digest).collect()
        };
        let is_on = |user: &LedgerUser| !user.is_taken_off;
        let taken_off = &users(other, |user| user.is_taken_off) - &users(other, is_on);
        let is_still_on = !(&users(self, is_on) & &taken_off).is_subset(&users(self, |user| user.is_taken_off));
        let lacks_a_user = !users(other, is_on).is_subset(&users(self, |_| true));
        self.status != Status::Withdrawn && (other.status == Status::Withdrawn || is_still_on || lacks_a_user)
    }
}
