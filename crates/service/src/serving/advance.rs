//! From one snapshot to the next, loading only what has changed.

use std::sync::Arc;

use recuse_core::error::Result;
use recuse_core::rollout::Treatment;
use recuse_store::{ReadTransaction, State};

use super::erasures::{Erasures, intact};
use super::model_loader::ModelLoader;
use super::served_model::{CatalogueChanges, ServedModel};
use super::snapshot::{Snapshot, TreatedArm};
use crate::modules::Lineup;

/// For the active model, and for that of a rollout.
pub(super) type Loaders = [ModelLoader; 2];

impl Snapshot {
    /// The snapshot of the revision that `read` sees, loading only what changed since this one.
    /// It has no rollout, since exports and evidence go by the requests alone.
    pub async fn advance(&self, read: &mut ReadTransaction) -> Result<Self> {
        Ok(self.advance_with(read, None).await?.0)
    }

    /// Like `advance`, and with `loaders`, for a replica: it loads large models in the background, and serves the rollout.
    /// It also returns the stamp after which to look for the people who must be read again, or `None` if all must.
    pub(super) async fn advance_with(
        &self,
        read: &mut ReadTransaction,
        loaders: Option<&mut Loaders>,
    ) -> Result<(Self, Option<i64>)> {
        let state = read.state().await?;
        let last_stamp = read.go_on_from(self.state).await?;
        let old = if last_stamp.is_some() { self } else { &Self::default() };
        let mut next = Self { state, stale: None, rollout: None, ..old.clone() };

        // 1. The catalogue, and the models that are loaded already.
        let since = last_stamp.unwrap_or(0);
        let items = match state.data_revision == old.state.data_revision {
            true => None,
            false => Some(next.catalogue.catch_up(read, since, state).await?),
        };
        let has_new_trend = next.catalogue.trend().generation != old.catalogue.trend().generation;
        let changes = CatalogueChanges { since, items, has_new_trend };
        let mut rolled_out = old.rolled_out_model().cloned();
        for model in next.model.iter_mut().chain(&mut rolled_out) {
            model.catch_up(read, &next.catalogue, &changes).await?;
        }

        // 2. Who is covered.
        if state.coverage_revision != old.state.coverage_revision {
            next.coverage.catch_up(read, old.state.revision).await?;
            next.event_rules = Arc::new(read.event_rules().await?);
        }

        // 3. The active model and its erasers, and then the same for a rollout.
        let is_replica = loaders.is_some();
        let mut waiting_loaders = Loaders::default();
        let [active_loader, rollout_loader] = loaders.unwrap_or(&mut waiting_loaders);
        if state.modules_revision != old.state.modules_revision || state.model_version != old.model_version {
            next.load_modules(read, active_loader, old.state, &mut rolled_out).await?;
        }
        if is_replica {
            next.rollout = next.treated_arm(read, rollout_loader, old, rolled_out).await?.map(Arc::new);
        }

        let reads_alike = old.served_models() == next.served_models() && next.event_rules == old.event_rules;
        Ok((next, last_stamp.filter(|_| reads_alike)))
    }

    /// Loads the active model and its modules. During a background load, the old model goes on serving.
    /// A model that was `rolled_out` until now need not be loaded again.
    async fn load_modules(
        &mut self,
        read: &mut ReadTransaction,
        loader: &mut ModelLoader,
        old: State,
        rolled_out: &mut Option<ServedModel>,
    ) -> Result<()> {
        let Some(version) = self.state.model_version else { return Ok(()) };
        if let Some(model) = rolled_out.take_if(|model| model.version == version) {
            self.model = Some(model);
        } else if self.model_version != Some(version) || self.model.is_none() {
            self.model = match intact(loader.load(read, version, self.model.is_some()).await)? {
                Some(Some(model)) => Some(ServedModel::new(read, version, model, &self.catalogue).await?),
                Some(None) if self.state.coverage_revision == old.coverage_revision => return Ok(()),
                Some(None) => {
                    // A new request may have limits that the old modules miss, so covered users get the popular list.
                    self.erasures = Arc::default();
                    return Ok(());
                }
                None => None,
            };
        }
        loader.cancel();
        self.model_version = Some(version);
        if let Some(served) = &self.model {
            let lineup = Lineup::active(read).await?;
            self.erasures = Arc::new(Erasures::load(read, lineup, served.model.dim()).await?);
        }
        Ok(())
    }

    /// `None` unless a rollout is running. `rolled_out` is the other model of the snapshot `old`, brought up to date.
    async fn treated_arm(
        &self,
        read: &mut ReadTransaction,
        loader: &mut ModelLoader,
        old: &Self,
        rolled_out: Option<ServedModel>,
    ) -> Result<Option<TreatedArm>> {
        let has_new_modules = self.state.modules_revision != old.state.modules_revision;
        let running = match has_new_modules {
            true => read.running_rollout().await?.map(|rollout| (rollout.assignment, rollout.treatment)),
            false => old.rollout.as_ref().map(|arm| (arm.assignment, arm.treatment.clone())),
        };
        let Some((assignment, treatment)) = running else {
            loader.cancel();
            return Ok(None);
        };

        let mut snapshot = self.clone();
        match treatment {
            Treatment::Erasure(ref attribute) => snapshot.coverage = snapshot.coverage.with_everyone_under(attribute),
            Treatment::Model(version) => {
                snapshot.model_version = Some(version);
                snapshot.model = rolled_out.filter(|model| model.version == version);
                if snapshot.model.is_none()
                    && (has_new_modules || loader.has_load())
                    && let Some(model) = intact(loader.load(read, version, old.model.is_some()).await)?.flatten()
                {
                    snapshot.model = Some(ServedModel::new(read, version, model, &self.catalogue).await?);
                }
            }
        }

        // While the active model loads in the background, the stored erasers are not those of the served one.
        snapshot.model.take_if(|_| self.model_version != self.state.model_version);
        let earlier = old.treated().filter(|earlier| earlier.model.is_some()).map(|earlier| earlier.erasures.clone());
        let has_changed = has_new_modules || self.state.coverage_revision != old.state.coverage_revision;
        snapshot.erasures = match (&snapshot.model, earlier) {
            (None, _) => Arc::default(),
            (Some(_), Some(earlier)) if !has_changed => earlier,
            (Some(served), earlier) => {
                let lineup = Lineup::treated(read, &treatment).await?;
                match earlier.filter(|earlier| earlier.are_those_of(&lineup)) {
                    Some(earlier) => earlier,
                    None => Arc::new(Erasures::load(read, lineup, served.model.dim()).await?),
                }
            }
        };
        Ok(Some(TreatedArm { assignment, treatment, snapshot }))
    }
}
