//! What the people of a rollout's two arms have done, by the log of their events.

use chrono::TimeDelta;
use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use recuse_core::rollout::{Comparison, Findings};
use recuse_store::{Actor, Rollout, Store};
use tokio::runtime::Handle;

use crate::compute::on_compute_thread;
use crate::data::{IfBusy, tally_if_due};

/// The findings are stored this long after the end, so that events which arrive late still count.
const GRACE: TimeDelta = TimeDelta::hours(1);

/// `None` for a rollout that has never run. Unless they are stored, it reads every person's log.
pub async fn findings(store: &Store, rollout: &Rollout) -> Result<Option<Findings>> {
    let (Some(started_at), None) = (rollout.started_at, &rollout.findings) else { return Ok(rollout.findings.clone()) };
    tally_if_due(store, IfBusy::Skip).await?;

    let (store, rollout, runtime) = (store.clone(), rollout.clone(), Handle::current());
    // Unpacking every log is work too, which must not hold answers up.
    on_compute_thread(move || runtime.block_on(compare(&store, &rollout, started_at.timestamp_micros())))
        .await
        .map(Some)
}

async fn compare(store: &Store, rollout: &Rollout, start: i64) -> Result<Findings> {
    let mut read = store.read().await?;
    let end = rollout.ended_at.unwrap_or(read.current_time().await?).timestamp_micros();
    let rules = read.event_rules().await?;
    // They get the same lists in both arms: those whose profiling is off, and those who object to this very attribute.
    let everything = AttributeName::everything();
    let unaffected = read.objectors(rollout.treatment.attribute().unwrap_or(&everything)).await?;

    let mut comparison = Comparison::new(rollout.assignment, start..end.max(start + 1));
    read.each_person(|person, (key, events)| {
        if !unaffected.contains(&key) {
            let likes = events.iter().filter(|one| rules.likes(one.liked, one.rating));
            comparison.add(
                person,
                i64::from(key.0) < rollout.known_users,
                &likes.map(|one| (one.time, one.event)).collect_vec(),
            );
        }
        Ok(())
    })
    .await?;
    Ok(comparison.finish(&read.event_names().await?))
}

/// Stores the findings of one rollout that has ended, so that no later merge or retention changes them.
pub async fn store_final_findings(store: &Store) -> Result<()> {
    let mut read = store.read().await?;
    let now = read.current_time().await?;
    let Some(rollout) = read.rollout_without_findings(now - GRACE).await? else { return Ok(()) };
    drop(read);
    let Some(findings) = findings(store, &rollout).await? else { return Ok(()) };
    let mut write = store.write(&Actor::service()).await?;
    write.put_findings(rollout.id, &findings).await?;
    write.commit().await
}

/// The result for all kinds of event together, as one sentence.
pub fn summary(rollout: &Rollout, findings: &Findings) -> String {
    let treatment = &rollout.treatment;
    let Some(lift) = findings.results.first().and_then(|all| all.lift) else {
        return format!("Too few people have had an event to tell what difference it makes to have {treatment}.");
    };
    let percent = |share: f64| format!("{:.1}%", 100.0 * share.abs());
    let change = |share: f64| format!("{} {}", percent(share), if share < 0.0 { "fewer" } else { "more" });
    if lift.low > 0.0 || lift.high < 0.0 {
        let [least, most] = if lift.low > 0.0 { [lift.low, lift.high] } else { [lift.high, lift.low] }.map(percent);
        format!(
            "With {treatment}, people have {} events than without (between {least} and {most}).",
            change(lift.value)
        )
    } else {
        let [low, high] = [lift.low, lift.high].map(change);
        format!("No difference is certain: with {treatment}, people have between {low} and {high} events than without.")
    }
}
