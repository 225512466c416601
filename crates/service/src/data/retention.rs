//! Deletes the interactions that are older than `retention_days`, a part of the users at a time.

use chrono::TimeDelta;
use recuse_core::dataset::UserKey;
use recuse_core::error::Result;
use recuse_store::{Actor, Counter, Days, Store};

use super::tally::{IfBusy, tally_if_due};

/// A pass reads every history, so it runs only when its cutoff has moved this far.
const PASS_INTERVAL: TimeDelta = TimeDelta::hours(6);

/// What a retention would delete now.
#[derive(Clone, Copy, Default)]
pub struct Expiry {
    pub interactions: usize,
    /// The people who would be left without any.
    pub whole_histories: usize,
}

impl Expiry {
    pub async fn under(store: &Store, retention: Days) -> Result<Self> {
        tally_if_due(store, IfBusy::Skip).await?;
        let mut read = store.read().await?;
        let cutoff = (read.current_time().await? - retention.span()).timestamp_micros();
        let mut expiry = Self::default();
        read.each_person(|_, (_, events)| {
            let old = events.partition_point(|event| event.time < cutoff);
            expiry.interactions += old;
            expiry.whole_histories += usize::from(old > 0 && old == events.len());
            Ok(())
        })
        .await?;
        Ok(expiry)
    }

    /// What that does to people's lists, as sentences.
    pub fn warnings(self) -> Vec<String> {
        let seen = "Items that people saw or disliked before then can be listed to them again.".to_owned();
        let whole = format!("People who lose their whole history, and become newcomers: {}.", self.whole_histories);
        [(self.whole_histories, whole), (self.interactions, seen)]
            .into_iter()
            .filter_map(|(count, sentence)| (count > 0).then_some(sentence))
            .collect()
    }
}

/// Makes a pass if one is due. Two workers that both do so only share the work.
pub async fn expire_if_due(store: &Store) -> Result<()> {
    let mut read = store.read().await?;
    let Some(retention) = read.settings().await?.retention_days else { return Ok(()) };
    let cutoff = read.current_time().await? - retention.span();
    let moved = cutoff.timestamp_micros() - read.counter(Counter::ExpiredUntil).await?;
    drop(read);
    if TimeDelta::microseconds(moved).abs() < PASS_INTERVAL.min(retention.span()) {
        return Ok(());
    }

    let mut count = 0;
    let mut next = Some(UserKey(0));
    while let Some(start) = next {
        let part = store.read().await?.expiring(start, cutoff.timestamp_micros()).await?;
        next = part.next;
        if !part.users.is_empty() {
            let mut edit = store.edit(&Actor::service()).await?;
            // Whoever sets it by mistake can still stop it.
            if edit.settings().await?.retention_days != Some(retention) {
                break;
            }
            let mut editor = edit.editor().await?;
            count += editor.remove(&part.users, |event| event.time < cutoff.timestamp_micros()).await?;
            editor.finish().await?;
            edit.commit().await?;
        }
    }

    let mut write = store.write(&Actor::service()).await?;
    if write.settings().await?.retention_days == Some(retention) {
        write.set_counter(Counter::ExpiredUntil, cutoff.timestamp_micros()).await?;
    }
    if count > 0 {
        write.log_expiry(format!("{count} interactions from before {}", cutoff.format("%F %R")));
    }
    write.commit().await
}
