//! Publishes all that is counted over people: the popularity, the trends, and the places of new items.

use std::iter::zip;

use recuse_core::error::Result;
use recuse_store::{Actor, Store};

use super::placing::Placer;

/// Makes one tally after another. It remembers which items the served models know, and which it has looked at.
#[derive(Default)]
pub struct Tallier {
    /// For the active model, and for that of a rollout.
    placers: [Placer; 2],
}

impl Tallier {
    /// Makes a tally, unless that would change nothing.
    pub async fn tally(&mut self, store: &Store) -> Result<()> {
        let mut read = store.read().await?;
        // Without the lock, since it may load a model.
        let rolled_out = read.running_rollout().await?.and_then(|rollout| rollout.treatment.model_version());
        let mut may_place = false;
        for (placer, version) in zip(&mut self.placers, [read.state().await?.model_version, rolled_out]) {
            may_place |= placer.prepare(&mut read, version).await?;
        }
        if !may_place && !read.is_tally_due().await? {
            return Ok(());
        }
        drop(read);

        let mut edit = store.edit(&Actor::service()).await?;
        let rules = edit.event_rules().await?;
        edit.tally(&rules).await?;
        let looked_at = [self.placers[0].place(&mut edit).await?, self.placers[1].place(&mut edit).await?];
        edit.commit().await?;
        zip(&mut self.placers, looked_at).for_each(|(placer, revision)| placer.go_on_after(revision));
        Ok(())
    }
}

pub async fn tally(store: &Store) -> Result<()> {
    Tallier::default().tally(store).await
}

/// Brings the clicks and merges so far into the logs and the counts, for someone who is about to read those. It places
/// no item. If another edit has the lock on the data, `busy` says what to do.
pub async fn tally_if_due(store: &Store, busy: IfBusy) -> Result<()> {
    if !store.read().await?.is_tally_due().await? {
        return Ok(());
    }
    let mut edit = store.stage(&Actor::service()).await?;
    if busy == IfBusy::Skip && !edit.try_to_edit().await? {
        return Ok(());
    }
    edit.lock_data().await?;
    let rules = edit.event_rules().await?;
    edit.tally(&rules).await?;
    edit.commit().await
}

#[derive(Clone, Copy, PartialEq)]
pub enum IfBusy {
    Wait,
    /// For a reader who can do without the last seconds' clicks, and should not wait for an import.
    Skip,
}
