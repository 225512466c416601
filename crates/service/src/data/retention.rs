//! Deletes the interactions that are older than `retention_days`, a part of the users at a time.

use chrono::TimeDelta;
use recuse_core::dataset::UserKey;
use recuse_core::error::Result;
use recuse_store::{Actor, Counter, Days, Store};

use super::tally::{IfBusy, tally_if_due};

/// A pass reads every history, so it runs only when its cutoff has moved this far.
const PASS_INTERVAL: TimeDelta = TimeDelta::hours(6);

/// How many interactions are older than `retention`.
pub async fn count_expiring(store: &Store, retention: Days) -> Result<usize> {
    tally_if_due(store, IfBusy::Skip).await?;
    let mut read = store.read().await?;
    let cutoff = (read.current_time().await? - retention.span()).timestamp_micros();
    let mut count = 0;
    let mut next = Some(UserKey(0));
    while let Some(start) = next {
        let part = read.expiring(start, cutoff).await?;
        count += part.interactions;
        next = part.next;
    }
    Ok(count)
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
